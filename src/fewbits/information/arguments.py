"""From what users pass to typed columns."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.core.types import Array
from fewbits.data.columns import as_column, as_table
from fewbits.data.spelling import parse_dates, parse_number
from fewbits.data.tables import Column, Table

Names: TypeAlias = str | int | Iterable[str | int] | None


def listed(names: Names) -> list[str]:
    """One name or several, as a list."""
    if names is None:
        return []
    return [str(name) for name in ([names] if isinstance(names, str | int) else names)]


def columns_of(values: Any) -> Mapping[str, Column]:
    """A column, a table, a matrix or a list of rows. Unnamed columns are numbered from 0."""
    if isinstance(values, Table | Mapping) or hasattr(values, "columns"):
        return as_table(values).columns
    if hasattr(values, "toarray"):
        values = values.toarray()
    if len(getattr(values, "shape", ())) == 2:
        matrix = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
        return {str(index): as_column(line) for index, line in enumerate(matrix.T)}
    if isinstance(values, list) and values and isinstance(values[0], list | np.ndarray):
        try:
            lines = list(zip(*values, strict=True))
        except (TypeError, ValueError):
            raise FewbitsError("a list of rows needs the same number of values in each") from None
        return {str(index): as_column(list(line)) for index, line in enumerate(lines)}
    return {"": as_column(values)}


def rows_of(column: Column, rows: Array) -> Column:
    """The given rows of a column."""
    return Column(column.kind, column.values[rows], column.levels)


def as_ordered(name: str, column: Column) -> Column:
    """Read a column's labels as dates or numbers. Other labels become missing, with a warning."""
    if column.ordered:
        return column
    texts = [str(int(level) if isinstance(level, bool) else level) for level in column.levels]
    amounts = [parse_number(text.strip(), ".") for text in texts]
    if not all(amounts) and (dates := parse_dates(texts)):
        return Column("date", np.append(dates[0], np.nan)[column.values])
    if not any(amounts):
        raise FewbitsError(f"column {name!r} holds no numbers or dates, so it cannot be ordered")
    if unread := [text for text, amount in zip(texts, amounts, strict=True) if not amount]:
        warn(f"in column {name!r}, labels that are not numbers count as missing: {unread[0]!r}")
    numbers = [amount[0] if amount else np.nan for amount in amounts]
    return Column("number", np.append(numbers, np.nan)[column.values])
