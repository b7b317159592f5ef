"""A forest of k-d trees over integer points, one tree for each cell of labels."""

from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array

# A leaf's points are searched for together, one in each lane of a vector.
LANES = 16

# The fields of a node. CHILD is the lower half, or 0 in a leaf; the upper half follows it.
START, STOP, CHILD, AXIS, ROOT = range(5)


class Forest(NamedTuple):
    """Points in tree order. A leaf holds at most LANES points, unless they are all the same."""

    points: Array  # (axes, n + LANES): a vector may be loaded from any point
    rows: Array  # where each point came from
    nodes: Array  # (nodes, 5)
    boxes: Array  # (nodes, 2, axes): the lowest and highest coordinates
    leaves: Array


def plant(coordinates: Array, cells: Array) -> Forest:
    """Build the forest for `coordinates`, of shape (axes, n). `cells` is empty or n dense codes."""
    axes, n = coordinates.shape
    sizes = np.bincount(cells) if cells.size else np.array([n])
    # The row numbers ride along as one more axis.
    points = np.zeros((axes + 1, n + LANES), coordinates.dtype)
    if cells.size:
        narrow = cells.astype(np.min_scalar_type(len(sizes)))
        points[axes, :n] = order = np.argsort(narrow, kind="stable")
        points[:axes, :n] = coordinates.take(order, axis=1)
    else:
        points[axes, :n] = np.arange(n, dtype=points.dtype)
        points[:axes, :n] = coordinates
    nodes = np.empty((2 * n + len(sizes), 5), np.int32)
    boxes = np.empty((len(nodes), 2, axes), points.dtype)
    leaves, pending, strays = (np.empty(n + 2, np.uint32) for _ in range(3))
    n_nodes, n_leaves = _grow(points, sizes, nodes, boxes, leaves, pending, strays)
    return Forest(
        points[:axes], points[axes, :n], nodes[:n_nodes], boxes[:n_nodes], leaves[:n_leaves]
    )


@step
def _bound(points: Array, start: int, stop: int, box: Array) -> int:
    """Fill in the box around a range of points, and return its widest axis."""
    widest = 0
    for axis in range(box.shape[1]):
        values = points[axis, start:stop]
        low = high = values[0]
        for i in range(len(values)):
            low, high = min(low, values[i]), max(high, values[i])
        box[0, axis], box[1, axis] = low, high
        if high - low > box[1, widest] - box[0, widest]:
            widest = axis
    return widest


@step
def _partition(points: Array, start: int, stop: int, axis: int, pivot: int, strays: Array) -> int:
    """Move the points at or below `pivot` to the front, without branching on any of them."""
    values = points[axis, start:stop]
    lower = 0
    for i in range(len(values)):
        lower += values[i] <= pivot
    found = 0
    for i in range(len(values)):
        strays[np.uintp(found)] = i
        found += (values[i] <= pivot) != (i < lower)
    # As many points are astray in the front as in the back.
    front, back = strays[: found // 2], strays[found // 2 : found]
    for each in range(len(points)):
        line = points[each, start:stop]
        for i in range(len(front)):
            line[front[i]], line[back[i]] = line[back[i]], line[front[i]]
    return start + lower


@kernel
def _grow(
    points: Array,
    sizes: Array,
    nodes: Array,
    boxes: Array,
    leaves: Array,
    pending: Array,
    strays: Array,
) -> tuple[int, int]:
    n_nodes = n_leaves = placed = 0
    for cell in range(len(sizes)):
        root = pending[0] = n_nodes
        nodes[root, START], nodes[root, STOP] = placed, placed + sizes[cell]
        placed += sizes[cell]
        n_nodes += 1
        depth = int(sizes[cell] > 0)
        while depth:
            depth -= 1
            node = pending[depth]
            start, stop = nodes[node, START], nodes[node, STOP]
            axis = _bound(points, start, stop, boxes[node])
            low, high = boxes[node, 0, axis], boxes[node, 1, axis]
            nodes[node, CHILD], nodes[node, AXIS], nodes[node, ROOT] = 0, axis, root
            if stop - start <= LANES or low == high:
                leaves[n_leaves] = node
                n_leaves += 1
                continue
            # Cutting at a value, not at the median, never parts a tie.
            middle = _partition(points, start, stop, axis, (low + high) >> 1, strays)
            nodes[node, CHILD] = n_nodes
            nodes[n_nodes, START], nodes[n_nodes, STOP] = start, middle
            nodes[n_nodes + 1, START], nodes[n_nodes + 1, STOP] = middle, stop
            pending[depth], pending[depth + 1] = n_nodes + 1, n_nodes
            depth += 2
            n_nodes += 2
    return n_nodes, n_leaves
