"""Sequences in plain text: characters, words, lines and lists."""

import functools
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.types import Array
from fewbits.data.labels import Numbered, number, relabel
from fewbits.data.rows import find_separator
from fewbits.data.spelling import (
    MISSING,
    Dialect,
    decimal_mark,
    is_date,
    looks_measured,
    parse_number,
)
from fewbits.data.text_margins import strip_margins

SAMPLE_CHARACTERS = 100_000

# A line of letters or digits that is longer than this is a sequence, not a label.
_LONGEST_LABEL = 24
# Prose has more words than this.
_FEW_WORDS = 100
_NARROWEST_BLOCK = 10
_LINKS = ("->", "→", " > ", "-")


class Found(NamedTuple):
    """Sequences end to end, as numbered labels or an array of numbers, and how they were read.

    `doubt` is that of the `Column` that they came from.
    """

    values: Numbered | Array
    lengths: Any
    how: str
    names: tuple[str, ...] = ()
    doubt: str = ""


def guess_format(text: str, header: bool | None) -> tuple[str, str, int]:
    """A format that suits a plain text, the text to read in it, and how many lines that lacks."""
    # Lists lose their comments, titles, notes and brackets. Prose keeps everything.
    bare, skipped = strip_margins(text, titles=header is None)
    bracketed = bare.startswith("[") and bare.endswith("]")
    if bracketed:
        bare = re.sub(r"\],? *\[", "\n", bare.replace("\n", " ")).strip("[] ")
    if _is_in_blocks(bare):
        return "sequences", "\n".join(bare.split()), skipped
    found = _guess(bare) if bare else "prose"
    if found == "prose":
        return "characters", text, 0
    return "sequences" if bracketed and found == "table" else found, bare, skipped


def parse_text(
    text: str, text_format: str, header: bool | None, dialect: Dialect, *, categorical: bool
) -> Found:
    """Cut a text into characters, words, lines, or a sequence a line."""
    text = unicodedata.normalize("NFC", text).strip()
    if text_format == "characters":
        return Found(number(text), [len(text)], "characters")
    typed = functools.partial(_typed, dialect=dialect, categorical=categorical)
    if text_format == "lines":
        lines = _lines(text)
        if header is None:
            first, rest = lines[0], lines[1:1000]
            alike = _repeat(rest, 0.2) or (bool(rest) and all(map(_is_measure, rest)))
            header = alike and not _is_measure(first) and len(first) > 1 and lines.count(first) == 1
        under = f", under the header {lines.pop(0)!r}" if header else ""
        return typed(lines, [len(lines)], ", one a line" + under)
    mark, lines = _separator(text[:SAMPLE_CHARACTERS]), _lines(text)
    rows = [_words(line, mark) for line in lines]
    spelled = text_format == "sequences" and all(len(row) == 1 for row in rows)
    lengths, layout = list(map(len, lines if spelled else rows)), ", one sequence a line"
    wrapped = len(lines) > 2 and len(set(lengths[:-1])) == 1 and lengths[-1] < lengths[0]
    if text_format == "words" or wrapped:
        lengths, layout = [sum(lengths)], ", with lines joined" * (len(lines) > 1)
    if spelled:
        return Found(number("".join(lines)), lengths, "characters" + layout)
    words = [word for row in rows for word in row]
    if all(map(_is_measure, words[:1000])):
        return typed(words, lengths, layout)
    numbered = number(words)
    labels = [None if label in MISSING and label != "?" else label for label in numbered.labels]
    return Found(relabel(numbered, labels), lengths, "words" + layout)


def _guess(text: str) -> str:
    lines = _lines(text[:SAMPLE_CHARACTERS])
    if len(lines) > 2 and len(text) > SAMPLE_CHARACTERS:
        lines.pop()
    mark = _separator("\n".join(lines))
    rows = [_words(line, mark) for line in lines]
    words = [word for row in rows for word in row]
    if len(words) <= 1:
        return "characters"
    if mark in _LINKS:
        return "sequences" if len(lines) > 1 else "words"
    listed = all(map(_is_measure, words[:1000])) or all(len(word) == 1 for word in words)
    coded = mark is not None or all(any(map(str.isdigit, word)) for word in words[:100])
    listed = listed or (_repeat(words) and (coded or len(set(words)) <= _FEW_WORDS))
    if len(lines) == 1:
        return "words" if listed else "prose"
    if all(map(_is_lone_measure, lines[1:1000])):
        return "lines"
    indexed = all(looks_measured(row[0]) for row in rows[1:])
    if find_separator("\n".join(lines), spaces=indexed) and _is_regular(lines):
        return "table"
    if len(words) == len(lines):
        spelled = max(map(len, lines)) > _LONGEST_LABEL and not re.search("[/:_=]", lines[0])
        return "sequences" if spelled and not _repeat(lines) else "lines"
    if _repeat(lines):
        return "lines"
    return "sequences" if listed else "prose"


def _typed(
    cells: list[str], lengths: list[int], layout: str, dialect: Dialect, categorical: bool
) -> Found:
    from fewbits.data.cells import typed_column
    from fewbits.data.columns import as_typed_labels
    from fewbits.data.texts import as_texts, to_arrow

    decimal = dialect.decimal or decimal_mark(cells[:1000])
    column = typed_column(as_texts([to_arrow(cells)]), dialect._replace(decimal=decimal))
    if categorical:
        column = as_typed_labels(column, lambda: cells)
    values = column.values if column.ordered else number(column.to_list())
    return Found(values, lengths, f"{column.kind}s{layout}", doubt=column.doubt)


def _lines(text: str) -> list[str]:
    return [stripped for line in text.split("\n") if (stripped := line.strip())]


def _separator(sample: str) -> str | None:
    """The mark between the items of a list such as "a,b,a", or None for spaces."""
    words = sample.split()
    if all(map(_is_measure, words)) and not any(word.endswith(",") for word in words):
        return None
    lines = _lines(sample)
    fewest = max(len(words) - len(lines), 2)
    listing = next((mark for mark in ";," if sample.count(mark) >= fewest), None)
    return listing or next((link for link in _LINKS if _links(link, lines)), None)


def _links(link: str, lines: list[str]) -> bool:
    """Whether `link` joins the steps of paths, as in "walk -> rest" or "school-school-work"."""
    rows = [_words(line, link) for line in lines]
    steps = [step for row in rows for step in row]
    # A dash also joins the parts of one label, but those do not repeat within it.
    paths = sum(_repeat(row) if link == "-" else len(row) > 1 for row in rows)
    return paths > len(rows) / 2 and all(steps) and _repeat(steps)


def _is_in_blocks(text: str) -> bool:
    """Whether one sequence was printed in blocks of equal width, with a shorter last one."""
    *blocks, _ = text[:SAMPLE_CHARACTERS].split() or [""]
    if len(blocks) < 2 or len(set(map(len, blocks))) > 1 or len(blocks[0]) < _NARROWEST_BLOCK:
        return False
    joined, last = "".join(blocks), text[-SAMPLE_CHARACTERS:].split()[-1]
    # Long numbers use every digit, and labels repeat.
    spelled = len(set(joined)) < 8 if joined.isdecimal() else not _repeat(blocks)
    return spelled and joined.isalnum() and len(last) < len(blocks[0]) and set(last) <= set(joined)


def _words(line: str, mark: str | None) -> list[str]:
    return [word.strip() for word in line.removesuffix(mark).split(mark)] if mark else line.split()


def _is_measure(word: str) -> bool:
    if len(word) > _LONGEST_LABEL and word.isdecimal():
        return False
    return word in MISSING or looks_measured(word)


def _is_lone_measure(line: str) -> bool:
    """Whether a line is one number or date, and not a row of them or a time beside a label."""
    if parse_number(line, ".") or parse_number(line, ","):
        return _is_measure(line) and not re.search(r"\s", line)
    return line in MISSING or is_date(line)


def _repeat(labels: list[str], share: float = 0.5) -> bool:
    return 0 < len(set(labels)) <= share * len(labels)


def _is_regular(lines: list[str]) -> bool:
    """Whether nearly all lines have the same number of one separator, unlike lines of prose."""
    counts = [[line.count(mark) for line in lines] for mark in "\t;|,"]
    counts.append([len(line.split()) - 1 for line in lines])
    return any(np.bincount(each)[1:].max(initial=0) >= 0.8 * len(lines) for each in counts)
