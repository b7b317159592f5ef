"""Language models.

`lm` with SmolLM2-135M, loaded beforehand, on all cores. The peer is transformers in float32, which
only computes log-probabilities. Its time is our count of tokens over its measured rate: batched,
over five windows of 384 tokens (as in `lm`), before and after our runs; stepping, over 32 tokens
after a context of 256. Sizes are in [the manual](language-models.md#sizes).
"""

import statistics
from collections.abc import Callable, Iterator
from functools import partial

import torch
from transformers import AutoModelForCausalLM

import fewbits
from fewbits.compression.language.layout import flattest
from fewbits.compression.language.sources import DEFAULT_NAME, locate
from fewbits.compression.language.weights import load_weights
from harness import DATA, Row, timed

once = partial(timed, budget=0, warm=False)


def tokens_of(text: bytes) -> list[int]:
    return load_weights(locate(DEFAULT_NAME)).vocabulary.tokenize(flattest(text).text).tolist()


def peer(text: bytes) -> tuple[Callable[[], float], float]:
    """A call that measures the batched seconds a token, and the seconds a token when stepping."""
    model = AutoModelForCausalLM.from_pretrained(DEFAULT_NAME, dtype=torch.float32)
    model.requires_grad_(False)
    windows = torch.tensor(tokens_of(text)[: 5 * 384]).view(5, 384)
    cache = model(windows[:1, :256]).past_key_values

    def batched() -> float:
        seconds, _ = once(lambda: model(windows, use_cache=False).logits.log_softmax(-1))
        return seconds / windows.numel()

    def step(token: torch.Tensor) -> float:
        return once(lambda: model(token, past_key_values=cache).logits.log_softmax(-1))[0]

    return batched, statistics.median(map(step, windows[0, 256:288].view(-1, 1, 1)))


def rows() -> Iterator[Row]:
    prose = (DATA / "canterbury" / "lcet10.txt").read_bytes()[100_000:]
    fewbits.decompress(fewbits.compress(prose[:200], "lm"))
    batched, stepping = peer(prose)
    before, runs = batched(), []
    for size, baseline, target in ((2, "stepping", 10), (64, "batched", 1.5)):
        name, text = f"{size} KB of lcet10.txt", prose[: size * 1024]
        seconds, blob = timed(partial(fewbits.compress, text, "lm"), warm=False)
        runs.append((f"compress {name}", text, seconds, "batched", 3))
        seconds, restored = once(partial(fewbits.decompress, blob))
        assert restored == text
        runs.append((f"decompress {name}", text, seconds, baseline, target))
    pace = {"batched": (before + batched()) / 2, "stepping": stepping}
    for task, text, seconds, baseline, target in runs:
        count = len(tokens_of(text))
        note = f"{count / seconds:,.0f} against {1 / pace[baseline]:,.0f} tokens/s"
        yield Row(task, seconds, f"transformers, {baseline}", count * pace[baseline], target, note)
