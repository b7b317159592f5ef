"""Rows of text cells, from delimited text."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from fewbits.core.errors import FewbitsError
from fewbits.data.layout import Row

Line = TypeVar("Line", str, Row)

# Where two fit equally, the earlier wins: commas also occur inside numbers and names.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma", " ": "space"}

_FEWEST_SAMPLED, _MOST_SAMPLED, _SAMPLE_SIZE = 20, 300, 200_000
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
NO_SEPARATOR = "\x1e"


def separate(text: str, *, spaces: bool, ragged: bool) -> tuple[bytes, str]:
    """A delimited text in UTF-8, and its separator ("" for one column).

    `spaces` allows columns that are separated by spaces alone. `ragged` rows are never one column.
    """
    # Files that were joined each bring a byte-order mark.
    text = text.replace("\ufeff", "")
    if declared := re.match(r'"?sep=(.)"?(?=[\r\n])', text):
        return text[declared.end() :].encode(), declared[1]
    return text.encode(), find_separator(text, spaces=spaces) or " " * ragged


def delimited_rows(text: bytes, separator: str, start: int = 0) -> Iterator[Row]:
    """The rows of a delimited text, from byte `start` on."""
    stream = io.BytesIO(text)
    stream.seek(start)
    reader = _reader(io.TextIOWrapper(stream, "utf-8", newline=""), separator, strict=True)
    return _checked(reader, lambda: text.count(b"\n", 0, start))


def first_few(items: Iterator[Line]) -> list[Line]:
    """Enough lines or rows to tell a table's form by: fewer, the wider it is."""
    taken, size = [], 0
    for item in itertools.islice(items, _MOST_SAMPLED):
        taken.append(item)
        size += len(item)
        if size > _SAMPLE_SIZE and len(taken) >= _FEWEST_SAMPLED:
            break
    return taken


def find_separator(text: str, *, spaces: bool) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = first_few(line[0] for line in _LINE.finditer(text))
    lines = [line for line in lines if line.strip() and not line.startswith("#")] or lines
    if len(lines) > 1 and _is_one_column_of_decimal_commas(lines):
        return ""
    best, best_count = "", 0
    for separator in SEPARATORS:
        widths = [len(row) for row in _checked(_reader(lines, separator, strict=False))]
        cut = collections.Counter(width for width in widths if width > 1)
        if separator == " " and (best or not spaces or max(cut.values(), default=0) < len(widths)):
            continue
        if cut.total() > len(widths) / 2 and max(cut.values()) > best_count:
            best, best_count = separator, max(cut.values())
    return best


def _reader(lines: Any, separator: str, *, strict: bool) -> Any:
    if separator == " ":
        lines = map(str.strip, lines)
    elif not separator:
        # A line of spaces is then blank, not an empty cell.
        lines = (line.lstrip(" ") for line in lines)
    delimiter = separator or NO_SEPARATOR
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _checked(reader: Any, lines_above: Callable[[], int] = int) -> Iterator[Row]:
    try:
        yield from reader
    except csv.Error as error:
        line = lines_above() + reader.line_num
        raise FewbitsError(
            f"cannot read the table at line {line:,} ({error}); is there a stray quote?"
        ) from error


def _is_one_column_of_decimal_commas(lines: list[str]) -> bool:
    numbers = all(re.fullmatch(r"-?\d+(,\d+)?\s*", line) for line in lines[1:])
    # With no header to tell, a zero after the comma does: no whole number is written "034".
    padded = any(re.search(r",0\d", line) for line in lines) and re.match(r"-?\d", lines[0])
    return numbers and bool(padded or not any(separator in lines[0] for separator in ",;\t|"))
