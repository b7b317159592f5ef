"""Worlds for agents to play in: each arm's chance of a reward at each step."""

import dataclasses
import functools
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

from fewbits.agents.parts import MOST_ARMS
from fewbits.core.errors import FewbitsError, one_of, warn, whole_number
from fewbits.core.types import Array
from fewbits.data.columns import as_table
from fewbits.data.tables import Table

# A run's rates and rewards are held in memory.
MOST_CELLS = 50_000_000

_INDEX = re.compile(r"step|phase|time|t|round|row|index|unnamed: 0", re.IGNORECASE)

RandomRates: TypeAlias = Callable[[np.random.Generator, int], Array]


@dataclasses.dataclass(frozen=True, eq=False)
class Environment:
    """A table of probabilities with a column an arm, or a function `(rng, steps)` that draws one.

    The rows of a table share the `steps` evenly, so two rows make one switch half-way.
    """

    rates: Array | RandomRates
    steps: int
    name: str = "custom"

    def __post_init__(self) -> None:
        whole_number("steps", self.steps, 1, MOST_CELLS)
        if not callable(self.rates):
            object.__setattr__(self, "rates", _probabilities(self.rates))
            if self.steps < len(self.rates):
                raise FewbitsError(f"steps must be at least the table's {len(self.rates):,} rows")

    @functools.cached_property
    def arms(self) -> int:
        """How many arms there are."""
        rates = self.rates
        table = _probabilities(rates(np.random.default_rng(0), 2)) if callable(rates) else rates
        return int(table.shape[1])

    @property
    def switch(self) -> int:
        """The first step at which a table's best arm changes, or else 0."""
        if callable(self.rates):
            return 0
        best = self.rates == self.rates.max(axis=1, keepdims=True)
        row = int(np.argmax((best != best[0]).any(axis=1)))
        return -(-row * self.steps // len(self.rates))

    def draw(self, seeds: Sequence[int]) -> Array:
        """The rates as runs × steps × arms. A table gives one run, which serves every seed."""
        if not callable(self.rates):
            return self.rates[np.arange(self.steps) * len(self.rates) // self.steps][None]
        # The rewards take the seed's own stream, so the rates take another.
        streams = (np.random.default_rng([seed, 1]) for seed in seeds)
        tables = [_probabilities(self.rates(rng, self.steps)) for rng in streams]
        if any(table.shape != (self.steps, self.arms) for table in tables):
            raise FewbitsError("a function for rates must return a row a step and a column an arm")
        return np.array(tables)


def _probabilities(values: Any) -> Array:
    if not isinstance(values, list | tuple | np.ndarray):
        values = _numbers(as_table(values))
    try:
        table = np.array(values, float, ndmin=2, order="C")
    except (TypeError, ValueError):
        raise FewbitsError("rates must be rows of numbers, all of one length") from None
    if table.ndim != 2 or not table.size:
        raise FewbitsError(f"rates need rows of steps and columns of arms, not shape {table.shape}")
    valid = (table >= 0) & (table <= 1)
    if not valid.all():
        row, column = np.argwhere(~valid)[0]
        raise FewbitsError(
            f"row {row + 1:,}, column {column + 1:,} holds {table[row, column]:g}; every column "
            "must be an arm, and every cell a probability from 0 to 1"
        )
    return table


def _numbers(table: Table) -> Array:
    for name, column in table.columns.items():
        if column.kind != "number":
            raise FewbitsError(f"column {name!r} must hold an arm's probabilities, as numbers")
        if column.missing.any():
            raise FewbitsError(f"column {name!r} is empty in row {column.missing.argmax() + 1}")
    names = list(table.columns)
    if len(names) > 1 and _numbers_rows(table, *names[:2]):
        warn(f"left out the column {names.pop(0)!r}, which numbers the rows")
    return np.array([table[name].values for name in names]).T


def _numbers_rows(table: Table, name: str, following: str) -> bool:
    """Whether a column is an index, which in two rows could pass for an arm's probabilities."""
    values, rows = table[name].values, np.arange(len(table))
    if not (np.array_equal(values, rows) or np.array_equal(values, rows + 1)):
        return False
    unnamed = name == "column_1" and following != "column_2"
    return values[-1] > 1 or unnamed or bool(_INDEX.fullmatch(name))


def as_environment(source: Any, steps: int | None = None) -> Environment:
    """An environment from itself, its name or a table. `steps` replaces its length."""
    if isinstance(source, str) and not os.path.isfile(source):  # noqa: PTH113
        name = one_of("the environment, if not a file,", source.lower(), ENVIRONMENTS)
        source = ENVIRONMENTS[name]
    if isinstance(source, Environment):
        world = source if steps is None else dataclasses.replace(source, steps=steps)
    else:
        rates = source if callable(source) else _probabilities(source)
        if steps is None and (callable(rates) or len(rates) == 1):
            raise FewbitsError("say how many steps these rates last")
        world = Environment(rates, len(rates) if steps is None else steps)
    if world.arms > MOST_ARMS or world.steps * world.arms > MOST_CELLS:
        raise FewbitsError(f"the limits are {MOST_ARMS:,} arms, and {MOST_CELLS:,} steps × arms")
    return world


def redrawn(
    rng: np.random.Generator, steps: int, *, arms: int, hazard: float, together: bool
) -> Array:
    """Uniform rates that are drawn anew with chance `hazard` a step, all at once or one by one."""
    epochs = (rng.random((steps, 1 if together else arms)) < hazard).cumsum(axis=0)
    return np.take_along_axis(rng.random((epochs.max() + 1, arms)), epochs, axis=0)


def drifting(rng: np.random.Generator, steps: int, *, arms: int, size: float) -> Array:
    """Rates that take Gaussian steps of deviation `size`, and bounce off 0 and 1."""
    walks = rng.random(arms) + rng.normal(0, size, (steps, arms)).cumsum(axis=0)
    reflected: Array = 1 - np.abs(walks % 2 - 1)
    return reflected


_THREE, _TEN = np.array([0.8, 0.5, 0.2]), np.linspace(0.8, 0.2, 10)
_STANDARD: dict[str, tuple[Any, int]] = {
    "switching": ([_THREE, _THREE[::-1]], 400),
    "stationary": (_THREE, 400),
    "switching-10": ([_TEN, _TEN[::-1]], 400),
    "switching-long": ([_THREE, _THREE[::-1]], 10_000),
    "all-redrawn": (functools.partial(redrawn, arms=10, hazard=0.002, together=True), 10_000),
    "each-redrawn": (functools.partial(redrawn, arms=3, hazard=0.001, together=False), 10_000),
    "random-walk": (functools.partial(drifting, arms=3, size=0.01), 10_000),
    "stationary-10": (_TEN, 10_000),
    "silent-change": ([[0.6, 0.4, 0.2], [0.6, 0.4, 0.8]], 10_000),
    "low-rates": (np.linspace(0.06, 0.02, 10), 10_000),
}
ENVIRONMENTS = {name: Environment(*world, name) for name, world in _STANDARD.items()}
