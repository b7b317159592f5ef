"""How people spell numbers, dates and missing values."""

import contextlib
import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array
from fewbits.data.columns import seconds
from fewbits.data.labels import number

MISSING = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N"}
    | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
# Among labels, these could be labels.
MISSING_NUMBER = frozenset({"none", "na", "n/a", "n.a.", "nan", "null", "missing", "-", "–", "."})

YEARS = range(1800, 2201)

_REMARK = re.compile(
    r"(?i)(source|notes?):.*|```|n ?= ?[\d,.]+"
    r"|(generated|exported|downloaded|printed|retrieved):? (on |by |at |from |\d).*"
)
_CURRENCY = "(?:[$£¥₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD) ?"
# Other letters that touch a number make a label of it, as in "2a".
_UNIT = "[kmμ]g|[kcmμn]m|[mμn]s|min|[kMG]?Hz|[mk][VW]|m[lL]|[kKMGT]B|bp|px"
_AMOUNT = re.compile(
    rf"(?P<outside>{_CURRENCY}(?=\())?(?P<open>\()?(?P<sign>[-+]?)(?P<before>{_CURRENCY})?"
    r"(?P<digits>[-+]?[\d.,' ]*\d\.?(?:[eE][-+]?\d+)?)"
    rf"(?P<minus>-)?(?P<after> ?[%$£¥₠-₿]| ?°[CF]?| [^\W\d][^\s]{{0,7}}|{_UNIT})?(?(open)\))"
)
_DIGITS = {
    mark: re.compile(
        rf"[-+]?(\d*|[1-9]\d{{0,2}}([{group}' ]\d{{3}})+)([{mark}]\d*)?([eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN_NUMBER = re.compile(r"-?\d{1,99}([.,]\d{1,99})?")
_NUMERAL = re.compile(r"(?i)\d|inf")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE_START = re.compile(
    r"\d{1,4}[-/. ]\w{1,9}[-/. ,]|\d+:\d\d|(\w+day, )?[A-Za-z]{3,9}\.? \d\d?,? \d{4}"
    r"|\[\d\d/\w{3}/|\w{3} \w{3} +\d\d? \d\d:\d\d:"
    rf"|\d{{4}}-[01]\d$|(?i:\d\d?{_MONTH}\d{{4}}|{_MONTH}(-\d\d|[- ]\d{{4}})$)"
)
_CLOCK = re.compile(r"\d+(:\d\d){1,2}(\.\d+)?")
_DAYS = [
    *(f"%Y{mark}%m{mark}%d" for mark in "-/."),
    *(f"%d{mark}%m{mark}{year}" for mark in "-/." for year in ("%Y", "%y")),
    *(f"%m{mark}%d{mark}{year}" for mark in "-/." for year in ("%Y", "%y")),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"),
    *(
        "%d%b%Y",
        "%d %b %y",
        "%B %d %Y",
        "%A, %B %d, %Y",
        "%Y-%m",
        "%b-%y",
        "%b-%Y",
        "%b %Y",
        "%B %Y",
    ),
    "",
]
_YEAR_FIRST = [f"%y{mark}%m{mark}%d" for mark in "-/."]
# Web servers' logs, and C's ctime.
_STAMPS = ["%d/%b/%Y:%H:%M:%S %z", "[%d/%b/%Y:%H:%M:%S %z]", "%a %b %d %H:%M:%S %Y"]
_TIMES = ["", "%H:%M", "%H:%M:%S", "%H:%M:%S.%f", "%I:%M %p", "%I:%M:%S %p", "%I:%M%p"]
_DAY_AND_TIME = re.compile(r"(?s)(.*?),? *(\b\d+:\d\d.*?)?(?: UTC| GMT)?$")
_CENTURY = 36_525 * 86_400
# The day that `strptime` gives a time alone.
_NO_DAY = seconds(datetime.date(1900, 1, 1))


class Dialect(NamedTuple):
    """How a file spells its cells. `decimal` is None if nothing in the file tells."""

    decimal: str | None = "."
    keep_case: bool = False


def parse_number(text: str, decimal: str) -> tuple[float, str] | None:
    """A number as typed, such as "(1,234.50)" or "12,5 kg", and its unit."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    found = _AMOUNT.fullmatch(text) if len(text) < 400 else None
    if not found:
        return (float(text), "") if text.lower().lstrip("+-") in ("inf", "infinity") else None
    if not _DIGITS[decimal].fullmatch(found["digits"]):
        return None
    value = float(re.sub(rf"[^-+\deE{decimal}]", "", found["digits"]).replace(",", "."))
    value /= 100 if "%" in (found["after"] or "") else 1
    negative = found["open"] or found["minus"] or found["sign"] == "-"
    unit = "".join(found[part] or "" for part in ("outside", "before", "after")).strip()
    return -value if negative else value, unit


def is_remark(text: str) -> bool:
    """Whether a line is a usual note below data, such as its source."""
    return bool(_REMARK.fullmatch(text))


def looks_measured(text: str) -> bool:
    """Whether a cell reads as a number or a date."""
    if _PLAIN_NUMBER.fullmatch(text):
        return True
    if not _NUMERAL.search(text):
        return False
    return bool(parse_number(text, ".") or parse_number(text, ",") or starts_as_date(text))


def starts_as_date(text: str) -> bool:
    """Whether a cell opens with a date or a time, and is not a row of several cells."""
    return bool(_DATE_START.match(text)) and not re.search(r"[,;]\S.*[,;]|\d,\d", text)


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, if some cells can be read with it alone and none with the other alone."""
    distinct = set(cells)

    def needed(mark: str, other: str) -> bool:
        marked = (cell for cell in distinct if mark in cell or cell.count(other) > 1)
        return any(parse_number(cell, mark) and not parse_number(cell, other) for cell in marked)

    point, comma = needed(".", ","), needed(",", ".")
    return None if point == comma else "." if point else ","


def is_date(text: str) -> bool:
    """Whether the whole text is a date or a time."""
    return parse_dates([text]) is not None


def parse_dates(texts: Sequence[str]) -> tuple[Array, str] | None:
    """Seconds since 1970, if all the texts are dates or times, and any doubt about them."""
    if not texts or not all(map(_DATE_START.match, texts)):
        return None
    with contextlib.suppress(ValueError):
        return np.array([seconds(datetime.datetime.fromisoformat(text)) for text in texts]), ""
    if all(map(_CLOCK.fullmatch, texts)):
        fields = [[*map(float, text.split(":")), 0][:3] for text in texts]
        doubt = f"{texts[0]} could be minutes or hours; save times as hours:minutes:seconds"
        return np.array(fields) @ [3600, 60, 1], doubt * (texts[0].count(":") == 1)
    if (stamps := _parse_all(texts, list(_STAMPS))) is not None:
        return stamps, ""
    # Days repeat, and so do times of day, so each is parsed once.
    parts = [_DAY_AND_TIME.match(text).groups("") for text in texts]  # type: ignore[union-attr]
    days, clocks = (number([each[place] for each in parts]) for place in (0, 1))
    times = _parse_all(clocks.labels, list(_TIMES))
    if times is None:
        return None
    since_midnight = (times - _NO_DAY)[clocks.codes]
    midnights = (_parse_days(days.labels, layout) for layout in _DAYS)
    readings = [each[days.codes] + since_midnight for each in midnights if each is not None]
    if not readings:
        return None
    doubt = f"dates such as {texts[0]} could have the day or the month first; save them year first"
    monthly = all(str(day).startswith("01") for day in days.labels)
    for layout in () if monthly else _YEAR_FIRST:
        # Most years of two digits could be days, so this reading counts only if far more compact.
        rival = _parse_days(days.labels, layout)
        if rival is not None and 4 * np.ptp(rival) < np.ptp(readings[0]):
            readings.append(rival[days.codes] + since_midnight)
            doubt = f"dates such as {texts[0]} could have the year first or last; write it in full"
    if len({np.argsort(reading, kind="stable").tobytes() for reading in readings}) > 1:
        raise FewbitsError(doubt)
    return readings[0], doubt * any((each != readings[0]).any() for each in readings)


def _parse_days(texts: Iterable[Any], layout: str) -> Array | None:
    days = _parse_all(texts, [layout])
    if days is None or "%y" not in layout:
        return days
    # Years of two digits start after their longest gap: 55 and 72 are both of the last century.
    ordered = np.sort(days)
    last = ordered[np.diff(ordered, append=ordered[0] + _CENTURY).argmax()]
    return np.where(days > last, days - _CENTURY, days)


def _parse_all(texts: Iterable[Any], layouts: list[str]) -> Array | None:
    """Seconds since 1970, if each text has one of the layouts."""
    moments = []
    for text in texts:
        for layout in layouts:
            with contextlib.suppress(ValueError):
                moments.append(seconds(datetime.datetime.strptime(text, layout)))
                # The next text most likely has the same layout.
                layouts.insert(0, layouts.pop(layouts.index(layout)))
                break
        else:
            return None
    return np.array(moments)
