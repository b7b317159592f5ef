"""Finding Lempel-Ziv phrases by sorting the text's streaks of one symbol.

A match that leaves its first streak has a source that leaves one at the same point. So only the
ends of streaks are sorted, by the streak's symbol and a window of what follows, and the best source
is the nearest in that order whose streak is earlier and long enough.

A window is a row of pieces. A piece is a symbol, and in `length_bits` how often it repeats. Sparse
text gets long pieces, so that a window tells as much as it does in noise.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from fewbits.core import simd
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, int64
from fewbits.sequences.matches import Pattern, match, may_pass

GAVE_UP = -1

# The search gives up once its steps along the keys, or its tries of tied sources, cost about what
# sorting suffixes would. That keeps it from turning quadratic. Ties grow faster than the text, so
# a few in a prefix foretell too many in the whole.
_STEPS_A_SYMBOL, _TRIES_A_SYMBOL, _TRIES_IN_A_PREFIX = 8, 2, 0.1
_SPARE_STEPS, _SPARE_TRIES, _SYMBOLS_A_TRY = 20_000, 500, 64
_FEW_STEPS, _AHEAD = 16, 12


class _Index(NamedTuple):
    """Streak `i` is `starts[i]:starts[i + 1]`, and its key is `keys[ranks[i]]`.

    From the top, a key holds the streak's symbol, `window` pieces, and the streak's number. Equal
    windows thus sort by position: the `copies[i]` earlier ones lie just below a streak's own.
    """

    starts: Array
    keys: Array
    ranks: Array
    copies: Array
    symbol_bits: int
    length_bits: int
    window: int


def parse_prefix(text: Array, size: int, stops: Array, start: int, horizon: int) -> tuple[int, int]:
    """Count the phrases from `start` that `text[:horizon]` settles, and give the next one's start.

    The text has `size` symbols, and a break at each of `stops`. The count may be `GAVE_UP`.
    """
    # NumPy asks for huge pages, and Numba does not.
    starts = np.empty(horizon + 1, np.uint32)
    count = _find_streaks(text, starts)
    starts, keys = starts[: count + 1], np.empty(count, np.int64)
    layout = _pack(text, starts, keys, max((size - 1).bit_length(), 1))
    if layout[-1] < 1:
        return GAVE_UP, start
    keys.sort()
    return _parse(text, stops, start, starts, keys, np.empty((count, 2), np.uint32), *layout)


@kernel
def _find_streaks(text: Array, starts: Array) -> int:
    """List the streaks' starts and the horizon, and count the streaks."""
    horizon, count = len(starts) - 1, 1
    for position in range(np.uint64(1), np.uint64(horizon)):
        starts[np.uint64(count)] = position
        count += text[position] != text[position - np.uint64(1)]
    starts[0], starts[count] = 0, horizon
    return count


@kernel
def _pack(text: Array, starts: Array, keys: Array, symbol_bits: int) -> tuple[int, int, int]:
    """Fill in the streaks' keys, and give their layout."""
    horizon, count = int64(starts[-1]), len(keys)
    # The length of piece that spells the text in the fewest bits.
    length_bits, fewest = 0, symbol_bits * horizon
    for bits in range(1, 20):
        total = (symbol_bits + bits) * (count + ((horizon - count) >> bits))
        if total < fewest:
            length_bits, fewest = bits, total
    width, number_bits = symbol_bits + length_bits, _bit_length(count)
    window = (63 - number_bits - symbol_bits) // width
    in_each_piece = ((1 << window * width) - 1) // ((1 << width) - 1)
    packed, longest = 0, (1 << length_bits) - 1
    for streak in range(count - 1 if window > 0 else -1, -1, -1):
        symbol, repeats = int64(text[starts[np.uint64(streak)]]), _length(starts, streak) - 1
        keys[np.uint64(streak)] = (symbol << window * width | packed) << number_bits | streak
        # The streak is some full pieces, and then a last one.
        full, last = min(repeats >> length_bits, window), symbol << length_bits | repeats & longest
        packed = (packed >> width | last << (window - 1) * width) >> full * width
        kept_bits = (window - full) * width
        packed |= (last | longest) * in_each_piece >> kept_bits << kept_bits
    return symbol_bits, length_bits, window


@kernel
def _parse(
    text: Array,
    stops: Array,
    start: int,
    starts: Array,
    keys: Array,
    pairs: Array,
    symbol_bits: int,
    length_bits: int,
    window: int,
) -> tuple[int, int]:
    # Side by side, since they are written together at random places.
    ranks, copies = pairs[:, 0], pairs[:, 1]
    mask, count = _number_mask(keys), 0
    for rank in range(len(keys)):
        count = (count + 1) * ((rank > 0) & (keys[rank] ^ keys[rank - 1] <= mask))
        number = np.uint64(keys[rank] & mask)
        ranks[number], copies[number] = rank, count
    index = _Index(starts, keys, ranks, copies, symbol_bits, length_bits, window)
    raw, horizon = text.view(np.uint8), int64(starts[-1])
    phrases, run, streak, stride = 0, 0, 0, 2
    steps_left = _SPARE_STEPS + horizon * _STEPS_A_SYMBOL
    tries_a_symbol = _TRIES_A_SYMBOL if horizon == len(text) else _TRIES_IN_A_PREFIX
    tries_left = _SPARE_TRIES + int(horizon * tries_a_symbol)
    while start < horizon:
        if start >= stops[run]:
            start, run = max(start, stops[run] + 1), run + 1
            continue
        previous = streak
        while starts[np.uint64(streak + 1)] <= start:
            streak += 1
        # The next phrase starts near here, and its key is far away in memory.
        stride = max((3 * stride + streak - previous + 2) >> 2, 2)
        if streak + stride + 2 < len(keys):
            for ahead in range(-1, 3):
                simd.prefetch(keys, ranks[np.uint64(streak + stride + ahead)])
        pattern = Pattern(text, raw, start, stops[run] - start)
        longest, tied, steps = _nearest(index, pattern, streak)
        steps_left -= steps
        if tied:
            longest, tries_left = _past_the_window(index, pattern, streak, longest, tries_left)
        if min(steps_left, tries_left) < 0:
            return GAVE_UP, start
        if horizon <= start + longest < stops[run]:
            break
        phrases, start = phrases + 1, start + longest + 1
    return phrases, start


@step
def _nearest(index: _Index, pattern: Pattern, streak: int) -> tuple[int, bool, int]:
    """The longest match among the neighbours, whether it fills the window, and the steps taken."""
    starts, keys, ranks, _, symbol_bits, length_bits, window = index
    mask = _number_mask(keys)
    rest = int64(starts[streak + 1]) - pattern.start
    own, width = keys[ranks[streak]], symbol_bits + length_bits
    # From inside a streak, the source one step back matches to its end.
    longest = rest if pattern.start > starts[streak] else 0
    # A key is of use if its difference from the phrase's own is under this.
    window_top = _bit_length(mask) + window * width
    useful, steps = 1 << window_top, 0
    for direction in (-1, 1):
        rank = int64(ranks[streak]) + direction
        while 0 <= rank < len(keys) and keys[np.uint64(rank)] ^ own < useful:
            earlier, difference = keys[np.uint64(rank)] & mask, keys[np.uint64(rank)] ^ own
            if earlier > streak:
                if steps > _FEW_STEPS:
                    rank = _skip_later_copies(keys, rank, direction, streak)
            elif rest > 1 and _length(starts, earlier) < rest:
                longest = max(longest, _length(starts, earlier))
            elif difference <= mask:
                return match(pattern, starts[np.uint64(earlier + 1)] - rest), True, steps
            else:
                agreed = int64(np.uint32(window_top - _bit_length(difference)) // np.uint32(width))
                useful = 1 << window_top - agreed * width - symbol_bits
                if length_bits:
                    longest = max(longest, match(pattern, starts[np.uint64(earlier + 1)] - rest))
                else:
                    longest = min(rest + agreed, pattern.room, starts[-1] - pattern.start)
                break
            rank, steps = rank + direction, steps + 1
    return longest, False, steps


@step
def _skip_later_copies(keys: Array, rank: int, direction: int, streak: int) -> int:
    """Gallop over equal windows that come after `streak`, since they are no source for it."""
    mask, stride = _number_mask(keys), direction
    while 0 <= rank + stride < len(keys):
        if keys[rank + stride] ^ keys[rank] > mask or keys[rank + stride] & mask < streak:
            break
        rank, stride = rank + stride, 2 * stride
    return rank


@step
def _past_the_window(
    index: _Index, pattern: Pattern, streak: int, longest: int, tries_left: int
) -> tuple[int, int]:
    """A longer match holds every window of the phrase, so try only the rarest one's copies."""
    starts, keys, ranks, copies, _, length_bits, window = index
    text, start, mask = pattern.text, pattern.start, _number_mask(keys)
    # `pieces` spell the streaks between the one to be `weighed` and the phrase's `last`.
    weighed, last, pieces = streak, streak + 1, 0
    left, rank, offset = len(keys), 0, 0
    while longest < min(pattern.room, starts[-1] - start) and tries_left >= 0:
        end = start + longest + 1
        while starts[last + 1] < end:
            pieces, last = pieces + _pieces(starts, last, length_bits), last + 1
        while weighed < last and pieces + ((end - starts[last]) >> length_bits) >= window:
            if copies[weighed] < left:
                rank, offset = int64(ranks[weighed]), starts[weighed + 1] - start
                left = int64(copies[weighed])
            weighed += 1
            pieces -= _pieces(starts, weighed, length_bits)
        length = 0
        while left and length <= longest and tries_left >= 0:
            left, rank, tries_left = left - 1, rank - 1, tries_left - 1
            if left > 2 * _AHEAD:
                simd.prefetch(starts, keys[np.uint64(rank - 2 * _AHEAD)] & mask)
                simd.prefetch(text, _stop(index, rank - _AHEAD, mask) - offset + longest)
            source = _stop(index, rank, mask) - offset
            if source >= 0 and may_pass(pattern, source, longest):
                length = match(pattern, source)
                tries_left -= min(length, longest) // _SYMBOLS_A_TRY
        if length <= longest:
            break
        longest = length
    return longest, tries_left


@step
def _stop(index: _Index, rank: int, mask: int) -> int:
    """Where the streak of a rank stops."""
    return int64(index.starts[np.uint64((index.keys[np.uint64(rank)] & mask) + 1)])


@step
def _length(starts: Array, streak: int) -> int:
    return int64(starts[np.uint64(streak + 1)]) - int64(starts[np.uint64(streak)])


@step
def _pieces(starts: Array, streak: int, length_bits: int) -> int:
    return ((_length(starts, streak) - 1) >> length_bits) + 1


@step
def _number_mask(keys: Array) -> int:
    return (1 << _bit_length(len(keys))) - 1


@step
def _bit_length(number: int) -> int:
    return int(64 - leading_zeros(number))
