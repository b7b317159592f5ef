"""The one table reader."""

import dataclasses
import functools
import itertools
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa

from fewbits.core.errors import FewbitsError, one_of, warn
from fewbits.core.files import PathLike
from fewbits.core.text import counted
from fewbits.data.bulk import regular_middle
from fewbits.data.bytes_in import (
    PARQUET_MAGIC,
    WORKBOOK_MAGIC,
    decode_text,
    read_bytes,
    refuse_container,
    suffix_of,
)
from fewbits.data.cells import typed_column
from fewbits.data.columns import as_table
from fewbits.data.layout import Row, filled, find_layout
from fewbits.data.rows import SEPARATORS, delimited_rows, first_few, separate
from fewbits.data.spelling import Dialect, decimal_mark
from fewbits.data.table_body import Body
from fewbits.data.tables import LazyColumns, Table
from fewbits.data.texts import Texts
from fewbits.data.workbooks import workbook_rows


def read_table(
    path: PathLike,
    *,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    keep_case: bool = False,
) -> Table:
    """Read a CSV, TSV, workbook or Parquet file, plain or gzipped, or "-" for standard input.

    The separator, encoding, decimal mark, header, titles and footers are found from the file,
    and `.reading` says what was found. Labels that differ only in letter case are one label, unless
    `keep_case` is set.
    """
    return parse_table(
        read_bytes(path),
        path,
        header=header,
        sheet=sheet,
        encoding=encoding,
        decimal=decimal,
        keep_case=keep_case,
    )


def parse_table(
    data: bytes,
    path: PathLike,
    *,
    header: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    keep_case: bool = False,
    ragged: bool = False,
    allow_empty: bool = False,
    labels: Iterable[str] = (),
) -> Table:
    """As `read_table`, on the file's content.

    With `ragged`, rows may differ in length. With `allow_empty`, a header alone is a table.
    A last row that opens with one of `labels` is data, even if that is "total".
    """
    if decimal is not None:
        one_of("the decimal mark", decimal, (".", ","))
    if data.startswith(PARQUET_MAGIC):
        return _parquet(data, path)
    refuse_container(data, path)
    if data.startswith(WORKBOOK_MAGIC):
        rows, name = workbook_rows(data, sheet)
        text, separator, notes = b"", ",", [f"sheet {name}"]
    else:
        decoded, encoding = decode_text(data, encoding)
        if re.match(r'\s*(\[\s*)?{\s*"', decoded):
            raise FewbitsError(f"{path} is JSON, not a table; export it as CSV or Parquet")
        if sheet is not None:
            warn(f"{path} is not a workbook, so sheet= does not apply to it")
        spaces = suffix_of(path) not in (".csv", ".tsv")
        text, separator = separate(decoded, spaces=spaces, ragged=ragged)
        del data, decoded
        rows = delimited_rows(text, separator)
        kind = f"{SEPARATORS.get(separator, separator)}-separated " if separator else ""
        notes = [f"{kind}{encoding} text"]

    head = first_few(_past_blanks(rows))
    if not head:
        raise FewbitsError(f"{path} is empty")
    names, start, *_ = layout = find_layout(head, header=header, ragged=ragged)
    sample = itertools.islice(itertools.chain.from_iterable(head[start:]), 2000)
    decimal = decimal or decimal_mark(map(str.strip, sample)) or ("." if separator == "," else None)
    body = Body(layout, decimal, labels, ragged=ragged)
    if middle := regular_middle(text, separator, layout):
        body.add_rows(list(_past_blanks(delimited_rows(text[: middle.start], separator)))[start:])
        body.add_columns(middle.columns)
        body.finish(delimited_rows(text, separator, middle.stop))
    else:
        body.finish(itertools.chain(head[start:], rows))
    if not body.rows and not allow_empty:
        raise FewbitsError(f"{path} has no data rows")

    cells = body.named()
    columns = LazyColumns(
        cells, functools.partial(typed_column, dialect=Dialect(decimal, keep_case))
    )
    notes += ["decimal commas"] * (decimal == ",") + ["no header"] * (names is None)
    skipped = sum(map(any, head[:start])) - (names is not None) + body.skipped
    notes += [f"{counted(skipped, 'row')} of titles or notes skipped"] * (skipped > 0)
    notes += [f"{counted(body.blank, 'empty row')} skipped"] * (body.blank > 0)
    sizes = f"{counted(body.rows, 'row')} and {counted(len(columns), 'column')}"
    return Table(
        columns, f"{path} as {sizes} ({', '.join(notes)})", functools.partial(_as_typed, cells)
    )


def _as_typed(cells: dict[str, Texts], name: str) -> list[str]:
    return list(cells[name].to_pylist())


def _past_blanks(rows: Iterator[Row]) -> Iterator[Row]:
    return itertools.dropwhile(lambda row: not filled(row), rows)


def _parquet(data: bytes, path: PathLike) -> Table:
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as error:
        raise FewbitsError(f"cannot read {path} as Parquet: {error!s:.200}") from error
    # pandas saves a filtered frame's row numbers under this name.
    table = as_table(stored.drop_columns({"__index_level_0__"} & {*stored.column_names}))
    sizes = f"{counted(len(table), 'row')} and {counted(len(table.columns), 'column')}"
    return dataclasses.replace(table, reading=f"{path} as {sizes} (Parquet)")
