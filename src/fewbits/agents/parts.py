"""Where beliefs and policies meet.

A part is a `NamedTuple` of settings whose methods, `start` and `check` apart, are compiled. A
kernel is specialised for each kind of part, and its settings stay run-time values.
"""

import math
import numbers
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numba.extending import overload

from fewbits.agents.gain import information_gain
from fewbits.core.errors import FewbitsError
from fewbits.core.jit import step
from fewbits.core.types import Array

MOST_ARMS = 10_000


class Estimate(NamedTuple):
    """What a belief holds of one arm. The compiler drops whatever a policy does not read."""

    mean: float
    # The information about the arm's rate that one more pull is expected to give, in nats.
    gain: float
    # The Beta distribution that stands for the belief.
    alpha: float
    beta: float
    # The observations behind it, without the prior.
    successes: float
    pulls: float


class Moment(NamedTuple):
    """The setting of one choice."""

    clock: int
    arms: int
    # The run's random key.
    key: int
    # How many steps of the past the belief takes to be relevant.
    horizon: float
    # How much room the best arm leaves for a better one, up to 1.
    headroom: float


class Belief(Protocol):
    """Learns the arms' rates. All that it learns lives in one array, its state."""

    def check(self) -> None:
        """Refuse bad settings."""

    def start(self, arms: int, steps: int) -> Array:
        """The state before a run of at most `steps` choices."""

    def advance(self, state: Array, arm: int) -> None:
        """Note that `arm` was chosen."""

    def learn(self, state: Array, arm: int, reward: float, when: int) -> None:
        """Take the reward of choice number `when`, counted from 1."""

    def estimate(self, state: Array, arm: int) -> Estimate:
        """What is believed of `arm`."""

    def survey(self, state: Array) -> tuple[float, float]:
        """Get ready for a choice, and return its horizon and headroom (see `Moment`)."""


class Policy(Protocol):
    """Values arms. The arm with the highest sum of the two terms is chosen."""

    def check(self) -> None:
        """Refuse bad settings."""

    def terms(self, estimate: Estimate, arm: int, moment: Moment) -> tuple[float, float]:
        """An arm's epistemic value (for learning) and its pragmatic value (for reward)."""


def _method(name: str) -> Callable[..., Any]:
    """A function that calls its first argument's method `name`, inside kernels too."""

    def call(part: Any, *arguments: Any) -> Any:
        return getattr(part, name)(*arguments)

    def select(part: Any, *arguments: Any) -> Any:
        return getattr(part.instance_class, name)

    options = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
    overload(call, strict=False, jit_options=options)(select)
    return call


advance = _method("advance")
learn = _method("learn")
estimate = _method("estimate")
survey = _method("survey")
terms = _method("terms")


@step
def from_counts(successes: float, failures: float) -> Estimate:
    """The estimate that these counts give under a uniform prior."""
    alpha, beta = successes + 1.0, failures + 1.0
    gain = information_gain(alpha, beta)
    return Estimate(alpha / (alpha + beta), gain, alpha, beta, successes, successes + failures)


def number(
    name: str, value: Any, low: float, high: float = math.inf, *, ends: bool = True
) -> float:
    """Return `value` if it is a finite number from `low` to `high`, with or without the `ends`."""
    inside = isinstance(value, numbers.Real | np.bool_) and low <= value <= high  # type: ignore[operator]
    if not inside or math.isinf(value) or (not ends and value in (low, high)):
        span = f"from {low:g} to {high:g}" if ends else f"strictly between {low:g} and {high:g}"
        allowed = f"of at least {low:g}" if math.isinf(high) else span
        raise FewbitsError(f"{name} must be a number {allowed}, not {value!r}")
    return float(value)
