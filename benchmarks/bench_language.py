"""Language models.

SmolLM2-135M, loaded beforehand, on all cores. The peer is transformers in float32, and it only
computes log-probabilities. Its time is its measured rate times our count of tokens: batched, over
five windows of 384 tokens (the `lm` window); stepping, over 32 tokens after a context of 256.
Sizes are of whole archives. The new text is the start of this manual, which the model cannot have
read.
"""

import functools
import lzma
from collections.abc import Iterator
from pathlib import Path

import torch
from transformers import AutoModelForCausalLM

import fewbits
from fewbits.compression.language.layout import flattest
from fewbits.compression.language.sources import DEFAULT_NAME, locate
from fewbits.compression.language.weights import load_weights
from harness import DATA, Row, timed

once = functools.partial(timed, budget=0, warm=False)


def tokens_of(text: bytes) -> list[int]:
    return load_weights(locate(DEFAULT_NAME)).vocabulary.tokenize(flattest(text).text).tolist()


@torch.inference_mode()
def peer_rates(text: bytes) -> tuple[float, float]:
    """Tokens a second, batched and stepping."""
    model = AutoModelForCausalLM.from_pretrained(DEFAULT_NAME, dtype=torch.float32)
    windows = torch.tensor(tokens_of(text)[: 5 * 384]).view(5, 384)
    cache = model(windows[:1, :256]).past_key_values
    batched, _ = timed(lambda: model(windows, use_cache=False).logits.log_softmax(-1), budget=0)

    def step() -> None:
        for token in windows[0, 256:288]:
            model(token.view(1, 1), past_key_values=cache).logits.log_softmax(-1)

    return windows.numel() / batched, 32 / timed(step, budget=0)[0]


def compressing(name: str, text: bytes, model: str, rate: float) -> tuple[Row, bytes]:
    seconds, blob = once(lambda: fewbits.compress(text, model))
    count = len(tokens_of(text))
    sizes = [8 * len(other) / len(text) for other in (fewbits.compress(text), lzma.compress(text))]
    note = f"{count / seconds:,.0f} tokens/s; {8 * len(blob) / len(text):.3f} bits a byte "
    note += "(`mix` {:.2f}, xz {:.2f})".format(*sizes)
    task, target = f"`{model}`, compress {name}", 3 if model == "lm" else None
    return Row(task, seconds, "batched", count / rate, target, note), blob


def rows() -> Iterator[Row]:
    prose = (DATA / "canterbury" / "lcet10.txt").read_bytes()[100_000:]
    fewbits.decompress(fewbits.compress(prose[:200], "lm"))
    batched, stepping = peer_rates(prose)
    for size, peer, rate, target in ((2, "stepping", stepping, 10), (64, "batched", batched, 1.5)):
        name, text = f"{size} KB of lcet10.txt", prose[: size * 1024]
        row, blob = compressing(name, text, "lm", batched)
        yield row
        seconds, restored = once(functools.partial(fewbits.decompress, blob))
        assert restored == text
        count = len(tokens_of(text))
        note = f"{count / seconds:,.0f} tokens/s"
        yield Row(f"`lm`, decompress {name}", seconds, peer, count / rate, target, note)

    pages = sorted((Path(__file__).parents[1] / "docs").glob("*.md"))
    texts = {
        "32 KB of new text": b"".join(page.read_bytes() for page in pages)[: 32 * 1024],
        "alice29.txt": (DATA / "canterbury" / "alice29.txt").read_bytes(),
    }
    for name, text in texts.items():
        for model in ("lm", "lm-best"):
            yield compressing(name, text, model, batched)[0]
