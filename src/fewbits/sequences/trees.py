"""Bayesian context trees."""

import functools
import itertools
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, warn, whole_number
from fewbits.core.randomness import generator
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Rng
from fewbits.data.labels import flat, is_gap
from fewbits.data.symbols import MAX_SYMBOLS, Symbols, as_symbols
from fewbits.sequences.counts import check_order
from fewbits.sequences.dirichlet import KT
from fewbits.sequences.mixture_coding import tree_surprise
from fewbits.sequences.ranked_trees import Path, best_leaves, ranked_trees
from fewbits.sequences.tree_sampling import sample_codes
from fewbits.sequences.weighting import Weighting, weigh, weigh_given_heads

MAX_TOP, MAX_TOP_LEAVES = 10_000, 10**7

Leaf = tuple[Hashable, ...]


class RankedTree(NamedTuple):
    """A tree's leaves and its posterior probability."""

    leaves: tuple[Leaf, ...]
    posterior: float


@frozen
class ContextTree(Result):
    """The mixture over all context trees up to `depth`, and the most probable of them.

    `bits` pays for every symbol. `evidence_bits`, `leaves` and `posterior` take the first `depth`
    symbols after each break as given, so `evidence_bits` is not to be ranked against codes. A leaf
    is a tuple of labels, oldest first, and shorter leaves come first.
    """

    depth: int
    bits: float
    evidence_bits: float
    leaves: tuple[Leaf, ...]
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
        return len(self.leaves[-1])

    @functools.cached_property
    def _whole(self) -> Weighting:
        return self._explored or weigh(self.data, self.depth)

    def top(self, count: int = 3) -> list[RankedTree]:
        """The `count` most probable trees, best first."""
        # Any tree but the best may have a split more, with a leaf for every label.
        fitting = MAX_TOP_LEAVES // (len(self.leaves) + len(self.data.alphabet))
        count = whole_number("count", count, 1, min(max(fitting, 3), MAX_TOP))
        trees = ranked_trees(self._given_starts, count)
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
        codes = sample_codes(self._whole, draws)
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
    """Weigh all variable-memory Markov models up to `depth` (Kontoyiannis et al. 2022).

    The result has the mixture's code length and the most probable tree, and can predict and sample.
    """
    data = as_symbols(x, alphabet=alphabet)
    depth = check_order(depth, "depth")
    if np.minimum(np.diff(data.runs), depth).sum() > len(data) / 2:
        warn(
            f"the leaves rest on under half of the data, since {depth} symbols a sequence are given"
        )
    return fit_tree(data, depth)


def fit_tree(data: Symbols, depth: int, whole: Weighting | None = None) -> ContextTree:
    """The tree of validated data. `whole` is its `weigh`, if that is at hand."""
    given_starts, bits = weigh_given_heads(data, depth)
    posterior = min(2 ** (given_starts.bits - given_starts.best_bits), 1.0)
    leaves = _spelled(best_leaves(given_starts), data)
    return ContextTree(depth, bits, given_starts.bits, leaves, posterior, given_starts, whole)


def _labelled(paths: list[Path], data: Symbols) -> tuple[Leaf, ...]:
    alphabet = data.alphabet
    return tuple(
        [tuple([alphabet[code] for code in path[::-1]]) for path in sorted(sorted(paths), key=len)]
    )


def _spelled(tables: Iterable[Array], data: Symbols) -> tuple[Leaf, ...]:
    """`_labelled` for tables of paths, which is several times quicker on a large tree."""
    labels = np.fromiter(data.alphabet, object)
    rows = (zip(*labels[paths.T[::-1]].tolist(), strict=True) for paths in tables)
    return tuple(itertools.chain.from_iterable(rows)) or ((),)
