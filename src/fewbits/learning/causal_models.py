"""Code lengths under any causal language model that transformers can load."""

import inspect
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, require, warn, whole_number
from fewbits.core.types import Array
from fewbits.core.units import LN2
from fewbits.learning.lengths import Lengths, Task, shown_sizes
from fewbits.learning.pretrained import load
from fewbits.learning.tokens import Tokens, Window, tokenise, windows

LONGEST_DEFAULT_WINDOW = 2048
_GPU_BATCH = 4
_LEAK = 1e-2


class Inference(NamedTuple):
    """How to run a model. None chooses."""

    device: str | None = None
    batch_size: int | None = None
    window: int | None = None
    stride: int | None = None


class CausalModel:
    """A model on its device, checked to be causal."""

    def __init__(self, name: str, inference: Inference) -> None:
        self.name, self.torch = name, require("torch", "torch")
        self.device = _device(self.torch, inference.device)
        self.model, self.tokenizer = load(name, "AutoModelForCausalLM")
        self.bits = 8 * sum(weights.nbytes for weights in self.model.parameters())
        on_cpu = self.device.type == "cpu"
        self.model = self.model.float() if on_cpu else self.model.to(self.device)
        self.trims = "logits_to_keep" in inspect.signature(self.model.forward).parameters

        limit = getattr(self.model.config.get_text_config(), "max_position_embeddings", None)
        limit = limit if limit and limit > 0 else None
        longest = min(limit or LONGEST_DEFAULT_WINDOW, LONGEST_DEFAULT_WINDOW)
        self.window = _chosen("window", inference.window, longest, limit)
        self.stride = _chosen("stride", inference.stride, max(self.window // 2, 1), self.window)
        self.batch_size = _chosen("batch_size", inference.batch_size, 1 if on_cpu else _GPU_BATCH)
        self._check_causal()
        self.head = self._tune_for_cpu() if on_cpu else None

    def _outputs(self, ids: Any, keep: int) -> Any:
        options = {"logits_to_keep": keep} if self.trims else {}
        with self.torch.inference_mode():
            return self.model(input_ids=ids, use_cache=False, **options).logits[:, -keep:]

    def _check_causal(self) -> None:
        """transformers also loads encoders such as BERT as "causal", and those see the answer."""
        ids = self.torch.tensor([[5, 6], [5, 7]], device=self.device)
        one, other = self._outputs(ids, 2)[:, 0].float()
        if (one - other).abs().max() > _LEAK * one.std():
            raise FewbitsError(f"{self.name!r} looks at later tokens, so its loss is not a code")

    def _tune_for_cpu(self) -> Any:
        """Spare the model passes over memory, without changing what it computes."""
        from transformers.activations import NewGELUActivation

        from fewbits.learning.heads import detach_head

        for module in self.model.modules():
            if type(module) is NewGELUActivation:
                module.forward = self.torch.nn.GELU(approximate="tanh").forward
        with self.torch.inference_mode():
            ids = self.torch.tensor([[5, 6]])
            return detach_head(self.model, lambda: self._outputs(ids, 2))

    def lengths(self, task: Task) -> Lengths:
        """Pay for every token of every file."""
        files = task.files
        bits, repairs = np.zeros(len(files)), np.zeros(len(files))
        shown = [np.zeros(size) for size in shown_sizes(files)]
        context = self._context(task.given)
        # With nothing to start from, the first token is one of the whole vocabulary.
        unprompted = 0 if len(context.ids) else math.log2(len(self.tokenizer))

        def stream(index: int) -> Iterator[Tokens]:
            yield context
            for tokens, repair in tokenise(self.tokenizer, files[index]):
                repairs[index] += repair
                yield tokens

        numbered = (
            (index, window)
            for index in range(len(files))
            for window in windows(stream(index), len(context.ids) or 1, self.window, self.stride)
        )
        for batch in _batches(numbered, self.batch_size * self.window):
            costs = self._token_bits([window for _, window in batch])
            for (index, window), cost in zip(batch, costs, strict=True):
                bits[index] += cost.sum()
                _spread(cost, window.tokens.ends[window.first - 1 :], shown[index])
                task.bytes_done(index, int(window.tokens.ends[-1]))
        if not np.isfinite(bits).all():
            raise FewbitsError(f"{self.name!r} gave a loss that is not finite; try device='cpu'")
        if repairs.any():
            warn(
                f"the tokens of {self.name} do not give back every byte, as with text that is not "
                f"UTF-8; the {repairs.sum():,.0f} bits that restore them are included"
            )
        bits += repairs + unprompted * (np.diff(task.offsets) > 0)
        return Lengths(bits, self.bits, np.concatenate(shown))

    def _context(self, given: bytes) -> Tokens:
        """The start token and `given`, less the whole strides that no paying window reaches."""
        marks = (self.tokenizer.bos_token_id, self.tokenizer.eos_token_id)
        ids = np.array([mark for mark in marks if mark is not None][:1], np.int64)
        for tokens, _ in tokenise(self.tokenizer, given):
            ids = np.append(ids, tokens.ids)
            ids = ids[max(len(ids) - self.window - 1, 0) // self.stride * self.stride :]
        return Tokens(ids, np.zeros_like(ids))

    def _token_bits(self, batch: Sequence[Window]) -> list[Array]:
        """The bits of each token that each window pays for."""
        from fewbits.learning.heads import token_nats

        torch = self.torch
        # Padding goes on the right, where a causal model cannot see it.
        rows = [torch.from_numpy(window.tokens.ids) for window in batch]
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.device)
        earliest = min(window.first for window in batch)
        outputs = self._outputs(ids[:, :-1], ids.shape[1] - earliest)
        with torch.inference_mode():
            nats = token_nats(self.head, outputs.flatten(0, 1), ids[:, earliest:].flatten())
        bits = nats.view(len(batch), -1).cpu().numpy().astype(float) / LN2
        return [
            row[window.first - earliest : len(window.tokens.ids) - earliest]
            for row, window in zip(bits, batch, strict=True)
        ]


def _chosen(name: str, value: int | None, default: int, most: int | None = None) -> int:
    return default if value is None else whole_number(name, value, 1, most)


def _device(torch: Any, name: str | None) -> Any:
    try:
        return torch.empty(
            0, device=name or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    # PyTorch asserts that it was built for a device.
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0]
        raise FewbitsError(f"cannot use the device {name!r}: {reason:.200}") from error


def _batches(
    numbered: Iterable[tuple[int, Window]], budget: int
) -> Iterator[list[tuple[int, Window]]]:
    """Runs of windows with at most `budget` inputs once padded, so short files share a pass."""
    batch: list[tuple[int, Window]] = []
    longest = 0
    for item in numbered:
        inputs = len(item[1].tokens.ids) - 1
        if (len(batch) + 1) * max(longest, inputs) > budget:
            yield batch
            batch, longest = [], 0
        batch.append(item)
        longest = max(longest, inputs)
    if batch:
        yield batch


def _spread(costs: Array, edges: Array, byte_bits: Array) -> None:
    """Add each token's cost evenly to its bytes, which lie between successive `edges`."""
    for cost, start, stop in zip(costs, edges[:-1], edges[1:], strict=True):
        if start >= len(byte_bits):
            break
        # Several tokens may end within one character.
        start = max(min(start, stop - 1), 0)
        byte_bits[start:stop] += cost / max(stop - start, 1)
