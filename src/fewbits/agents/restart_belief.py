"""The belief of GLR-klUCB (Besson, Kaufmann, Maillard and Seznec, 2022)."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.agents.gain import divergence
from fewbits.agents.parts import Estimate, from_counts
from fewbits.core.errors import real_number
from fewbits.core.jit import step
from fewbits.core.types import Array


@step
def _changed(state: Array, arm: int, false_alarm: float) -> bool:
    """Whether two rates, split at some point, explain the arm's rewards much better than one.

    The splits tried grow sparser with age, so that a test costs log n.
    """
    pulls = int(state[arm, 0])
    successes = state[arm, pulls + 1]
    mean = successes / pulls
    threshold = math.log(pulls * math.sqrt(pulls) / false_alarm)
    after = 1
    while after < pulls:
        before = pulls - after
        early = state[arm, before + 1]
        # χ² bounds the likelihood ratio from above, and needs no logarithm.
        if (early - before * mean) ** 2 * pulls > threshold * before * after * mean * (1.0 - mean):
            ratio = before * divergence(early / before, mean)
            if ratio + after * divergence((successes - early) / after, mean) > threshold:
                return True
        after += 1 + after // 8
    return False


class RestartBelief(NamedTuple):
    """Plain counts, all dropped when a generalised likelihood ratio (GLR) test finds a change.

    After an arm's nth reward, the test's threshold is ln(n^1.5 / `false_alarm`).
    """

    false_alarm: float = 0.05

    def check(self) -> None:
        real_number("false_alarm", self.false_alarm, 0, 1, ends=False)

    def start(self, arms: int, steps: int) -> Array:
        # A row an arm: its pulls since the restart, then its successes after 0, 1, 2… of them.
        return np.zeros((arms, steps + 2))

    def advance(self, state: Array, arm: int) -> None:
        pass

    def learn(self, state: Array, arm: int, reward: float, when: int) -> None:
        pulls = int(state[arm, 0])
        state[arm, pulls + 2] = state[arm, pulls + 1] + reward
        state[arm, 0] += 1
        if _changed(state, arm, self.false_alarm):
            for each in range(len(state)):
                state[each, 0] = 0

    def estimate(self, state: Array, arm: int) -> Estimate:
        pulls = state[arm, 0]
        successes = state[arm, int(pulls) + 1]
        return from_counts(successes, pulls - successes)

    def survey(self, state: Array) -> tuple[float, float]:
        pulls = 0.0
        for arm in range(len(state)):
            pulls += state[arm, 0]
        return pulls, 1.0
