"""Feedback from a table or a command line, where an arm's name may be spelled another way."""

import collections
import contextlib
import decimal
import unicodedata
from collections.abc import Callable
from typing import Any

from fewbits.agents.bandit import Bandit
from fewbits.agents.ledger import Arm
from fewbits.core.errors import FewbitsError
from fewbits.data.spelling import parse_number
from fewbits.data.tables import Table


def arm_finder(bandit: Bandit) -> Callable[[Any], Any]:
    """Finds the arm that a value names: itself, in another letter case, or as the same number.

    A value that names none is returned as it is, for the bandit to refuse.
    """
    exact = {str(arm): arm for arm in bandit.retired + bandit.arms}
    by_meaning = collections.defaultdict[object, list[Arm]](list)
    for name, arm in exact.items():
        by_meaning[_meaning(name)].append(arm)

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


def feedback_rows(table: Table, bandit: Bandit) -> list[tuple[Any, ...]]:
    """Rows of arm, reward and ticket, from the columns of those names. Tickets are optional."""
    named = table.text("arm")
    if "" in named:
        raise FewbitsError(f"row {named.index('') + 1:,} has no arm")
    columns = [list(map(arm_finder(bandit), named)), _numbers(table, "reward")]
    # A near miss such as "ticket_id" is refused: passing over it would count repeats twice.
    if any("ticket" in name.casefold() for name in table.columns):
        columns.append(_numbers(table, "ticket"))
    return list(zip(*columns, strict=True))


def _numbers(table: Table, name: str) -> list[Any]:
    """A column's values. One word makes labels of them all, so the error names its row."""
    values = table[name].to_list()
    for row, value in enumerate(values, 1):
        if isinstance(value, str) and not (parse_number(value, ".") or parse_number(value, ",")):
            raise FewbitsError(f"in row {row:,}, a {name} must be a number, not {value!r}")
    return values
