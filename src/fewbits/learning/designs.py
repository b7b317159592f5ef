"""Features made ready for a linear model."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.compression.exact import LANES
from fewbits.compression.matrices import Scaled
from fewbits.core.aligned import aligned_zeros, padded
from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.data.scaling import Scaling
from fewbits.learning.dense_rows import put_row
from fewbits.learning.products import scores_of
from fewbits.learning.sparse_rows import Sparse, in_order

_AXES = 48
_SKETCH_ROWS = 1024
# Beyond this, finding the rows' span costs more than it saves.
_MOST_ROWS_TURNED = 2048
_CELLS_AT_ONCE = 1 << 16


class Design(NamedTuple):
    """Standardised features with an intercept, and what every fit to them shares.

    `rows` is an order that follows from the features alone, and about `distinct` of them differ.
    `axes` are the main directions (as rows), `variances` the variance along each, and `rest` the
    variance along any other, by column. Sparse features have no axes.
    """

    features: Scaled | Sparse
    varying: int
    rows: Array
    distinct: int
    axes: Array
    variances: Array
    rest: Array


def design(matrix: Array) -> Design:
    """Prepare a C-contiguous float matrix. No label is used: both sides know the features."""
    features, varying = _standardised(matrix)
    count, width = features.values.shape
    random = np.random.default_rng(0)
    direction = random.standard_normal((1, width), np.float32)
    rows, distinct = sorted_rows(scores_of(direction, features, np.arange(count))[0])
    if 2 * count < width and count <= _MOST_ROWS_TURNED:
        features = _in_own_span(features, rows)

    chosen = rows[:: math.ceil(count / _SKETCH_ROWS)]
    sample = features.values[chosen] * features.scales[chosen, None]
    basis = random.standard_normal((sample.shape[1], min(_AXES, *sample.shape)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    projected = sample @ basis
    variances, turn = np.linalg.eigh(projected.T @ projected / len(sample))
    directions = min(varying + 1, features.values.shape[1])
    rest = max(2 * varying - float(variances.sum()), 0) / max(directions - len(variances), 1)
    axes, rests = turn.T @ basis.T, np.full(len(basis), rest)
    return Design(features, varying, rows, distinct, axes, variances.clip(0), rests)


def sorted_rows(places: Array) -> tuple[Array, int]:
    """The rows in order of their places along some direction, and how many places there are."""
    # Ties keep their order. These two sorts are vectorised, and a stable one is not.
    distinct, ranks = np.unique(places, return_inverse=True)
    return np.sort(ranks * len(places) + np.arange(len(places))) % len(places), len(distinct)


def arranged(inputs: Design, order: Array) -> tuple[Design, Array, Array]:
    """The design for a pass in `order`, its rows in that order, and the columns needed up to each.

    A few sparse rows use few columns, and a fit to them needs weights for no others.
    """
    features = inputs.features
    if not isinstance(features, Sparse):
        return inputs, order, np.broadcast_to(len(inputs.rest), len(order))
    features, old, widths = in_order(features, order)
    return inputs._replace(features=features, rest=inputs.rest[old]), np.arange(len(order)), widths


def _standardised(matrix: Array) -> tuple[Scaled, int]:
    """The features with an intercept, and how many of them vary."""
    scaling = Scaling.of(matrix)
    varying = max(int(np.count_nonzero(scaling.deviations)), 1)
    features = _blank(len(matrix), len(scaling.means))
    stride = max(_CELLS_AT_ONCE // len(scaling.means), 1)
    for first in range(0, len(matrix), stride):
        # The intercept is as large as all the others together, so that one penalty suits it too.
        _put_rows(scaling.apply(matrix[first : first + stride]), varying**0.5, features, first)
    return features, varying


def _in_own_span(features: Scaled, rows: Array) -> Scaled:
    """As many columns as rows, with the same products of rows. A ridge fit depends on no more."""
    count, width = features.values.shape
    products = np.zeros((count, count))
    for first in range(0, width, _MOST_ROWS_TURNED):
        part = features.values[rows, first : first + _MOST_ROWS_TURNED].astype(np.float32)
        products += part @ part.T
    # Rounding must not make the matrix indefinite.
    products[np.diag_indices(count)] *= 1 + 1e-5 * math.sqrt(count)
    turned = np.empty((count, count), np.float32)
    turned[rows] = np.linalg.cholesky(products) * features.scales[rows, None]
    fewer = _blank(count, count)
    _put_rows(turned, 0.0, fewer, 0)
    return fewer


def _blank(count: int, width: int) -> Scaled:
    """Room for that many columns and an intercept."""
    values = aligned_zeros((count, padded(width + 1, LANES)), np.int16)
    return Scaled(values, np.empty(count, np.float32))


@kernel
def _put_rows(standard: Array, intercept: float, features: Scaled, first: int) -> None:
    count, width = standard.shape
    numbers = np.zeros(features.values.shape[1], np.float32)
    numbers[width] = intercept
    for row in range(count):
        for column in range(width):
            numbers[column] = standard[row, column]
        put_row(numbers, features, first + row)
