"""Feedback from a table or a command line, where an arm's name may be spelled another way."""

import contextlib
import unicodedata
from typing import Any

from fewbits.agents.bandit import Bandit
from fewbits.core.errors import FewbitsError
from fewbits.data.tables import Table


def find_arm(value: Any, bandit: Bandit) -> Any:
    """The arm that `value` names: itself, in another letter case, or as the same number.

    A value that names none is returned as it is, for the bandit to refuse.
    """
    arms = bandit.arms + bandit.retired
    if isinstance(value, str):
        exact = [arm for arm in arms if str(arm) == value]
        if exact:
            return exact[0]
    alike = [arm for arm in arms if _meaning(arm) == _meaning(value)]
    if len(alike) > 1:
        raise FewbitsError(f"{value!r} could be the arm {alike[0]!r} or {alike[1]!r}")
    return alike[0] if alike else value


def _meaning(name: Any) -> object:
    with contextlib.suppress(ValueError):
        return float(str(name))
    return unicodedata.normalize("NFKC", str(name)).strip().casefold()


def feedback_rows(table: Table, bandit: Bandit) -> list[tuple[Any, ...]]:
    """Rows of arm, reward and ticket, from the columns of those names. Tickets are optional."""
    named = table["arm"].to_list()
    if None in named:
        raise FewbitsError(
            f"row {named.index(None) + 1:,} has no arm, or one that reads as a missing value"
        )
    found = {name: find_arm(name, bandit) for name in dict.fromkeys(named)}
    columns = [[found[name] for name in named], table["reward"].to_list()]
    # A near miss such as "ticket_id" is refused: passing over it would count repeats twice.
    if any("ticket" in name.casefold() for name in table.columns):
        columns.append(table["ticket"].to_list())
    return list(zip(*columns, strict=True))
