"""Counting windows of symbols: in a dense table where that is small, and else by the engine."""

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from fewbits.core import simd
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, int64
from fewbits.data.labels import extremes
from fewbits.data.symbols import MAX_SYMBOLS, as_symbols
from fewbits.sequences.counts import count_marking_heads

# The runs of an array that has no breaks.
UNBROKEN = np.array([0, MAX_SYMBOLS])

_BATCH = 2048
_LANES = 32
_GLANCE = 4096
_COPIES, _SMALL_TABLE = 4, 1024
_FEW_CELLS, _MOST_CELLS = 1 << 17, 1 << 26


def is_plain(x: Any) -> bool:
    """Whether `x` is an array of integers that can be counted as it is, with no numbering."""
    if type(x) is not np.ndarray or x.ndim != 1 or not 0 < len(x) <= MAX_SYMBOLS:
        return False
    return x.dtype.char in "bBhHiIlq" and x.dtype.isnative and x.flags.c_contiguous


def block_counts(x: Any, length: int) -> Array:
    """How often each block of `length` symbols occurs, in no order and with some zeros."""
    if is_plain(x) and len(counts := _dense_blocks(x, UNBROKEN, length)):
        return counts
    data = as_symbols(x)
    if len(counts := _dense_blocks(data.codes, data.runs, length)):
        return counts
    table, _ = count_marking_heads(data, length - 1)
    return np.asarray(table.counts - table.marked)


def label_counts(x: Any) -> Iterator[tuple[Hashable, int]]:
    """Each label that occurs, with its count."""
    if is_plain(x):
        counts, _, low, *_ = count_windows(x, UNBROKEN, 1, x, 0)
        if 0 < len(counts) <= len(x):
            return (pair for pair in enumerate(counts.tolist(), low) if pair[1])
    data = as_symbols(x)
    return (
        pair for pair in zip(data.alphabet, data.frequencies().tolist(), strict=True) if pair[1]
    )


@kernel
def _dense_blocks(values: Array, runs: Array, length: int) -> Array:
    counts, used, _, _, _ = count_windows(values, runs, length, values, int64(0))
    if len(used) == 0:
        return counts
    few = np.empty(len(used), np.int32)
    for index in range(len(used)):
        few[index] = counts[used[index]]
    return few


@kernel
def count_windows(
    values: Array, runs: Array, length: int, other: Array, lag: int
) -> tuple[Array, Array, int, int, int]:
    """Count each window of `length` values, as digits from the lowest value, oldest first.

    With a `lag`, the digit of `other` from that far before the window's last comes in front. Gives
    the table, which is empty if sorting would be quicker; its used cells, if those are few; the
    lowest value; and the bases of the two kinds of digit.
    """
    # A guess at the range from the start of the values saves a pass, if it holds.
    for glance in (_GLANCE, len(values)):
        low, base = _range(values[:glance])
        other_low, other_base = _range(other[:glance]) if lag else (0, 1)
        cells = other_base * float(base) ** length
        if cells > min(max(4 * len(values), _FEW_CELLS), _MOST_CELLS):
            break
        # An increment waits for the last one to the same cell, so a small table has copies.
        copies = _COPIES if cells <= min(_SMALL_TABLE, len(values) / 32) else 1
        counts = np.zeros((copies, int(cells)), np.int32)
        # A mostly empty table is quicker to revisit than to scan.
        used = np.empty(len(values) + 1 if len(values) < cells else 0, np.uint32)
        room = np.empty((3, _BATCH + length + _LANES), np.uint32)
        digits, other_digits = (values, low, base), (other, other_low, other_base)
        distinct = _count(digits, runs, length, other_digits, lag, counts, used, room)
        if distinct >= 0:
            for copy in range(1, copies):
                for cell in range(int(cells)):
                    counts[0, cell] += counts[copy, cell]
            return counts[0], used[:distinct], low, base, other_base
    return np.empty(0, np.int32), np.empty(0, np.uint32), 0, 0, 0


@step
def _count(
    own: tuple[Array, int, int],
    runs: Array,
    length: int,
    other: tuple[Array, int, int],
    lag: int,
    counts: Array,
    used: Array,
    room: Array,
) -> int:
    """Fill the table, and give the number of `used` cells, or −1 if a digit is out of range."""
    values, _, base = own
    digits, spare, keys, distinct = room[0], room[1], room[2], 0
    for run in range(len(runs) - 1):
        stop = min(runs[run + 1], len(values))
        for start in range(runs[run] + max(length - 1, lag), stop, _BATCH):
            size = min(_BATCH, stop - start)
            reach = size + length - 1
            if not _load(digits, own, start - length + 1, reach):
                return -1
            if lag and not _load(keys, other, start - lag, size):
                return -1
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
            if len(used):
                for key in keys[:size]:
                    used[distinct] = key
                    distinct += counts[0, key] == 0
                    counts[0, key] += 1
            else:
                _tally(counts, keys[:size], values, start + _BATCH)
    return distinct


@step
def _tally(counts: Array, keys: Array, values: Array, upcoming: int) -> None:
    """Count a batch, and meanwhile fetch the next one's values."""
    whole = len(keys) - len(keys) % 8
    for block in range(0, whole, 8):
        simd.prefetch(values, upcoming + block)
        for offset in range(8):
            copy = np.uint64(offset % _COPIES & len(counts) - 1)
            counts[copy, keys[np.uint64(block + offset)]] += 1
    for key in keys[whole:]:
        counts[0, key] += 1


@step
def _load(digits: Array, source: tuple[Array, int, int], start: int, size: int) -> bool:
    values, low, base = source[0][start:], source[1], source[2]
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


@step
def _range(values: Array) -> tuple[int, int]:
    """The lowest value, and how many whole numbers the values span, short of overflowing."""
    low, high = extremes(values)
    span = int64(high) - int64(low)
    return int64(low), span + 1 if 0 <= span < _MOST_CELLS else _MOST_CELLS + 1
