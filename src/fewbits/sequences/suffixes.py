"""Sorting a text's suffixes in linear time, by induction (Nong, Zhang and Chan 2009).

A suffix *rises* if it sorts before the next one, and else *falls*, as the last one does. A *valley*
is a rising suffix after a falling one. The valleys' order settles that of all the others, and comes
from a text of at most half the length, with a symbol for each stretch from valley to valley.
"""

import numpy as np

from fewbits.core import simd
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array, int64

_AHEAD = 32


def sorted_suffixes(text: Array, size: int) -> Array:
    """Where each suffix starts, in sorted order, for a text of `size` symbols."""
    order, valleys = np.empty(len(text), np.int32), np.empty(len(text) // 2 + 1, np.int32)
    bounds = np.zeros(size + 1, np.int32)
    valleys = valleys[_survey(text, bounds, valleys) :]
    if len(valleys) > 1:
        # Valleys in any order are enough to sort the stretches.
        rising = _induce(text, bounds, valleys, order)
        names, ranked = np.empty_like(valleys), np.empty_like(valleys)
        kinds = _name_stretches(text, bounds, rising, valleys, order, ranked, names)
        checkpoint()
        if kinds < len(valleys):
            ranked = valleys.take(sorted_suffixes(names, kinds))
        valleys = ranked
    _induce(text, bounds, valleys, order)
    checkpoint()
    return order


@kernel
def _survey(text: Array, bounds: Array, valleys: Array) -> int:
    """Bound each symbol's bucket, list the valleys at the array's end, and give their start."""
    slot, rises, following = len(valleys) - 1, False, -1
    for position in range(len(text) - 1, -1, -1):
        symbol = int64(text[np.uint64(position)])
        bounds[np.uint64(symbol + 1)] += 1
        valleys[np.uint64(slot)] = position + 1
        slot -= rises & (symbol > following)
        rises, following = symbol < following + rises, symbol
    for symbol in range(1, len(bounds)):
        bounds[symbol] += bounds[symbol - 1]
    return slot + 1


@kernel
def _induce(text: Array, bounds: Array, valleys: Array, order: Array) -> Array:
    """Fill `order` from the valleys, and give where each bucket's rising suffixes start.

    Each suffix places the one before it. Until then, it is stored inverted if that one rises.
    """
    last, free = len(text) - 1, bounds[1:].copy()
    order[:] = 0
    for index in range(len(valleys) - 1, -1, -1):
        simd.prefetch(text, valleys[np.uint64(max(index - _AHEAD, 0))])
        valley = valleys[np.uint64(index)]
        symbol = np.uint64(text[np.uint64(valley)])
        free[symbol] -= 1
        order[np.uint64(free[symbol])] = valley
    free = bounds[:-1].copy()
    _place_falling(text, order, free, last)
    for rank in range(len(text)):
        simd.prefetch(text, order[np.uint64(min(rank + _AHEAD, last))])
        if order[rank] > 0:
            _place_falling(text, order, free, order[rank] - 1)
    free = bounds[1:].copy()
    for rank in range(last, -1, -1):
        simd.prefetch(text, ~order[np.uint64(max(rank - _AHEAD, 0))])
        suffix = ~order[np.uint64(rank)]
        if suffix > 0:
            order[np.uint64(rank)] = suffix
            _place_rising(text, order, free, suffix - 1)
    return free


@step
def _place_falling(text: Array, order: Array, free: Array, suffix: int) -> None:
    symbol, before = text[np.uint64(suffix)], text[np.uint64(max(suffix - 1, 0))]
    slot = free[np.uint64(symbol)]
    free[np.uint64(symbol)] = slot + 1
    order[np.uint64(slot)] = suffix ^ -int64(before < symbol)


@step
def _place_rising(text: Array, order: Array, free: Array, suffix: int) -> None:
    symbol, before = text[np.uint64(suffix)], text[np.uint64(max(suffix - 1, 0))]
    slot = free[np.uint64(symbol)] - 1
    free[np.uint64(symbol)] = slot
    order[np.uint64(slot)] = suffix ^ -int64((before <= symbol) & (suffix > 0))


@kernel
def _name_stretches(
    text: Array,
    bounds: Array,
    rising: Array,
    valleys: Array,
    order: Array,
    ranked: Array,
    names: Array,
) -> int:
    """Fill `ranked` with the valleys by stretch, and `names` with ranks. Count the kinds."""
    count = 0
    for symbol in range(len(rising)):
        for rank in range(rising[symbol], bounds[symbol + 1]):
            suffix = order[np.uint64(rank)]
            order[np.uint64(count)] = suffix
            count += text[np.uint64(max(suffix - 1, 0))] > symbol
    for index in range(count):
        ranked[index] = order[index]
    # Valleys are never adjacent, so each has a slot at half its position.
    for index in range(count - 1):
        order[np.uint64(valleys[index] >> 1)] = valleys[index + 1] - valleys[index] + 1
    order[valleys[-1] >> 1] = 0  # the last stretch runs to the end, and equals no other
    kinds, previous, previous_length = 0, 0, -1
    for rank in range(count):
        ahead = ranked[np.uint64(min(rank + _AHEAD, count - 1))]
        simd.prefetch(order, ahead >> 1)
        simd.prefetch(text, ahead)
        valley = int64(ranked[rank])
        length, same = int64(order[np.uint64(valley >> 1)]), 0
        while same < length == previous_length:
            if text[np.uint64(valley + same)] != text[np.uint64(previous + same)]:
                break
            same += 1
        kinds += same != previous_length
        order[np.uint64(valley >> 1)] = kinds - 1
        previous, previous_length = valley, length or -1
    for index in range(count):
        names[index] = order[np.uint64(valleys[index] >> 1)]
    return kinds
