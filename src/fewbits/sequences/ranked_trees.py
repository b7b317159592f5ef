"""The most probable context trees, in order.

Any tree is the best tree with some nodes' decisions reversed, and costs the sum of their regrets
more. Reversals are made in the order of their contexts, so that each tree is met once.
"""

import heapq
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fewbits.core.types import Array
from fewbits.sequences.weighting import Nodes, Weighting

# Codes, most recent first.
Path = tuple[int, ...]


class _Node(NamedTuple):
    splits: bool
    regret: float
    start: int
    stop: int


def best_leaves(weighting: Weighting) -> Iterator[Array]:
    """The best tree's leaves as rows of codes, most recent first: a sorted table for each depth."""
    size, paths = weighting.size, np.empty((1, 0), np.int32)
    # Where each node that has data stands among the `paths`, which include those that have none.
    places = np.zeros(1, np.int64)
    for nodes, splits in weighting.best_tree():
        yield np.delete(paths, places[splits], axis=0)
        parents = paths[places[splits]]
        codes = np.tile(np.arange(size, dtype=np.int32), len(parents))
        paths = np.column_stack([np.repeat(parents, size, axis=0), codes])
        if len(parents):
            children, parent_of = weighting.children(nodes, splits)
            # The start marker's child, with code −1, never splits: its place is not used.
            last = weighting.contexts.spell(children.starts, children.depth)[:, -1]
            places = (splits.cumsum() - 1)[parent_of] * size + last


def ranked_trees(weighting: Weighting, count: int) -> Iterator[tuple[list[Path], float]]:
    """The leaves of the `count` best trees, each with its bits above the best."""
    best = _subtree(weighting, weighting.roots(), force=False)
    queue: list[tuple[float, int, Path | None, dict[Path, _Node]]] = [(0.0, 0, None, best)]
    pushed = 0
    while queue and count:
        extra, _, path, tree = heapq.heappop(queue)
        tree = tree if path is None else _reversed_at(weighting, tree, path)
        yield [each for each, node in tree.items() if not node.splits], extra
        count -= 1
        if not count:
            return
        later = (
            (abs(node.regret), each) for each, node in tree.items() if path is None or each > path
        )
        for regret, each in heapq.nsmallest(count, later):
            if regret < np.inf:
                pushed += 1
                heapq.heappush(queue, (extra + regret, pushed, each, tree))


def _reversed_at(weighting: Weighting, tree: dict[Path, _Node], path: Path) -> dict[Path, _Node]:
    node = tree[path]
    flipped = {path: node._replace(splits=not node.splits)}
    if node.splits:
        return {each: n for each, n in tree.items() if each[: len(path)] != path} | flipped
    if node.start == node.stop:
        return tree | _empty_children(weighting, [path], len(path)) | flipped
    top = weighting.nodes(len(path), np.array([node.start]), np.array([node.stop]))
    return tree | _subtree(weighting, top, force=True)


def _subtree(weighting: Weighting, top: Nodes, *, force: bool) -> dict[Path, _Node]:
    """The best subtree under a node, or with `force` the best that splits it."""
    tree: dict[Path, _Node] = {}
    for nodes, splits in weighting.walk(top, lambda n: (n.regret < 0) | (force and n is top)):
        spelled = weighting.contexts.spell(nodes.starts, nodes.depth)
        real = (spelled >= 0).all(axis=1)
        paths = list(map(tuple, spelled[real].tolist()))
        fields = (each[real].tolist() for each in (splits, nodes.regret, nodes.starts, nodes.stops))
        tree.update(zip(paths, map(_Node, *fields), strict=True))
        # The next level replaces those that have data.
        parents = itertools.compress(paths, splits[real])
        tree.update(_empty_children(weighting, parents, nodes.depth))
    return tree


def _empty_children(weighting: Weighting, parents: Iterable[Path], depth: int) -> dict[Path, _Node]:
    empty = _Node(False, weighting.empty_regret(depth + 1), 0, 0)
    return {(*path, code): empty for path in parents for code in range(weighting.size)}
