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


class Case(NamedTuple):
    """A call that the growth suite times at sizes `tiny`, `size` and ten times `size`.

    `name` is a public name, a method such as "Bandit.status", or a command such as "fewbits rank".
    `make` builds the input of a size, in a scratch folder. A command has no `call`: its input is
    the rest of its command line. A peer is called on the same input.
    """

    name: str
    input: str
    size: int
    make: Callable[[int], Any]
    call: Callable[[Any], Any] | None = None
    tiny: int = 100
    peer_name: str = ""
    peer: Callable[[Any], Any] | None = None


def duration(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def ratio(times: float) -> str:
    return f"{times:,.0f}×" if times >= 100 else f"{times:.3g}×"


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
