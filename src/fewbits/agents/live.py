"""The default agent, one call at a time."""

import sys
from typing import Any

import numpy as np

from fewbits.agents.change_points import CLOCK, FIRST_ARM, NOTES, WORLD, ChangePointBelief
from fewbits.agents.parts import Moment, advance, best_arm, estimate, learn, survey, terms
from fewbits.agents.plain import step
from fewbits.agents.policies import ExpectedFreeEnergy
from fewbits.core.types import Array

BELIEF, POLICY = ChangePointBelief(), ExpectedFreeEnergy(weight=0.075, paced=True)

# Plain Python gets through this many blocks of state in a third of the time that Numba loads in.
_PLAIN_BLOCKS = 2000


@step
def _moment(state: Array, key: int) -> Moment:
    horizon, headroom = survey(BELIEF, state)
    return Moment(int(state[WORLD, NOTES, CLOCK]), len(state) - FIRST_ARM, key, horizon, headroom)


@step
def choose(state: Array, key: int) -> int:
    """Make the next choice."""
    arm = best_arm(BELIEF, POLICY, state, _moment(state, key), False)[0]
    advance(BELIEF, state, arm)
    return arm


@step
def observe(state: Array, arm: int, reward: float, when: int) -> None:
    """Take the reward of choice number `when`."""
    learn(BELIEF, state, arm, reward, when)


@step
def appraise(state: Array, values: Array) -> None:
    """Fill a row an arm with its mean and the two terms that the next choice will weigh."""
    moment = _moment(state, 0)
    for arm in range(moment.arms):
        believed = estimate(BELIEF, state, arm)
        values[arm, 0] = believed.mean
        values[arm, 1], values[arm, 2] = terms(POLICY, believed, arm, moment)


class Runner:
    """Has those three steps as methods. They are plain Python until compiled ones would pay."""

    def __init__(self, blocks: float) -> None:
        self._blocks_left = blocks

    def choose(self, state: Array, key: int) -> int:
        return int(self._run(choose, state, key))

    def observe(self, state: Array, arm: int, reward: float, when: int) -> None:
        self._run(observe, state, arm, reward, when)

    def appraise(self, state: Array, values: Array) -> None:
        self._run(appraise, state, values)

    def _run(self, function: Any, state: Array, *arguments: Any) -> Any:
        self._blocks_left -= len(state)
        if self._blocks_left >= 0:
            # The hash wraps, and a vector's last lane may hold what is never read.
            with np.errstate(all="ignore"):
                return function(state, *arguments)
        from fewbits.agents import engine

        # From now on the kernel hides the method.
        compiled = vars(self)[function.__name__] = getattr(engine, f"{function.__name__}_live")
        return compiled(state, *arguments)


RUNNER = Runner(0 if "numba" in sys.modules else _PLAIN_BLOCKS)
