"""Columns as a few bins, and G statistics of their counts. Tests and searches run on these."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array
from fewbits.data.labels import number
from fewbits.data.tables import Column
from fewbits.information.variables import SIGMA, ranked

# With one more code for "missing", a bin fits in a byte.
MOST_BINS = 255
_TICK = 2.0**-24


class Bins(NamedTuple):
    """One column. The codes run up to `size`, which stands for a missing value."""

    codes: Array
    size: int
    ordered: bool


class BinTable(NamedTuple):
    """Several columns' `Bins`, field by field."""

    codes: Array
    sizes: Array
    ordered: Array

    @classmethod
    def of(cls, columns: Sequence[Bins]) -> "BinTable":
        return cls(*map(np.array, zip(*columns, strict=True)))


def binned(column: Column, quantiles: int, labels: int) -> Bins:
    """Numbers as quantiles that keep ties together, and labels as the commonest and the rest."""
    present = ~column.missing
    values = column.values[present]
    if column.ordered:
        size = quantiles
        found = ndtr(ranked(values).coordinates[0] / SIGMA) * size
    else:
        values = number(values).codes
        counts = np.bincount(values)
        size = max(1, min(labels, int(np.count_nonzero(counts > 1)) + 1, len(counts)))
        place = np.empty(len(counts), np.intp)
        place[np.argsort(-counts, kind="stable")] = np.arange(len(counts))
        found = np.minimum(place, size - 1)[values]
    codes = np.full(len(column), size, np.uint8)
    codes[present] = found
    return Bins(codes, size, column.ordered)


def count_logs(n: int) -> Array:
    """m·ln m for each count m up to n, in units of `_TICK`. Integers add faster, and exactly."""
    counts = np.arange(n + 1.0)
    return np.asarray(np.rint(counts * np.log(np.maximum(counts, 1)) / _TICK), np.int64)


@step
def _tally(table: Array, cells: int, codes: Array, width: int, others: Array) -> None:
    for cell in range(cells):
        table[cell] = 0
    for row in range(len(codes)):
        table[np.uintp(codes[row] * width + others[row])] += 1


@step
def _g_statistic(
    table: Array, height: int, width: int, logs: Array, margin: Array
) -> tuple[float, int]:
    """The G statistic of independence in a flat table, and its degrees of freedom."""
    half, rows, lines, columns = 0, 0, 0, 0
    for column in range(width):
        margin[column] = 0
    for line in range(height):
        counts, size = table[line * width : (line + 1) * width], 0
        for column in range(width):
            size += counts[column]
            margin[column] += counts[column]
        half -= logs[np.uintp(size)]
        rows += size
        lines += size > 0
    for cell in range(height * width):
        half += logs[np.uintp(table[cell])]
    for column in range(width):
        half -= logs[np.uintp(margin[column])]
        columns += margin[column] > 0
    return max(0.0, 2 * _TICK * (half + logs[rows])), max(0, lines - 1) * max(0, columns - 1)


def g_by_resolution(columns: BinTable, targets: Bins, resolutions: int) -> Array:
    """G by target, column and resolution, as their ordered bins are halved and halved.

    `targets.codes` has a line for each target.
    """
    table, margin = (np.empty(size * targets.size, np.int32) for size in (MOST_BINS + 1, 1))
    g = np.empty((len(targets.codes), len(columns.sizes), resolutions), np.float32)
    _g_by_resolution(columns, targets, count_logs(targets.codes.shape[1]), table, margin, g)
    return g


@kernel
def _g_by_resolution(
    columns: BinTable, targets: Bins, logs: Array, table: Array, margin: Array, g: Array
) -> None:
    for column in range(g.shape[1]):
        for target in range(len(g)):
            height, width = columns.sizes[column], targets.size
            _tally(table, (height + 1) * width, columns.codes[column], width, targets.codes[target])
            for resolution in range(g.shape[2]):
                g[target, column, resolution] = _g_statistic(table, height, width, logs, margin)[0]
                if targets.ordered and width > 2:
                    width //= 2
                    for cell in range(height * width):
                        table[cell] = table[2 * cell] + table[2 * cell + 1]
                if columns.ordered[column] and height > 2:
                    height //= 2
                    for line in range(height):
                        merged, pair = table[line * width :], table[2 * line * width :]
                        for cell in range(width):
                            merged[cell] = pair[cell] + pair[np.uintp(width + cell)]


def conditional_scores(columns: BinTable, target: Bins, strata: Array, logs: Array) -> Array:
    """How far each column's G against the target, within strata, stands above chance: a z-score."""
    # A stratum's table starts at a multiple of `block`, with a line for each of a column's codes.
    block = (int(columns.sizes.max()) + 1) * target.size
    offsets = strata.astype(np.int32) * block + target.codes
    table = np.empty((int(strata.max()) + 1) * block, np.int32)
    scores = np.empty(len(columns.sizes))
    _conditional_scores(columns.codes, offsets, block, target.size, logs, table, scores)
    return scores


@kernel
def _conditional_scores(
    codes: Array, offsets: Array, block: int, width: int, logs: Array, table: Array, scores: Array
) -> None:
    margin = np.empty(width, np.int32)
    for column in range(len(codes)):
        _tally(table, len(table), codes[column], width, offsets)
        g, freedom = 0.0, 0
        for start in range(0, len(table), block):
            part, degrees = _g_statistic(table[start:], block // width, width, logs, margin)
            g, freedom = g + part, freedom + degrees
        # Wilson and Hilferty: the cube root of a χ² variable is nearly normal.
        variance = 2 / (9 * max(freedom, 1))
        scores[column] = ((g / max(freedom, 1)) ** (1 / 3) - 1 + variance) / math.sqrt(variance)
