"""Numbering labels by first appearance, which makes every result blind to how they are spelled."""

import collections
import contextlib
import itertools
from collections.abc import Hashable, Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.jit import kernel
from fewbits.core.types import Array

# Labels of these types are never gaps or fractions.
PLAIN_LABELS = {int, str, bool}
_SMALL_TABLE = 1 << 16


class Numbered(NamedTuple):
    """`codes` index `labels` and leave the gaps out. `present` is None if there are no gaps."""

    codes: Array
    labels: tuple[Hashable, ...]
    present: Array | None = None

    def with_gaps(self) -> Array:
        """One int32 a position, with −1 at the gaps."""
        if self.present is None:
            return self.codes.astype(np.int32)
        codes = np.full(len(self.present), -1, np.int32)
        codes[self.present] = self.codes
        return codes


def code_type(labels: int) -> type[np.uint8] | type[np.int32]:
    """The dtype of codes for an alphabet of this size."""
    return np.uint8 if labels <= 256 else np.int32


def is_gap(label: Any) -> bool:
    """Whether a label is None, NaN or another library's missing value."""
    try:
        return label is None or label is np.ma.masked or bool(label != label)
    except TypeError:  # pandas.NA has no truth value
        return True


def untensored(values: Any) -> Any:
    """A PyTorch tensor as an array, wherever it lies and whatever it tracks. All else as it is."""
    if not hasattr(values, "detach"):
        return values
    # NumPy lacks the narrowest floats.
    narrow = values.is_floating_point() and values.element_size() < 4
    return (values.float() if narrow else values).numpy(force=True)


def flat(values: Any) -> Array | list[Any] | str:
    """A sequence of any kind as an array, a list or a string."""
    if isinstance(values, np.ma.MaskedArray):
        return values.tolist()  # type: ignore[no-any-return]
    if isinstance(values, np.ndarray):
        values = np.asarray(values)
        return values[:, 0] if values.shape[1:] == (1,) else values  # type: ignore[no-any-return]
    if isinstance(values, str | list):
        return values
    if isinstance(values, bytes | bytearray | memoryview):
        return np.frombuffer(values, np.uint8)
    if hasattr(values := untensored(values), "__array__"):
        if len(getattr(values, "columns", ())) > 1:
            raise FewbitsError("pass one column of the table, or .to_numpy() for a sequence a row")
        # Arrow's conversion would fill the gaps of a categorical with a label.
        if hasattr(getattr(values, "type", None), "index_type"):
            return list(values.to_pylist())
        array = np.asarray(values)
        # Integers with gaps arrive as floats, which would merge the largest of them.
        exact = getattr(values, "to_list", getattr(values, "to_pylist", None))
        if exact and array.dtype.kind == "f" and (abs(array) >= np.float64(2**53)).any():
            return list(exact())
        return flat(array)
    if not isinstance(values, Iterable) or isinstance(values, Mapping | Set):
        raise FewbitsError(f"expected a string, list or array, not {type(values).__name__}")
    return list(values)


def number(values: Array | list[Any] | str) -> Numbered:
    """Number the labels of one flat sequence."""
    if isinstance(values, str):
        if values.isascii():
            points = np.frombuffer(values.encode(), np.uint8)
        else:
            points = np.frombuffer(values.encode("utf-32-le", "surrogatepass"), np.int32)
        codes, labels, _ = _number_integers(points)
        return Numbered(codes, tuple(map(chr, labels)))  # type: ignore[arg-type]
    if isinstance(values, list):
        return _number_objects(values)
    if values.dtype.kind in "iu":
        return _number_integers(values)
    if values.dtype.kind == "b":
        codes, labels, _ = _number_integers(values.view(np.uint8))
        return Numbered(codes, tuple(map(bool, labels)))
    if values.dtype.kind == "f":
        return _number_floats(values)
    if values.dtype == np.dtype("U1") and np.all(values):
        return number(values.tobytes().decode("utf-32-le"))
    return _number_objects(values.tolist())


def relabel(numbered: Numbered, labels: Iterable[Hashable]) -> Numbered:
    """Replace each label. Equal replacements merge, and missing ones become gaps."""
    index: dict[Hashable, int] = {}
    table = [-1 if is_gap(label) else index.setdefault(label, len(index)) for label in labels]
    if len(index) == len(table):
        return numbered._replace(labels=tuple(index))
    codes = np.array([*table, -1], np.int32)[numbered.with_gaps()]
    present = codes >= 0
    kept = codes[present].astype(code_type(len(index)))
    return Numbered(kept, tuple(index), None if present.all() else present)


def _number_objects(values: list[Any]) -> Numbered:
    if values and type(values[0]) is int:
        with contextlib.suppress(TypeError, ValueError):
            return _number_integers(np.frombuffer(bytearray(values), np.uint8))
    index: dict[Hashable, int] = collections.defaultdict(itertools.count().__next__)
    try:
        codes = np.fromiter(map(index.__getitem__, values), np.int32, len(values))
    except TypeError as error:
        raise FewbitsError(f"labels must be hashable, and sequences not nested: {error}") from None
    numbered = Numbered(codes.astype(code_type(len(index)), copy=False), tuple(index))
    if set(map(type, index)) <= PLAIN_LABELS:
        return numbered
    return relabel(numbered, (x.item() if isinstance(x, np.generic) else x for x in index))


def _number_floats(values: Array) -> Numbered:
    present = ~np.isnan(values)
    gaps = not present.all()
    values = values[present] if gaps else values
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    numbered = _number_integers(whole) if np.array_equal(whole, values) else _number_sorted(values)
    return numbered._replace(present=present if gaps else None)


def _number_sorted(values: Array) -> Numbered:
    distinct, inverse = np.unique(values, return_inverse=True)
    codes, ranks, _ = _number_integers(inverse)
    return Numbered(codes, tuple(distinct[np.array(ranks, np.int64)].tolist()))


def _number_integers(values: Array) -> Numbered:
    if len(values) == 0:
        return Numbered(np.empty(0, np.uint8), ())
    if not values.dtype.isnative:
        return _number_sorted(values)
    values = np.ascontiguousarray(values)
    low, high = extremes(values)
    span = high - low + 1
    if span > max(_SMALL_TABLE, 4 * len(values)) or high >= 2**63:
        return _number_sorted(values)
    codes = np.empty(len(values), code_type(span))
    seen = _first_appearances(values, low, span, codes)
    return Numbered(codes.astype(code_type(len(seen)), copy=False), tuple(seen.tolist()))


@kernel
def extremes(values: Array) -> tuple[int, int]:
    """The least and the greatest of some integers, in one pass."""
    low = high = values[0]
    for position in range(len(values)):
        low, high = min(low, values[position]), max(high, values[position])
    return low, high


@kernel
def _first_appearances(values: Array, low: int, span: int, codes: Array) -> Array:
    # Zero means unseen, so that the table's untouched pages cost nothing.
    successor_of_code = np.zeros(span, np.int32)
    seen = np.empty(span, np.int64)
    count = 0
    for position in range(len(values)):
        slot = np.uint64(np.int64(values[position]) - low)
        if successor_of_code[slot] == 0:
            seen[count] = values[position]
            count += 1
            successor_of_code[slot] = count
        codes[position] = successor_of_code[slot] - 1
    return seen[:count]
