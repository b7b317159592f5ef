"""Feedback as rows. In a file or on a command line, an arm's name may be spelled another way."""

import collections
import contextlib
import decimal
import functools
import math
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from fewbits.agents.ledger import Arm
from fewbits.core.errors import FewbitsError
from fewbits.data.tables import Table


def as_rows(feedback: Any, arms: Sequence[Arm]) -> list[Any]:
    """Rows of arm, reward and maybe ticket, from such rows or from columns of those names."""
    if isinstance(feedback, Table):
        named = feedback.text("arm")
        if "" in named:
            raise FewbitsError(f"row {named.index('') + 1:,} has no arm")
        numbers = (_numbers(feedback, name) for name in _names(feedback)[1:])
        return list(zip(map(arm_finder(arms), named), *numbers, strict=True))
    if hasattr(feedback, "columns"):
        import narwhals

        frame = narwhals.from_native(feedback, eager_only=True, pass_through=True)
        if isinstance(frame, narwhals.DataFrame):
            feedback = frame.to_dict(as_series=False)
    if isinstance(feedback, Mapping):
        return _from_columns({str(name): column for name, column in feedback.items()})
    rows = (
        list(feedback)
        if isinstance(feedback, Iterable) and not isinstance(feedback, str)
        else [feedback]
    )
    for place, row in enumerate(rows, 1):
        listed = isinstance(row, list | tuple | np.ndarray)
        if not listed or len(row) not in (2, 3):
            raise FewbitsError(
                f"row {place:,} must be an arm, a reward and maybe a ticket, not {row!r:.100}"
            )
    return rows


def _names(table: Table) -> list[str]:
    # A near miss such as "ticket_id" is refused: passing over it would count repeats twice.
    ticketed = any("ticket" in name.casefold() for name in table.columns)
    return [table.find(name) for name in ("arm", "reward", "ticket")[: 2 + ticketed]]


def _from_columns(columns: dict[str, Any]) -> list[Any]:
    try:
        arms, rewards, *tickets = (list(columns[name]) for name in _names(Table(columns)))
        tickets = [list(map(_ticket, column)) for column in tickets]
        return list(zip(arms, rewards, *tickets, strict=True))
    except FewbitsError:
        raise
    except (TypeError, ValueError):
        raise FewbitsError("the columns of feedback must be lists of one length") from None


def _ticket(value: Any) -> Any:
    """pandas makes floats of tickets if one is missing."""
    if isinstance(value, float) and not value % 1 > 0:
        return int(value) if math.isfinite(value) else None
    return None if str(value) == "<NA>" else value


def arm_finder(arms: Sequence[Arm]) -> Callable[[Any], Any]:
    """Finds the arm that a value names: itself, in another letter case, or as the same number.

    A value that names none is returned as it is, for the bandit to refuse.
    """
    exact = {str(arm): arm for arm in arms}
    by_meaning = collections.defaultdict[object, list[Arm]](list)
    for name, arm in exact.items():
        by_meaning[_meaning(name)].append(arm)

    @functools.cache
    def find(value: Any) -> Any:
        if isinstance(value, str) and value in exact:
            return exact[value]
        alike = by_meaning[_meaning(value)]
        if len(alike) > 1:
            raise FewbitsError(f"{value!r} could be the arm {alike[0]!r} or {alike[1]!r}")
        return alike[0] if alike else value

    return find


def _meaning(name: Any) -> object:
    # As floats, long IDs that differ would be equal.
    with contextlib.suppress(decimal.InvalidOperation):
        if (value := decimal.Decimal(str(name))).is_finite():
            return value
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def _numbers(table: Table, name: str) -> list[Any]:
    """A column's values. One word makes labels of them all, so the error names its row."""
    from fewbits.data.spelling import parse_number

    values = table[name].to_list()
    for row, value in enumerate(values, 1):
        if isinstance(value, str) and not (parse_number(value, ".") or parse_number(value, ",")):
            raise FewbitsError(f"in row {row:,}, a {name} must be a number, not {value!r}")
    return values
