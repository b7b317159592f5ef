"""Columns as the estimators see them: a cell for the labels, and coordinates for the numbers."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.data.tables import Column

# One standard deviation of a normal score, as an int32 coordinate.
SIGMA = 1 << 26

NO_CELLS = np.empty(0, np.int32)
_MAGNITUDE = 2**63 - 1


class Variable(NamedTuple):
    """Any number of columns, with no missing values."""

    coordinates: Array  # (axes, n) integers
    cells: Array = NO_CELLS  # a dense code for each row's labels, if there are any
    entropy: float = 0.0  # the sum of the columns' plug-in nats, which bounds any estimate

    @property
    def n(self) -> int:
        return int(self.coordinates.shape[1])

    @property
    def axes(self) -> int:
        return len(self.coordinates)

    @property
    def levels(self) -> int:
        return int(self.cells.max()) + 1 if self.cells.size else 1

    def reorder(self, rows: Array) -> "Variable":
        """The given rows, with their coordinates unchanged."""
        cells = self.cells[rows] if self.cells.size else self.cells
        return Variable(self.coordinates.take(rows, axis=1), cells, self.entropy)

    def subset(self, rows: Array) -> "Variable":
        """The given rows, ranked afresh."""
        part = self.reorder(rows)
        labels = [labelled(part.cells)] if part.cells.size else []
        return join([*map(ranked, part.coordinates), *labels])


def columns_in_flight(n: int) -> int | None:
    """How many long columns may be worked on at once: each takes about 150 bytes a row."""
    return max(2, 8_000_000 // n) if n > 100_000 else None


def variable_of(column: Column) -> Variable:
    """A column by its ranks or its labels. Being missing counts as one more label."""
    if not column.ordered:
        return labelled(column.values + 1)
    missing = column.missing
    if not missing.any():
        return ranked(column.values)
    present = ranked(column.values[~missing])
    coordinates = np.zeros((1, len(column)), np.int32)
    coordinates[:, ~missing] = present.coordinates
    return join([present._replace(coordinates=coordinates), labelled(missing)])


def labelled(codes: Array) -> Variable:
    """Labels, from non-negative codes."""
    n = len(codes)
    if codes.max() >= 4 * n:
        codes = np.unique(codes, return_inverse=True)[1]
    sizes = np.bincount(codes)
    cells = (np.cumsum(sizes > 0, dtype=np.int32) - 1).take(codes)
    shares = sizes[sizes > 0] / n
    return Variable(np.empty((0, n), np.int32), cells, abs(float((shares * np.log(shares)).sum())))


def ranked(values: Array) -> Variable:
    """Numbers as normal scores: only their order is left. Ties share the mean of their scores."""
    ordered, order = _sorted(np.require(values, float, ["C", "W"]))
    coordinates = np.empty((1, len(values)), np.int32)
    entropy = _score(ordered, order, _scores(len(values)), coordinates[0])
    return Variable(coordinates, entropy=entropy)


def join(parts: Sequence[Variable]) -> Variable:
    """Several variables as one."""
    parts = [part for part in parts if part.axes or part.cells.size] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    cells = NO_CELLS
    for part in parts:
        if cells.size and part.cells.size:
            cells = labelled(cells.astype(np.int64) * part.levels + part.cells).cells
        elif part.cells.size:
            cells = part.cells
    coordinates = np.concatenate([part.coordinates for part in parts])
    return Variable(coordinates, cells, sum(part.entropy for part in parts))


def _sorted(values: Array) -> tuple[Array, Array]:
    """The values in order, and their rows. Sorting keys takes a third of the time of `argsort`."""
    order, mask = np.empty(len(values), np.int64), (1 << len(values).bit_length()) - 1
    _keys(values.view(np.int64), mask, order)
    order.sort()
    order &= mask
    ordered = values.take(order)
    if (ordered[1:] < ordered[:-1]).any():
        # Some differ only in the bits that the rows took. This sort is quick on near order.
        finer = ordered.argsort(kind="stable")
        return ordered[finer], order[finer]
    return ordered, order


@kernel
def _keys(bits: Array, mask: int, keys: Array) -> None:
    """Integers that sort as the floats with these `bits` do, with the row in their last bits."""
    for row in range(len(bits)):
        keys[row] = (bits[row] ^ ((bits[row] >> 63) & _MAGNITUDE)) & ~mask | row


@functools.lru_cache(2)
def _scores(n: int) -> Array:
    """n normal quantiles of variance SIGMA², exactly odd, so that reversing an order is exact."""
    lower = ndtri((np.arange(n // 2) + 0.5) / n)
    lower = (lower * (SIGMA / math.sqrt(2 * (lower**2).sum() / max(n, 1) or 1))).astype(np.int32)
    return np.concatenate([lower, np.zeros(n % 2, np.int32), -lower[::-1]])


@kernel
def _score(ordered: Array, order: Array, scores: Array, coordinates: Array) -> float:
    """Give each row its score, and return the entropy of the values."""
    n, start, tied = len(order), 0, 0.0
    while start < n:
        stop, score = start + 1, np.int64(scores[start])
        while stop < n and ordered[stop] == ordered[start]:
            score += scores[stop]
            stop += 1
        if stop - start > 1:
            score = np.int64(score / (stop - start))
            tied += (stop - start) / n * math.log(stop - start)
        for i in range(start, stop):
            coordinates[order[i]] = score
        start = stop
    return math.log(n) - tied if n else 0.0
