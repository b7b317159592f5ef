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
def in_order(features: Sparse, order: Array) -> tuple[Sparse, Array, Array]:
    """The rows in `order`, with the columns numbered as they are met. The intercept stays first.

    Also returns each new column's old number, and how many columns are met up to each row.
    """
    starts, columns, values, common = features
    moved = Sparse(np.zeros_like(starts), np.empty_like(columns), np.empty_like(values), common)
    new, old = np.zeros(len(common), np.uint32), np.arange(len(common))
    widths, met, filled = np.empty(len(order), np.intp), 1, 0
    for place, row in enumerate(order):
        for at in range(starts[row], starts[row + 1]):
            if not new[columns[at]]:
                new[columns[at]], old[met] = met, columns[at]
                met += 1
            moved.columns[filled], moved.values[filled] = new[columns[at]], values[at]
            filled += 1
        moved.starts[place + 1], widths[place] = filled, met
    return Sparse(moved.starts, moved.columns, moved.values, common[old]), old, widths
