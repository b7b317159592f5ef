"""Kernels that search a forest for all the points of a leaf at once, one in each lane."""

from typing import Any

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.lanes import any_below, below
from fewbits.core.simd import load, store, total
from fewbits.core.types import Array
from fewbits.information.trees import AXIS, CHILD, LANES, ROOT, START, STOP, Forest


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
def find_nearest(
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
def count_within(
    forest: Forest,
    leaves: Array,
    unreached: int,
    radii: Array,
    found: Array,
    tallies: Array,
    pending: Array,
) -> None:
    """Fill `found` with the points strictly inside each radius, and those inside or on it."""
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


@step
def _note(tallies: Array, line: int, distance: Any, radius: Any) -> None:
    inside, within = line * LANES, (line + 1) * LANES
    store(tallies, inside, load(tallies, inside, LANES) + below(distance, radius))
    store(tallies, within, load(tallies, within, LANES) + below(distance, radius + 1))


@kernel
def count_nested(
    forest: Forest,
    leaves: Array,
    unreached: int,
    radii: Array,
    riders: tuple[Array, ...],
    found: Array,
    tallies: Array,
    pending: Array,
) -> None:
    """As `count_within`, and then again with each of the `riders` as further axes.

    They are in tree order, and their last axis holds cells. Every point within a radius is visited.
    """
    nodes, done = forest.nodes, 0
    for leaf in leaves:
        for first in range(nodes[leaf, START], nodes[leaf, STOP], LANES):
            size = min(LANES, nodes[leaf, STOP] - first)
            for lane in range(LANES):
                tallies[lane] = radii[first + lane] if lane < size else -1
            radius = load(tallies, 0, LANES)
            for line in range(len(found)):
                store(tallies, line * LANES, radius * 0)
            pending[0], depth = nodes[leaf, ROOT], 1
            while depth:
                depth -= 1
                node = pending[np.uintp(depth)]
                if not any_below(_reach(forest, first, node)[0], radius + 1):
                    continue
                if nodes[node, CHILD]:
                    pending[np.uintp(depth)] = nodes[node, CHILD]
                    pending[np.uintp(depth + 1)] = nodes[node, CHILD] + 1
                    depth += 2
                    continue
                end = nodes[node, STOP]
                for other in range(nodes[node, START], end, 4):
                    near = _distances(forest.points, first, other, end, unreached + 1)
                    if any_below(min(min(near[0], near[1]), min(near[2], near[3])), radius + 1):
                        for i in range(min(4, end - other)):
                            _note(tallies, 0, near[i], radius)
                            for rider, points in enumerate(riders):
                                apart = _apart(points, first, other + i, unreached + 1)
                                _note(tallies, 2 * rider + 2, max(near[i], apart), radius)
            for line in range(len(found)):
                for lane in range(size):
                    found[line, done + lane] = tallies[line * LANES + lane]
            done += size


@step
def _apart(points: Array, first: int, other: int, unreached: int) -> Any:
    """From the LANES points that start at `first` to one other, with cells on the last axis."""
    last, width = len(points) - 1, points.shape[1]
    found = min(_gap(load(points, last * width + first, LANES), points[last, other]), 1) * unreached
    for axis in range(last):
        found = max(found, _gap(load(points, axis * width + first, LANES), points[axis, other]))
    return found
