"""The middle of a long table, which Arrow cuts into columns if no row there needs a rule."""

from typing import NamedTuple

import pyarrow as pa
from pyarrow import compute, csv

from fewbits.data.layout import Layout, Row
from fewbits.data.rows import NO_SEPARATOR
from fewbits.data.texts import TEXT, Texts, to_arrow

# Lines at each end that are left to the rules for titles and footers.
_EDGE_LINES = 25
_FEWEST_BYTES = 1 << 14


class Middle(NamedTuple):
    """The cells of `text[start:stop]`, which has one row a line."""

    start: int
    stop: int
    columns: list[Texts]


def regular_middle(text: bytes, separator: str, layout: Layout) -> Middle | None:
    """The middle of UTF-8 `text`, if each of its lines is a full row of data."""
    blank = b" \r\n" + separator.encode()
    start, stop = len(text) - len(text.lstrip(blank)), len(text.rstrip(blank))
    for _ in range(layout.start + _EDGE_LINES):
        start = text.find(b"\n", start) + 1 or stop
    for _ in range(_EDGE_LINES):
        stop = text.rfind(b"\n", 0, max(stop - 1, 0)) + 1
    quoted = b'"' in text
    # Arrow does not skip the spaces that lead up to a quote or line up columns.
    padding = [b' "'] * quoted + [b"  "] * (separator == " ")
    if stop - start < _FEWEST_BYTES or any(text.find(each, start, stop) >= 0 for each in padding):
        return None
    # A cut must not fall inside a quoted cell.
    if quoted and any(text.count(b'"', 0, cut) % 2 for cut in (start, stop)):
        return None
    names = list(map(str, range(layout.width)))
    try:
        table = csv.read_csv(
            pa.py_buffer(text)[start:stop],
            csv.ReadOptions(column_names=names, block_size=1 << 22),
            csv.ParseOptions(delimiter=separator or NO_SEPARATOR, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        )
    except ValueError:
        return None
    # A stray quote would swallow lines.
    whole = len(table) == text.count(b"\n", start, stop)
    special = [[""] * layout.width, *(row for row in layout.above if len(row) == layout.width)]
    if not whole or any(_holds(table, row) for row in special):
        return None
    return Middle(start, stop, table.columns)


def _holds(table: pa.Table, row: Row) -> bool:
    for column, cell in enumerate(to_arrow([cell.strip() for cell in row])):
        same = compute.equal(compute.ascii_trim_whitespace(table[column]), cell)
        if not compute.any(same).as_py():
            return False
        table = table.filter(same)
    return True
