"""Sequences in text files: FASTA, FASTQ, characters, words, lines and lists of numbers."""

import io
import itertools
import re
import unicodedata
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array
from fewbits.data.cells import Dialect, typed_column
from fewbits.data.labels import Numbered, number, relabel
from fewbits.data.rows import find_separator
from fewbits.data.spelling import MISSING, decimal_mark, parse_number

_SAMPLE_CHARACTERS = 100_000
# A line of one word that is longer than this is a sequence, not a label.
_LONGEST_LABEL = 24
_FEW_WORDS = 100


class Found(NamedTuple):
    """Sequences end to end, as numbered labels or an array of numbers, and how they were read."""

    values: Numbered | Array
    lengths: Any
    how: str
    names: tuple[str, ...] = ()


def is_records(text: str) -> bool:
    """Whether the text begins as FASTA or FASTQ does."""
    letters = r"[A-Za-z*.\- \t]*\r?"
    fasta, fastq = rf"([#;].*\n)*>.*(\n{letters}(\n|$)|$)", rf"@.*\n{letters}\n\+"
    return bool(re.match(rf"\s*({fasta}|{fastq})", text[:_SAMPLE_CHARACTERS]))


def parse_records(text: str) -> Found:
    """Each record of a FASTA or FASTQ text, in upper case, with unknown residues as gaps."""
    import dnaio

    text = text.strip()
    kind = "FASTQ" if text.startswith("@") else "FASTA"
    if kind == "FASTA" and text.startswith(";"):
        text = re.sub(r"(?m)^;", "#", text)
    stream = io.BytesIO(text.encode("ascii", "replace") + b"\n")
    try:
        with dnaio.open(stream, fileformat=kind.lower()) as records:
            named = [(record.name, "".join(record.sequence.split())) for record in records]
    except dnaio.FileFormatError as error:
        raise FewbitsError(f"the {kind} is malformed or cut short: {error}") from error
    numbered = number("".join(sequence for _, sequence in named).upper())
    counts = dict(zip(numbered.labels, np.bincount(numbered.codes).tolist(), strict=True))
    bases, blanks = (sum(counts.get(letter, 0) for letter in group) for group in ("ACGTUN", "-."))
    nucleotides = bases >= 0.9 * (len(numbered.codes) - blanks) or set(counts) <= set("ACGTUNRY-.")
    unknown = "NRYSWKMBDHVX-.?" if nucleotides else "X-.?"
    numbered = relabel(numbered, [None if str(each) in unknown else each for each in counts])
    gaps = sorted(set(unknown) & set(counts))
    how = f"{kind} {'nucleotides' if nucleotides else 'proteins'}"
    how += f" ({', '.join(gaps)} as gaps)" if gaps else ""
    names = tuple((name.split() or [""])[0] for name, _ in named)
    return Found(numbered, [len(sequence) for _, sequence in named], how, names)


def guess_format(text: str) -> str:
    """What a plain text holds. The result is a format of `read_symbols`."""
    lines = _lines(text[:_SAMPLE_CHARACTERS])
    if len(lines) > 2 and len(text) > _SAMPLE_CHARACTERS:
        lines.pop()
    words = [word for line in lines for word in _words(line)]
    if len(words) <= 1:
        return "characters"
    numeric = all(_is_number(word) for word in words[:1000])
    if len(lines) == 1:
        return "words" if numeric or _repeat(words) else "characters"
    if find_separator("\n".join(lines), spaces=numeric) and _is_regular(lines):
        return "table"
    if all(map(_is_number, lines[1:1000])):
        return "lines" if _is_number(lines[0]) else "table"
    if len(words) == len(lines):
        long = max(map(len, lines)) > _LONGEST_LABEL
        return "sequences" if long and not _repeat(lines) else "lines"
    if _repeat(lines):
        return "lines"
    return "words" if numeric or _repeat(words) else "characters"


def parse_text(text: str, text_format: str, *, decimal: str | None, keep_case: bool) -> Found:
    """Cut a text into characters, words, lines, or one sequence of characters a line."""
    text = unicodedata.normalize("NFC", text)
    if text_format == "characters":
        text = text.strip()
        return Found(number(text), [len(text)], "characters")
    if text_format == "sequences":
        lines = _lines(text)
        lengths = list(map(len, lines))
        if len(set(lengths[:-1])) == 1 and lengths[-1] < lengths[0] and len(lines) > 2:
            return Found(number("".join(lines)), [sum(lengths)], "characters, with lines joined")
        return Found(number("".join(lines)), lengths, "characters, one sequence a line")
    cells = _lines(text) if text_format == "lines" else _words(text)
    if not all(map(_is_number, itertools.islice(cells, 1000))) and text_format == "words":
        return Found(number(cells), [len(cells)], "words")
    column = typed_column(cells, Dialect(decimal or decimal_mark(cells[:1000]), keep_case))
    if column.kind == "number":
        return Found(column.values, [len(cells)], "numbers")
    return Found(number(column.to_list()), [len(cells)], "one label a line")


def _lines(text: str) -> list[str]:
    return [stripped for line in text.split("\n") if (stripped := line.strip())]


def _words(text: str) -> list[str]:
    """Words between spaces. In a list, as in "a,b,a" or "[1, 2, 1]", also between its commas."""
    sample = text[:_SAMPLE_CHARACTERS]
    words = sample.split()
    if all(map(_is_number, words)) and not any(word.endswith(",") for word in words):
        return text.split()
    for mark in ";,":
        if sample.count(mark) >= max(len(words) - 1, 2):
            return [w for word in text.strip("[] \n").split(mark) for w in _lines(word)]
    return text.split()


def _is_number(word: str) -> bool:
    if len(word) > _LONGEST_LABEL:
        return False
    return word in MISSING or bool(parse_number(word, ".") or parse_number(word, ","))


def _repeat(labels: list[str]) -> bool:
    distinct = len(set(labels))
    return distinct <= min(len(labels) / 2, _FEW_WORDS) or all(len(each) == 1 for each in labels)


def _is_regular(lines: list[str]) -> bool:
    """Whether nearly all lines have the same number of one separator, unlike lines of prose."""
    return any(
        np.bincount([line.count(mark) for line in lines])[1:].max(initial=0) >= 0.8 * len(lines)
        for mark in "\t;|, "
    )
