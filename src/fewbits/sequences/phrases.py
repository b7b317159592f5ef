"""Lempel-Ziv (1976) complexity.

A phrase is the longest piece that has occurred before, plus one symbol. Where phrases are short,
sorting the windows of the text finds them fastest. Sparse data are searched a streak at a time.
Either could turn quadratic, and then a suffix automaton, which is linear on any input, takes over.
"""

import math
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from fewbits.core import simd
from fewbits.core.errors import FewbitsError
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, int64
from fewbits.core.units import Unit, from_bits
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.automaton import count_phrases
from fewbits.sequences.streaks import count_by_streaks

MAX_LENGTH = 5 * 10**8

_PILOT = 8192
_LONG_STREAK = 12
# The sorted search gives up after this many steps a symbol, and that by streaks after half.
_PATIENCE = 20
# It is tried if a typical phrase spans fewer windows than this.
_MOST_WINDOWS = 2


def lempel_ziv(x: Any) -> int:
    """The number of LZ76 phrases. A phrase ends at a break, but may copy from before one."""
    data = as_symbols(x)
    if len(data) > MAX_LENGTH:
        raise FewbitsError(f"lempel_ziv takes up to {MAX_LENGTH:,} symbols")
    size, text = len(data.alphabet), _separated(data)
    changes = text[1:] != text[:-1]
    if np.count_nonzero(changes) * _LONG_STREAK <= len(text):
        if (phrases := count_by_streaks(text, size, changes, _PATIENCE * len(text) // 2)) >= 0:
            return phrases
    elif len(text) > 2 * _PILOT:
        position_bits, width = len(text).bit_length(), max((size - 1).bit_length(), 1)
        window = (63 - position_bits) // width
        # Phrases lengthen with the logarithm of the text.
        pilot_phrase = _PILOT / count_phrases(text[:_PILOT], size)
        if pilot_phrase * math.log(len(text), _PILOT) < _MOST_WINDOWS * window:
            keys = np.empty(len(text), np.int64)
            _pack_windows(text, width, window, position_bits, keys)
            keys.sort()
            if (phrases := _by_sorting(text, size, keys, width, window, position_bits)) >= 0:
                return phrases
    return count_phrases(text, size)


def lempel_ziv_rate(x: Any, *, unit: Unit = "bits") -> float:
    """The entropy rate that the phrase count c suggests: c·log(n)/n. It converges slowly."""
    data = as_symbols(x)
    return from_bits(lempel_ziv(data) * math.log2(len(data)) / len(data), unit)


def _separated(data: Symbols) -> Array:
    """The codes, with a symbol of its own after each run so that no match crosses a break."""
    text = np.empty(len(data) + len(data.runs) - 1, np.int32)
    _separate(data.codes, data.runs, len(data.alphabet), text)
    return text


@kernel
def _separate(codes: Array, runs: Array, size: int, text: Array) -> None:
    for run in range(len(runs) - 1):
        source, target = codes[runs[run] : runs[run + 1]], text[runs[run] + run :]
        for index in range(len(source)):
            target[index] = source[index]
        target[len(source)] = size + run


@kernel
def _pack_windows(text: Array, width: int, window: int, position_bits: int, keys: Array) -> None:
    packed = 0
    for position in range(len(text) - 1, -1, -1):
        digit = int64(text[position]) & ((1 << width) - 1)
        packed = packed >> width | digit << (window - 1) * width
        keys[position] = packed << position_bits | position


@kernel
def _by_sorting(
    text: Array, size: int, keys: Array, width: int, window: int, position_bits: int
) -> int:
    """Count the phrases, or give −1 if that proves slow.

    Keys agree at least as far as the text does, and ever less away from a position's own.
    """
    mask, unused_bits = (1 << position_bits) - 1, 64 - position_bits - window * width
    # Equal windows sort by position, so a window's earlier copies lie just below it.
    ranks, copies, count = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32), 0
    for rank in range(len(keys)):
        count = (count + 1) * ((rank > 0) & (keys[rank] ^ keys[rank - 1] <= mask))
        ranks[np.uint64(keys[rank] & mask)], copies[rank] = rank, count
    phrases, start, stride, patience = 0, 0, 2, _PATIENCE * len(text)
    # With no break inside, the keys alone give a match's length.
    unbroken = text[-1] == size
    while start < len(text):
        # The next phrase starts near here, and its key is far away in memory.
        for ahead in range(start + stride - 2, min(start + stride + 3, len(text))):
            simd.prefetch(keys, ranks[np.uint64(ahead)])
        longest, own = 0, keys[ranks[start]]
        for direction in (-1, 1):
            rank = ranks[start] + direction
            while 0 <= rank < len(keys) and longest < window and text[start + longest] < size:
                key = keys[np.uint64(rank)]
                agreed_bits = leading_zeros(key ^ own) - unused_bits
                if agreed_bits < (longest + 1) * width:
                    break
                if key & mask < start and unbroken:
                    longest = min(agreed_bits // width, window, len(text) - 1 - start)
                elif key & mask < start:
                    longest = _longer_match(text, key & mask, start, longest)
                rank, patience = rank + direction, patience - 1
        # A longer match holds every window of the phrase, so try only the rarest one's copies.
        weighed, offset, left = 0, 0, len(keys)
        while longest >= window and text[start + longest] < size and patience >= 0:
            while weighed + window <= longest + 1:
                if copies[ranks[start + weighed]] < left:
                    offset, rank = weighed, ranks[start + weighed]
                    left = copies[rank]
                weighed += 1
            if left == 0:
                break
            left, rank, patience = left - 1, rank - 1, patience - 1
            longest = _longer_match(text, (keys[rank] & mask) - offset, start, longest)
        if patience < 0:
            return -1
        phrases += text[start] < size
        start, stride = start + longest + 1, max((3 * stride + longest + 3) // 4, 2)
    return phrases


@step
def _longer_match(text: Array, earlier: int, start: int, longest: int) -> int:
    """How far the text at `earlier` matches that at `start`, if that beats `longest`."""
    length = 0
    if 0 <= earlier < start and text[earlier + longest] == text[start + longest]:
        while text[np.uint64(earlier + length)] == text[np.uint64(start + length)]:
            length += 1
    return max(longest, length)
