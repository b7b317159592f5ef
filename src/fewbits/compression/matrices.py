"""Matrix products in integers, whose sums do not depend on the order of their terms.

The left factor is int16, with a float32 scale a row. The right factor is int8 or int16, with a
float32 scale a column, and is packed in panels of `LANES` columns: entry (k, column) is at
`[column // LANES, k // 2, column % LANES, k % 2]`, which is the order a tile reads it in.
"""

from typing import Any, NamedTuple

import numpy as np

from fewbits.compression.exact import LANES, floats, rounded
from fewbits.core.aligned import aligned_zeros, padded
from fewbits.core.jit import step
from fewbits.core.lanes import largest
from fewbits.core.simd import (
    convert,
    load,
    multiply_pairs,
    prefetch,
    reinterpret,
    spread,
    store,
    total,
)
from fewbits.core.types import Array

# Six rows of 16 sums fill the registers of AVX2.
TILE_ROWS = 6
HALF_TILE = TILE_ROWS // 2
READ_AHEAD = 2048
INT16_LIMIT = 32767

_PAIRS = 2 * LANES
_TINY = 1e-15


class Scaled(NamedTuple):
    """A factor: integers, and the scales that turn them back into numbers."""

    values: Array
    scales: Array


def left_factor(rows: int, depth: int) -> Scaled:
    """A left factor of zeros, with the spare rows that its last tile may read."""
    rows = padded(rows, TILE_ROWS)
    return Scaled(aligned_zeros((rows, depth), np.int16), np.zeros(rows, np.float32))


@step
def quantize(numbers: Array, values: Array, limit: int, budget: float) -> Any:
    """Round float32 `numbers` to int16 `values`, as finely as fits, and return their scale.

    No value exceeds `limit`, and their magnitudes sum to at most `budget` plus a half each. That
    sum times the other factor's limit must stay under 2³¹.
    """
    tops, sums = floats(_TINY), floats(0)
    for at in range(0, len(numbers), LANES):
        number = load(numbers, at, LANES)
        size = max(number, floats(0) - number)
        tops, sums = max(tops, size), sums + size
    scale = np.float32(max(largest(tops) / limit, total(sums) / budget))
    inverse = np.float32(1) / scale
    for at in range(0, len(numbers), LANES):
        store(values, at, convert(rounded(load(numbers, at, LANES) * inverse), np.int16))
    return scale


@step
def multiply(left: Scaled, rows: int, right: Scaled, depth: int, out: Array, column: int) -> None:
    """Set `out[:rows, column:]` to the product over the first `depth` terms, an even number.

    `out` is float32, with as many rows as `left`: spare ones may be written.
    """
    for panel in range(len(right.values)):
        at = column + panel * LANES
        row = 0
        while rows - row > HALF_TILE:
            _tile(left, row, True, right, panel, depth, out, at)
            row += TILE_ROWS
        if row < rows:
            _tile(left, row, False, right, panel, depth, out, at)


@step
def _tile(
    left: Scaled, row: int, whole: bool, right: Scaled, panel: int, depth: int, out: Array, at: int
) -> None:
    stride = left.values.shape[1]
    start = panel * right.values.shape[1] * _PAIRS
    a = b = c = d = e = f = spread(0, np.int32, LANES)
    for pair in range(depth // 2):
        prefetch(right.values, start + pair * _PAIRS + READ_AHEAD)
        columns = convert(load(right.values, start + pair * _PAIRS, _PAIRS), np.int16)
        first = row * stride + 2 * pair
        a = a + _times(left.values, first, columns)
        b = b + _times(left.values, first + stride, columns)
        c = c + _times(left.values, first + 2 * stride, columns)
        if whole:
            d = d + _times(left.values, first + 3 * stride, columns)
            e = e + _times(left.values, first + 4 * stride, columns)
            f = f + _times(left.values, first + 5 * stride, columns)
    scales = load(right.scales, panel * LANES, LANES)
    put_sums(a, b, c, left.scales, row, scales, out, at)
    if whole:
        put_sums(d, e, f, left.scales, row + HALF_TILE, scales, out, at)


@step
def _times(values: Array, at: int, columns: Any) -> Any:
    return multiply_pairs(reinterpret(repeated(load(values, at, 2)), np.int16), columns)


@step
def repeated(word: Any) -> Any:
    """A vector of four bytes, once for each column of a panel."""
    return spread(total(reinterpret(word, np.int32)), np.int32, LANES)


@step
def put_sums(
    a: Any, b: Any, c: Any, row_scales: Array, row: int, scales: Any, out: Array, column: int
) -> None:
    """Scale half a tile of sums, and store it from `out[row, column]` on."""
    at, stride = row * out.shape[1] + column, out.shape[1]
    store(out, at, convert(a, np.float32) * scales * row_scales[row])
    store(out, at + stride, convert(b, np.float32) * scales * row_scales[row + 1])
    store(out, at + 2 * stride, convert(c, np.float32) * scales * row_scales[row + 2])
