"""Times fewbits beside a peer, in one run, and states the ratio."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

DATA = Path(os.environ.get("FEWBITS_DATA", Path(__file__).parents[2] / "shared" / "data"))


class Row(NamedTuple):
    """One line of the table. `target` is the least ratio wanted; `note` compares the values."""

    task: str
    ours: float
    peer_name: str = ""
    peer: float | None = None
    target: float | None = None
    note: str = ""


def timed(call: Callable[[], Any], *, budget: float = 1.0, warm: bool = True) -> tuple[float, Any]:
    """The best time of as many calls as fit in `budget` seconds, and the value returned.

    With `warm`, one untimed call comes first, to compile kernels.
    """
    if warm:
        call()
    best, deadline = float("inf"), time.perf_counter() + budget
    while True:
        start = time.perf_counter()
        value = call()
        best = min(best, time.perf_counter() - start)
        if time.perf_counter() > deadline:
            return best, value
