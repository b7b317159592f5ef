"""Joint tables of an input X and a target Y, held sparsely."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from fewbits.bottleneck.checks import finite, positive
from fewbits.bottleneck.columns import pair_of_labels
from fewbits.core.errors import FewbitsError, warn
from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.data.arguments import check_order
from fewbits.data.labels import number

# A column with more labels than this, most of them seen once, earns a warning.
_MANY_LABELS = 50


def plogp(values: Array) -> Array:
    """p·ln p, which is 0 at 0."""
    return np.asarray(values * np.log(values + 1e-300))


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

    @classmethod
    def of_dense(cls, table: Array) -> "Cells":
        rows, columns = np.nonzero(table)
        return cls.of(rows, columns, table[rows, columns], len(table))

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
        table = np.zeros((groups, self.width))
        _add_rows(self.starts, self.columns, self.counts, labels.astype(np.int64), table)
        return table

    def information(self) -> float:
        """I(X;Y) in nats."""
        margins = entropy(self.row_totals()) + entropy(self.column_totals())
        return max(0.0, margins - entropy(self.counts))


@kernel
def _add_rows(starts: Array, columns: Array, counts: Array, labels: Array, table: Array) -> None:
    for row in range(len(labels)):
        group = np.uintp(labels[row])
        for cell in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            table[group, np.uintp(columns[cell])] += counts[cell]


class Joint(NamedTuple):
    """A table, the name of each of its rows, and how many samples had no target.

    The cells are whole counts, or else they sum to 1. `binned` names the sides, "x" or "y", that
    were cut into ranges. Inputs that are numbers have `places` in their rising order.
    """

    cells: Cells
    names: Sequence[Hashable]
    dropped: int = 0
    binned: tuple[str, ...] = ()
    places: Array | None = None


def as_joint(table: Any, x: Any, y: Any, bins: int | None) -> Joint:
    """The joint from whichever the user gave: a table, or two columns."""
    if isinstance(table, Joint):
        return table
    if (table is None) == (x is None) or (x is None) != (y is None):
        raise FewbitsError("give either a joint table, or two columns of labels as x= and y=")
    if table is not None:
        return _from_table(table)
    check_order(x, y)
    sides = pair_of_labels(x, y, bins)
    inputs, targets = (side.column for side in sides)
    known = ~targets.missing
    if not known.any():
        raise FewbitsError("no row has a target")
    # Numbered by first appearance, so that how labels are spelled cannot sway a result.
    rows, columns = number(inputs.values[known]), number(targets.values[known])
    height, width = len(rows.labels), len(columns.labels)
    for name, distinct in (("input", height), ("target", width)):
        if distinct > max(_MANY_LABELS, len(rows.codes) / 2):
            warn(
                f"the {name} has {distinct:,} distinct labels in {len(rows.codes):,} rows, so "
                "in-sample information is mostly chance; if they are measurements, set bins=N"
            )
    cell_of_row = rows.codes.astype(np.int64) * width + columns.codes
    filled, counts = np.unique(cell_of_row, return_counts=True)
    levels = {**dict(enumerate(inputs.levels)), -1: None}
    names = [levels[cast(int, code)] for code in rows.labels]
    return Joint(
        Cells.of(*np.divmod(filled, width), counts, height),
        names,
        dropped=int((~known).sum()),
        binned=tuple(name for name, side in zip("xy", sides, strict=True) if side.cut),
        # The code −1, for a missing input, comes last.
        places=np.array(rows.labels) % len(levels) if sides[0].ordered else None,
    )


def _without_margins(crosstab: Any) -> Any:
    """A pandas table, less the row and column of totals that `margins=True` adds."""
    if min(crosstab.shape) < 2 or not isinstance(name := crosstab.index[-1], str):
        return crosstab
    cells = finite("the joint table", crosstab)
    totals = (
        name == crosstab.columns[-1]
        and np.allclose(cells[-1], cells[:-1].sum(0))
        and np.allclose(cells[:, -1], cells[:, :-1].sum(1))
    )
    # In a 2 × 2 table, equal cells add up in this way by chance.
    return crosstab.iloc[:-1, :-1] if totals and cells.size > 4 else crosstab


def _from_table(table: Any) -> Joint:
    if hasattr(table, "iloc") and table.ndim == 2:
        table = _without_margins(table)
    sparse = hasattr(table, "tocsr")
    matrix: Any = table if sparse else finite("the joint table", table)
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
