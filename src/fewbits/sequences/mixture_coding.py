"""The KT and context-tree codes, a symbol at a time, through the arithmetic coder."""

import math

import numpy as np

from fewbits.coding.coder import Coder, code_choice, encoder
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, Progress, int64
from fewbits.core.units import LN2
from fewbits.data.symbols import Symbols
from fewbits.sequences.dirichlet import KT
from fewbits.sequences.trie import (
    TALLY,
    VISITS,
    Trie,
    find,
    follow,
    forget,
    run_in_slices,
    tally,
)
from fewbits.sequences.weighting import prior_bits


def code_mixture(
    coder: Coder,
    data: Symbols,
    depth: int,
    *,
    tree: bool,
    separate: bool = False,
    alpha: float = KT,
    progress: Progress | None = None,
) -> Array:
    """Encode `data.codes`, or decode into them, and return the bits of each symbol.

    A Markov chain is the tree mixture in which every node is sure to split.
    """
    size, surprise = len(data.alphabet), np.empty(len(data))
    leaf, split = prior_bits(size)
    prior_odds = (split - leaf) * LN2 if tree else -math.inf
    fresh = np.isin(data.runs, data.bounds if separate else 0)

    def work(trie: Trie, start: int, stop: int) -> None:
        run = int(data.runs.searchsorted(start, "right")) - 1
        _code(
            coder,
            trie,
            data.codes,
            data.runs[run:],
            fresh[run:],
            start,
            stop,
            size,
            alpha,
            prior_odds,
            surprise,
        )

    run_in_slices(size, depth, len(data), work, progress)
    return surprise


def tree_surprise(data: Symbols, depth: int, *, separate: bool = False) -> Array:
    """The bits that the tree mixture spends on each symbol."""
    return code_mixture(encoder(0), data, depth, tree=True, separate=separate)


@kernel
def _code(
    coder: Coder,
    trie: Trie,
    codes: Array,
    runs: Array,
    fresh: Array,
    start: int,
    stop: int,
    size: int,
    alpha: float,
    prior_odds: float,
    surprise: Array,
) -> None:
    """A node's value is the log-odds that it is a leaf, less the prior's."""
    nodes, path = trie.nodes, trie.path
    leaf_chance, weights = np.empty(len(path)), np.empty(len(path))
    links, counts = np.empty(len(path), np.int64), np.empty(len(path), np.int64)
    run = 0
    for position in range(start, stop):
        run += position == runs[run + 1]
        if position == runs[run] and fresh[run]:
            forget(trie)
        last = find(trie, codes, position, position - runs[run]) - 1
        top, reach = 0 if prior_odds > -math.inf else last, 1.0
        for depth in range(top, last + 1):
            node = path[depth]
            odds_against = 0.0 if depth == last else math.exp(-prior_odds - trie.values[node])
            leaf_chance[depth] = 1 / (1 + odds_against)
            weights[depth] = reach * leaf_chance[depth] / (nodes[node, VISITS] + size * alpha)
            reach *= 1 - leaf_chance[depth]
            links[depth], counts[depth] = nodes[node, TALLY], nodes[node, VISITS]
        levels, symbol = slice(top, last + 1), int64(codes[position])
        symbol = _code_bits(
            coder, trie, symbol, size, alpha, weights[levels], links[levels], counts[levels]
        )
        codes[position] = symbol
        mixed = 1.0
        for depth in range(last, top - 1, -1):
            node = path[depth]
            own = (counts[depth] + alpha) / (nodes[node, VISITS] + size * alpha)
            if depth < last:
                trie.values[node] += math.log(own / mixed)
            mixed = own if depth == last else mixed + leaf_chance[depth] * (own - mixed)
            if nodes[node, VISITS]:
                tally(trie, node, symbol)
        for depth in range(last + 1):
            nodes[path[depth], VISITS] += 1
        surprise[position] = 0.0 - math.log2(mixed)


@step
def _code_bits(
    coder: Coder,
    trie: Trie,
    symbol: int,
    size: int,
    alpha: float,
    weights: Array,
    links: Array,
    counts: Array,
) -> int:
    """Code a symbol under a mixture of tallies, lowest bit first, and narrow them down to it."""
    low, place = 0, 0
    # The candidates are the symbols that end in the bits of `low`.
    while low + (1 << place) < size:
        candidates = ((size - 1 - low) >> place) + 1
        unseen_of_zero, unseen_of_one = alpha * ((candidates + 1) >> 1), alpha * (candidates >> 1)
        weight_of_zero = weight_of_one = 0.0
        for level in range(len(weights)):
            _, ones = follow(trie, links[level], counts[level], place, int64(1))
            weight_of_zero += weights[level] * (counts[level] - ones + unseen_of_zero)
            weight_of_one += weights[level] * (ones + unseen_of_one)
        bit = code_choice(coder, (symbol >> place) & 1, weight_of_zero, weight_of_one)
        for level in range(len(weights)):
            links[level], counts[level] = follow(trie, links[level], counts[level], place, bit)
        low, place = low + (bit << place), place + 1
    return low
