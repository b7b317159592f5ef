"""Finding Lempel-Ziv phrases among sorted suffixes, in linear time on any text.

A phrase's best source is the nearest earlier suffix on one side of it or the other (Kärkkäinen,
Kempa and Puglisi 2013).
"""

import numpy as np

from fewbits.core import simd
from fewbits.core.jit import kernel
from fewbits.core.types import Array, int64
from fewbits.sequences.matches import Pattern, match
from fewbits.sequences.suffixes import sorted_suffixes

_NONE, _AHEAD = -1, 32


def parse_rest(text: Array, size: int, stops: Array, start: int) -> int:
    """Count the phrases from `start` on, in a text of `size` symbols with breaks at `stops`."""
    order = sorted_suffixes(text, size)
    sources = np.empty((len(text), 2), np.int32)
    _find_sources(order, sources)
    return _parse(text, stops, start, sources)


@kernel
def _find_sources(order: Array, sources: Array) -> None:
    """Give each suffix the nearest earlier one on each side. This uses up `order`."""
    # The stack is `order[:depth]` and then `top`: the suffixes that await an earlier one.
    top, depth, last = int64(_NONE), 0, len(order) - 1
    for rank in range(len(order) + 1):
        simd.prefetch(sources, 2 * order[np.uint64(min(rank + _AHEAD, last))])
        suffix = int64(order[rank]) if rank <= last else _NONE
        while top > suffix:
            depth -= 1
            below = int64(order[np.uint64(depth)])
            sources[np.uint64(top), 0], sources[np.uint64(top), 1] = below, suffix
            top = below
        order[np.uint64(depth)] = top
        top, depth = suffix, depth + 1


@kernel
def _parse(text: Array, stops: Array, start: int, sources: Array) -> int:
    raw, phrases = text.view(np.uint8), 0
    for stop in stops:
        while start < stop:
            pattern, longest = Pattern(text, raw, start, stop - start), 0
            for side in range(2):
                source = sources[np.uint64(start), side]
                if source != _NONE:
                    longest = max(longest, match(pattern, source))
            phrases, start = phrases + 1, start + longest + 1
        start = max(start, stop + 1)
    return phrases
