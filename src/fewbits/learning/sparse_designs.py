"""A sparse matrix made ready for a linear model, in memory that follows its entries."""

from typing import Any

import numpy as np

from fewbits.compression.exact import LANES
from fewbits.core.aligned import padded
from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.data.scaling import Scaling
from fewbits.learning.designs import Design, sorted_rows
from fewbits.learning.sparse_rows import Sparse

# An entry is wild if it is this many times the median of its column's distinct magnitudes.
_WILD = 30


def sparse_design(matrix: Any) -> Design:
    """Prepare a SciPy CSC array of floats that stores no zero and no cell twice."""
    matrix = _tamed(matrix)
    count, width = matrix.shape
    uses, firsts = np.diff(matrix.indptr), matrix.indptr[:-1]
    means = np.add.reduceat(matrix.data, firsts, dtype=float) / count
    squares = np.add.reduceat(matrix.data**2, firsts, dtype=float) / count
    # With equal variances, the many rare words would drown the common ones in noise.
    varying, variances = max(width, 1), np.sqrt(uses) * width / np.sqrt(uses).sum()
    scales = np.sqrt(variances / (squares - means**2))
    matrix.data *= np.repeat(scales.astype(np.float32), uses)
    matrix = matrix.tocsr()

    common, rest = np.zeros((2, padded(width + 1, LANES)))
    # The intercept comes first, and is as large as all the others together.
    common[: width + 1] = np.append(varying**0.5, -means * scales)
    rest[: width + 1] = np.append(varying, variances)
    starts, columns = matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32) + 1
    features = Sparse(starts, columns, matrix.data, common.astype(np.float32))
    rows, distinct = sorted_rows(matrix @ np.random.default_rng(0).standard_normal(width))
    no_axes = np.zeros((0, len(common)), np.float32)
    return Design(features, varying, rows, distinct, no_axes, np.zeros(0, np.float32), rest)


def _tamed(matrix: Any) -> Any:
    """Columns of float32 that vary, with no wild value or large offset."""
    from scipy import sparse

    filled = np.diff(matrix.indptr) > matrix.shape[0] / 2
    parts = []
    for values in _usual_and_wild(matrix.data, matrix.indptr.astype(np.intp)):
        part = sparse.csc_array((values, matrix.indices, matrix.indptr), matrix.shape)[:, ~filled]
        part.eliminate_zeros()
        parts.append(part)
    if filled.any():
        block = matrix[:, filled].toarray(order="C")
        parts.append(sparse.csc_array(Scaling.of(block).apply(block)))
    matrix = sparse.hstack(parts, format="csc")
    # A column that only one row uses teaches nothing.
    return matrix[:, np.diff(matrix.indptr) > 1]


@kernel
def _usual_and_wild(values: Array, starts: Array) -> tuple[Array, Array]:
    """Part each column's entries in two, with 0 for those in the other, and scale both to ±1."""
    usual, wild = np.zeros(len(values), np.float32), np.zeros(len(values), np.float32)
    for column in range(len(starts) - 1):
        entries = range(starts[column], starts[column + 1])
        least, most = np.inf, 0.0
        for at in entries:
            least, most = min(least, abs(values[at])), max(most, abs(values[at]))
        limit = most
        if most > _WILD * least:
            sizes = np.unique(np.abs(values[entries.start : entries.stop]))
            limit = min(most, _WILD * sizes[(len(sizes) - 1) // 2])
        for at in entries:
            if abs(values[at]) <= limit:
                usual[at] = values[at] / limit
            else:
                wild[at] = values[at] / most
    return usual, wild
