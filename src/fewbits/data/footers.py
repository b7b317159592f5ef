"""The totals and notes below a table."""

import collections
import math
import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from fewbits.data.layout import Row, filled, is_comment
from fewbits.data.spelling import MISSING, is_remark, looks_measured, parse_number
from fewbits.data.tables import Column

_SUMMARY = re.compile(
    r"(?i)((grand |sub)?totals?|sum|summe|gesamt\w*|mean|average)(:.*| rows\b.*| \(.*\))?"
)
# These could be names, so they count only below a summary.
_STATISTIC = re.compile(r"(?i)sd|se|sem|std\.?( ?dev\.?)?|median|min|max|count|n")
_FEWEST_SUMMED = 4


def footer_length(tail: Sequence[Row], width: int, labels: Iterable[str], *, ragged: bool) -> int:
    """How many of the last rows are totals, notes or blank. `labels` are known to be data."""
    seen = collections.Counter(cell.strip() for row in tail for cell in row)
    seen.update(labels)
    length, statistics = 0, False
    for count, row in enumerate(reversed(tail), 1):
        text, *rest = [cell.strip() for cell in row if cell.strip()] or [""]
        single = seen[text] == 1
        alone = single and filled(row) == 1 and width > 1
        numbers = single and all(cell in MISSING or looks_measured(cell) for cell in rest)
        short = len(row) < width and (is_comment(row) or (alone and not ragged))
        if numbers and _SUMMARY.fullmatch(text):
            length, statistics = count, False
        elif not text or short or (single and is_remark(text)):
            length = length if statistics else count
        elif numbers and _STATISTIC.fullmatch(text):
            statistics = True
        # A lone sentence is a note if a blank row or a footer comes above it.
        elif not (alone and " " in text):
            break
    return length


def adds_up(row: Row, decimal: str, column: Callable[[int], Column | None]) -> bool:
    """Whether a row holds sums, under any label or none. `column` gives the numbers above."""
    amounts = {place: parse_number(cell.strip(), decimal) for place, cell in enumerate(row)}
    sums = {place: amount[0] for place, amount in amounts.items() if amount}

    def is_sum(place: int) -> bool:
        above = column(place)
        values = np.nan_to_num(above.values, posinf=0, neginf=0) if above else np.zeros(1)
        # Signs that cancel would often add up to the last by chance.
        stands_out = abs(sums[place]) > np.abs(values).max(initial=0)
        enough = stands_out and np.count_nonzero(values) >= _FEWEST_SUMMED
        return bool(enough and math.isclose(values.sum(), sums[place], rel_tol=1e-4))

    return 0 < len(sums) < len(row) and filled(row) <= len(sums) + 1 and all(map(is_sum, sums))
