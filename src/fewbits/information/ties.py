"""Neighbour counts where many rows are the same, so that one can stand for them all."""

import math
from collections.abc import Sequence

import numpy as np

from fewbits.core.types import Array
from fewbits.information.neighbours import Counts, beyond
from fewbits.information.variables import Variable, join, labelled

# With numbers, each distinct row is compared with each other. That beats trees within these limits.
_MOST_DISTINCT, _ROWS_A_PAIR = 256, 2


def count_distinct(
    every: Variable, margins: Sequence[Sequence[Variable]], k: int
) -> tuple[Array, list[Counts]] | None:
    """How often each distinct row comes, and its counts in `every` and then in each margin.

    A margin is given as its parts. The result is None if there are too many distinct rows.
    """
    cells = _cells(every) if every.axes else every.cells
    if cells is None:
        return None
    sizes = np.bincount(cells)
    rows = np.empty(len(sizes), np.intp)
    rows[cells] = np.arange(len(cells))
    # In the order of rows, so that swapping the sides cannot change how the terms round.
    rows.sort()
    sizes = sizes[cells[rows]].astype(np.int32)
    spaces = [join([part.reorder(rows) for part in parts]) for parts in ([every], *margins)]
    if not every.axes:
        codes = (space.cells if space.cells.size else np.zeros_like(rows) for space in spaces)
        shared = (np.bincount(each, sizes).astype(np.int32)[each] for each in codes)
        return sizes, [Counts(each, each) for each in shared]
    distances = [_distances(space) for space in spaces]
    nearest = distances[0].argsort()
    kth = (sizes[nearest].cumsum(1) > k).argmax(1, keepdims=True)
    radius = np.take_along_axis(distances[0], np.take_along_axis(nearest, kth, 1), 1)
    radius = np.minimum(radius, beyond(radius.dtype))
    return sizes, [Counts((each < radius) @ sizes, (each <= radius) @ sizes) for each in distances]


def _cells(every: Variable) -> Array | None:
    most = min(_MOST_DISTINCT, math.isqrt(every.n // _ROWS_A_PAIR))
    # Plain KSG's variables have no entropy, and so would pass for constants.
    if not 0 < every.entropy < math.log(max(most, 1)):
        return None
    parts = [every._replace(coordinates=every.coordinates[:0])]
    for line in every.coordinates:
        ordered = np.sort(line)
        values = ordered[np.append(True, ordered[1:] != ordered[:-1])]
        if len(values) > most:
            return None
        parts.append(labelled(values.searchsorted(line)))
    found = join(parts)
    return found.cells if found.levels <= most else None


def _distances(space: Variable) -> Array:
    points = space.coordinates
    found = np.abs(points[:, :, None] - points[:, None, :]).max(0, initial=0)
    if space.cells.size:
        found[space.cells[:, None] != space.cells] = beyond(found.dtype) + 1
    return np.asarray(found)
