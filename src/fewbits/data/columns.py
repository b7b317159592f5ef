"""Columns and tables from Python objects."""

import datetime
import numbers
import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array
from fewbits.data.labels import Numbered, flat, number
from fewbits.data.tables import Column, LazyColumns, Table

# Beyond this, float64 would merge neighbouring integers.
EXACT_INTEGERS = 2**53
_FEWEST_STRINGS = 500


def as_column(values: Any) -> Column:
    """Type one variable: numbers and dates are ordered, and all else is labels."""
    if isinstance(values, Column):
        return values
    if numbered := number_strings(values):
        return label_column(numbered)
    cells, categorical = flat(values), is_categorical(values)
    if isinstance(cells, list) and set(map(type, cells)) == {float}:
        cells = np.array(cells)
    if isinstance(cells, np.ndarray):
        if cells.ndim != 1:
            raise FewbitsError(f"a column has one dimension, not shape {cells.shape}")
        if cells.dtype.kind in "Mm" and not categorical:
            return _times(cells)
        if cells.dtype.kind in "fiu" and not categorical:
            return _numbers(cells)
    numbered = number(cells)
    return label_column(numbered) if categorical else _by_labels(numbered)


def number_strings(values: Any) -> Numbered | None:
    """Number a dataframe's long column of strings where it lies, with no Python object a row."""
    streams = hasattr(values, "__arrow_c_stream__") and hasattr(values, "__len__")
    if not streams or len(values) < _FEWEST_STRINGS:
        return None
    from fewbits.data.texts import number_texts, texts_of

    texts = texts_of(values)
    return None if texts is None else number_texts(texts)


def is_categorical(values: Any) -> bool:
    """Whether a dataframe's column declares its values to be labels."""
    if isinstance(values, np.ndarray) or not hasattr(values, "__array__"):
        return False
    import narwhals

    series = narwhals.from_native(values, series_only=True, pass_through=True)
    if isinstance(series, narwhals.Series):
        return series.dtype in (narwhals.Categorical, narwhals.Enum)
    return hasattr(values, "categories")


def as_table(table: Any) -> Table:
    """A pandas, Polars or Arrow table, a dict of columns, or a table file's path, as a `Table`."""
    if isinstance(table, Table):
        return table
    if isinstance(table, str | os.PathLike):
        from fewbits.data.table_files import read_table

        return read_table(table)
    if isinstance(table, Mapping):
        columns = LazyColumns({str(name): values for name, values in table.items()}, as_column)
        sizes = {name: len(column) for name, column in columns.items()}
        if len(set(sizes.values())) > 1:
            listed = ", ".join(f"{name} has {size:,}" for name, size in sizes.items())
            raise FewbitsError(f"columns must have the same length, but {listed:.300}")
        given, found = len(table), Table(dict(columns))
    else:
        import narwhals

        try:
            frame = narwhals.from_native(table, eager_only=True)
        except (TypeError, ValueError) as error:
            raise FewbitsError(f"expected a dataframe, dict of columns or path: {error}") from None
        raw = {str(series.name): series.to_native() for series in frame.iter_columns()}
        given, found = len(frame.columns), Table(LazyColumns(raw, as_column))
    if len(found.columns) < given:
        raise FewbitsError("two columns have the same name; rename one")
    return found


def labels_of(table: Table, name: str) -> Column:
    """A table's column as labels."""
    return as_typed_labels(table[name], lambda: table.text(name))


def as_typed_labels(column: Column, typed: Callable[[], list[str]]) -> Column:
    """A column as labels. Fractions keep their spelling, since the code 1.10 is not 1.1."""
    if column.kind != "number" or not (column.values > np.floor(column.values)).any():
        return column.as_labels()
    cells = zip(typed(), column.missing.tolist(), strict=True)
    return label_column(number([None if missing else text for text, missing in cells]))


def label_column(numbered: Numbered) -> Column:
    """A column of unordered values."""
    boolean = numbered.labels and all(type(label) is bool for label in numbered.labels)
    return Column("boolean" if boolean else "label", numbered.with_gaps(), numbered.labels)


def spread(numbered: Numbered, values: Any) -> Array:
    """Give each row the number that its label has in `values`, and each gap NaN."""
    result: Array = np.append(np.array(values, float), np.nan)[numbered.with_gaps()]
    return result


def seconds(moment: datetime.date | datetime.time | datetime.timedelta) -> float:
    """Seconds since 1970, or since midnight. A time with no zone is taken as UTC."""
    if isinstance(moment, datetime.timedelta):
        return moment.total_seconds()
    if isinstance(moment, datetime.time):
        moment = datetime.datetime.combine(datetime.date(1970, 1, 1), moment)
    if not isinstance(moment, datetime.datetime):
        moment = datetime.datetime.combine(moment, datetime.time())
    return (moment if moment.tzinfo else moment.replace(tzinfo=datetime.UTC)).timestamp()


def _times(cells: Array) -> Column:
    if cells.dtype.kind == "m":
        return Column("number", cells / np.timedelta64(1, "s"))
    return Column("date", (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def _numbers(cells: Array) -> Column:
    values = cells.astype(np.float64, copy=False)
    if cells.dtype.kind != "f" and len(cells) and np.abs(values).max() >= EXACT_INTEGERS:
        # Huge integers, such as IDs, keep their order and stay distinct as ranks.
        distinct, ranks = np.unique(cells, return_inverse=True)
        if len(np.unique(values)) < len(distinct):
            values = ranks.astype(np.float64)
    return Column("number", np.ascontiguousarray(values))


def _by_labels(numbered: Numbered) -> Column:
    kinds = set(map(type, numbered.labels))
    if not kinds & {bool, complex} and all(issubclass(kind, numbers.Number) for kind in kinds):
        values = np.array(numbered.labels)
        exact = values if values.dtype.kind in "iu" else values.astype(float)
        return Column("number", spread(numbered, _numbers(exact).values))
    if all(issubclass(kind, datetime.date | datetime.time | datetime.timedelta) for kind in kinds):
        return Column("date", spread(numbered, list(map(seconds, numbered.labels))))  # type: ignore[arg-type]
    return label_column(numbered)
