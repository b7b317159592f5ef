"""Joint tables of an input X and a target Y, held sparsely."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewbits.bottleneck.checks import finite, positive, same_length
from fewbits.core.errors import FewbitsError, warn, whole_number
from fewbits.core.types import Array
from fewbits.data.columns import as_column
from fewbits.data.tables import Column

# A numeric column with this many values, most of them seen once, is hardly a set of labels.
_MANY_VALUES = 50


def plogp(values: Array) -> Array:
    """p·ln p, which is 0 at 0."""
    return np.asarray(values * np.log(np.where(values > 0, values, 1.0)))


def entropy(weights: Array) -> float:
    """The entropy of the distribution that is proportional to `weights`, in nats."""
    return max(0.0, float(-plogp(weights / weights.sum()).sum()))


def information(table: Array) -> float:
    """The mutual information between a dense table's rows and columns, in nats."""
    return max(0.0, entropy(table.sum(1)) + entropy(table.sum(0)) - entropy(table))


class Cells(NamedTuple):
    """Compressed sparse rows: those of row x are `starts[x]` up to `starts[x + 1]`."""

    starts: Array
    columns: Array
    counts: Array
    width: int

    @classmethod
    def of(cls, rows: Array, columns: Array, counts: Array, height: int) -> "Cells":
        """From cells that are sorted by row. Empty cells and empty columns are dropped."""
        filled = counts > 0
        rows, columns = rows[filled], columns[filled]
        renumbered = np.cumsum(np.bincount(columns) > 0) - 1
        starts = np.searchsorted(rows, np.arange(height + 1))
        width = int(renumbered[-1]) + 1
        return cls(starts, renumbered[columns], counts[filled].astype(np.float64), width)

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def for_cells(self, by_row: Array) -> Array:
        """Each row's value, repeated for each of its cells."""
        return np.repeat(by_row, np.diff(self.starts))

    def row_totals(self) -> Array:
        return np.bincount(self.for_cells(np.arange(self.height)), self.counts, self.height)

    def column_totals(self) -> Array:
        return np.bincount(self.columns, self.counts, self.width)

    def grouped(self, labels: Array, groups: int) -> Array:
        """The dense table of the rows' groups against the columns."""
        places = self.for_cells(labels * self.width) + self.columns
        return np.bincount(places, self.counts, groups * self.width).reshape(groups, self.width)

    def information(self) -> float:
        """I(X;Y) in nats."""
        margins = entropy(self.row_totals()) + entropy(self.column_totals())
        return max(0.0, margins - entropy(self.counts))


class Joint(NamedTuple):
    """A table, the name of each of its rows, and how many samples had no target.

    The cells are whole counts, or else they sum to 1.
    """

    cells: Cells
    names: Sequence[Hashable]
    dropped: int = 0


def as_joint(table: Any, x: Any, y: Any, bins: int | None) -> Joint:
    """The joint from whichever the user gave: a table, or two columns."""
    if (table is None) == (x is None) or (x is None) != (y is None):
        raise FewbitsError("give either a joint table, or two columns of labels as x= and y=")
    if table is not None:
        return _from_table(table)
    inputs, targets = labels_of("x", x, bins), labels_of("y", y, bins)
    same_length(inputs, targets)
    known = ~targets.missing
    if not known.any():
        raise FewbitsError("no row has a target")
    rows, seen = _by_appearance(inputs.values[known])
    columns, kinds = _by_appearance(targets.values[known])
    places, counts = np.unique(rows * len(kinds) + columns, return_counts=True)
    levels = (*inputs.levels, None)
    cells = Cells.of(*np.divmod(places, len(kinds)), counts, len(seen))
    return Joint(cells, [levels[code] for code in seen.tolist()], int((~known).sum()))


def labels_of(name: str, values: Any, bins: int | None) -> Column:
    """`values` as labels. Over `bins` distinct numbers or dates are cut into equally full ranges."""
    column = as_column(values)
    labels = column.as_labels()
    distinct = len(labels.levels)
    if bins is None:
        if column.ordered and distinct > max(_MANY_VALUES, len(column) / 2):
            warn(f"{name} has {distinct:,} distinct numbers, taken as labels; set bins to group them")
        return labels
    if whole_number("bins", bins, 2) >= distinct or not column.ordered:
        return labels
    counts = np.bincount(labels.values[~labels.missing])
    middles = (np.cumsum(counts) - counts / 2) / counts.sum()
    _, firsts, ranges = np.unique((middles * bins).astype(int), True, True)
    ends = zip(firsts, [*(firsts[1:] - 1), distinct - 1], strict=True)
    names = [labels.levels[a] if a == b else f"{labels.levels[a]} to {labels.levels[b]}" for a, b in ends]
    return Column("label", np.append(ranges, -1).astype(np.int32)[labels.values], tuple(names))


def _by_appearance(codes: Array) -> tuple[Array, Array]:
    """Codes from −1 up, renumbered as they first appear so that names cannot sway a result."""
    first = np.full(codes.max() + 2, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    order = np.argsort(first)
    seen = order[: np.count_nonzero(first < len(codes))]
    return np.argsort(order)[codes], np.where(seen == len(first) - 1, -1, seen)


def _from_table(table: Any) -> Joint:
    sparse = hasattr(table, "tocsr")
    matrix = table if sparse else finite("the joint table", table)
    if matrix.ndim != 2:
        raise FewbitsError(
            "a joint table has a row for each input and a column for each target; "
            "give two columns of labels as x= and y="
        )
    if sparse:
        matrix = matrix.tocsr(copy=True)
        matrix.sum_duplicates()
        rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
        columns, counts = matrix.indices, matrix.data
    else:
        rows, columns = np.nonzero(matrix)
        counts = matrix[rows, columns]
    if not counts.any():
        raise FewbitsError("the joint table is all zeros")
    counts = positive("each cell of the joint table", counts, or_zero=True)
    if (counts != np.floor(counts)).any() or counts.max() > 2**53 / len(counts):
        counts = counts / counts.max()
        counts /= counts.sum()
    height = matrix.shape[0]
    # A pandas crosstab names its rows.
    names = table.index.tolist() if hasattr(table, "iloc") else range(height)
    return Joint(Cells.of(rows, columns, counts, height), names)
