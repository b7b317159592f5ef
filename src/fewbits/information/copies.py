"""Finding rows that are copies, as against rows that agree by chance."""

from collections.abc import Mapping, Sequence

import numpy as np

from fewbits.core.errors import warn
from fewbits.core.types import Array
from fewbits.data.arguments import rows_of
from fewbits.data.tables import Column

# A column shows nothing with fewer distinct values than this.
_FEWEST_VALUES = 20
_FEWEST_REPEATED = 10
# Repeats are copies only if chance explains less than this share of them.
_BY_CHANCE = 0.2
# A value this many times as common as its column's average is an atom, such as a 0 or a default.
_ATOM = 20
# Rows that come more often than this, on average, are not taken for copies.
_MOST_COPIES = 4
# The share of the rows that an ID tells apart, and that one given afresh to each copy does.
_AN_ID, _FRESH = 0.9, 0.99


def find_copies(columns: Mapping[str, Column], target: str) -> tuple[Array, list[str]]:
    """True for each row that is a copy of an earlier one, and the IDs in which copies differ."""
    copies = _whole_copies(list(columns.values()))
    if _are_kinds(copies):
        # Chance does not give every kind the same count. Copying a whole table does.
        uneven = np.ptp(_sizes(_row_hashes(list(columns.values()), range(len(columns)))))
        return _kept(copies) if uneven else copies, []
    rows = np.flatnonzero(~copies)
    if copies.any():
        columns = {name: rows_of(column, rows) for name, column in columns.items()}
    fresh = [name for name, column in columns.items() if name != target and _is_fresh(column)]
    if not fresh:
        return copies, []
    alike = _whole_copies([columns[name] for name in columns if name not in fresh])
    copies[rows] = _kept(alike) if _are_kinds(alike) else alike
    return copies, fresh if copies[rows].any() else []


def _are_kinds(repeats: Array) -> bool:
    """Whether rows recur so often that they are a few kinds of thing, such as a shop's products."""
    return bool(np.count_nonzero(~repeats) * _MOST_COPIES < len(repeats))


def _kept(repeats: Array) -> Array:
    warn(
        f"the {len(repeats):,} rows are of only {np.count_nonzero(~repeats):,} kinds, and each row "
        "counts; if they are copies or held readings, drop the repeats or name groups="
    )
    return np.zeros_like(repeats)


def _is_fresh(column: Column) -> bool:
    """Whether the column could be a key, a row number or a time stamp."""
    values = column.values
    if column.kind == "number":
        if _fractional(values[:100]) or _fractional(values):
            return False
        # Whole numbers that neither run in order nor fill their range are measurements.
        steps = np.diff(values)
        if not ((steps >= 0).all() or (steps <= 0).all() or np.ptp(values) < 2 * len(values)):
            return False
    return len(_sizes(values)) >= _FRESH * len(values)


def _fractional(values: Array) -> bool:
    return bool((abs(values) > abs(np.trunc(values))).any())


def _whole_copies(columns: Sequence[Column]) -> Array:
    rows = _row_hashes(columns, range(len(columns)))
    copies = np.zeros(len(rows), bool)
    agreeing = _equal_pairs(rows)
    if not agreeing:
        return copies
    _, originals, inverse, repeats = np.unique(rows, True, True, True)
    sizes = [_sizes(column.values) for column in columns]
    varying = [index for index in range(len(columns)) if len(sizes[index]) > 1]
    if len(varying) < 2:
        return copies
    for index in (index for index in varying if len(sizes[index]) >= _FEWEST_VALUES):
        copies |= _telling_rows(columns[index], len(originals), narrow=len(varying) < 3)
    repeated = np.count_nonzero(repeats > 1)
    # Many coarse columns make an ID together, if few more rows agree without a third of them.
    if len(varying) >= 3 and repeated >= _FEWEST_REPEATED and _is_id(repeats, len(originals)):
        thirds = (_row_hashes(columns, third.tolist()) for third in np.array_split(varying, 3))
        if all(len(originals) - len(_sizes(rows - third)) <= repeated / 2 for third in thirds):
            copies |= repeats[inverse] <= _ATOM * repeats.mean()
    copies[originals] = False
    # If rows agreed by chance, then many more would agree in all columns but one.
    varying.sort(key=lambda index: len(sizes[index]))
    for index in varying[:-1] if copies.any() else []:
        nearly = _equal_pairs(rows - _hashes(columns[index], index)) - agreeing
        match = float(((sizes[index] / len(rows)) ** 2).sum())
        if (nearly - 3) * match / (1 - match) > _BY_CHANCE * agreeing:
            return np.zeros_like(copies)
    return copies


def _telling_rows(column: Column, distinct_rows: int, *, narrow: bool) -> Array:
    """The rows where this column is continuous or an ID, so that a repeat calls for a reason."""
    present = ~column.missing
    values, inverse, sizes = np.unique(
        column.values[present], return_inverse=True, return_counts=True
    )
    telling = np.zeros(len(column), bool)
    if len(values) < _FEWEST_VALUES:
        return telling
    continuous, an_id = _fractional(values), _is_id(sizes, distinct_rows)
    if narrow:
        # With only a target beside it, a column on a filled grid may well repeat and determine it.
        gaps = np.diff(values[np.isfinite(values)])
        continuous = continuous and np.median(gaps) > 10 * gaps.min()
        an_id = an_id and sizes.mean() <= 2 and not column.ordered
    if continuous or an_id:
        telling[present] = sizes[inverse] <= _ATOM * sizes.mean()
    return telling


def _is_id(sizes: Array, distinct_rows: int) -> bool:
    return bool(len(sizes) >= max(_FEWEST_VALUES, _AN_ID * distinct_rows, sizes.sum() / 10))


def _row_hashes(columns: Sequence[Column], indices: Sequence[int]) -> Array:
    rows = np.zeros(len(columns[0]), np.uint64)
    for index in indices:
        rows += _hashes(columns[index], index)
    return rows


def _hashes(column: Column, index: int) -> Array:
    bits = np.add(column.values, 0.0, dtype=float).view(np.uint64)
    bits += np.uint64(index * 0x9E3779B97F4A7C15 % 2**64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> 31
        bits *= multiplier
    return np.asarray(bits ^ (bits >> 31))


def _sizes(values: Array) -> Array:
    return np.unique(values, return_counts=True)[1]


def _equal_pairs(hashes: Array) -> int:
    sizes = _sizes(hashes)
    return int(sizes @ (sizes - 1)) // 2
