"""The contexts seen so far, as a decoder knows them: a trie that grows a symbol at a time.

A context seen once is only a pointer to where it was seen, and unfolds on its second visit. A
node's children and its counts each hang in a binary trie over the symbol's bits, lowest first,
which goes only as deep as it takes to tell the symbols apart. So any alphabet works.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.jit import step
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array, Progress, int64

# A node's fields. `_CHILD` is the root of its children's trie, where each has two `_SIBLINGS`.
# Row 0 of the nodes and of the branches stays zero, and stands for "none".
FIRST, _KNOWN, VISITS, TALLY, _DIGIT, _CHILD, _SIBLINGS = range(7)
# A branch of a tally holds two links, then the count under each. Where just one symbol was seen,
# the link is that symbol's complement, which is negative.
_COUNT = 2
_NODES, _BRANCHES, _ROOT = range(3)

_WORK_A_SLICE = 1 << 20
_MOST_ROWS = 2**31


class Trie(NamedTuple):
    """`path` lists the current context's nodes from the root. `values` is for the model's use."""

    depth: int
    nodes: Array
    values: Array
    branches: Array
    used: Array
    path: Array


def run_in_slices(
    size: int,
    depth: int,
    length: int,
    work: Callable[[Trie, int, int], None],
    progress: Progress | None = None,
) -> None:
    """Call `work(trie, start, stop)` along `length` symbols, with room made for each slice."""
    nodes, branches = np.zeros((1, _SIBLINGS + 2), np.int32), np.zeros((1, _COUNT + 2), np.int32)
    path = np.zeros(depth + 1, np.uint64)
    trie = Trie(depth, nodes, np.zeros(1), branches, np.array([1, 1, 0]), path)
    # A symbol unfolds at most each node of its path, and then adds itself.
    most_nodes, most_branches = 2 * (depth + 1), size.bit_length() * (depth + 1)
    stride = max(_WORK_A_SLICE // (most_nodes + most_branches), 1)
    for start in range(0, length, stride):
        stop = min(start + stride, length)
        new_nodes, new_branches = (stop - start) * most_nodes, (stop - start) * most_branches
        trie = trie._replace(
            nodes=_with_room(trie.nodes, trie.used[_NODES], new_nodes),
            values=_with_room(trie.values, trie.used[_NODES], new_nodes),
            branches=_with_room(trie.branches, trie.used[_BRANCHES], new_branches),
        )
        work(trie, start, stop)
        checkpoint()
        if progress:
            progress(stop, length)


def _with_room(array: Array, used: int, more: int) -> Array:
    if used + more <= len(array):
        return array
    if used + more >= _MOST_ROWS:
        raise FewbitsError(f"the tree has over {_MOST_ROWS:,} contexts; lower the depth")
    grown = np.zeros((min(2 * used + more, _MOST_ROWS), *array.shape[1:]), array.dtype)
    grown[:used] = array[:used]
    return grown


@step
def forget(trie: Trie) -> None:
    """Start a new model."""
    trie.used[_ROOT] = _take(trie, _NODES)


@step
def find(trie: Trie, codes: Array, position: int, known: int) -> int:
    """Fill the path for `position`, which has `known` symbols of context, and return its length.

    The path ends at the full depth, at the start marker, or at a node that was never visited.
    """
    nodes, node, depth = trie.nodes, np.uint64(trie.used[_ROOT]), 0
    while True:
        trie.path[depth] = node
        if nodes[node, VISITS] == 0:
            nodes[node, FIRST], nodes[node, _KNOWN] = position, known
            return depth + 1
        last = depth == trie.depth or depth > known
        if nodes[node, VISITS] == 1:
            first, first_known = nodes[node, FIRST], nodes[node, _KNOWN]
            nodes[node, TALLY] = ~int64(codes[first])
            if not last:
                child = _child(trie, node, _digit(codes, first, first_known, depth))
                nodes[child, FIRST], nodes[child, _KNOWN] = first, first_known
                nodes[child, VISITS] = 1
        if last:
            return depth + 1
        node = _child(trie, node, _digit(codes, position, known, depth))
        depth += 1


@step
def tally(trie: Trie, node: np.uint64, symbol: int) -> None:
    """Count `symbol` at a node that has been visited."""
    branches, link, count = trie.branches, trie.nodes[node, TALLY], trie.nodes[node, VISITS]
    if link == ~symbol:
        return
    if link < 0:
        link = trie.nodes[node, TALLY] = _unfold(trie, link, count, int64(0))
    place = 0
    while True:
        branch, bit = np.uint64(link), np.uint64((symbol >> place) & 1)
        link, count = branches[branch, bit], branches[branch, np.uint64(_COUNT) + bit]
        branches[branch, np.uint64(_COUNT) + bit], place = count + 1, place + 1
        if count == 0 or link == ~symbol:
            branches[branch, bit] = ~symbol
            return
        if link < 0:
            link = branches[branch, bit] = _unfold(trie, link, count, place)


@step
def follow(trie: Trie, link: int, count: int, place: int, bit: int) -> tuple[int, int]:
    """The link and the count of those of a tally's `count` symbols that have `bit` at `place`."""
    if link >= 0:
        branch, side = np.uint64(link), np.uint64(bit)
        return (
            int64(trie.branches[branch, side]),
            int64(trie.branches[branch, np.uint64(_COUNT) + side]),
        )
    return (link, count) if (~link >> place) & 1 == bit else (0, 0)


@step
def _unfold(trie: Trie, lone: int, count: int, place: int) -> int:
    """A branch for a lone symbol that another is about to join."""
    branch, bit = _take(trie, _BRANCHES), (~lone >> place) & 1
    trie.branches[branch, bit], trie.branches[branch, _COUNT + bit] = lone, count
    return branch


@step
def _digit(codes: Array, position: int, known: int, back: int) -> int:
    return int(int64(codes[np.uint64(position - 1 - back)]) + 1) if back < known else 0


@step
def _child(trie: Trie, parent: np.uint64, digit: int) -> np.uint64:
    """Find or make the child that `digit` leads to."""
    nodes, holder, field, bits = trie.nodes, parent, np.uint64(_CHILD), digit
    while nodes[holder, field]:
        holder = np.uint64(nodes[holder, field])
        if nodes[holder, _DIGIT] == digit:
            return holder
        field, bits = np.uint64(_SIBLINGS + (bits & 1)), bits >> 1
    child = np.uint64(_take(trie, _NODES))
    nodes[holder, field], nodes[child, _DIGIT] = child, digit
    return child


@step
def _take(trie: Trie, pool: int) -> int:
    trie.used[pool] += 1
    return int(trie.used[pool] - 1)
