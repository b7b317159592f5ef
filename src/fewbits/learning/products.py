"""The two matrix products of a linear model, over chosen rows of its features.

With few classes, BLAS spends most of its time repacking the features. These kernels read each row
where it lies, four rows and two classes at a time. They add in a fixed order on any CPU.
"""

from typing import Any

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.simd import load, prefetch, spread, store, total
from fewbits.core.types import Array

# A row of features or weights is float32, padded to a multiple of this.
LANES = 8
_TILE_ROWS = 4


@step
def _tile(first: int, count: int) -> tuple[int, int, int, int]:
    """Four positions from `first`. The last of `count` repeats to fill a short tile."""
    last = count - 1
    return min(first, last), min(first + 1, last), min(first + 2, last), min(first + 3, last)


@step
def _starts(rows: Array, tile: Any, width: int) -> tuple[int, int, int, int]:
    a, b, c, d = tile
    return rows[a] * width, rows[b] * width, rows[c] * width, rows[d] * width


@step
def _load_four(features: Array, starts: Any, column: int) -> Any:
    a, b, c, d = starts
    return (
        load(features, a + column, LANES),
        load(features, b + column, LANES),
        load(features, c + column, LANES),
        load(features, d + column, LANES),
    )


@step
def _accumulate(sums: Any, x: Any, w: Any) -> Any:
    return sums[0] + x[0] * w, sums[1] + x[1] * w, sums[2] + x[2] * w, sums[3] + x[3] * w


@kernel
def project(weights: Array, features: Array, rows: Array, scores: Array) -> None:
    """Fill `scores` with `weights @ features[rows].T`."""
    classes, width = weights.shape
    zero = spread(0, np.float32, LANES)
    for first in range(0, len(rows), _TILE_ROWS):
        tile = _tile(first, len(rows))
        starts = _starts(rows, tile, width)
        coming = _starts(rows, _tile(first + _TILE_ROWS, len(rows)), width)
        for one in range(0, classes, 2):
            other = min(one + 1, classes - 1)
            ahead = coming[one // 2 % _TILE_ROWS]
            ones = others = (zero, zero, zero, zero)
            for column in range(0, width, LANES):
                prefetch(features, ahead + column)
                x = _load_four(features, starts, column)
                ones = _accumulate(ones, x, load(weights, one * width + column, LANES))
                others = _accumulate(others, x, load(weights, other * width + column, LANES))
            for lane in range(_TILE_ROWS):
                scores[one, tile[lane]] = total(ones[lane])
                scores[other, tile[lane]] = total(others[lane])


@step
def _factors(errors: Array, label: int, first: int, wanted: bool) -> Any:
    """A class's four errors from `first`, with zeros for what only fills the tile."""
    left = errors.shape[1] - first if wanted else 0
    zero = np.float32(0)
    return (
        errors[label, first] if left > 0 else zero,
        errors[label, first + 1] if left > 1 else zero,
        errors[label, first + 2] if left > 2 else zero,
        errors[label, first + 3] if left > 3 else zero,
    )


@step
def _add_weighted(sums: Array, at: int, x: Any, by: Any) -> None:
    weighted = (x[0] * by[0] + x[1] * by[1]) + (x[2] * by[2] + x[3] * by[3])
    store(sums, at, load(sums, at, LANES) + weighted)


@kernel
def back_project(errors: Array, features: Array, rows: Array, sums: Array) -> None:
    """Add `errors @ features[rows]` to `sums`."""
    classes, width = sums.shape
    for first in range(0, len(rows), _TILE_ROWS):
        starts = _starts(rows, _tile(first, len(rows)), width)
        coming = _starts(rows, _tile(first + _TILE_ROWS, len(rows)), width)
        for one in range(0, classes, 2):
            other = min(one + 1, classes - 1)
            ahead = coming[one // 2 % _TILE_ROWS]
            ones = _factors(errors, one, first, True)
            others = _factors(errors, other, first, other > one)
            for column in range(0, width, LANES):
                prefetch(features, ahead + column)
                x = _load_four(features, starts, column)
                _add_weighted(sums, one * width + column, x, ones)
                _add_weighted(sums, other * width + column, x, others)


def scores_of(weights: Array, features: Array, rows: Array) -> Array:
    """`weights @ features[rows].T`."""
    scores = np.empty((len(weights), len(rows)), np.float32)
    project(weights, features, rows, scores)
    return scores
