"""Sparse features, centred without being filled in, and their two matrix products."""

from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.learning.dense_rows import dot


class Sparse(NamedTuple):
    """A row is `common`, plus the `values` in `columns` from its start to the next row's.

    Indices are unsigned, which spares each use a check for a negative one.
    """

    starts: Array
    columns: Array
    values: Array
    common: Array


@kernel
def project(weights: Array, features: Sparse, rows: Array, scores: Array) -> None:
    """Fill `scores` with `weights @ features[rows].T`. Columns past the weights count for 0."""
    starts, columns, values, common = features
    classes, width = weights.shape
    for one in range(0, classes, 2):
        other = min(one + 1, classes - 1)
        shared = np.float32(dot(weights[one], common)), np.float32(dot(weights[other], common))
        for place, row in enumerate(rows):
            ones, others = shared
            for at in range(starts[row], starts[row + 1]):
                if columns[at] < width:
                    ones += values[at] * weights[one, columns[at]]
                    others += values[at] * weights[other, columns[at]]
            scores[one, place], scores[other, place] = ones, others


@kernel
def back_project(errors: Array, features: Sparse, rows: Array, sums: Array) -> None:
    """Add `errors @ features[rows]` to `sums`, which has every column that those rows use."""
    starts, columns, values, common = features
    classes, width = sums.shape
    for label in range(classes):
        summed, into = 0.0, sums[label]
        for place, row in enumerate(rows):
            error = errors[label, place]
            summed += error
            for at in range(starts[row], starts[row + 1]):
                into[columns[at]] += error * values[at]
        for column in range(width):
            into[column] += np.float32(summed) * common[column]


@kernel
def by_first_use(features: Sparse, order: Array) -> tuple[Array, Array, Array]:
    """Number the columns as the rows in `order` come to them. The first, the intercept, stays.

    Returns each entry's new column, each new column's old one, and how many are met up to each row.
    """
    starts, columns, _, common = features
    renumbered, widths = np.empty_like(columns), np.empty(len(order), np.intp)
    new, old, used = np.zeros(len(common), np.uint32), np.arange(len(common)), 1
    for place, row in enumerate(order):
        for at in range(starts[row], starts[row + 1]):
            if not new[columns[at]]:
                new[columns[at]], old[used] = used, columns[at]
                used += 1
            renumbered[at] = new[columns[at]]
        widths[place] = used
    return renumbered, old, widths
