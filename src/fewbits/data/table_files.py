"""The one table reader."""

import itertools
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from fewbits.core.errors import FewbitsError, one_of
from fewbits.core.files import PathLike
from fewbits.core.text import counted
from fewbits.data.bytes_in import decode_text, read_bytes, suffix_of
from fewbits.data.cells import Dialect, typed_column
from fewbits.data.columns import as_column
from fewbits.data.layout import Row, filled, find_layout, footer_length, is_comment
from fewbits.data.rows import SEPARATORS, delimited_rows, workbook_rows
from fewbits.data.spelling import decimal_mark
from fewbits.data.tables import Column, Table

PARQUET_MAGIC = b"PAR1"
WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_HEAD_ROWS = 300
_TAIL_ROWS = 20
# Few enough rows stay in the processor's cache, and below the garbage collector's notice.
_BATCH_ROWS = 256
# Cells wait joined by this, since a string each would take several times the file's size.
_JOINT = "\x1f"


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
    header: bool | None,
    sheet: str | None,
    encoding: str | None,
    decimal: str | None,
    keep_case: bool,
    ragged: bool = False,
) -> Table:
    """As `read_table`, on the file's content. With `ragged`, rows may differ in length."""
    if decimal is not None:
        one_of("the decimal mark", decimal, (".", ","))
    if data.startswith(PARQUET_MAGIC):
        return _parquet(data, path)
    if data.startswith(WORKBOOK_MAGIC):
        rows, name = workbook_rows(data, sheet)
        separator, notes = ",", [f"sheet {name}"]
    else:
        text, encoding = decode_text(data, encoding)
        del data
        rows, separator = delimited_rows(
            text, spaces=suffix_of(path) not in (".csv", ".tsv"), ragged=ragged
        )
        del text
        kind = f"{SEPARATORS.get(separator, separator)}-separated " if separator else ""
        notes = [f"{kind}{encoding} text"]
    head = list(
        itertools.islice(itertools.dropwhile(lambda row: not filled(row), rows), _HEAD_ROWS)
    )
    if not head:
        raise FewbitsError(f"{path} is empty")
    names, start, width = find_layout(head, header=header, ragged=ragged)
    body = _Body(width, names, ragged, first_row=start + 1)
    body.read(itertools.chain(head[start:], rows))
    if not body.rows:
        raise FewbitsError(f"{path} has no data rows")
    sample = itertools.islice(itertools.chain.from_iterable(head[start:]), 2000)
    decimal = decimal or decimal_mark(map(str.strip, sample)) or ("." if separator == "," else None)
    columns = _Columns(body.named(), Dialect(decimal, keep_case))
    notes += ["decimal commas"] * (decimal == ",") + ["no header"] * (names is None)
    skipped = sum(map(any, head[:start])) - (names is not None) + body.skipped
    notes += [f"{counted(skipped, 'row')} of titles or notes skipped"] * (skipped > 0)
    notes += [f"{counted(body.blank, 'empty row')} skipped"] * (body.blank > 0)
    sizes = f"{counted(body.rows, 'row')} and {counted(len(columns), 'column')}"
    return Table(columns, f"{path} as {sizes} ({', '.join(notes)})", columns.cells)


class _Body:
    """Gathers the data rows into columns."""

    def __init__(self, width: int, names: Row | None, ragged: bool, first_row: int) -> None:
        self.columns: list[list[str]] = [[] for _ in range(width)]
        self.rows = self.skipped = self.blank = 0
        self._names, self._ragged, self._row_number = names, ragged, first_row

    def read(self, rows: Iterator[Row]) -> None:
        held: list[Row] = []
        while batch := list(itertools.islice(rows, _BATCH_ROWS)):
            held += batch
            # The last rows that hold anything wait, in case they are a footer.
            end = next((i for i in range(len(held), 0, -1) if any(held[i - 1])), 0)
            ready = max(end - _TAIL_ROWS, 0)
            self._add(held[:ready])
            held = held[ready : end + 1]
        kept = len(held) - footer_length(held, len(self.columns), ragged=self._ragged)
        sizes = [len(row) for row in held[:kept] if row]
        if len(sizes) > 2 and sizes[-1] < min(sizes[:-1]) and not self._ragged:
            raise FewbitsError("the last row has fewer cells than the others; is it cut short?")
        self._add(held[:kept])
        self.skipped += sum(map(any, held[kept:]))

    def _add(self, rows: list[Row]) -> None:
        first, self._row_number = self._row_number, self._row_number + len(rows)
        regular = set(map(len, rows)) == {len(self.columns)} and all(map(any, rows))
        if not regular or self._names in rows:
            rows = [row for at, row in enumerate(rows, first) if self._is_data(row, at)]
            rows = [(row + [""] * len(self.columns))[: len(self.columns)] for row in rows]
        if rows:
            for column, cells in zip(self.columns, zip(*rows, strict=True), strict=True):
                column.append(_JOINT.join(cells))
                if column[-1].count(_JOINT) >= len(cells):
                    raise FewbitsError("a cell holds a control character; is this a text table?")
            self.rows += len(rows)

    def _is_data(self, row: Row, row_number: int) -> bool:
        width = len(self.columns)
        if not filled(row):
            # In a lone column, an empty cell is a gap, though a blank line is not.
            gap = width == 1 and row == [""]
            self.blank += not gap
            return gap
        # Files that were joined repeat their header.
        if (is_comment(row) and len(row) != width) or row == self._names:
            self.skipped += 1
            return False
        if self._ragged:
            blank = [_JOINT * (self.rows - 1)] if self.rows else []
            self.columns += [blank.copy() for _ in range(width, len(row))]
        elif filled(row[width:]):
            raise FewbitsError(
                f"row {row_number:,} has {len(row)} cells where the others have {width}; "
                "quote any cell that holds the separator, or use --wide for a sequence a row"
            )
        return True

    def named(self) -> dict[str, list[str]]:
        """The columns by unique name, without those that have neither a name nor a value."""
        columns: dict[str, list[str]] = {}
        for place, (batches, given) in enumerate(
            itertools.zip_longest(self.columns, self._names or ()), 1
        ):
            if given or any(batch.replace(_JOINT, "").strip() for batch in batches):
                name = given or f"column_{place}"
                while name in columns:
                    name += f"_{place}"
                columns[name] = batches
        return columns


class _Columns(Mapping[str, Column]):
    """Types a column when it is first used, so that a fault in another costs nothing."""

    def __init__(self, batches: dict[str, list[str]], dialect: Dialect) -> None:
        self._batches, self._dialect = batches, dialect
        self._typed: dict[str, Column] = {}

    def cells(self, name: str) -> list[str]:
        return _JOINT.join(self._batches[name]).split(_JOINT)

    def __getitem__(self, name: str) -> Column:
        if name not in self._typed:
            try:
                self._typed[name] = typed_column(self.cells(name), self._dialect)
            except FewbitsError as error:
                raise FewbitsError(f"in column {name!r}, {error}") from None
        return self._typed[name]

    def __contains__(self, name: object) -> bool:
        return name in self._batches

    def __iter__(self) -> Iterator[str]:
        return iter(self._batches)

    def __len__(self) -> int:
        return len(self._batches)


def _parquet(data: bytes, path: PathLike) -> Table:
    import duckdb

    settings = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    # A private copy serves pipes and gzip too, and DuckDB would read a path as a pattern or a URL.
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config=dict(settings)) as database:
        copy = Path(folder, "table.parquet")
        copy.write_bytes(data)
        try:
            arrays = database.read_parquet(str(copy)).fetchnumpy()
        except duckdb.Error as error:
            raise FewbitsError(f"cannot read {path} as Parquet: {error!s:.200}") from error
    table = Table({name: as_column(values) for name, values in arrays.items()})
    sizes = f"{counted(len(table), 'row')} and {counted(len(arrays), 'column')}"
    return Table(table.columns, f"{path} as {sizes} (Parquet)")
