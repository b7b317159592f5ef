"""Models compared by the bits that they need for the same data."""

import os
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from fewbits.compression.content import as_bytes
from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress
from fewbits.data.bytes_in import read_bytes
from fewbits.learning.causal_models import Inference
from fewbits.learning.lengths import Lengths, Task, shown_sizes
from fewbits.learning.scorers import scorer

DEFAULT_MODELS = ("gzip", "bzip2", "xz", "mix")


@frozen
class ModelScore(Result):
    """One model's code for the data.

    `ratio` is the data's size over `bits`. `two_part_bits` adds `model_bits`, the size of the
    weights. `break_even_bytes` is how much such data it takes for that total to beat `rival`, the
    last of the smaller models (or the raw bytes) to fall behind; None means never.
    """

    model: str
    bits: float
    bits_per_byte: float
    ratio: float | None
    model_bits: int
    two_part_bits: float
    break_even_bytes: float | None
    rival: str | None
    bits_by_file: Array
    _surprise: Array | None

    @property
    def surprise(self) -> Array | None:
        """The bits of each byte of the first MiB. None for gzip, bzip2 and xz."""
        return self._surprise


@frozen
class Scores(Result):
    """A `ModelScore` a model, in the order asked. Index it by name or position, or iterate."""

    best: str
    size: int
    given_size: int
    files: tuple[str, ...]
    file_sizes: tuple[int, ...]
    rows: tuple[ModelScore, ...]
    _shown: tuple[bytes, ...]

    def __getitem__(self, model: str | int) -> ModelScore:
        by_name = {row.model: row for row in self}
        if isinstance(model, str):
            return by_name[one_of("the model", model, by_name)]
        return self.rows[model]

    def __iter__(self) -> Iterator[ModelScore]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def score(
    data: Any,
    models: str | Sequence[str] = DEFAULT_MODELS,
    *,
    given: Any = None,
    device: str | None = None,
    batch_size: int | None = None,
    window: int | None = None,
    stride: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Scores:
    """The bits that each model needs for `data`, in all and for each byte.

    `data` is bytes, a `str` (as UTF-8) or a `Path`; or a list, column or dict of those, each coded
    alone. A model is "gzip", "bzip2", "xz", "hf:NAME" (any causal language model, by hub name or
    folder) or any model of `compress`. With `given`, lengths are conditional on it.

    The rest is for "hf:" models. Windows of `window` tokens (the model's limit, up to 2,048) start
    every `stride` tokens (half a window), and `batch_size` of them run at once on `device`.
    """
    listed = [models] if isinstance(models, str) or not isinstance(models, Iterable) else models
    # A model that is named twice is scored once.
    names = list({str(name): name for name in listed}.values())
    if not names:
        raise FewbitsError("name at least one model")
    files = {name: _content(item) for name, item in _named(data).items()}
    contents, sizes = list(files.values()), tuple(map(len, files.values()))
    size, context = sum(sizes), b"" if given is None else _content(given)
    if not size:
        raise FewbitsError("there is no data to score")
    scorers = [scorer(name, Inference(device, batch_size, window, stride)) for name in names]
    found: list[Lengths] = []

    def advance(done: int) -> None:
        if progress:
            progress(len(found) * size + done, len(names) * size)

    task = Task(contents, [0, *accumulate(sizes)], context, executor, advance)
    for measure in scorers:
        found.append(measure(task))
    lines = [
        _Line(name, each.model_bits, float(each.bits.sum()) / size)
        for name, each in zip(names, found, strict=True)
    ]
    rows = tuple(_row(*pair, lines, size) for pair in zip(lines, found, strict=True))
    shown = tuple(data[:kept] for data, kept in zip(contents, shown_sizes(contents), strict=True))
    best = min(rows, key=lambda row: row.bits).model
    return Scores(best, size, len(context), tuple(files), sizes, rows, shown)


def _named(data: Any) -> dict[str, Any]:
    if isinstance(data, Mapping):
        return {str(name): item for name, item in data.items()}
    items = data if _holds_texts(data) else [data]
    return {
        os.fspath(item) if isinstance(item, os.PathLike) else f"text {number}": item
        for number, item in enumerate(items, 1)
    }


def _holds_texts(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.ndim == 1 and data.dtype.kind in "OSTU"
    return isinstance(data, list | tuple | Generator) or hasattr(data, "to_list")


def _content(item: Any) -> bytes:
    return read_bytes(item) if isinstance(item, os.PathLike) else as_bytes(item)


class _Line(NamedTuple):
    """A model's two-part length as a function of the bytes coded."""

    name: str
    model_bits: int
    rate: float


def _row(line: _Line, lengths: Lengths, lines: Sequence[_Line], size: int) -> ModelScore:
    smaller = [o for o in (*lines, _Line("raw bytes", 0, 8)) if o.model_bits < line.model_bits]
    even: float | None = 0.0
    rival = None
    for other in sorted(smaller, key=lambda other: other.rate):
        if other.rate <= line.rate:
            even, rival = None, other.name
            break
        crossing = (line.model_bits - other.model_bits) / (other.rate - line.rate)
        if crossing > (even or 0):
            even, rival = crossing, other.name
    bits = float(lengths.bits.sum())
    return ModelScore(
        model=line.name,
        bits=bits,
        bits_per_byte=line.rate,
        ratio=8 * size / bits if bits else None,
        model_bits=line.model_bits,
        two_part_bits=bits + line.model_bits,
        break_even_bytes=even,
        rival=rival,
        bits_by_file=lengths.bits,
        _surprise=lengths.surprise,
    )
