"""Finding rows that are copies, as against rows that agree by chance."""

from collections.abc import Sequence

import numpy as np

from fewbits.core.types import Array
from fewbits.data.tables import Column

# A column shows nothing with fewer distinct values than this.
_FEWEST_VALUES = 20
# Repeats are copies only if chance explains less than this share of them.
_BY_CHANCE = 0.2
# A value this many times as common as its column's average is an atom, such as a 0 or a default.
_ATOM = 20


def find_copies(columns: Sequence[Column]) -> Array:
    """True for each row that is a copy of an earlier one."""
    rows = np.zeros(len(columns[0]), np.uint64)
    for index, column in enumerate(columns):
        rows += _hashes(column, index)
    copies = np.zeros(len(rows), bool)
    agreeing = _equal_pairs(rows)
    if not agreeing:
        return copies
    originals = np.unique(rows, return_index=True)[1]
    sizes = [np.unique(column.values, return_counts=True)[1] for column in columns]
    varying = sorted(
        (i for i in range(len(columns)) if len(sizes[i]) > 1), key=lambda i: len(sizes[i])
    )
    for index in varying:
        copies |= _telling_rows(columns[index], len(originals), narrow=len(varying) < 3)
    copies[originals] = False
    # If rows agreed by chance, then many more would agree in all columns but one.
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
    continuous = bool((values != values.round()).any())
    an_id = len(values) >= max(0.9 * distinct_rows, len(column) / 10)
    if narrow:
        # With only a target beside it, a column on a filled grid may well repeat and determine it.
        gaps = np.diff(values[np.isfinite(values)])
        continuous = continuous and np.median(gaps) > 10 * gaps.min()
        an_id = an_id and sizes.mean() <= 2
    if continuous or an_id:
        telling[present] = sizes[inverse] <= _ATOM * sizes.mean()
    return telling


def _hashes(column: Column, index: int) -> Array:
    bits = np.add(column.values, 0.0, dtype=float).view(np.uint64)
    bits += np.uint64(index * 0x9E3779B97F4A7C15 % 2**64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits ^= bits >> 31
        bits *= multiplier
    return np.asarray(bits ^ (bits >> 31))


def _equal_pairs(hashes: Array) -> int:
    sizes = np.unique(hashes, return_counts=True)[1]
    return int(sizes @ (sizes - 1)) // 2
