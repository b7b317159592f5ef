"""Where the table lies among a file's rows: past titles and notes, with a header or without."""

import itertools
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from fewbits.data.spelling import MISSING, MISSING_NUMBER, YEARS, looks_measured, starts_as_date

Row = list[str]

_MOST_PREAMBLE = 100
_MOST_SETTINGS = 5


class Layout(NamedTuple):
    """The column names (None without a header), the first data row, and the row length.

    `above` holds the titles and header, which come again in files that were joined.
    """

    names: Row | None
    start: int
    width: int
    above: list[Row]


def filled(row: Row) -> int:
    """How many cells hold something."""
    return sum(map(bool, map(str.strip, row)))


def is_comment(row: Row) -> bool:
    """Whether the row is a remark or a code fence."""
    return bool(row) and row[0].startswith(("#", "```")) and row[0].strip() not in MISSING


def find_layout(head: Sequence[Row], *, header: bool | None, ragged: bool) -> Layout:
    """Find the table in the first rows. With `ragged`, a short row is data and not a title."""
    rows = [[cell.strip() for cell in row] for row in head]
    used = [index for index, row in enumerate(rows) if any(row)]
    body = [rows[index] for index in used[min(len(used) // 2, _MOST_PREAMBLE) :]]
    width = max(statistics.multimode(map(len, body)))
    measured = [column for column in range(width) if _is_measured(body, column)]
    usual = statistics.median_high(map(filled, body))

    def has_words(row: Row) -> bool:
        cells = (row[column] for column in measured if column < len(row))
        return any(not _is_missing(cell) and not looks_measured(cell) for cell in cells)

    def is_title(index: int) -> bool:
        row = rows[index]
        if is_comment(row):
            # A table may write its header as its last comment, or label its rows "#1", "#2"…
            following = rows[index + 1] if index + 1 < len(rows) else []
            if sum(is_comment(each) for each in body) > len(body) / 2:
                return False
            return width == 1 or len(row) < width or is_comment(following) or has_words(following)
        if ragged:
            return filled(row) == 1 < usual and not any(row[0] in each for each in body)
        if len(row) == width and not has_words(row) and any(row[c] for c in measured):
            return False
        # A table written with its index leaves the first name out.
        size = filled(row) + ((len(row) == width > 1 and not row[0]) or len(row) == width - 1 > 1)
        return bool(size < (usual if usual <= 3 else usual // 2 + 1))

    first = next((index for index in used if not is_title(index)), used[0])
    # Lines such as "Site,North" can be as wide as the table, but a blank row ends them.
    for before, index in itertools.pairwise(used[:_MOST_PREAMBLE]):
        if first < index and before + 1 < index and not is_title(index):
            above = [rows[each] for each in used if first <= each < index]
            names_follow = has_words(rows[index]) or _unlike_body([*above, rows[index]], body)
            if names_follow and len(above) <= _MOST_SETTINGS and rows[index] != rows[first]:
                first = index
            break
    after = [index for index in used if index > first]
    if after:
        top, second = rows[first], rows[after[0]]
        names_groups = has_words(second) and filled(second) > filled(top)
        lone_title = usual == 1 and " " in top[0]
        if names_groups or (
            lone_title and (has_words(second) or _unlike_body([top, second], body))
        ):
            first = after.pop(0)
    # With no blank row, such lines end at the last row of words over numbers.
    worded = list(itertools.takewhile(lambda index: has_words(rows[index]), after))
    if worded and _is_units(rows[worded[-1]], measured, True):
        worded.pop()
    if 0 < len(worded) <= _MOST_SETTINGS and has_words(rows[first]):
        last, rest = rows[worded[-1]], after[len(worded) :]
        plain = all(last) and not any(map(looks_measured, last)) and last != rows[first]
        if plain and not any(_recurs(last, [rows[index] for index in rest])):
            first, after = worded[-1], rest
    # Files that were joined repeat their header.
    below = [rows[index] for index in after if width == 1 or rows[index] != rows[first]]
    if header is None:
        header = has_words(rows[first]) or _names_columns(rows[first], below, measured)
        if ragged and not has_words(rows[first]) and not all(map(str.isdecimal, rows[first])):
            # Any step may hold any label, so a header shares none with the rows below.
            header = header and set(rows[first]).isdisjoint(c for row in below for c in row if c)
    if not header:
        return Layout(None, first, width, [])
    names = [rows[first][0].lstrip("# ") or rows[first][0], *rows[first][1:]]
    if len(names) == width - 1 and not ragged and any(row[-1] for row in body):
        names.insert(0, "")
    units = bool(after) and _is_units(rows[after[0]], measured, has_words(rows[after[0]]))
    start = after[0] + 1 if units else first + 1
    # Under names that are also labels, a row like the header is data.
    like_data = not has_words(rows[first]) and all(_recurs(rows[first], below))
    above = [row for row in head[: first if like_data else start] if filled(row)]
    return Layout(names, start, max(width, len(names)), above)


def _is_missing(cell: str) -> bool:
    return cell in MISSING or cell.lower() in MISSING_NUMBER


def _is_measured(body: Sequence[Row], column: int) -> bool:
    cells = [
        row[column] for row in body[-50:] if column < len(row) and not _is_missing(row[column])
    ]
    return sum(map(looks_measured, cells)) > 0.6 * len(cells) and (
        len(cells) < 10 or sum(not looks_measured(cell) for cell in cells) <= 2
    )


def _unlike_body(rows: Sequence[Row], body: Sequence[Row]) -> bool:
    """Whether the body repeats a few labels, and these rows hold none of them."""
    cells = [cell for row in body for cell in row if cell]
    return len(set(cells)) <= len(cells) / 2 and not any(set(row) & set(cells) for row in rows)


def _recurs(row: Row, below: Sequence[Row]) -> list[bool]:
    """For each cell that is filled, whether it comes again in its column."""
    return [
        any(column < len(other) and other[column] == cell for other in below)
        for column, cell in enumerate(row)
        if cell
    ]


def _names_columns(row: Row, below: Sequence[Row], measured: Sequence[int]) -> bool:
    """Whether a first row is a header, when no word of it stands over numbers."""
    names = [cell for cell in row if cell]
    if len(set(names)) < len(names) or sum(_recurs(row, below)) >= len(names) / 2:
        return False
    if not any(row[column] for column in measured if column < len(row)):
        return True
    top, *others = ([each[c] for c in measured if c < len(each)] for each in (row, *below[:3]))
    return _names_times(top) and not any(map(_names_times, others))


def _names_times(cells: Row) -> bool:
    """Whether cells are dates, rising years, or a dataframe's default names."""
    if len(cells) < 3 or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return len(cells) > 1 and all(map(starts_as_date, cells))
    numbers = list(map(int, cells))
    steps = {later - earlier for earlier, later in itertools.pairwise(numbers)}
    return steps == {1} or (min(steps) > 0 and numbers[0] in YEARS and numbers[-1] in YEARS)


def _is_units(row: Row, measured: Sequence[int], has_words: bool) -> bool:
    """Whether the row under the header gives units: only words over numbers, and little else."""
    others = [row[column] for column in set(range(len(row))).difference(measured)]
    return (
        (has_words or set(row) <= {"", "-"})
        and not any(looks_measured(cell) for cell in row)
        and all(_is_missing(cell) or cell[0] in "([" for cell in others)
        and (len(measured) > 1 or bool(others) or row[0].startswith(("(", "[")))
    )
