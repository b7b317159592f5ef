"""From what users pass to typed columns."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.core.types import Array
from fewbits.data.columns import as_column, as_table
from fewbits.data.labels import untensored
from fewbits.data.spelling import parse_number
from fewbits.data.tables import Column, Table

Names: TypeAlias = str | int | Iterable[str | int] | None

MOST_SPARSE_CELLS = 500_000_000
# A column's labels are taken for numbers if this share of the first so many read as such.
_NUMERIC_SHARE, _LABELS_READ = 0.9, 50


def listed(names: Names) -> list[str]:
    """One name or several, as a list."""
    if names is None:
        return []
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return [str(name) for name in (names if several else [names])]  # type: ignore[union-attr]


def columns_of(values: Any) -> Mapping[str, Column]:
    """A column, a table, a matrix or a list of rows. Unnamed columns are numbered from 0."""
    # First, since a pandas column is slow to say which attributes it lacks.
    if hasattr(values, "iloc") and values.ndim == 1:
        return {"": as_column(values)}
    if isinstance(values, Table | Mapping) or hasattr(values, "columns"):
        return as_table(values).columns
    if hasattr(values, "toarray"):
        if math.prod(values.shape) > MOST_SPARSE_CELLS:
            raise FewbitsError(
                f"a sparse matrix is made dense, so it may have at most {MOST_SPARSE_CELLS:,} "
                "cells; pass its columns in batches"
            )
        values = values.toarray(order="F")
    if getattr(getattr(values, "dtype", None), "names", None):
        return {name: as_column(values[name]) for name in values.dtype.names}
    values = untensored(values)
    if len(getattr(values, "shape", ())) == 2:
        matrix = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
        return {str(index): as_column(line) for index, line in enumerate(matrix.T)}
    if isinstance(values, list | tuple) and _holds_rows(values):
        try:
            lines = list(zip(*values, strict=True))
        except (TypeError, ValueError):
            raise FewbitsError("a list of rows needs the same number of values in each") from None
        return {str(index): as_column(list(line)) for index, line in enumerate(lines)}
    return {"": as_column(values)}


def _holds_rows(values: Sequence[Any]) -> bool:
    if values and isinstance(values[0], tuple):
        # Tuples of uneven length are labels.
        return all(isinstance(row, tuple) and len(row) == len(values[0]) for row in values)
    return bool(values) and isinstance(values[0], list | np.ndarray)


def check_order(*arguments: Any) -> None:
    """Warn if pandas would pair these rows otherwise than their positions do."""
    indexes = [each.index for each in arguments if hasattr(each, "iloc")]
    for first, second in itertools.pairwise(indexes):
        alike = len(first) == len(second) and first.nlevels == second.nlevels
        if alike and not first.equals(second) and first.isin(second).all():
            warn(
                "the arguments have the same pandas index in different orders, but rows are "
                "matched by position; to match them by index, use .loc[other.index]"
            )
            return


def check_numeric_text(name: str, column: Column, remedy: str) -> None:
    """Warn of measurements held as text, as pandas reads them if one cell says "?"."""
    texts = column.levels[:_LABELS_READ]
    if len(texts) < _LABELS_READ:
        return
    amounts = [amount for t in texts if isinstance(t, str) and (amount := parse_number(t, "."))]
    if len(amounts) >= _NUMERIC_SHARE * len(texts) and any(value % 1 for value, _ in amounts):
        warn(f"{name} holds numbers as text, so they count as unordered labels; {remedy}")


def rows_of(column: Column, rows: Array) -> Column:
    """The given rows of a column."""
    return Column(column.kind, column.values[rows], column.levels)
