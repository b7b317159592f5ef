"""Sequences of labels, validated once."""

import dataclasses
import functools
import itertools
import numbers
import operator
from collections.abc import Hashable, Iterable, Set
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.text import counted
from fewbits.core.types import Array
from fewbits.data.bytes_in import names_a_file
from fewbits.data.columns import is_categorical, number_strings
from fewbits.data.labels import PLAIN_LABELS, Numbered, code_type, flat, is_gap, number, relabel
from fewbits.data.tables import Column

MAX_SYMBOLS = 2**31 - 1

_SLICE = 1 << 22


@dataclasses.dataclass(frozen=True, eq=False)
class Symbols:
    """One sequence or many, over one alphabet. `len` counts symbols, not gaps.

    `codes` index `alphabet`, in order of first appearance, and leave the gaps out. Sequence `i` is
    `codes[bounds[i]:bounds[i + 1]]`, and `runs` bounds the stretches between breaks likewise.
    `lengths` and `present` (None if there are no gaps) put the gaps back.
    """

    codes: Array
    alphabet: tuple[Hashable, ...]
    bounds: Array
    runs: Array
    lengths: Array
    present: Array | None = None
    names: tuple[str, ...] = ()
    reading: str = ""

    def __len__(self) -> int:
        return len(self.codes)

    def __repr__(self) -> str:
        return f"Symbols({self.summary})"

    @property
    def summary(self) -> str:
        """The sizes, in words."""
        gaps = int(self.lengths.sum()) - len(self)
        return (
            f"{counted(len(self), 'symbol')} of {counted(len(self.alphabet), 'label')}"
            f" in {counted(len(self.lengths), 'sequence')}"
            + (f", with {counted(gaps, 'gap')}" if gaps else "")
        )

    def frequencies(self) -> Array:
        """How often each label occurs."""
        # In slices, because counting widens the codes to eight bytes.
        slices = (self.codes[at : at + _SLICE] for at in range(0, len(self), _SLICE))
        return sum(
            (np.bincount(each, minlength=len(self.alphabet)) for each in slices), np.zeros(1, int)
        )

    def head(self, count: int) -> "Symbols":
        """The first `count` symbols, with their breaks but without the gaps' lengths."""
        if count >= len(self):
            return self
        bounds, runs = (
            np.append(edges[edges < count], count) for edges in (self.bounds, self.runs)
        )
        return Symbols(self.codes[:count], self.alphabet, bounds, runs, np.diff(bounds))

    def with_gaps(self) -> Array:
        """The codes of all sequences end to end, with −1 at the gaps."""
        return Numbered(self.codes, self.alphabet, self.present).with_gaps()

    def to_lists(self) -> list[list[Hashable]]:
        """Each sequence's labels, with None at the gaps."""
        labels = (*self.alphabet, None)
        pieces = np.split(self.with_gaps(), np.cumsum(self.lengths)[:-1])
        return [[labels[code] for code in piece.tolist()] for piece in pieces]

    def each(self) -> list["Symbols"]:
        """Each sequence on its own, over the whole alphabet."""
        edges = itertools.pairwise([0, *np.cumsum(self.lengths).tolist()])
        pieces = []
        for index, (start, stop) in enumerate(edges):
            codes = self.codes[self.bounds[index] : self.bounds[index + 1]]
            present = None if self.present is None else self.present[start:stop]
            piece = assemble(Numbered(codes, self.alphabet, present), self.lengths[index, None])
            name = self.names[index] if self.names else str(index + 1)
            pieces.append(dataclasses.replace(piece, names=(name,)))
        return pieces


def as_symbols(x: Any, *, alphabet: Iterable[Hashable] | None = None) -> Symbols:
    """Validate one sequence of labels, or many.

    A list of strings or tuples is one sequence. A list of lists, arrays or `Symbols` is many, as
    are the rows of a 2-D array. None and NaN are gaps. `alphabet` adds labels that never occur.
    """
    if not isinstance(x, Symbols):
        if names_a_file(x):
            raise FewbitsError(f"{str(x)!r} looks like a file's name; read it with read_symbols")
        if numbered := number_strings(x):
            lengths = np.array([len(x)])
        else:
            values, lengths = concatenate(x)
            numbered = number(values)
        plain = set(map(type, numbered.labels)) <= PLAIN_LABELS
        if not plain and alphabet is None and not is_categorical(x):
            numbered = discrete(numbered)
        x = assemble(numbered, lengths)
    if len(x) == 0:
        cause = "holds only gaps" if x.lengths.sum() else "is empty"
        raise FewbitsError(f"there are no symbols: the input {cause}")
    symbols: Symbols = x
    return symbols if alphabet is None else _widen(symbols, alphabet)


def concatenate(x: Any) -> tuple[Array | list[Any] | str, Array]:
    """One sequence or many as a flat one, and their lengths."""
    if isinstance(x, Column):
        x = x.values if x.kind == "number" else x.to_list()
    values = flat(x.to_lists() if isinstance(x, Symbols) else x)
    if isinstance(values, np.ndarray):
        if values.ndim not in (1, 2):
            raise FewbitsError(f"expected a sequence or rows of them, not shape {values.shape}")
        if values.ndim == 2:
            return values.ravel(), np.full(len(values), values.shape[1])
    if len(values) == 0 or not _is_sequence(values[0]):
        return values, np.array([len(values)])
    if set(map(type, values)) == {list}:
        lengths = np.fromiter(map(len, values), np.int64, len(values))
        return functools.reduce(operator.iadd, values, []), lengths
    pieces: list[Any] = []
    for item in values:
        if not _is_sequence(item):
            raise FewbitsError(f"a list of sequences cannot also hold the label {item!r:.40}")
        pieces += item.to_lists() if isinstance(item, Symbols) else [flat(item)]
    lengths = np.array([len(piece) for piece in pieces])
    if len({getattr(piece, "dtype", None) for piece in pieces}) == 1 and all(
        getattr(piece, "ndim", 0) == 1 for piece in pieces
    ):
        return np.concatenate(pieces), lengths
    return list(itertools.chain.from_iterable(pieces)), lengths


def discrete(numbered: Numbered) -> Numbered:
    """Refuse continuous numbers, and spell whole ones as integers."""
    kinds = set(map(type, numbered.labels))
    if all(issubclass(k, numbers.Integral) or not issubclass(k, numbers.Number) for k in kinds):
        return numbered
    labels: list[Any] = list(numbered.labels)
    for index, label in enumerate(numbered.labels):
        if isinstance(label, numbers.Number) and not isinstance(label, numbers.Integral):
            if isinstance(label, complex) or labels[index] % 1 != 0:
                raise FewbitsError(
                    f"{label} is a continuous number, not a label; discretise first: read with "
                    "bins=N, or events=WIDTH for event times (quantile_bins, equal_width_bins, "
                    "ordinal_patterns and bin_events do so to arrays); for codes, categorical=True"
                )
            labels[index] = int(labels[index])
    return relabel(numbered, labels)


def assemble(numbered: Numbered, lengths: Array) -> Symbols:
    """Cut numbered labels into sequences of these lengths, gaps included."""
    codes, labels, present = numbered
    if len(codes) > MAX_SYMBOLS:
        raise FewbitsError(f"the limit is {MAX_SYMBOLS:,} symbols, and there are {len(codes):,}")
    if present is None and len(lengths) == 1:
        bounds = np.array((0, len(codes)))
        return Symbols(codes, labels, bounds, bounds, lengths)
    bounds = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=bounds[1:])
    if present is None:
        runs = bounds
    else:
        gaps = np.flatnonzero(~present)
        bounds -= np.searchsorted(gaps, bounds)
        runs = np.sort(np.concatenate([bounds, gaps - np.arange(len(gaps))]))
    return Symbols(codes, labels, bounds, runs[np.diff(runs, prepend=-1) > 0], lengths, present)


def _is_sequence(item: Any) -> bool:
    if isinstance(item, str | int | np.generic):
        return False
    sized = hasattr(item, "__array__") and hasattr(item, "__len__")
    return sized or isinstance(item, list | range | Symbols)


def _widen(symbols: Symbols, alphabet: Iterable[Hashable]) -> Symbols:
    given = flat(sorted(alphabet, key=repr) if isinstance(alphabet, Set) else alphabet)
    try:
        allowed = dict.fromkeys(given.tolist() if isinstance(given, np.ndarray) else given)
    except TypeError:
        raise FewbitsError("alphabet= must be a flat list of labels") from None
    if any(map(is_gap, allowed)):
        raise FewbitsError("a gap (None or NaN) cannot be in the alphabet")
    for label in symbols.alphabet:
        if label not in allowed:
            raise FewbitsError(f"the label {label!r} is not in the alphabet that was given")
    labels = tuple(dict.fromkeys(symbols.alphabet) | allowed)
    codes = symbols.codes.astype(code_type(len(labels)), copy=False)
    return dataclasses.replace(symbols, codes=codes, alphabet=labels)
