"""The entropy rate, from the posterior over context trees."""

import math
from collections.abc import Callable, Hashable, Iterable
from typing import Any

import numpy as np

from fewbits.core.result import Result, frozen
from fewbits.core.types import Array
from fewbits.core.units import LN2, Unit, from_bits
from fewbits.data.symbols import as_symbols
from fewbits.sequences.counts import descend, gather
from fewbits.sequences.depth import weigh_deep_enough
from fewbits.sequences.dirichlet import row_totals
from fewbits.sequences.machines import EpsilonMachine
from fewbits.sequences.markov import MARGIN_BITS
from fewbits.sequences.mixture_coding import tree_surprise
from fewbits.sequences.reconstruction import seek_machine, supported
from fewbits.sequences.weighting import Weighting

_Z = 1.96
_NEGLIGIBLE = 1e-3
_BATCHES = 20
_BATCH_SYMBOLS = 50_000
# An order is well sampled if its cells average this many counts.
_WELL_SAMPLED = 10
_DEEP = 2

_DIGAMMAS = np.cumsum([0.0, -np.euler_gamma, *(1 / np.arange(1, 63))])


@frozen
class EntropyRate(Result):
    """Entropy a symbol, given all those before it, with a 95% `interval`."""

    value: float
    interval: tuple[float, float]
    unit: str = "bits"


def entropy_rate(
    x: Any, *, alphabet: Iterable[Hashable] | None = None, unit: Unit = "bits"
) -> EntropyRate:
    """Estimate the entropy rate of a stationary source, with nothing to tune.

    It averages the leaves' bias-corrected entropies over the posterior on context trees, or
    takes those of the causal states if they code shorter. Memory too faint or too long for the data
    to show makes any such estimate run high.
    """
    data = as_symbols(x, alphabet=alphabet)
    rate = rate_of(weigh_deep_enough(data), lambda: seek_machine(data))
    low, high = (from_bits(bound, unit) for bound in rate.interval)
    return EntropyRate(from_bits(rate.value, unit), (low, high), unit)


def rate_of(weighting: Weighting, seek: Callable[[], EpsilonMachine | None]) -> EntropyRate:
    """The entropy rate under a posterior, in bits. `seek` gives the data's machine, if needed."""
    data = weighting.contexts.data
    overall = gather(weighting.table, np.array([0]), np.array([len(weighting.table.shared)]))
    memoryless, _, rare = _by_row(overall.rows, overall.counts)[:, 0]
    lone_bits = memoryless / len(data)
    (bits, parameters, singles, counted), depth = _posterior_sums(weighting, lone_bits)
    # The symbols with a full context stand for all.
    scale = len(data) / max(counted, 1)
    bits, parameters, singles = bits * scale, parameters * scale**2, singles * scale
    # Sampling error, from batches of the code's own bits, so that it respects their correlation.
    surprise = tree_surprise(data.head(_BATCH_SYMBOLS), depth, separate=weighting.separate)
    means = [each.mean() for each in np.array_split(surprise, min(_BATCHES, len(surprise)))]
    variance = scale**2 * len(data) * len(surprise) * float(np.var(means)) / max(len(means) - 1, 1)

    def reach(parameters: float) -> float:
        # What fitting gains by chance is a χ² variable. The last term covers an event never seen.
        return _Z * math.sqrt(variance + parameters / (2 * LN2**2)) + 2 / LN2

    # Memory too faint to earn its place in the tree may still be there, at any well-sampled order.
    low = bits - reach(parameters)
    for level in descend(weighting.table):
        if len(level.counts) * _WELL_SAMPLED <= len(data):
            order_bits, order_parameters, _ = _by_row(level.rows, level.counts).sum(axis=1)
            low = min(low, order_bits - reach(order_parameters))
    # A deep tree may only approximate a few hidden states, which no finite order describes.
    if depth >= _DEEP and (machine := supported(seek())):
        counts = machine._counts
        rows = np.append(0, np.count_nonzero(counts, axis=1).cumsum())
        by_states = _by_row(rows, counts[counts > 0]).sum(axis=1) * len(data) / counts.sum()
        if machine.bits < weighting.bits:
            bits, parameters, singles = by_states
        low = min(low, by_states[0] - reach(by_states[1]))
    # Symbols seen once in a context stand for others not seen there at all.
    low, high = low - singles / 2, bits + reach(parameters) + singles
    # Likewise the source may have labels that the data lack.
    most = math.log2(weighting.size + rare * (rare - 1) / 2)
    value, low, high = np.clip(np.array([bits, low, high]) / len(data), 0, most)
    return EntropyRate(float(value), (float(low), float(high)))


def _posterior_sums(weighting: Weighting, lone_bits: float) -> tuple[Array, int]:
    """`_by_row` and the symbols, over the leaves and averaged over trees; the depth that matters.

    A context that reaches back past a break is left out: it knows too little to show the rate.
    """
    nodes = weighting.roots()
    # Over a large alphabet, a deep tree can win on noise just by falling back to the uniform code.
    if weighting.bits > len(weighting.contexts.data) * math.log2(weighting.size) - MARGIN_BITS:
        nodes.leaf_chance[:] = 1
    reach, sums, depth = np.ones(len(nodes.starts)), np.zeros(4), 0
    while len(nodes.starts):
        onward = reach * (1 - nodes.leaf_chance)
        # A node of one deep context has the same counts as its child.
        opened = (onward > _NEGLIGIBLE) & (nodes.stops - nodes.starts > 1)
        unpadded = weighting.contexts.known[nodes.starts] >= nodes.depth
        table = weighting.counts(nodes)
        rows = [*_by_row(table.rows, table.counts, lone_bits), row_totals(table, table.counts)]
        sums += np.array(rows) @ ((reach - onward * opened) * unpadded)
        depth = nodes.depth if reach.max() > 0.05 else depth
        nodes, parents = weighting.children(nodes, opened)
        reach = onward[parents]
    return sums, depth


def _by_row(rows: Array, counts: Array, lone_bits: float = 0.0) -> Array:
    """Each row's total entropy in bits, its free parameters, and its cells with one count.

    Digamma in place of the logarithm removes most of the plug-in's bias (Zhang 2012), and still
    gives 0 for a row of one symbol. Cells of one and two counts estimate what unseen symbols add
    (after Chao, Wang and Jost 2013). A row of one count tells nothing, and takes `lone_bits`.
    """
    totals, singles, doubles = (
        np.add.reduceat(cells, rows[:-1], dtype=np.int64)
        for cells in (counts, counts == 1, counts == 2)
    )
    nats = totals * _digamma(totals) - np.add.reduceat(counts * _digamma(counts), rows[:-1])
    odds = np.where(doubles, singles / np.maximum(2 * doubles, 1), np.maximum(singles - 1, 0) / 2)
    # The mean of the two usual bounds on eˣ·E₁(x), at x = 1 / odds.
    nats += singles * (np.log1p(2 * odds) / 4 + np.log1p(odds) / 2)
    return np.array([np.where(totals > 1, nats / LN2, lone_bits), np.diff(rows) - 1, singles])


def _digamma(counts: Array) -> Array:
    series = np.log(counts) - (0.5 + 1 / (12.0 * counts)) / counts
    return np.where(counts < len(_DIGAMMAS), _DIGAMMAS.take(counts, mode="clip"), series)
