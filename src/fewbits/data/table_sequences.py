"""Sequences in tables: down a column, or along each row."""

import collections
import functools
import re
from collections.abc import Callable

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array
from fewbits.data.columns import labels_of
from fewbits.data.labels import Numbered, number, relabel
from fewbits.data.row_order import sort_keys
from fewbits.data.tables import Column, Table
from fewbits.data.text_formats import Found

_Take = Callable[[str], Column]

_FEWEST_WIDE = 8
_STEP_NAME = re.compile(
    r"(?i)(t|time|step|day|week|month|year|wave|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"[._ -]?\d+"
)


def sequences_in(
    table: Table,
    *,
    column: str | int | None,
    by: str | None,
    sort_by: str | None,
    wide: bool,
    categorical: bool,
) -> Found:
    """Pick the sequences out of a table. With no options, only if there is one way to do so."""
    keys = {table.find(name) for name in (by, sort_by) if name is not None}
    names = [name for name in table.columns if name not in keys]
    take = functools.partial(labels_of, table) if categorical else table.__getitem__
    if wide:
        if sort_by is not None:
            raise FewbitsError(
                "sort_by= orders the rows of one sequence, so it cannot go with wide=True"
            )
        steps = _span(table, column) if column else _steps(table, names)
        return _along_rows(table, take, steps, by)
    if column is None:
        timed = sum(bool(_STEP_NAME.fullmatch(name)) for name in names) >= _FEWEST_WIDE
        if not keys and (
            len(table) == 1 < len(names) or (timed and _share_labels(table, names[1:]))
        ):
            return _along_rows(table, take, _steps(table, names), None)
        if not names or not all(_same_sequence(table[names[0]], table[name]) for name in names[1:]):
            listed = ", ".join(list(table.columns)[:30])
            raise FewbitsError(
                f"choose column= from {listed}; or use wide=True for one sequence a row"
            )
        column = names[-1]
    return _down_column(table, take, table.find(column), by, sort_by)


def _down_column(
    table: Table, take: _Take, name: str, by: str | None, sort_by: str | None
) -> Found:
    column, how = take(name), f"column {name}"
    order, lengths, names = np.arange(len(column)), [len(column)], ()
    if sort_by is not None:
        keys = sort_keys(_complete(table, sort_by), table.find(sort_by))
        order = np.argsort(keys, kind="stable")
        how += f", sorted by {table.find(sort_by)}"
    if by is not None:
        _complete(table, by)
        groups = labels_of(table, by)
        order = order[np.argsort(groups.values[order], kind="stable")]
        lengths = np.bincount(groups.values).tolist()
        names = tuple(map(str, groups.levels))  # type: ignore[assignment]
        how += f", one sequence for each {table.find(by)}"
    values = column.values[order]
    found = values if column.ordered else _labels(values, column.levels)
    return Found(found, lengths, how, names, column.doubt)


def _along_rows(table: Table, take: _Take, names: list[str], by: str | None) -> Found:
    if not names:
        raise FewbitsError("no columns are left to hold the sequences")
    columns = list(map(take, names))
    missing = np.column_stack([column.missing for column in columns])
    # A row ends at its last value.
    lengths = len(names) - np.argmax(~missing[:, ::-1], axis=1)
    inside = np.arange(len(names)) < lengths[:, None]
    values: Numbered | Array
    if all(column.ordered for column in columns):
        values = np.column_stack([column.values for column in columns])[inside]
    else:
        levels: list[object] = []
        codes = []
        for column in map(Column.as_labels, columns):
            codes.append(np.where(column.missing, -1, column.values + len(levels)))
            levels += map(str, column.levels)
        values = _labels(np.column_stack(codes)[inside], tuple(levels))
    ids = () if by is None else tuple(map(str, table[by].to_list()))
    return Found(values, lengths, f"one sequence a row, from {names[0]} to {names[-1]}", ids)


def _labels(codes: Array, levels: tuple[object, ...]) -> Numbered:
    numbered, labels = number(codes), (*levels, None)
    return relabel(numbered, [labels[code] for code in numbered.labels])  # type: ignore[call-overload]


def _complete(table: Table, name: str) -> Column:
    column = table[name]
    if column.missing.any():
        row = int(np.argmax(column.missing)) + 1
        raise FewbitsError(f"data row {row:,} has no {table.find(name)}; fill it in or remove it")
    return column


def _span(table: Table, columns: str | int) -> list[str]:
    first, colon, last = str(columns).partition(":")
    if not colon:
        raise FewbitsError("with wide=True, column= takes a range: FIRST:LAST")
    names = list(table.columns)
    return names[names.index(table.find(first)) : names.index(table.find(last)) + 1]


def _steps(table: Table, names: list[str]) -> list[str]:
    """Leave out columns at either end that describe the row, such as its ID or its group."""
    numbered = [place for place, name in enumerate(names) if re.search(r"\d", name)]
    if len(names) / 2 < len(numbered) < len(names) and not names[-1].startswith("column_"):
        return names[numbered[0] : numbered[-1] + 1]
    if len(names) < 3 or len(table) < 2:
        return names
    levels = {name: set(map(str, table[name].as_labels().levels)) for name in names}
    uses = collections.Counter(level for each in levels.values() for level in each)
    usual = np.median([len(each) for each in levels.values()])

    # Measurements seldom repeat, so sharing values says nothing about them.
    measured = usual > len(table) / 2 and table[names[len(names) // 2]].ordered

    def is_step(name: str) -> bool:
        own, column = levels[name], table[name]
        if measured:
            return column.ordered and not (np.diff(column.values) == 1).all()
        is_id = len(own) == len(table) and len(own) > 2 * usual
        return not is_id and (len(own) < 2 or any(uses[level] > 1 for level in own))

    steps = [place for place, name in enumerate(names) if is_step(name)]
    return names[steps[0] : steps[-1] + 1] if steps else names


def _share_labels(table: Table, names: list[str]) -> bool:
    if any(table[name].kind != "label" for name in names):
        return False
    levels = [set(table[name].levels) for name in names]
    # Two shared labels could be a survey's yes and no.
    return len(set.intersection(*levels)) > 2


def _same_sequence(first: Column, second: Column) -> bool:
    """Whether one column only renames the other's values."""
    one, other = (number(column.as_labels().values).codes for column in (first, second))
    return np.array_equal(one, other) and len(np.unique(one)) <= len(one) / 2
