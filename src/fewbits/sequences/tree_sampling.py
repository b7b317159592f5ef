"""Drawing a sequence from the most probable context tree."""

from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.sequences.dirichlet import KT
from fewbits.sequences.weighting import Weighting


def sample_codes(weighting: Weighting, draws: Array) -> Array:
    """A code for each uniform draw, under the KT probabilities of the leaf that it follows."""
    return _sample(_flattened(weighting), weighting.size, draws)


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
