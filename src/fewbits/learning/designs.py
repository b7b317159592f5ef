"""Features made ready for a linear model."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.compression.exact import LANES
from fewbits.compression.matrices import Scaled, aligned_zeros, padded
from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.learning.products import put_row, scores_of

_AXES = 48
_SKETCH_ROWS = 1024
# A value is wild if it lies this many widths of the column's middle beyond that middle.
_WILD = 5
# The share of rows on each side of the middle.
_TAIL = 0.01
# Only a column that reaches this many standard deviations is searched for wild values.
_SUSPECT = 6


class Design(NamedTuple):
    """Standardised features with an intercept, and what every fit to them shares.

    `rows` is an order that follows from the features alone. `axes` are the main directions (as
    rows), `variances` the variance along each, and `rest` the variance along any other.
    """

    features: Scaled
    varying: int
    rows: Array
    axes: Array
    variances: Array
    rest: float


def design(matrix: Array) -> Design:
    """Prepare a C-contiguous float matrix. No label is used: both sides know the features."""
    count, width = matrix.shape
    width = padded(width + 1, LANES)
    features = Scaled(aligned_zeros((count, width), np.int16), np.empty(count, np.float32))
    varying = _standardise(_tamed(matrix), features)
    random = np.random.default_rng(0)
    direction = random.standard_normal((1, width), np.float32)
    rows = np.argsort(scores_of(direction, features, np.arange(count))[0], kind="stable")

    chosen = rows[:: math.ceil(count / _SKETCH_ROWS)]
    sample = features.values[chosen] * features.scales[chosen, None]
    basis = random.standard_normal((sample.shape[1], min(_AXES, *sample.shape)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    projected = sample @ basis
    variances, turn = np.linalg.eigh(projected.T @ projected / len(sample))
    rest = max(2 * varying - float(variances.sum()), 0) / max(varying + 1 - len(variances), 1)
    return Design(features, varying, rows, turn.T @ basis.T, np.maximum(variances, 0), rest)


def _tamed(matrix: Array) -> Array:
    """`matrix` with wild values pulled in, which would leave their column no other variance."""
    tamed = matrix
    for column in np.flatnonzero(_far_reaching(matrix)):
        values = np.sort(matrix[:, column])
        skipped = math.ceil(_TAIL * len(values))
        low, high = values[skipped], values[-1 - skipped]
        margin = _WILD * (high - low)
        if margin > 0 and (values[0] < low - margin or values[-1] > high + margin):
            tamed = matrix.copy() if tamed is matrix else tamed
            tamed[:, column] = matrix[:, column].clip(low - margin, high + margin)
    return tamed


@kernel
def _far_reaching(matrix: Array) -> Array:
    """Which columns have a value that is far from the mean, in standard deviations."""
    count, width = matrix.shape
    means, squares, greatest = np.zeros(width), np.zeros(width), np.zeros(width)
    for row in range(count):
        for column in range(width):
            means[column] += matrix[row, column] / count
    for row in range(count):
        for column in range(width):
            square = (matrix[row, column] - means[column]) ** 2
            squares[column] += square
            greatest[column] = max(greatest[column], square)
    # In a small sample, no value can lie more than √count deviations out.
    limit = min(_SUSPECT**2, count / 2) / count
    far = np.empty(width, np.bool_)
    for column in range(width):
        far[column] = greatest[column] > limit * squares[column]
    return far


@kernel
def _standardise(matrix: Array, features: Scaled) -> int:
    """Fill `features` with columns of mean 0 and variance 1, and count those that vary."""
    count, width = matrix.shape
    # Sums are taken around the first row, so that a large offset costs no precision.
    origin = matrix[0]
    means, scales = np.zeros(width), np.zeros(width)
    for row in range(count):
        for column in range(width):
            offset = np.float64(matrix[row, column]) - origin[column]
            means[column] += offset
            scales[column] += offset * offset
    varying = 0
    for column in range(width):
        variance = scales[column] / count - (means[column] / count) ** 2
        means[column] = means[column] / count + origin[column]
        scales[column] = variance**-0.5 if variance > 0 else 0.0
        varying += variance > 0
    varying = max(varying, 1)
    standard = np.zeros(features.values.shape[1], np.float32)
    # The intercept is as large as all the others together, so that one penalty suits it too.
    standard[width] = math.sqrt(varying)
    for row in range(count):
        for column in range(width):
            standard[column] = (matrix[row, column] - means[column]) * scales[column]
        put_row(standard, features, row)
    return varying
