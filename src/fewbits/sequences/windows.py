"""Counting short windows in a dense table: the engine's quick way when the table is small."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fewbits.core import simd
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, int64
from fewbits.data.symbols import MAX_SYMBOLS, as_symbols

_BATCH = 2048
_LANES = 32
_GLANCE = 4096
_WIDEST = 64


class Digits(NamedTuple):
    """Integers taken to lie from `low` to `low + base − 1`, in runs between breaks."""

    values: Array
    low: int
    base: int
    runs: Array


def readings(x: Any) -> Iterator[Digits]:
    """A sequence as digits: first a guess if it is an array of integers, and then for certain.

    The guess takes the range from the start of the array, which saves a pass and a copy.
    """
    plain = type(x) is np.ndarray and x.ndim == 1 and x.dtype.char in "bBhHiIlq"
    if plain and 0 < len(x) <= MAX_SYMBOLS and x.dtype.isnative and x.flags.c_contiguous:
        for length in (_GLANCE, len(x)):
            low, high, runs = _extent(x, length)
            if high - low < _WIDEST:
                yield Digits(x, low, high - low + 1, runs)
    data = as_symbols(x)
    yield Digits(data.codes, 0, len(data.alphabet), data.runs)


def fits_dense(cells: int, length: int) -> bool:
    """Whether a table of `cells` is quicker than sorting `length` keys."""
    return cells <= min(max(4 * length, 1 << 17), 1 << 26)


@kernel
def count_windows(
    values: Array,
    low: int,
    base: int,
    runs: Array,
    length: int,
    other: Array,
    other_low: int,
    other_base: int,
    lag: int,
) -> tuple[bool, Array, Array]:
    """Count each window of `length` digits, oldest first.

    With a `lag`, the digit of `other` from that far before the window's last comes in front.
    Returns whether all digits were in range, the table, and its used cells if those are few.
    """
    counts = np.zeros(other_base * base**length, np.int32)
    # A mostly empty table is quicker to revisit than to scan.
    seen, distinct = np.empty(len(values) + 1 if len(values) < len(counts) else 0, np.uint32), 0
    room = np.empty((3, _BATCH + length + _LANES), np.uint32)
    digits, spare, keys = room[0], room[1], room[2]
    for run in range(len(runs) - 1):
        for start in range(runs[run] + max(length - 1, lag), runs[run + 1], _BATCH):
            size = min(_BATCH, runs[run + 1] - start)
            reach = size + length - 1
            if not _load(digits, values[start - length + 1 :], reach, low, base):
                return False, counts, seen
            if lag and not _load(keys, other[start - lag :], size, other_low, other_base):
                return False, counts, seen
            # Windows double in length, and join the keys as the bits of `length` say.
            done, width, scale = 0, 1, base
            while width <= length:
                if length & width:
                    _join(keys, keys, scale if done or lag else 0, digits[done:], size)
                    done += width
                if 2 * width <= length:
                    _join(spare, digits, scale, digits[width:], reach + 1 - 2 * width)
                    digits, spare = spare, digits
                width, scale = 2 * width, scale * scale
            if len(seen):
                for key in keys[:size]:
                    seen[distinct] = key
                    distinct += counts[key] == 0
                    counts[key] += 1
            else:
                _tally(counts, keys[:size], values, start + _BATCH)
    return True, counts, seen[:distinct]


@step
def _tally(counts: Array, keys: Array, values: Array, upcoming: int) -> None:
    """Count a batch, and meanwhile fetch the next one's values."""
    whole = len(keys) - len(keys) % 8
    for block in range(0, whole, 8):
        simd.prefetch(values, upcoming + block)
        for offset in range(8):
            counts[keys[np.uint64(block + offset)]] += 1
    for key in keys[whole:]:
        counts[key] += 1


@step
def _load(digits: Array, values: Array, size: int, low: int, base: int) -> bool:
    least = most = values[0]
    for index in range(size):
        digits[index] = int64(values[index]) - low
        least, most = min(least, values[index]), max(most, values[index])
    return bool(low <= least and most <= low + (base - 1))


@step
def _join(target: Array, older: Array, scale: int, newer: Array, size: int) -> None:
    for index in range(0, size, _LANES):
        joined = simd.load(older, index, _LANES) * scale + simd.load(newer, index, _LANES)
        simd.store(target, index, joined)


@kernel
def _extent(values: Array, length: int) -> tuple[int, int, Array]:
    low = high = values[0]
    for index in range(min(length, len(values))):
        low, high = min(low, values[index]), max(high, values[index])
    runs = np.zeros(2, np.int64)
    runs[1] = len(values)
    return low, high, runs
