"""Bayesian context trees."""

import functools
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, warn, whole_number
from fewbits.core.jit import kernel
from fewbits.core.randomness import generator
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Rng
from fewbits.data.labels import flat, is_gap
from fewbits.data.symbols import MAX_SYMBOLS, Symbols, as_symbols
from fewbits.sequences.best_trees import Path, ranked_trees
from fewbits.sequences.counts import MAX_ORDER, check_order, count_contexts, descend, heads
from fewbits.sequences.dirichlet import KT
from fewbits.sequences.markov import MARGIN_BITS, choose_order, first_limit
from fewbits.sequences.mixture_coding import tree_surprise
from fewbits.sequences.weighting import Weighting

MAX_TOP = 10_000

Context = tuple[Hashable, ...]


class RankedTree(NamedTuple):
    """A tree's leaves and its posterior probability."""

    leaves: tuple[Context, ...]
    posterior: float


@frozen
class ContextTree(Result):
    """The mixture over all context trees up to `depth`, and the most probable of them.

    `bits` pays for every symbol. `evidence_bits`, `leaves` and `posterior` take the first `depth`
    symbols after each break as given, so `evidence_bits` is not to be ranked against codes. A leaf
    is a tuple of labels, oldest first.
    """

    depth: int
    bits: float
    evidence_bits: float
    leaves: tuple[Context, ...]
    posterior: float
    _given_starts: Weighting
    _explored: Weighting | None = None

    @property
    def data(self) -> Symbols:
        """What the tree was fitted to."""
        return self._given_starts.contexts.data

    @property
    def map_depth(self) -> int:
        """The length of the longest leaf."""
        return max(map(len, self.leaves))

    @functools.cached_property
    def _whole(self) -> Weighting:
        return self._explored or weigh(self.data, self.depth)

    def top(self, count: int = 3) -> list[RankedTree]:
        """The `count` most probable trees, best first."""
        trees = ranked_trees(self._given_starts, whole_number("count", count, 1, MAX_TOP))
        return [
            RankedTree(_labelled(paths, self.data), self.posterior * 2**-extra)
            for paths, extra in trees
        ]

    def surprise(self) -> Array:
        """The bits spent on each symbol, given those before it. They sum to `bits`."""
        return tree_surprise(self.data, self.depth)

    def predict(self, history: Any = None) -> dict[Hashable, float]:
        """The probability of each next symbol, averaged over all trees.

        `history` is a sequence from its start. By default it is the last one that was fitted.
        """
        weighting, alphabet = self._whole, self.data.alphabet
        chances, reach = np.zeros(len(alphabet)), 1.0
        nodes, here = weighting.roots(), np.ones(1, bool)
        for code in [*self._recent(history), -1, None]:
            seen = weighting.counts(nodes, here)
            counts = np.bincount(seen.symbols, seen.counts, len(alphabet)) + KT
            leaf_chance = nodes.leaf_chance[here][0]
            chances += reach * leaf_chance * counts / counts.sum()
            reach *= 1 - leaf_chance
            if nodes.depth == self.depth:
                break
            nodes, _ = weighting.children(nodes, here)
            here = weighting.contexts.spell(nodes.starts, nodes.depth)[:, -1] == code
            if not here.any():
                break
        return dict(zip(alphabet, (chances + reach / len(alphabet)).tolist(), strict=True))

    def sample(self, length: int, *, rng: Rng = None) -> list[Hashable]:
        """A new sequence from the most probable tree, with each leaf's KT probabilities."""
        draws = generator(rng).random(whole_number("length", length, 0, MAX_SYMBOLS))
        codes = _sample(_flattened(self._whole), len(self.data.alphabet), draws)
        return [self.data.alphabet[code] for code in codes.tolist()]

    def _recent(self, history: Any) -> list[int]:
        """The history's codes since its last gap, most recent first."""
        if history is None:
            gaps = self.data.present
            if self.data.lengths[-1] == 0 or (gaps is not None and not gaps[-1]):
                return []
            return self.data.codes[self.data.runs[-2] :][::-1][: self.depth].tolist()  # type: ignore[no-any-return]
        index, recent = {label: code for code, label in enumerate(self.data.alphabet)}, []
        for label in flat(history)[::-1][: self.depth]:
            if not isinstance(label, Hashable):
                raise FewbitsError("a history is one sequence of labels, not a list of sequences")
            if is_gap(label):
                break
            if label not in index:
                raise FewbitsError(f"{label!r} is not in the tree's alphabet; fit with alphabet=")
            recent.append(index[label])
        return recent


def context_tree(
    x: Any, depth: int = 10, *, alphabet: Iterable[Hashable] | None = None
) -> ContextTree:
    """Weigh all variable-memory Markov models up to `depth` (Kontoyiannis et al. 2022)."""
    data = as_symbols(x, alphabet=alphabet)
    if np.minimum(np.diff(data.runs), check_order(depth, "depth")).sum() > len(data) / 2:
        warn(
            f"the leaves rest on under half of the data, since {depth} symbols a sequence are given"
        )
    return fit_tree(data, depth)


def fit_tree(data: Symbols, depth: int, whole: Weighting | None = None) -> ContextTree:
    """The tree of validated data. `whole` is its `weigh`, if that is at hand."""
    table, contexts = count_contexts(data, depth, marked=heads(data, depth))
    given_starts = Weighting(table, contexts, unmarked=True)
    totals = whole or Weighting(table, contexts, explorable=False)
    for level in descend(table):
        given_starts.add(level)
        if not whole:
            totals.add(level)
    paths, _ = next(ranked_trees(given_starts, 1))
    posterior = min(2 ** (given_starts.bits - given_starts.best_bits), 1.0)
    leaves = _labelled(paths, data)
    return ContextTree(
        depth, totals.bits, given_starts.bits, leaves, posterior, given_starts, whole
    )


def weigh(data: Symbols, depth: int, *, separate: bool = False) -> Weighting:
    """The posterior over trees, given every symbol."""
    table, contexts = count_contexts(data, depth, separate=separate)
    weighting = Weighting(table, contexts)
    for level in descend(table):
        weighting.add(level)
    return weighting


def weigh_deep_enough(data: Symbols, *, separate: bool = False) -> Weighting:
    """`weigh`, at a depth that neither the best order nor the best tree reaches, if any."""
    best = weighting = weigh(data, first_limit(data), separate=separate)
    while weighting.depth < MAX_ORDER and (_at_limit(weighting) or _has_room(weighting)):
        weighting = weigh(data, min(2 * weighting.depth, MAX_ORDER), separate=separate)
        if _at_limit(best) or weighting.bits < best.bits - 2 * MARGIN_BITS:
            best = weighting
    return best


def _at_limit(weighting: Weighting) -> bool:
    order = choose_order(weighting.contexts.data, weighting.bits_by_order).order
    return max(order, sum(1 for _ in weighting.best_tree()) - 1) == weighting.depth


def _has_room(weighting: Weighting) -> bool:
    """Whether the deepest contexts are few, yet uncertain: a long cycle shows nothing sooner."""
    cells, rows = len(weighting.table.counts), len(weighting.table.shared)
    return rows < cells <= min(len(weighting.contexts.data) / 20, 4 * weighting.depth)


def _labelled(paths: list[Path], data: Symbols) -> tuple[Context, ...]:
    return tuple(tuple(data.alphabet[code] for code in path[::-1]) for path in sorted(paths))


class _FlatTree(NamedTuple):
    """Node `i` has the children `children[i]:children[i + 1]`, each reached by its rising `codes`.

    Its cells `rows[i]:rows[i + 1]` hold `symbols`, and `cumulative` sums the counts of all cells.
    """

    children: Array
    codes: Array
    rows: Array
    symbols: Array
    cumulative: Array


def _flattened(weighting: Weighting) -> _FlatTree:
    levels = []
    for nodes, splits in weighting.best_tree():
        families = np.bincount(weighting.children(nodes, splits)[1], minlength=len(splits))
        codes = weighting.contexts.spell(nodes.starts, nodes.depth)[:, -1] if nodes.depth else [-1]
        seen = weighting.counts(nodes)
        levels.append((families, codes, np.diff(seen.rows), seen.symbols, seen.counts))
    families, codes, supports, symbols, counts = map(np.concatenate, zip(*levels, strict=True))
    children, rows, cumulative = (
        np.append(0, each.cumsum()) for each in (families, supports, counts)
    )
    return _FlatTree(children + 1, np.asarray(codes), rows, symbols, cumulative)


@kernel
def _sample(tree: _FlatTree, size: int, draws: Array) -> Array:
    codes = np.empty(len(draws), np.int64)
    for position in range(len(draws)):
        node, back = 0, 1
        # A context that the data never showed falls back on its longest suffix that it did.
        while True:
            first, stop = tree.children[node], tree.children[node + 1]
            code = codes[position - back] if back <= position else -1
            child = first + np.searchsorted(tree.codes[first:stop], code)
            if child == stop or tree.codes[child] != code:
                break
            node, back = child, back + 1
        sums = tree.cumulative[tree.rows[node] : tree.rows[node + 1] + 1]
        point = sums[0] + draws[position] * (sums[-1] - sums[0] + size * KT)
        if point < sums[-1]:
            cell = np.searchsorted(sums, np.int64(point) + 1) - 1
            codes[position] = tree.symbols[tree.rows[node] + cell]
        else:
            codes[position] = min(int((point - sums[-1]) / KT), size - 1)
    return codes
