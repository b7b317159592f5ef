"""Context-tree weighting and maximising, from the deepest contexts up to the root.

The prior is that of Kontoyiannis et al. (arXiv 2007.14900): above the full depth, a node is a leaf
with probability 1 − 2^(1−k). A node that the start marker leads to is always a leaf.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.core.units import LN2
from fewbits.data.symbols import Symbols
from fewbits.sequences.counts import (
    Contexts,
    Counts,
    count_contexts,
    count_marking_heads,
    descend,
    gather,
)
from fewbits.sequences.dirichlet import dirichlet, row_bits


class Nodes(NamedTuple):
    """Nodes of one `depth`, each the rows `starts[i]:stops[i]` of the deepest table.

    `regret` is how many more bits the best subtree that splits a node takes than a leaf does.
    `leaf_chance` is the posterior probability that the node is a leaf, given that it is reached.
    """

    depth: int
    starts: Array
    stops: Array
    regret: Array
    leaf_chance: Array


class _Forks(NamedTuple):
    """The nodes of a level that hold several deep contexts. Data say nothing about the others."""

    origin: Array
    regret: Array
    leaf_chance: Array


def prior_bits(size: int) -> tuple[float, float]:
    """The cost of saying that a node is a leaf, and that it splits."""
    split = max(size, 2) - 1.0
    return -math.log1p(-(2.0**-split)) / LN2, split


class Weighting:
    """The posterior over trees. Give `add` each table of `descend`, and then explore it.

    With `unmarked`, it sees only the unmarked positions.
    """

    def __init__(self, table: Counts, contexts: Contexts, *, unmarked: bool = False) -> None:
        self.contexts, self.depth, self.size = contexts, table.order, len(contexts.data.alphabet)
        self.table = table._replace(counts=table.counts - table.marked) if unmarked else table
        self.bits_by_order: list[float] = []
        self._unmarked = unmarked
        self._forks: dict[int, _Forks] = {}
        self._mixed = self._best = self._shared = self._origin = np.empty(0)

    @property
    def bits(self) -> float:
        """The length of the mixture over all trees."""
        return max(float(self._mixed.sum()), 0.0)

    @property
    def shortest_bits(self) -> float:
        """The length of the mixture or of the best fixed order, whichever is less."""
        return min(self.bits, *self.bits_by_order)

    @property
    def separate(self) -> bool:
        """Whether there is more than one model."""
        return len(self._origin) > 1

    @property
    def best_bits(self) -> float:
        """The length of the best tree and the data under it."""
        return float(self._best.sum())

    def add(self, level: Counts) -> None:
        """Take in the next level up."""
        leaf = row_bits(level, dirichlet(self.size), unmarked=self._unmarked)
        self.bits_by_order.insert(0, float(leaf.sum()))
        if level.order == self.depth:
            self._mixed = self._best = leaf
        else:
            room = len(leaf)
            forks = _Forks(
                np.empty(room, np.int32), np.empty(room, np.float32), np.empty(room, np.float32)
            )
            below = self._shared, self._origin, self._mixed, self._best
            costs = (*prior_bits(self.size), self._empty_bits(level.order + 1))
            best = np.empty(room)
            count = _weigh(
                level.order, self.size, *costs, self.contexts.known, *below, leaf, best, forks
            )
            self._forks[level.order] = _Forks(*(array[:count].copy() for array in forks))
            self._mixed, self._best = leaf, best
        self._shared, self._origin = level.shared, level.origin

    def empty_regret(self, depth: int) -> float:
        """The regret of a node that has no data."""
        leaf, split = prior_bits(self.size)
        return (
            split + self.size * self._empty_bits(depth + 1) - leaf
            if depth < self.depth
            else math.inf
        )

    def roots(self) -> Nodes:
        """The root of each model."""
        starts = self._origin.astype(np.int64)
        return self.nodes(0, starts, np.append(starts[1:], len(self.table.shared)))

    def nodes(self, depth: int, starts: Array, stops: Array) -> Nodes:
        """Look up the nodes with these rows."""
        regret = np.full(len(starts), self.empty_regret(depth))
        leaf_chance = np.full(len(starts), 2 ** -self._empty_bits(depth))
        forked = stops - starts > 1
        if forked.any():
            forks = self._forks[depth]
            places = forks.origin.searchsorted(starts[forked].astype(np.int32))
            regret[forked], leaf_chance[forked] = forks.regret[places], forks.leaf_chance[places]
        padded = self.contexts.known[starts] < depth
        regret[padded], leaf_chance[padded] = math.inf, 1.0
        return Nodes(depth, starts, stops, regret, leaf_chance)

    def children(self, nodes: Nodes, chosen: Array) -> tuple[Nodes, Array]:
        """The children that have data, of the chosen nodes, and the index of each one's parent."""
        parents = np.flatnonzero(chosen)
        found = _children(
            self.table.shared, nodes.depth, nodes.starts[parents], nodes.stops[parents]
        )
        starts, stops, among_chosen = found
        return self.nodes(nodes.depth + 1, starts, stops), parents[among_chosen]

    def walk(self, nodes: Nodes, splits: Callable[[Nodes], Array]) -> Iterator[tuple[Nodes, Array]]:
        """Each level of a tree from `nodes` down, with which of its nodes split."""
        while len(nodes.starts):
            chosen = splits(nodes)
            yield nodes, chosen
            nodes, _ = self.children(nodes, chosen)

    def best_tree(self) -> Iterator[tuple[Nodes, Array]]:
        """The levels of the most probable tree."""
        return self.walk(self.roots(), lambda nodes: nodes.regret < 0)

    def counts(self, nodes: Nodes, chosen: Array | slice = slice(None)) -> Counts:
        """What followed each of the chosen nodes."""
        return gather(self.table, nodes.starts[chosen], nodes.stops[chosen])

    def _empty_bits(self, depth: int) -> float:
        return prior_bits(self.size)[0] if depth < self.depth else 0.0


def weigh(data: Symbols, depth: int, *, separate: bool = False) -> Weighting:
    """The posterior over trees, given every symbol."""
    table, contexts = count_contexts(data, depth, separate=separate)
    weighting = Weighting(table, contexts)
    for level in descend(table):
        weighting.add(level)
    return weighting


def weigh_given_heads(data: Symbols, depth: int) -> tuple[Weighting, float]:
    """The posterior given each run's first `depth` symbols, and the mixture's bits with them too.

    The two differ only at the few nodes that those symbols reach, so only those are weighed twice.
    """
    table, contexts = count_marking_heads(data, depth)
    weighting = Weighting(table, contexts, unmarked=True)
    leaf_cost, split_cost = prior_bits(weighting.size)
    mixed = child_origin = np.empty(0)
    for level in descend(table):
        weighting.add(level)
        rows = level.rows.searchsorted(np.flatnonzero(level.marked != 0).astype(np.int32), "right")
        nodes = rows[np.diff(rows, prepend=0) > 0] - 1
        bits = row_bits(gather(level, nodes, nodes + 1), dirichlet(weighting.size))
        if level.order < depth:
            origin = np.append(level.origin, np.int32(len(table.shared)))
            bounds = child_origin.searchsorted(origin[np.column_stack([nodes, nodes + 1]).ravel()])
            children = np.add.reduceat(mixed, bounds)[::2]
            bits = -np.logaddexp2(-(leaf_cost + bits), -(split_cost + children))
        mixed, child_origin = np.append(weighting._mixed, 0), level.origin
        mixed[nodes] = bits
    return weighting, max(float(mixed[0]), 0.0)


@kernel
def _weigh(
    depth: int,
    size: int,
    leaf_cost: float,
    split_cost: float,
    empty_child: float,
    known: Array,
    child_shared: Array,
    child_origin: Array,
    child_mixed: Array,
    child_best: Array,
    bits: Array,
    best: Array,
    forks: _Forks,
) -> int:
    """Turn `bits` from each node's cost as a leaf into its mixture, and fill `best` and `forks`."""
    child, count = 0, 0
    for node in range(len(bits)):
        first, mixed = child, child_mixed[child]
        child += 1
        while child < len(child_shared) and child_shared[child] >= depth:
            mixed += child_mixed[child]
            child += 1
        origin, as_leaf = child_origin[first], leaf_cost + bits[node]
        forked = (child_origin[child] if child < len(child_origin) else len(known)) - origin > 1
        if not forked:
            best[node] = bits[node] if known[origin] < depth else as_leaf
            continue
        as_split = split_cost + mixed
        odds = math.exp(-abs(as_leaf - as_split) * LN2)
        bits[node] = min(as_leaf, as_split) - math.log2(1 + odds)
        # The marker's child sorts first, and is not one of the alphabet's.
        unseen = size - (child - first) + (known[origin] == depth)
        best_split = split_cost + unseen * empty_child
        for each in range(first, child):
            best_split += child_best[each]
        best[node] = min(as_leaf, best_split)
        # A tie, to rounding, goes to the smaller tree.
        regret = best_split - as_leaf
        forks.origin[count], forks.regret[count] = origin, 0 if abs(regret) < 1e-9 else regret
        forks.leaf_chance[count] = (1 if as_leaf < as_split else odds) / (1 + odds)
        count += 1
    return count


@kernel
def _children(shared: Array, depth: int, starts: Array, stops: Array) -> tuple[Array, Array, Array]:
    count = 0
    for parent in range(len(starts)):
        for value in shared[starts[parent] : stops[parent]]:
            count += value <= depth
    firsts, lasts, parents = (
        np.empty(count, np.int64),
        np.empty(count, np.int64),
        np.empty(count, np.int64),
    )
    child = -1
    for parent in range(len(starts)):
        for row in range(starts[parent], stops[parent]):
            if shared[row] <= depth:
                child += 1
                firsts[child], parents[child] = row, parent
            lasts[child] = row + 1
    return firsts, lasts, parents
