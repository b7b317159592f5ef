"""A table's data rows, gathered into columns."""

import itertools
from collections.abc import Iterable

import pyarrow as pa

from fewbits.core.errors import FewbitsError
from fewbits.data.footers import adds_up, footer_length
from fewbits.data.layout import Layout, Row, filled, is_comment
from fewbits.data.plain_cells import plain_column
from fewbits.data.tables import Column
from fewbits.data.texts import Texts, as_texts, to_arrow

_TAIL_ROWS = 20
# Few enough rows stay in the processor's cache, and below the garbage collector's notice.
_BATCH_ROWS = 512


class Body:
    """Takes the rows below the header, and counts those that it leaves out."""

    def __init__(
        self, layout: Layout, decimal: str | None, labels: Iterable[str], *, ragged: bool
    ) -> None:
        self.rows = self.skipped = self.blank = 0
        self._columns: list[list[pa.Array]] = [[] for _ in range(layout.width)]
        self._names, self._ragged, self._row_number = layout.names, ragged, layout.start + 1
        self._above, self._decimal, self._labels = layout.above, decimal, labels

    def add_rows(self, rows: list[Row]) -> None:
        """Add rows, except those that are blank, comments, or the titles and header again."""
        first, self._row_number = self._row_number, self._row_number + len(rows)
        regular = set(map(len, rows)) == {len(self._columns)} and all(map(any, rows))
        if not regular or any(row in rows for row in self._above):
            rows = [row for at, row in enumerate(rows, first) if self._is_data(row, at)]
            rows = [(row + [""] * len(self._columns))[: len(self._columns)] for row in rows]
        if rows:
            cells = to_arrow(list(itertools.chain.from_iterable(zip(*rows, strict=True))))
            for place, column in enumerate(self._columns):
                column.append(cells.slice(place * len(rows), len(rows)))
            self.rows += len(rows)

    def add_columns(self, columns: list[Texts]) -> None:
        """Add rows that are known to be data."""
        self.rows += len(columns[0])
        self._row_number += len(columns[0])
        for column, cells in itertools.zip_longest(self._columns, columns):
            column += [to_arrow([""] * len(columns[0]))] if cells is None else cells.chunks

    def finish(self, rows: Iterable[Row]) -> None:
        """Add the remaining rows, but for any footer."""
        remaining = iter(rows)
        held: list[Row] = []
        while batch := list(itertools.islice(remaining, _BATCH_ROWS)):
            held += batch
            # The last rows that hold anything wait, in case they are a footer.
            end = next((i for i in range(len(held), 0, -1) if any(held[i - 1])), 0)
            ready = max(end - _TAIL_ROWS, 0) if len(batch) == _BATCH_ROWS else 0
            self.add_rows(held[:ready])
            held = held[ready : end + 1]
        above, tail = held[: -_TAIL_ROWS - 1], held[-_TAIL_ROWS - 1 :]
        kept = len(tail) - footer_length(
            tail, len(self._columns), self._labels, ragged=self._ragged
        )
        sizes = [len(row) for row in tail[:kept] if row]
        if len(sizes) > 2 and sizes[-1] < min(sizes[:-1]) and not self._ragged:
            uneven = len(set(sizes[:-1])) > 2
            question = "for a sequence a row, use wide=True" if uneven else "is it cut short?"
            raise FewbitsError(f"the last row has fewer cells than the others; {question}")
        body, self.skipped = above + tail[:kept], self.skipped + sum(map(any, tail[kept:]))
        self.add_rows(body[:-1])
        if body and not self._ragged and adds_up(body[-1], self._decimal or ".", self._so_far):
            self.skipped += 1
        else:
            self.add_rows(body[-1:])

    def _so_far(self, place: int) -> Column | None:
        known = place < len(self._columns)
        return plain_column(as_texts(self._columns[place]), self._decimal) if known else None

    def _is_data(self, row: Row, row_number: int) -> bool:
        width = len(self._columns)
        if not filled(row):
            # In a lone column, an empty cell is a gap, though a blank line is not.
            gap = width == 1 and row == [""]
            self.blank += not gap
            return gap
        if (is_comment(row) and len(row) != width) or row in self._above:
            self.skipped += 1
            return False
        if self._ragged:
            self._columns += [[to_arrow([""] * self.rows)] for _ in range(width, len(row))]
        elif filled(row[width:]):
            raise FewbitsError(
                f"row {row_number:,} has {len(row)} cells where the others have {width}; "
                "quote any cell that holds the separator, or use wide=True for a sequence a row"
            )
        return True

    def named(self) -> dict[str, Texts]:
        """The columns by unique name, without those that have neither a name nor a value."""
        columns: dict[str, Texts] = {}
        pairs = itertools.zip_longest(map(as_texts, self._columns), self._names or ())
        for place, (cells, given) in enumerate(pairs, 1):
            if given or _holds_anything(cells[:1]) or _holds_anything(cells.unique()):
                name = given or f"column_{place}"
                while name in columns:
                    name += f"_{place}"
                columns[name] = cells
        return columns


def _holds_anything(cells: Texts) -> bool:
    return any(cell.as_py().strip() for cell in cells)
