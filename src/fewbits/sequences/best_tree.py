"""The contexts that matter: the leaves of the most probable tree, by what they tell."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from fewbits.sequences.dirichlet import fitted_bits, row_totals
from fewbits.sequences.weighting import Weighting

MOST_CONTEXTS = 40

_MOST_LIKELY = 4


class Context(NamedTuple):
    """A context, oldest label first, and the likeliest labels to follow it, with their shares.

    `saved_bits` is what its own frequencies save over the overall ones.
    """

    labels: tuple[Hashable, ...]
    times: int
    saved_bits: float
    likeliest: dict[Hashable, float]


class BestTree(NamedTuple):
    """The most probable tree given every symbol: its depth, its leaves with data, and their fit."""

    depth: int
    leaves: int
    fitted_bits: float
    contexts: tuple[Context, ...]


def best_tree(weighting: Weighting) -> BestTree:
    """Summarise the most probable tree, with the contexts that save the most bits."""
    data = weighting.contexts.data
    overall = np.log2(np.maximum(data.frequencies(), 1) / len(data))
    depth, leaves, fitted, contexts = 0, 0, 0.0, []
    for nodes, splits in weighting.best_tree():
        depth = nodes.depth
        if splits.all():
            continue
        table = weighting.counts(nodes, ~splits)
        real = weighting.contexts.known[table.origin] >= depth
        leaves, fitted = leaves + int(real.sum()), fitted + fitted_bits(table)
        totals = row_totals(table, table.counts)
        shares = table.counts / np.repeat(totals, np.diff(table.rows))
        saved = np.add.reduceat(
            table.counts * (np.log2(shares) - overall[table.symbols]), table.rows[:-1]
        )
        rows = np.flatnonzero(real)[np.argsort(-saved[real], kind="stable")[:MOST_CONTEXTS]]
        for row, codes in zip(
            rows, weighting.contexts.spell(table.origin[rows], depth), strict=True
        ):
            cells = np.arange(table.rows[row], table.rows[row + 1])
            cells = cells[np.argsort(-shares[cells], kind="stable")[:_MOST_LIKELY]]
            likeliest = {data.alphabet[table.symbols[cell]]: float(shares[cell]) for cell in cells}
            labels = tuple(data.alphabet[code] for code in codes[::-1])
            contexts.append(Context(labels, int(totals[row]), float(saved[row]), likeliest))
    contexts.sort(key=lambda context: -context.saved_bits)
    return BestTree(depth, leaves, fitted, tuple(contexts[:MOST_CONTEXTS] if depth else ()))
