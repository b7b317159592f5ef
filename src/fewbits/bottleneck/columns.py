"""Columns as the labels that a discrete bottleneck works on."""

import math
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from fewbits.bottleneck.checks import same_length
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.types import Array
from fewbits.data.columns import EXACT_INTEGERS, as_column, label_column
from fewbits.data.labels import flat, number
from fewbits.data.tables import Column

DEFAULT_BINS = 20
# In standard errors: how far neighbouring whole numbers must differ to be taken for codes.
_CODES = 4


class Labels(NamedTuple):
    """A column of labels, whether they are in rising order, and whether they name ranges."""

    column: Column
    ordered: bool
    cut: bool


def pair_of_labels(x: Any, y: Any, bins: int | None) -> tuple[Labels, Labels]:
    """Both columns as labels. With no `bins`, whole numbers that act as codes are not cut."""
    columns = [_column(x), _column(y)]
    same_length(*columns)
    values = [column.as_labels() for column in columns]
    pair = [_cut(each, c.ordered, bins) for each, c in zip(values, columns, strict=True)]
    known = ~columns[1].missing
    for side, other in ((0, pair[1].column), (1, pair[0].column)):
        if bins is None and pair[side].cut and type(values[side].levels[0]) is int:
            whole = all(type(level) is int for level in values[side].levels)
            rows = known & ~values[side].missing
            if whole and _are_codes(values[side].values[rows], other.values[rows] + 1):
                pair[side] = Labels(values[side], ordered=True, cut=False)
    return pair[0], pair[1]


def known_labels(y: Any, bins: int | None) -> Column:
    """The labels of a learning task, where none may be missing. Only `bins` cuts whole numbers."""
    if y is None:
        raise FewbitsError("the labels y are needed")
    column = _column(y)
    if column.missing.any():
        raise FewbitsError("y has missing labels; drop those rows")
    if bins is None and not (column.values % 1).any():
        bins = 0
    return _cut(column.as_labels(), column.ordered, bins).column


def _column(values: Any) -> Column:
    column = as_column(values)
    if column.kind == "number" and not isinstance(values, Column):
        # Integers too large for a float are IDs, and keep their names.
        cells = flat(values)
        first = np.argmax(~column.missing) if len(column) else None
        if first is not None and isinstance(cells[first], int | np.integer):
            exact = number(cells)
            if max(map(abs, exact.labels)) >= EXACT_INTEGERS:  # type: ignore[arg-type]
                return label_column(exact)
    return column


def _cut(labels: Column, ordered: bool, bins: int | None) -> Labels:
    """Ordered labels as at most `bins` equally full ranges. With 0 they stay as they are."""
    bins = DEFAULT_BINS if bins is None else whole_number("bins", bins)
    if bins == 1:
        raise FewbitsError("bins must be at least 2, or 0 to keep each value")
    levels = labels.levels
    if not ordered or not 0 < bins < len(levels):
        return Labels(labels, ordered, cut=False)
    counts = np.bincount(labels.values[~labels.missing])
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    _, firsts, ranges = np.unique((middles * bins).astype(int), True, True)
    ends = [(levels[a], levels[b]) for a, b in zip(firsts, [*(firsts[1:] - 1), -1], strict=True)]
    # Names take as many digits as tell the ranges apart.
    bounds = {level for pair in ends for level in pair}
    digits = next(d for d in range(4, 18) if len({_short(b, d) for b in bounds}) == len(bounds))
    names = [a if a == b else f"{_short(a, digits)} to {_short(b, digits)}" for a, b in ends]
    codes = np.append(ranges, -1).astype(np.int32)[labels.values]
    return Labels(Column("label", codes, tuple(names)), ordered=True, cut=True)


def _short(level: Hashable, digits: int) -> str:
    if not isinstance(level, float):
        return str(level)
    return f"{level:.0f}" if 10**digits <= abs(level) < 1e15 else f"{level:.{digits}g}"


def _are_codes(ranks: Array, other: Array) -> bool:
    """Whether rows of one value agree in `other` more often than rows of two neighbouring values.

    Were the values measurements, then the pairs within each two of them would all be alike.
    """
    if not len(ranks):
        return False
    ranks, other = ranks.astype(np.int64), other.astype(np.int64)
    width, twos = int(other.max()) + 1, int(ranks.max()) // 2 + 1

    def pairs(keys: Array, keys_a_two: int) -> Array:
        found, sizes = np.unique(keys, return_counts=True)
        return np.bincount(found // keys_a_two, sizes * (sizes - 1) / 2, twos)

    within, agreeing = pairs(ranks, 2), pairs(ranks * width + other, 2 * width)
    chance = pairs(ranks // 2 * width + other, width) / np.maximum(pairs(ranks // 2, 1), 1)
    spread = math.sqrt((within * chance * (1 - chance)).sum())
    return bool((agreeing - within * chance).sum() > _CODES * spread + 1)
