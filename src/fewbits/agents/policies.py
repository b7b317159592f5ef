"""Policies: each values an arm by what it would teach and by what it would pay."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.agents.gain import divergence
from fewbits.agents.parts import Estimate, Moment
from fewbits.agents.plain import step
from fewbits.core.errors import real_number

_NEWTON_STEPS = 20
_TINY = 1e-12


class ExpectedFreeEnergy(NamedTuple):
    """Minimise expected free energy: choose the highest λ·I + p·ln c + (1−p)·ln(1−c), in nats.

    I is the information gain, p the belief's mean, λ the `weight`, and c the `preference` for a
    reward. If `paced`, λ is `weight` × headroom × √horizon: knowledge is worth more where a better
    arm could exist, and in a world that stays put for longer.
    """

    weight: float = 1.0
    preference: float = 0.6
    paced: bool = False

    def check(self) -> None:
        real_number("weight", self.weight, 0)
        real_number("preference", self.preference, 0, 1, ends=False)

    def terms(self, estimate: Estimate, arm: int, moment: Moment) -> tuple[float, float]:
        weight = self.weight * (moment.headroom * math.sqrt(moment.horizon) if self.paced else 1.0)
        reward, no_reward = math.log(self.preference), math.log(1.0 - self.preference)
        return weight * estimate.gain, no_reward + estimate.mean * (reward - no_reward)


class Greedy(NamedTuple):
    """Choose the highest mean."""

    def check(self) -> None:
        pass

    def terms(self, estimate: Estimate, arm: int, moment: Moment) -> tuple[float, float]:
        return 0.0, estimate.mean


class Thompson(NamedTuple):
    """Choose the highest of one draw from each arm's Beta distribution."""

    def check(self) -> None:
        pass

    def terms(self, estimate: Estimate, arm: int, moment: Moment) -> tuple[float, float]:
        # Numba keeps one such stream a thread, and a thread finishes one run before the next.
        if moment.clock == 0 and arm == 0:
            np.random.seed(moment.key)  # noqa: NPY002
        draw = np.random.beta(max(estimate.alpha, _TINY), max(estimate.beta, _TINY))  # noqa: NPY002
        return draw - estimate.mean, estimate.mean


class UCB(NamedTuple):
    """Choose the highest average reward plus √(`scale`·ln t / n), after n of t remembered pulls."""

    scale: float = 0.5

    def check(self) -> None:
        real_number("scale", self.scale, 0)

    def terms(self, estimate: Estimate, arm: int, moment: Moment) -> tuple[float, float]:
        if estimate.pulls < _TINY:
            return math.inf, 0.0
        bonus = math.sqrt(self.scale * math.log(max(moment.horizon, 1.0)) / estimate.pulls)
        return bonus, estimate.successes / estimate.pulls


@step
def _upper_rate(average: float, budget: float) -> float:
    """The highest rate whose divergence from `average` is at most `budget`."""
    if average > 1.0 - 1e-9 or budget <= 0.0:
        return average
    # Both bounds lie above the root, from where Newton's steps on a convex curve only descend.
    rate = average + budget + math.sqrt(budget * (budget + 2.0 * average))
    rate = min(rate, average + math.sqrt(2.0 * budget * min(1.0 - average, 0.25)))
    if rate >= 1.0:
        rate = 1.0 - (1.0 - average) * math.exp(-budget / (1.0 - average) - 1.0)
    rate = min(rate, 1.0 - _TINY)
    for _ in range(_NEWTON_STEPS):
        descent = (divergence(average, rate) - budget) * rate * (1.0 - rate) / (rate - average)
        rate -= max(descent, 0.0)
        if descent < 1e-3 * min(rate - average, 1.0 - rate):
            break
    return rate


class KLUCB(NamedTuple):
    """Choose the highest rate q with n·KL(average, q) ≤ `scale`·ln t, after n of t pulls.

    A share `forced` of the choices goes round the arms in turn, to watch them for changes.
    """

    scale: float = 1.0
    forced: float = 0.0

    def check(self) -> None:
        real_number("scale", self.scale, 0)
        real_number("forced", self.forced, 0, 1)

    def terms(self, estimate: Estimate, arm: int, moment: Moment) -> tuple[float, float]:
        turn = self.forced > _TINY and moment.clock % int(moment.arms / self.forced) == arm
        if turn or estimate.pulls < _TINY:
            return math.inf, 0.0
        average = estimate.successes / estimate.pulls
        budget = self.scale * math.log(max(moment.horizon, 1.0)) / estimate.pulls
        return _upper_rate(average, budget) - average, average
