"""The column that `sort_by=` orders a table's rows by."""

import contextlib
from collections.abc import Iterator

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array
from fewbits.data.spelling import YEARS
from fewbits.data.tables import Column

_SAMPLE = 100


def sort_keys(column: Column, name: str) -> Array:
    """Values in the order of the column's times, or an error if that order is in doubt."""
    if column.kind == "number":
        _refuse_dates(column.values, name)
    if column.ordered:
        return column.values
    with contextlib.suppress(ValueError, OverflowError):
        # Timestamps in nanoseconds are too long for floats.
        return np.array(column.levels, np.int64)[column.values]
    raise FewbitsError(
        f"cannot sort by {name}: values such as {column.levels[0]!r} are not all numbers, or dates "
        "in one known form; save dates as 2024-01-31 13:45:00"
    )


def _refuse_dates(values: Array, name: str) -> None:
    """Refuse numbers that could all be dates, if the dates would come in another order."""
    if not any(True for _ in _as_dates(values[:_SAMPLE])):
        return
    distinct = np.unique(values)
    for example, keys in _as_dates(distinct):
        if (np.diff(keys) < 0).any():
            raise FewbitsError(
                f"cannot sort by {name}: its values could be numbers, or dates like {example}, "
                "which sort differently; save dates as 2024-01-31"
            )


def _as_dates(values: Array) -> Iterator[tuple[str, Array]]:
    """Each spelling of dates that all the numbers fit, and their order when read so."""

    def within(parts: Array, last: int, first: int = 1) -> bool:
        return bool(((first <= parts) & (parts <= last) & (parts % 1 == 0)).all())

    def are_years(parts: Array) -> bool:
        return within(parts, YEARS[-1], YEARS[0])

    if not np.isfinite(values).all():
        return
    fractions, wholes = np.modf(values)
    two_places, four_places = (np.round(fractions * scale, 6) for scale in (100, 10_000))
    if within(wholes, 12) and are_years(four_places):
        yield "01.2024", four_places * 100 + wholes
    if within(wholes, 31) and within(two_places, 12):
        yield "31.01", two_places * 100 + wholes
    months = np.where(two_places % 10 == 0, two_places / 10, two_places)
    if are_years(wholes) and within(months, 12) and not within(two_places, 12):
        yield "2024.1", wholes * 100 + months
    first, second, years = values // 10**6, values // 10**4 % 100, values % 10**4
    for example, month, day in (("31012024", second, first), ("01312024", first, second)):
        if are_years(years) and within(month, 12) and within(day, 31):
            yield example, (years * 100 + month) * 100 + day
