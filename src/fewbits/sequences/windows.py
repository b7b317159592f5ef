"""Counting short windows in a dense table: the engine's quick way when the table is small."""

from typing import Any, NamedTuple

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array, int64
from fewbits.data.symbols import MAX_SYMBOLS, as_symbols

_BATCH = 2048


class Digits(NamedTuple):
    """Integers from `low` to `low + base − 1`, in runs between breaks."""

    values: Array
    low: int
    base: int
    runs: Array


def as_digits(x: Any) -> Digits:
    """A sequence as digits. An array of integers serves as it is, with no copy."""
    plain = type(x) is np.ndarray and x.ndim == 1 and x.dtype.char in "bBhHiIlq"
    if plain and 0 < len(x) <= MAX_SYMBOLS and x.dtype.isnative and x.flags.c_contiguous:
        low, high, runs = _extent(x)
        if high - low < 64:
            return Digits(x, low, high - low + 1, runs)
    data = as_symbols(x)
    return Digits(data.codes, 0, len(data.alphabet), data.runs)


def fits_dense(cells: int, length: int) -> bool:
    """Whether a table of `cells` is quicker than sorting `length` keys."""
    return cells <= min(max(4 * length, 1 << 16), 1 << 26)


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
) -> Array:
    """Count each window of `length` digits, oldest first.

    With a `lag`, the digit of `other` from that far before the window's last comes in front.
    """
    counts = np.zeros(other_base * base**length, np.int32)
    keys = np.empty(_BATCH, np.uint32)
    for run in range(len(runs) - 1):
        for start in range(runs[run] + max(length - 1, lag), runs[run + 1], _BATCH):
            size = min(_BATCH, runs[run + 1] - start)
            batch = keys[:size]
            batch[:] = 0
            if lag:
                _append_digit(batch, other[start - lag :], other_low, other_base)
            for back in range(length - 1, -1, -1):
                _append_digit(batch, values[start - back :], low, base)
            for index in range(size):
                counts[keys[index]] += 1
    return counts


@step
def _append_digit(keys: Array, values: Array, low: int, base: int) -> None:
    # A digit at a time over a whole batch, so that the loop is vectorised.
    for index in range(len(keys)):
        keys[index] = np.uint32(keys[index] * np.uint32(base)) + np.uint32(
            int64(values[index]) - low
        )


@kernel
def _extent(values: Array) -> tuple[int, int, Array]:
    low = high = values[0]
    for index in range(len(values)):
        low, high = min(low, values[index]), max(high, values[index])
    runs = np.zeros(2, np.int64)
    runs[1] = len(values)
    return low, high, runs
