"""Rows of text cells, from workbooks."""

import collections
import datetime
import io
from collections.abc import Iterator
from typing import Any

from fewbits.core.errors import FewbitsError
from fewbits.data.layout import Row, filled

# A sheet of one column with more rows than this holds data.
_MOST_NOTES = 20


def workbook_rows(data: bytes, sheet: str | None) -> tuple[Iterator[Row], str]:
    """The rows of a workbook's sheet, and its name. Without `sheet`, one must hold a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = workbook.sheet_names
        wanted = [name for name in names if sheet is None or name.casefold() == sheet.casefold()]
        grids = {name: _grid(workbook, name) for name in wanted}
    except CalamineError as error:
        raise FewbitsError(f"cannot read the workbook: {error}") from error
    tables = [
        name
        for name, rows in grids.items()
        if len(rows) > _MOST_NOTES or sum(filled(row) > 1 for row in rows) > 1
    ]
    chosen = tables or [name for name, rows in grids.items() if rows] or wanted[:1]
    if len(chosen) != 1:
        raise FewbitsError(f"choose sheet= from {', '.join(chosen or names)}")
    return iter(grids[chosen[0]]), chosen[0]


def _grid(workbook: Any, name: str) -> list[Row]:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        sheet, merged = workbook.get_sheet_by_name(name, load_merged_cells=False), []
    rows = [list(map(_text, row)) for row in sheet.to_python()]
    spans = collections.defaultdict(list)
    for (top, left), (bottom, right) in merged:
        if left == right and rows and top >= sheet.start[0]:
            spans[left - sheet.start[1]].append((top - sheet.start[0], bottom - sheet.start[0]))
    # A column merged down more than once names groups of rows. A lone merge is a tall heading.
    for column, merges in spans.items():
        if len(merges) > 1 and 0 <= column < len(rows[0]):
            for top, bottom in merges:
                for row in rows[top + 1 : bottom + 1]:
                    row[column] = rows[top][column]
    return rows


def _text(cell: Any) -> str:
    if isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return str(cell)
    # With a fourth decimal, 1.125 cannot pass for thousands.
    return str(int(cell)) if cell.is_integer() else str(cell) + "0" * (str(cell)[-4:-3] == ".")
