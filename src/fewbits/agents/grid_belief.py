"""The textbook belief: Beta densities evaluated on a grid."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.agents.beliefs import discount_and_count, total_count
from fewbits.agents.parts import Estimate
from fewbits.core.errors import real_number
from fewbits.core.jit import step
from fewbits.core.simd import load, spread, total
from fewbits.core.types import Array
from fewbits.core.vector_math import LANES, exp

_POINTS = 200
_RATES = np.linspace(0.001, 0.999, _POINTS)
_LOG_SUCCESS = np.log(_RATES)
_LOG_FAILURE = np.log1p(-_RATES)
_ENTROPIES = -_RATES * _LOG_SUCCESS - (1 - _RATES) * _LOG_FAILURE


@step
def _peak(successes: float, failures: float) -> float:
    """The highest log density over the grid's range, if it is concave, and else near enough."""
    wins, losses = max(successes, 0.0), max(failures, 0.0)
    mode = min(max(wins / (wins + losses + 1e-300), _RATES[0]), _RATES[-1])
    return successes * math.log(mode) + failures * math.log(1.0 - mode)


class GridBelief(NamedTuple):
    """The textbook belief: Beta(α, β) an arm, evaluated at 200 rates from 0.001 to 0.999.

    Before each update, α and β of every arm, or with `pulled_only` just those of the pulled one,
    are multiplied by `forgetting` (ρ). Unlike `BetaBelief`, this erases the prior too.
    """

    forgetting: float = 0.99
    pulled_only: bool = False

    def check(self) -> None:
        real_number("forgetting", self.forgetting, 0, 1)

    def start(self, arms: int, steps: int) -> Array:
        return np.ones((arms, 2))

    def advance(self, state: Array, arm: int) -> None:
        pass

    def learn(self, state: Array, arm: int, reward: float, when: int) -> None:
        discount_and_count(state, arm, reward, self.forgetting, self.pulled_only)

    def estimate(self, state: Array, arm: int) -> Estimate:
        alpha, beta = state[arm, 0], state[arm, 1]
        peak = _peak(alpha - 1.0, beta - 1.0)
        mass = rates = entropies = spread(0.0, np.float64, LANES)
        for point in range(0, _POINTS, LANES):
            log_density = load(_LOG_SUCCESS, point, LANES) * (alpha - 1.0) - peak
            log_density = log_density + load(_LOG_FAILURE, point, LANES) * (beta - 1.0)
            density = exp(log_density)
            mass = mass + density
            rates = rates + density * load(_RATES, point, LANES)
            entropies = entropies + density * load(_ENTROPIES, point, LANES)
        mean = total(rates) / total(mass)
        entropy = -mean * math.log(mean) - (1.0 - mean) * math.log(1.0 - mean)
        gain = entropy - total(entropies) / total(mass)
        return Estimate(mean, gain, alpha, beta, alpha, alpha + beta)

    def survey(self, state: Array) -> tuple[float, float]:
        return total_count(state), 1.0
