"""Nearest neighbours and counts within a radius, in the maximum norm.

Coordinates are integers, so distances and their ties are exact. Rows are neighbours only within a
cell. Every count includes the row itself.
"""

import functools
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.lanes import any_below, below
from fewbits.core.parallel import ordered_map
from fewbits.core.simd import load, store, total
from fewbits.core.types import Array
from fewbits.information.lines import count_on_line
from fewbits.information.trees import AXIS, CHILD, LANES, ROOT, START, STOP, Forest, plant

# Leaves a task in the plane, where they cost least. A task takes a few milliseconds.
_TASK_LEAVES = 4096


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
    _nearest(forest, leaves, beyond(best.dtype), found, best, pending)
    return found


def _count_task(radius: Array, forest: Forest, leaves: Array) -> Array:
    found, tallies, pending = _workspace(forest, leaves, 2, 3)
    _count(forest, leaves, beyond(radius.dtype), radius, found, tallies, pending)
    return found


@step
def _gap(values: Any, value: int) -> Any:
    return max(values - value, (values - value) * -1)


@step
def _distances(
    points: Array, first: int, other: int, stop: int, unreached: int
) -> tuple[Any, Any, Any, Any]:
    """From the LANES points that start at `first`, to the four that start at `other`.

    Any of the four from `stop` on is put out of reach.
    """
    a = load(points, first, LANES) * 0
    b, c = a + unreached * (other + 1 >= stop), a + unreached * (other + 2 >= stop)
    d = a + unreached * (other + 3 >= stop)
    for axis in range(len(points)):
        values, others = load(points, axis * points.shape[1] + first, LANES), points[axis]
        a = max(a, _gap(values, others[np.uintp(other)]))
        b = max(b, _gap(values, others[np.uintp(other + 1)]))
        c = max(c, _gap(values, others[np.uintp(other + 2)]))
        d = max(d, _gap(values, others[np.uintp(other + 3)]))
    return a, b, c, d


@step
def _reach(forest: Forest, first: int, node: int) -> tuple[Any, Any]:
    """From the LANES points that start at `first`, to the nearest and farthest of a node's box."""
    points = forest.points
    near = far = load(points, first, LANES) * 0
    for axis in range(len(points)):
        values = load(points, axis * points.shape[1] + first, LANES)
        under = values * -1 + forest.boxes[node, 0, axis]
        over = values - forest.boxes[node, 1, axis]
        near, far = max(near, max(under, over)), max(far, min(under, over) * -1)
    return near, far


@step
def _insert(best: Array, a: Any, b: Any, c: Any, d: Any) -> None:
    """Sink four vectors of distances into `best`, which is sorted in every lane."""
    for level in range(0, len(best), LANES):
        held = load(best, level, LANES)
        held, a = min(held, a), max(held, a)
        held, b = min(held, b), max(held, b)
        held, c = min(held, c), max(held, c)
        held, d = min(held, d), max(held, d)
        store(best, level, held)


@kernel
def _nearest(
    forest: Forest, leaves: Array, unreached: int, found: Array, best: Array, pending: Array
) -> None:
    """`best` holds each lane's shortest distances in order: itself, k neighbours and one more."""
    nodes, kept = forest.nodes, len(best) // LANES
    last = (kept - 1) * LANES
    done = 0
    for leaf in leaves:
        first, size = nodes[leaf, START], nodes[leaf, STOP] - nodes[leaf, START]
        # Idle lanes start at 0, so that no node can improve them.
        for lane in range(LANES):
            best[lane] = unreached if lane < size else 0
        for level in range(1, kept):
            store(best, level * LANES, load(best, 0, LANES))
        pending[0], depth = nodes[leaf, ROOT], 1
        while depth:
            depth -= 1
            node = pending[np.uintp(depth)]
            if not any_below(_reach(forest, first, node)[0], load(best, last, LANES)):
                continue
            child = np.uint32(nodes[node, CHILD])
            if child:
                axis = np.uintp(nodes[node, AXIS])
                upper = forest.boxes[leaf, 0, axis] > forest.boxes[child, 1, axis]
                pending[np.uintp(depth)] = child + 1 - upper
                pending[np.uintp(depth + 1)] = child + upper
                depth += 2
                continue
            start = nodes[node, START]
            stop = min(nodes[node, STOP], start + max(LANES, kept))
            for other in range(start, stop, 4):
                a, b, c, d = _distances(forest.points, first, other, stop, unreached)
                if any_below(min(min(a, b), min(c, d)), load(best, last, LANES)):
                    _insert(best, a, b, c, d)
        radius = load(best, last - LANES, LANES)
        inside = radius * 0
        for level in range(kept - 2):
            inside = inside + below(load(best, level * LANES, LANES), radius)
        store(best, 0, inside)
        for i in range(size):
            lane = min(i, LANES - 1)
            found[0, done + i] = best[last - LANES + lane]
            found[1, done + i] = best[lane]
            found[2, done + i] = best[last + lane] == best[last - LANES + lane]
        done += size


@kernel
def _count(
    forest: Forest,
    leaves: Array,
    unreached: int,
    radii: Array,
    found: Array,
    tallies: Array,
    pending: Array,
) -> None:
    nodes = forest.nodes
    done = 0
    for leaf in leaves:
        stop = nodes[leaf, STOP]
        # The points of a large leaf are the same, but their radii may differ.
        for first in range(nodes[leaf, START], stop, LANES):
            size = min(LANES, stop - first)
            for lane in range(LANES):
                tallies[lane] = radii[first + lane] if lane < size else -1
            radius = load(tallies, 0, LANES)
            past = radius + 1
            inside = within = radius * 0
            pending[0], depth = nodes[leaf, ROOT], 1
            while depth:
                depth -= 1
                node = pending[np.uintp(depth)]
                start, end = nodes[node, START], nodes[node, STOP]
                near, far = _reach(forest, first, node)
                all_inside, all_within = below(far, radius), below(far, past)
                if not total(below(near, radius) - all_inside + below(near, past) - all_within):
                    inside = inside + all_inside * (end - start)
                    within = within + all_within * (end - start)
                elif nodes[node, CHILD]:
                    pending[np.uintp(depth)] = nodes[node, CHILD]
                    pending[np.uintp(depth + 1)] = nodes[node, CHILD] + 1
                    depth += 2
                else:
                    for other in range(start, end, 4):
                        for distance in _distances(forest.points, first, other, end, unreached + 1):
                            inside = inside + below(distance, radius)
                            within = within + below(distance, past)
            store(tallies, LANES, inside)
            store(tallies, 2 * LANES, within)
            for lane in range(size):
                found[0, done + lane] = tallies[LANES + lane]
                found[1, done + lane] = tallies[2 * LANES + lane]
            done += size
