"""The contexts seen so far, as a decoder knows them: a trie that grows a symbol at a time.

A context seen once is only a pointer to where it was seen, and unfolds on its second visit. A
node's children and counts each hang in a binary trie over the symbol's bits, so any alphabet works.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewbits.core.jit import step
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array, Progress, int64

# A node's fields. Row 0 of the nodes and of the branches stays zero, and stands for "none".
FIRST, _KNOWN, VISITS, TALLY, _CHILDREN = range(5)
# A branch holds two links, then two counts.
COUNT = 2
_NODES, _BRANCHES, _ROOT = range(3)

_WORK_A_SLICE = 1 << 20


class Memory(NamedTuple):
    """`path` lists the current context's nodes from the root. `values` is for the model's use."""

    depth: int
    digit_bits: int
    nodes: Array
    values: Array
    branches: Array
    used: Array
    path: Array


def run_in_slices(
    size: int,
    depth: int,
    length: int,
    work: Callable[[Memory, int, int], None],
    progress: Progress | None = None,
) -> None:
    """Call `work(memory, start, stop)` along `length` symbols, with room made for each slice."""
    digit_bits = size.bit_length()
    nodes, branches = np.zeros((1, 5), np.int32), np.zeros((1, 4), np.int32)
    path = np.zeros(depth + 1, np.int64)
    memory = Memory(depth, digit_bits, nodes, np.zeros(1), branches, np.array([1, 1, 0]), path)
    # A symbol unfolds at most each node of its path, and then adds itself.
    most_nodes = 2 * (depth + 1)
    stride = max(_WORK_A_SLICE // (most_nodes * digit_bits), 1)
    for start in range(0, length, stride):
        stop = min(start + stride, length)
        new_nodes = (stop - start) * most_nodes
        memory = memory._replace(
            nodes=_with_room(memory.nodes, memory.used[_NODES], new_nodes),
            values=_with_room(memory.values, memory.used[_NODES], new_nodes),
            branches=_with_room(
                memory.branches, memory.used[_BRANCHES], 2 * digit_bits * new_nodes
            ),
        )
        work(memory, start, stop)
        checkpoint()
        if progress:
            progress(stop, length)


def _with_room(array: Array, used: int, more: int) -> Array:
    if used + more <= len(array):
        return array
    if used + more >= 2**31:
        raise MemoryError
    grown = np.zeros((min(2 * used + more, 2**31), *array.shape[1:]), array.dtype)
    grown[:used] = array[:used]
    return grown


@step
def forget(memory: Memory) -> None:
    """Start a new model."""
    memory.used[_ROOT] = _take(memory, _NODES)


@step
def find(memory: Memory, codes: Array, position: int, known: int, tally_from: int) -> int:
    """Fill the path for `position`, which has `known` symbols of context, and return its length.

    The path ends at the full depth, at the start marker, or at a node that was never visited.
    Nodes above the depth `tally_from` keep no counts, unless they end the path.
    """
    nodes, node, depth = memory.nodes, memory.used[_ROOT], 0
    while True:
        memory.path[depth] = node
        if nodes[node, VISITS] == 0:
            nodes[node, FIRST], nodes[node, _KNOWN] = position, known
            return depth + 1
        last = depth == memory.depth or depth > known
        if nodes[node, VISITS] == 1:
            first, first_known = nodes[node, FIRST], nodes[node, _KNOWN]
            if last or depth >= tally_from:
                tally(memory, node, int64(codes[first]))
            if not last:
                child = _child(memory, node, _digit(codes, first, first_known, depth))
                nodes[child, FIRST], nodes[child, _KNOWN], nodes[child, VISITS] = (
                    first,
                    first_known,
                    1,
                )
        if last:
            return depth + 1
        node = _child(memory, node, _digit(codes, position, known, depth))
        depth += 1


@step
def tally(memory: Memory, node: int, symbol: int) -> None:
    """Count `symbol` at a node."""
    branch = _link(memory, memory.nodes, node, TALLY, _BRANCHES)
    for place in range(memory.digit_bits - 1, -1, -1):
        bit = (symbol >> place) & 1
        memory.branches[branch, COUNT + bit] += 1
        if place:
            branch = _link(memory, memory.branches, branch, bit, _BRANCHES)


@step
def _digit(codes: Array, position: int, known: int, back: int) -> int:
    return int(int64(codes[position - 1 - back]) + 1) if back < known else 0


@step
def _child(memory: Memory, node: int, digit: int) -> int:
    link = _link(memory, memory.nodes, node, _CHILDREN, _BRANCHES)
    for place in range(memory.digit_bits - 1, -1, -1):
        pool = _BRANCHES if place else _NODES
        link = _link(memory, memory.branches, link, (digit >> place) & 1, pool)
    return link


@step
def _link(memory: Memory, array: Array, row: int, field: int, pool: int) -> int:
    """Follow a link, making its target if there is none."""
    if array[row, field] == 0:
        array[row, field] = _take(memory, pool)
    return int64(array[row, field])


@step
def _take(memory: Memory, pool: int) -> int:
    memory.used[pool] += 1
    return int(memory.used[pool] - 1)
