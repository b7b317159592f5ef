"""From a column of text to a typed column."""

import collections
import re
import unicodedata
from typing import cast

import numpy as np

from fewbits.core.errors import FewbitsError, warn
from fewbits.data.columns import EXACT_INTEGERS, label_column, spread
from fewbits.data.labels import Numbered, relabel
from fewbits.data.plain_cells import plain_column, refuse_thousands
from fewbits.data.spelling import (
    MISSING,
    MISSING_NUMBER,
    Dialect,
    parse_dates,
    parse_number,
    starts_as_date,
)
from fewbits.data.tables import Column
from fewbits.data.texts import Texts, number_texts

# Whole numbers with more distinct values than this are measurements, not the names of classes.
_MOST_CLASSES = 50
# More kinds of text than this among numbers are codes, not slips.
_MOST_SLIPS = 3
_SAMPLE = 200
_NO_DATE = MISSING_NUMBER | {"0000-00-00", "0000-00-00 00:00:00"}
_SUBTOTALS = frozenset({"Subtotal", "SUBTOTAL", "Sub-total", "Sub Total", "Zwischensumme"})
_NO_DIGITS = re.compile(r"\D+")


def typed_column(cells: Texts, dialect: Dialect) -> Column:
    """Read cells as numbers, booleans, dates or else labels."""
    if dialect.decimal is None:
        refuse_thousands(cells)
    if (column := plain_column(cells, dialect.decimal)) is not None:
        return column
    numbered = _tidied(cells)
    texts = cast(tuple[str, ...], numbered.labels)
    if texts and all(text.lower() in ("true", "false") for text in texts):
        return label_column(relabel(numbered, [text.lower() == "true" for text in texts]))
    if (column := _numbers(numbered, dialect.decimal)) is not None:
        return column
    if (column := _dates(numbered)) is not None:
        return column
    # IDs can be millions, and most end in a digit, which sets them apart from words at once.
    words = [code for code, text in enumerate(texts) if not text[-1].isdigit()]
    for text in _SUBTOTALS.intersection(texts[code] for code in words):
        warn(f"rows labelled {text!r} count as data; if they are sums of others, remove them")
    return label_column(numbered if dialect.keep_case else _merge_spellings(numbered, words))


def _tidied(cells: Texts) -> Numbered:
    numbered = number_texts(cells)
    texts = list(map(str.strip, cast(tuple[str, ...], numbered.labels)))
    if not (joined := "".join(texts)).isascii() or "\0" in joined:
        texts = [unicodedata.normalize("NFC", text.strip("\0")) for text in texts]
    if tuple(texts) == numbered.labels and MISSING.isdisjoint(texts):
        return numbered
    return relabel(numbered, [None if text in MISSING else text for text in texts])


def _numbers(numbered: Numbered, decimal: str | None) -> Column | None:
    texts = cast(tuple[str, ...], numbered.labels)
    if all(map(str.isdecimal, texts)):
        values = np.array(texts, float)
        # "01" beside "1", or a 20-digit ID, is a name.
        spellings = {unicodedata.normalize("NFKC", text) for text in texts}
        named = len(np.unique(values)) < len(spellings) or values.max(initial=0) >= EXACT_INTEGERS
        return None if named else Column("number", spread(numbered, values))
    sample = texts[:_SAMPLE]
    marks = sorted(
        ".," if decimal != "," else ",.",
        key=lambda mark: -sum(bool(parse_number(text, mark)) for text in sample),
    )
    if not any(parse_number(text, marks[0]) for text in sample):
        return None
    parsed = [parse_number(text, marks[0]) for text in texts]
    values = np.array([amount[0] if amount else np.nan for amount in parsed])
    words = [
        t for t, a in zip(texts, parsed, strict=True) if not a and t.lower() not in MISSING_NUMBER
    ]
    units = {amount[1] for amount in parsed if amount} - {""}
    found = values[np.isfinite(values)]
    measured = len(found) > _MOST_CLASSES or bool((found % 1).any())
    if words or len(units) > 1:
        if measured and 0 < len(words) <= min(_MOST_SLIPS, len(found) / 2):
            row = int(np.argmax(numbered.with_gaps() == texts.index(words[0]))) + 1
            raise FewbitsError(
                f"data row {row:,} has {words[0]!r} among numbers; correct it, or leave it empty"
            )
        if measured and len(words) < len(found) / 10:
            odd = words[0] if words else " and ".join(sorted(units)[:2])
            warn(f"a column of numbers also holds {odd!r}, so it was read as labels")
        return None
    if decimal is None and all(
        parse_number(t, marks[1]) for t, a in zip(texts, parsed, strict=True) if a
    ):
        for text in texts:
            if "," in text:
                raise FewbitsError(
                    f"the comma in {text} could mark decimals or thousands; set decimal="
                )
    return Column("number", spread(numbered, values))


def _dates(numbered: Numbered) -> Column | None:
    texts = cast(tuple[str, ...], numbered.labels)
    if 2 * sum(map(starts_as_date, texts[:_SAMPLE])) < len(texts[:_SAMPLE]):
        return None
    dated = relabel(numbered, [None if text.lower() in _NO_DATE else text for text in texts])
    if dates := parse_dates(cast(tuple[str, ...], dated.labels)):
        return Column("date", spread(dated, dates[0]), doubt=dates[1])
    if len(texts) > _MOST_CLASSES:
        warn(f"a column of dates such as {texts[0]!r} has some in no known form, so it is labels")
    return None


def _merge_spellings(numbered: Numbered, words: list[int]) -> Numbered:
    """Make "Rest", "rest", "REST" and "rest." one label. Codes, as "Aa" or "Cm7", stay apart."""
    texts = cast(tuple[str, ...], numbered.labels)
    spellings = collections.defaultdict(list)
    for code in (code for code in words if _NO_DIGITS.fullmatch(texts[code])):
        word = unicodedata.normalize("NFKC", texts[code]).removesuffix(".")
        plain = len(word) > 2 and _NO_DIGITS.fullmatch(word)
        if plain and word in (word.lower(), word.upper(), word.capitalize(), word.title()):
            spellings[word.casefold()].append(code)
    alike = [codes for codes in spellings.values() if len(codes) > 1]
    if not alike:
        return numbered
    counts, merged = np.bincount(numbered.codes), list(texts)
    for codes in alike:
        usual = texts[max(codes, key=counts.__getitem__)]
        for code in codes:
            merged[code] = usual
    first, second = (texts[code] for code in alike[0][:2])
    warn(f"spellings such as {first!r} and {second!r} are one label; keep_case=True parts them")
    return relabel(numbered, merged)
