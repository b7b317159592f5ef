"""How deep a context tree needs to be."""

from fewbits.data.symbols import Symbols
from fewbits.sequences.counts import MAX_ORDER
from fewbits.sequences.markov import MARGIN_BITS, choose_order, first_limit
from fewbits.sequences.weighting import Weighting, weigh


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
