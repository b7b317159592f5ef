"""From a raw table to the rows and typed columns that `rank` works on."""

import collections
import os
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.core.text import counted
from fewbits.data.arguments import (
    Names,
    check_numeric_text,
    check_order,
    columns_of,
    listed,
    rows_of,
)
from fewbits.data.columns import as_column, as_table, labels_of
from fewbits.data.spelling import parse_dates, parse_number
from fewbits.data.tables import Column, Table
from fewbits.information.copies import find_copies
from fewbits.information.subjects import Subjects


class Prepared(NamedTuple):
    """The columns to rank, and the `outcome` that `target` names. No row lacks it."""

    columns: dict[str, Column]
    target: str
    outcome: Column
    subjects: Subjects | None
    copies: int


def prepare(
    table: Any,
    target: Any,
    *,
    groups: Any,
    categorical: Names,
    ordered: Names,
    ignore: Names,
    collapse: bool,
) -> Prepared:
    """Apply `rank`'s options to its table."""
    check_order(table, target, groups)
    whole = isinstance(table, str | os.PathLike | Table)
    table = as_table(table) if whole else Table(columns_of(table))
    table, target = _with_column(table, target, "target")
    if groups is not None:
        table, groups = _with_column(table, groups, "groups")
    if groups == target:
        raise FewbitsError("the target and the groups must be different columns")
    labels, numbers, ignored = (
        {table.find(name) for name in listed(names)} for names in (categorical, ordered, ignore)
    )
    if both := labels & numbers:
        raise FewbitsError(f"column {min(both)!r} cannot be both categorical and ordered")
    columns = {}
    for name in table.columns:
        if name in ignored and name not in (target, groups):
            continue
        column = table[name]
        if name in labels:
            column = labels_of(table, name)
        elif name in numbers:
            column = _as_ordered(name, column)
        else:
            check_numeric_text(f"column {name!r}", column, "name it as ordered or categorical")
        columns[name] = column
    if len(columns) < 2 + (groups is not None):
        raise FewbitsError(f"the table has no column to rank against {target!r}")

    columns = _with_a_target(columns, target)
    copies, fresh = find_copies(columns, target) if collapse else (np.zeros(0, bool), [])
    if copies.any():
        but = f", but for {', '.join(map(repr, fresh))}" if fresh else ""
        repeated = counted(int(copies.sum()), "repeated row")
        warn(f"collapsed {repeated}: they are copies of others{but}; collapse=False keeps them")
        columns = {name: rows_of(column, ~copies) for name, column in columns.items()}
    outcome = columns.pop(target)
    subjects = None if groups is None else Subjects.of(columns.pop(groups).as_labels().values)
    return Prepared(columns, target, outcome, subjects, int(copies.sum()))


def _with_column(table: Table, column: Any, role: str) -> tuple[Table, str]:
    """The name of a column that is given by name or by its values, and a table that holds it."""
    if isinstance(column, str | int | np.integer):
        return table, table.find(str(column))
    values = as_column(column)
    if len(values) != len(table):
        raise FewbitsError(f"the table has {len(table):,} rows, but the {role} {len(values):,}")
    while role in table.columns:
        role += "_"
    return Table(collections.ChainMap({role: values}, table.columns)), role  # type: ignore[arg-type]


def _as_ordered(name: str, column: Column) -> Column:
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


def _with_a_target(columns: dict[str, Column], target: str) -> dict[str, Column]:
    unknown = columns[target].missing
    if unknown.any():
        warn(f"left out {counted(int(unknown.sum()), 'row')} with no value of {target!r}")
        columns = {name: rows_of(column, ~unknown) for name, column in columns.items()}
    values = columns[target].values
    if not len(values):
        raise FewbitsError(f"the table has no row with a value of {target!r}")
    if values.min() == values.max():
        raise FewbitsError(f"the target {target!r} never varies, so there is nothing to tell")
    return columns
