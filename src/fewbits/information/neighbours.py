"""Nearest neighbours and counts within a radius, in the maximum norm.

Coordinates are integers, so distances and their ties are exact. Rows are neighbours only within a
cell. Every count includes the row itself.
"""

import functools
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.jit import kernel
from fewbits.core.parallel import ordered_map
from fewbits.core.types import Array
from fewbits.information.lines import count_on_line
from fewbits.information.searches import count_nested, count_within, find_nearest
from fewbits.information.trees import LANES, START, STOP, Forest, plant
from fewbits.information.variables import Variable, join

# Leaves a task in the plane, where they cost least. A task takes a few milliseconds.
_TASK_LEAVES = 4096
# One search serves all margins if the condition has so many axes, and so few rows in a usual ball.
_NESTED_AXES, _NESTED_ROWS = 4, 150
_PROBES = 32


class Counts(NamedTuple):
    """For each row, how many rows lie strictly inside its radius, and how many inside or on it."""

    inside: Array
    within: Array


def beyond(dtype: Any) -> int:
    """A radius that takes in every point, for coordinates below half of it in size."""
    return 1 << (8 * int(np.dtype(dtype).itemsize) - 2)


def nearest(
    coordinates: Array, cells: Array, k: int, executor: Executor | None = None
) -> tuple[Array, Counts]:
    """Each row's distance to its k-th neighbour, and its counts at that radius.

    In a cell of k rows or fewer the radius is `beyond`.
    """
    forest = plant(coordinates, cells)
    radius, inside, crowded = _by_leaves(functools.partial(_nearest_task, k), forest, executor)
    within = np.full(len(radius), k + 1, np.int32)
    if crowded.any():
        recount = _count_in_forest(forest, np.where(crowded, radius, -1), executor)
        within = np.where(crowded, recount.within, within)
    return radius, Counts(inside.astype(np.int32, copy=False), within)


def count(
    coordinates: Array, cells: Array, radius: Array, executor: Executor | None = None
) -> Counts:
    """How many rows lie within each row's `radius`."""
    axes, n = coordinates.shape
    if axes == 0:
        sizes = (
            np.bincount(cells).astype(np.int32)[cells] if cells.size else np.full(n, n, np.int32)
        )
        return Counts(sizes, sizes)
    if axes == 1 and not cells.size:
        return Counts(*count_on_line(coordinates[0], radius))
    return _count_in_forest(plant(coordinates, cells), radius, executor)


def count_margins(
    x: Variable, y: Variable, z: Variable, radius: Array, executor: Executor | None = None
) -> list[Counts]:
    """`count` in the spaces of x and z, of y and z, and of z."""
    if z.axes >= _NESTED_AXES:
        forest, probes = plant(z.coordinates, z.cells), np.full_like(radius, -1)
        probed = slice(None, None, 1 + len(radius) // _PROBES)
        probes[probed] = radius[probed]
        if _count_in_forest(forest, probes, executor).within[probed].mean() <= _NESTED_ROWS:
            riders = tuple(_rider(side, forest) for side in (x, y))
            task = functools.partial(_nested_task, np.pad(radius[forest.rows], (0, LANES)), riders)
            found = _by_leaves(task, forest, executor).astype(np.int32, copy=False)
            return [Counts(*found[line : line + 2]) for line in (2, 4, 0)]
    spaces = join([x, z]), join([y, z]), z
    return [count(space.coordinates, space.cells, radius, executor) for space in spaces]


def _rider(side: Variable, forest: Forest) -> Array:
    """A variable's coordinates and then its cells, laid out as the forest's points are."""
    points = np.zeros((side.axes + 1, forest.points.shape[1]), forest.points.dtype)
    points[:-1, : side.n] = side.coordinates[:, forest.rows]
    if side.cells.size:
        points[-1, : side.n] = side.cells[forest.rows]
    return points


def _count_in_forest(forest: Forest, radius: Array, executor: Executor | None) -> Counts:
    padded = np.pad(radius[forest.rows], (0, LANES))
    found = _by_leaves(functools.partial(_count_task, padded), forest, executor)
    return Counts(*found.astype(np.int32, copy=False))


def _by_leaves(
    task: Callable[[Forest, Array], Array], forest: Forest, executor: Executor | None
) -> Array:
    """Run `task` on runs of leaves, and put its lines of answers back in row order."""
    size = max(16, _TASK_LEAVES >> max(0, len(forest.points) - 2))
    runs = [forest.leaves[at : at + size] for at in range(0, len(forest.leaves), size)]
    parts = list(ordered_map(functools.partial(task, forest), runs, executor=executor))
    found = np.empty((len(parts[0]), len(forest.rows)), parts[0].dtype)
    done = 0
    for part in parts:
        _scatter(part, forest.rows[done : done + part.shape[1]], found)
        done += part.shape[1]
    return found


@kernel
def _scatter(part: Array, rows: Array, found: Array) -> None:
    for line in range(len(part)):
        for i in range(len(rows)):
            found[line, np.uintp(rows[i])] = part[line, i]


def _workspace(forest: Forest, leaves: Array, answers: int, vectors: int) -> tuple[Array, ...]:
    points = forest.nodes[leaves[-1], STOP] - forest.nodes[leaves[0], START]
    # Each level of a tree halves one axis.
    depth = 8 * forest.points.itemsize * len(forest.points)
    return (
        np.empty((answers, points), forest.points.dtype),
        np.zeros(vectors * LANES, forest.points.dtype),
        np.empty(depth + 2, np.uint32),
    )


def _nearest_task(k: int, forest: Forest, leaves: Array) -> Array:
    found, best, pending = _workspace(forest, leaves, 3, k + 2)
    find_nearest(forest, leaves, beyond(best.dtype), found, best, pending)
    return found


def _count_task(radius: Array, forest: Forest, leaves: Array) -> Array:
    found, tallies, pending = _workspace(forest, leaves, 2, 3)
    count_within(forest, leaves, beyond(radius.dtype), radius, found, tallies, pending)
    return found


def _nested_task(radius: Array, riders: tuple[Array, ...], forest: Forest, leaves: Array) -> Array:
    found, tallies, pending = _workspace(forest, leaves, 6, 6)
    count_nested(forest, leaves, beyond(radius.dtype), radius, riders, found, tallies, pending)
    return found
