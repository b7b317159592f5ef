"""What an experiment is given, and what it hands back."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

from fewbits.core.parallel import Item, Output, ordered_map
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress
from fewbits.core.verdicts import Comparison
from fewbits.views.pages import Block


class Setting(NamedTuple):
    """How to run. `quick` asks for a few small runs: enough to see it work, not to settle it."""

    seed: int = 0
    quick: bool = False
    executor: Executor | None = None
    progress: Progress | None = None

    def seeds(self, full: int, quick: int = 4) -> range:
        """One seed a run. Different values of `seed` share none."""
        return range(self.seed * full, self.seed * full + (quick if self.quick else full))

    @property
    def work(self) -> dict[str, Any]:
        """The `executor=` and `progress=` to pass on."""
        return {"executor": self.executor, "progress": self.progress}

    def map(self, function: Callable[[Item], Output], items: Iterable[Item]) -> list[Output]:
        """Run `function` on each item, with this setting's executor and progress."""
        return list(ordered_map(function, items, **self.work))


@frozen
class Check(Result):
    """One statement and its evidence. A `control` is what must hold if the method is sound."""

    statement: str
    comparison: Comparison
    control: bool = False


class Findings(NamedTuple):
    """An experiment's checks, at least one of them a control, and its tables and charts."""

    checks: Sequence[Check]
    blocks: Sequence[Block] = ()


def kendall_tau(first: Array, second: Array) -> float:
    """How far two rankings agree, corrected for ties. A ranking that is all ties gives 0."""
    from scipy.stats import kendalltau

    tau = float(kendalltau(first, second).statistic)
    return 0.0 if math.isnan(tau) else tau
