"""Where beliefs and policies meet.

A part is a `NamedTuple` of settings whose methods, `start` and `check` apart, are compiled. A
kernel is specialised for each kind of part, and its settings stay run-time values.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from fewbits.agents.gain import information_gain
from fewbits.agents.plain import step
from fewbits.core.types import Array

MOST_ARMS = 10_000
# A run's key for its own random choices is a whole number below this.
KEYS = 2**32

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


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

    call.__name__ = name
    return call


advance = _method("advance")
learn = _method("learn")
estimate = _method("estimate")
survey = _method("survey")
terms = _method("terms")
METHODS = advance, learn, estimate, survey, terms


@step
def from_counts(successes: float, failures: float) -> Estimate:
    """The estimate that these counts give under a uniform prior."""
    alpha, beta = successes + 1.0, failures + 1.0
    gain = information_gain(alpha, beta)
    return Estimate(alpha / (alpha + beta), gain, alpha, beta, successes, successes + failures)


@step
def _lot(moment: Moment, arm: int) -> np.uint64:
    """A random number for breaking a tie. It is a hash, so that there is no stream to store."""
    mixed = np.uint64(moment.key)
    for part in (moment.clock, arm, 0):
        mixed = (mixed + np.uint64(part) + np.uint64(1)) * _GOLDEN
        mixed ^= mixed >> np.uint64(29)
    return mixed


@step
def best_arm(
    belief: Belief, policy: Policy, state: Array, moment: Moment, in_order: bool
) -> tuple[int, float, float, float]:
    """The arm to choose, with its mean and its two terms."""
    best, highest = (0, 0.0, 0.0, 0.0), -math.inf
    for arm in range(moment.arms):
        believed = estimate(belief, state, arm)
        epistemic, pragmatic = terms(policy, believed, arm, moment)
        value = epistemic + pragmatic
        if in_order and moment.clock < moment.arms:
            value = 1.0 if arm == moment.clock else 0.0
        if value > highest or (
            value == highest and not in_order and _lot(moment, arm) > _lot(moment, best[0])
        ):
            best, highest = (arm, believed.mean, epistemic, pragmatic), value
    return best
