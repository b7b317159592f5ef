"""Beliefs that count successes and failures, and forget at a set pace."""

from typing import NamedTuple

import numpy as np

from fewbits.agents.parts import Estimate, from_counts
from fewbits.core.errors import real_number, whole_number
from fewbits.core.jit import step
from fewbits.core.types import Array


@step
def discount_and_count(
    counts: Array, arm: int, reward: float, forgetting: float, pulled_only: bool
) -> None:
    """Update `counts`, which has a row of successes and failures for each arm."""
    for each in range(len(counts)):
        if each == arm or not pulled_only:
            counts[each, 0] *= forgetting
            counts[each, 1] *= forgetting
    counts[arm, 0] += reward
    counts[arm, 1] += 1.0 - reward


@step
def total_count(counts: Array) -> float:
    """The sum of all arms' successes and failures."""
    total = 0.0
    for arm in range(len(counts)):
        total += counts[arm, 0] + counts[arm, 1]
    return total


class BetaBelief(NamedTuple):
    """A Beta distribution an arm, in closed form, that forgets towards its uniform prior.

    Before each update, the counts of every arm, or with `pulled_only` just those of the pulled one,
    are multiplied by `forgetting` (ρ). At 1, nothing is forgotten.
    """

    forgetting: float = 1.0
    pulled_only: bool = False

    def check(self) -> None:
        real_number("forgetting", self.forgetting, 0, 1)

    def start(self, arms: int, steps: int) -> Array:
        return np.zeros((arms, 2))

    def advance(self, state: Array, arm: int) -> None:
        pass

    def learn(self, state: Array, arm: int, reward: float, when: int) -> None:
        discount_and_count(state, arm, reward, self.forgetting, self.pulled_only)

    def estimate(self, state: Array, arm: int) -> Estimate:
        return from_counts(state[arm, 0], state[arm, 1])

    def survey(self, state: Array) -> tuple[float, float]:
        return total_count(state), 1.0


class WindowBelief(NamedTuple):
    """A Beta distribution an arm, from the last `window` observations of all arms together."""

    window: int = 200

    def check(self) -> None:
        # A grid of windows may come as floats.
        whole = isinstance(self.window, float) and self.window % 1 == 0
        whole_number("window", int(self.window) if whole else self.window, 1, 10**15)

    def start(self, arms: int, steps: int) -> Array:
        # A row of counts an arm, then a ring of (arm, reward), then the number of observations and
        # the number of arms.
        state = np.zeros((arms + min(self.window, steps) + 1, 2))
        state[-1, 1] = arms
        return state

    def advance(self, state: Array, arm: int) -> None:
        pass

    def learn(self, state: Array, arm: int, reward: float, when: int) -> None:
        seen, arms = int(state[-1, 0]), int(state[-1, 1])
        place = arms + seen % self.window
        if seen >= self.window:
            old_arm, old_reward = int(state[place, 0]), state[place, 1]
            state[old_arm, 0] -= old_reward
            state[old_arm, 1] -= 1.0 - old_reward
        state[place, 0], state[place, 1] = arm, reward
        state[arm, 0] += reward
        state[arm, 1] += 1.0 - reward
        state[-1, 0] += 1

    def estimate(self, state: Array, arm: int) -> Estimate:
        return from_counts(state[arm, 0], state[arm, 1])

    def survey(self, state: Array) -> tuple[float, float]:
        return min(float(state[-1, 0]), float(self.window)), 1.0
