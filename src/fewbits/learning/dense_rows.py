"""Dense features, and their two matrix products.

With few classes, BLAS spends most of its time repacking the features. These kernels read each row
where it lies, as int16 with a scale, which halves the memory and doubles the multiplications a
cycle. Rounding moves a product by a few parts in 10,000. Widths are multiples of `LANES`.
"""

from typing import Any

import numpy as np

from fewbits.compression.exact import LANES, floats, rounded
from fewbits.compression.matrices import INT16_LIMIT, Scaled, quantize
from fewbits.core.jit import kernel, step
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

_HALF = LANES // 2
# Two rows of this length have a product that fits an int32, as does every partial sum.
_LENGTH = 32000
# So does the sum of `LANES` features, weighted by errors whose magnitudes add up to this.
_ERROR_BUDGET = 65000


@step
def dot(left: Array, right: Array) -> float:
    """The sum of the products of two float32 arrays' elements."""
    sums = floats(0)
    for at in range(0, left.size, LANES):
        sums = sums + load(left, at, LANES) * load(right, at, LANES)
    return float(total(sums))


@step
def put_row(numbers: Array, matrix: Scaled, row: int) -> None:
    """Round float32 `numbers` into a row of `matrix`."""
    scale = (dot(numbers, numbers) + 1e-30) ** 0.5 / _LENGTH
    for at in range(0, len(numbers), LANES):
        whole = rounded(load(numbers, at, LANES) * (1 / scale))
        store(matrix.values, row * len(numbers) + at, convert(whole, np.int16))
    matrix.scales[row] = scale


@step
def _locate(rows: Array, first: int, width: int, starts: Array) -> None:
    """Where the rows from `first` on begin. The last row repeats to fill a short tile."""
    for lane in range(len(starts)):
        starts[lane] = rows[min(first + lane, len(rows) - 1)] * width


@step
def _add_products(sums: Any, x: Any, w: Any) -> Any:
    return (
        sums[0] + multiply_pairs(x[0], w),
        sums[1] + multiply_pairs(x[1], w),
        sums[2] + multiply_pairs(x[2], w),
        sums[3] + multiply_pairs(x[3], w),
    )


@kernel
def project(weights: Array, features: Scaled, rows: Array, scores: Array) -> None:
    """Fill `scores` with `weights @ features[rows].T`, four rows and two classes at a time."""
    classes, width = weights.shape
    whole = Scaled(np.empty((classes, width), np.int16), np.empty(classes, np.float32))
    for label in range(classes):
        put_row(weights[label], whole, label)
    values, starts = features.values, np.empty(8, np.intp)
    zero = spread(0, np.int32, _HALF)
    for first in range(0, len(rows), 4):
        _locate(rows, first, width, starts)
        for one in range(0, classes, 2):
            other = min(one + 1, classes - 1)
            coming = starts[4 + one // 2 % 4]
            ones = others = (zero, zero, zero, zero)
            for at in range(0, width, LANES):
                prefetch(values, coming + at)
                x = (
                    load(values, starts[0] + at, LANES),
                    load(values, starts[1] + at, LANES),
                    load(values, starts[2] + at, LANES),
                    load(values, starts[3] + at, LANES),
                )
                ones = _add_products(ones, x, load(whole.values, one * width + at, LANES))
                others = _add_products(others, x, load(whole.values, other * width + at, LANES))
            for lane in range(4):
                row = min(first + lane, len(rows) - 1)
                scale = features.scales[rows[row]]
                scores[one, row] = np.float32(total(ones[lane])) * scale * whole.scales[one]
                scores[other, row] = np.float32(total(others[lane])) * scale * whole.scales[other]


@step
def _interleave(values: Array, starts: Array, at: int, pairs: Array) -> None:
    """Pack `LANES` columns of a tile's rows two to a word, and fetch some of the coming tile."""
    for pair in range(_HALF):
        prefetch(values, starts[LANES + at // 2 % LANES + pair] + at)
        for half in range(2):
            column = at + half * _HALF
            low = convert(load(values, starts[2 * pair] + column, _HALF), np.int32) & 0xFFFF
            high = convert(load(values, starts[2 * pair + 1] + column, _HALF), np.int32) << 16
            store(pairs, (2 * pair + half) * LANES, reinterpret(low | high, np.int16))


@step
def _add_weighted(sums: Any, halves: Any, words: Array, at: int) -> Any:
    """Add both halves of a pair of rows, weighted by the two factors in a word."""
    factors = reinterpret(spread(total(load(words, at, 1)), np.int32, _HALF), np.int16)
    left, right = multiply_pairs(halves[0], factors), multiply_pairs(halves[1], factors)
    return sums[0] + left, sums[1] + right


@step
def _add_scaled(sums: Array, at: int, halves: Any, scale: float) -> None:
    left, right = convert(halves[0], np.float32) * scale, convert(halves[1], np.float32) * scale
    store(sums, at, load(sums, at, _HALF) + left)
    store(sums, at + _HALF, load(sums, at + _HALF, _HALF) + right)


@kernel
def back_project(errors: Array, features: Scaled, rows: Array, sums: Array) -> None:
    """Add `errors @ features[rows]` to `sums`, by tiles of `LANES` rows and two classes."""
    classes, width = sums.shape
    starts, pairs = np.empty(2 * LANES, np.intp), np.empty(LANES * LANES, np.int16)
    # With an odd number of classes, the last has a partner of zeros.
    factors = np.zeros((classes + 1, LANES), np.int16)
    words, scales = factors.view(np.int32), np.zeros(classes + 1, np.float32)
    tile, zero = np.empty(LANES, np.float32), spread(0, np.int32, _HALF)
    for first in range(0, len(rows), LANES):
        _locate(rows, first, width, starts)
        for label in range(classes):
            prefetch(errors, label * len(rows) + first + LANES)
            tile[:] = 0
            for row in range(first, min(first + LANES, len(rows))):
                tile[row - first] = errors[label, row] * features.scales[rows[row]]
            scales[label] = quantize(tile, factors[label], INT16_LIMIT, _ERROR_BUDGET)
        for at in range(0, width, LANES):
            _interleave(features.values, starts, at, pairs)
            for one in range(0, classes, 2):
                ones = others = (zero, zero)
                for pair in range(_HALF):
                    left = load(pairs, 2 * pair * LANES, LANES)
                    right = load(pairs, (2 * pair + 1) * LANES, LANES)
                    ones = _add_weighted(ones, (left, right), words, one * _HALF + pair)
                    others = _add_weighted(others, (left, right), words, (one + 1) * _HALF + pair)
                _add_scaled(sums, one * width + at, ones, scales[one])
                if one + 1 < classes:
                    _add_scaled(sums, (one + 1) * width + at, others, scales[one + 1])
