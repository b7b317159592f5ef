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

_AHEAD = 32


def parse_rest(text: Array, size: int, stops: Array, start: int) -> int:
    """Count the phrases from `start` on, in a text of `size` symbols with breaks at `stops`."""
    order = sorted_suffixes(text, size)
    sources = np.empty((len(text) + 1, 2), np.int32)
    _find_sources(order, sources)
    return _parse(text, stops, start, sources)


@kernel
def _find_sources(order: Array, sources: Array) -> None:
    """Give each suffix the nearest earlier one on each side, or the text's length if none is."""
    # Link the suffixes into a ring, in order. The empty one closes it.
    empty = before = len(order)
    for rank in range(len(order)):
        simd.prefetch(sources, 2 * order[np.uint64(min(rank + _AHEAD, empty - 1))])
        suffix = int64(order[rank])
        sources[np.uint64(suffix), 0], sources[np.uint64(before), 1] = before, suffix
        before = suffix
    sources[before, 1] = empty
    # Take them out from the last to the first. Each keeps the links that it had then.
    for suffix in range(empty - 1, -1, -1):
        before, after = sources[np.uint64(suffix), 0], sources[np.uint64(suffix), 1]
        sources[np.uint64(before), 1], sources[np.uint64(after), 0] = after, before


@kernel
def _parse(text: Array, stops: Array, start: int, sources: Array) -> int:
    raw, phrases = text.view(np.uint8), 0
    for stop in stops:
        while start < stop:
            pattern, longest = Pattern(text, raw, start, stop - start), 0
            for side in range(2):
                source = sources[np.uint64(start), side]
                if source < start:
                    longest = max(longest, match(pattern, source))
            phrases, start = phrases + 1, start + longest + 1
        start = max(start, stop + 1)
    return phrases
