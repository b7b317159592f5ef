"""The one choice step, and the kernels that run it live or over pre-drawn rewards."""

import math

import numpy as np

from fewbits.agents.agent import AGENTS, Agent
from fewbits.agents.change_points import CLOCK, FIRST_ARM, NOTES, WORLD
from fewbits.agents.parts import Belief, Moment, Policy, advance, estimate, learn, survey, terms
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array

# The rows of a trace.
FREE_ENERGY, EPISTEMIC, PRAGMATIC = range(3)

# How many arms are valued between returns to Python.
_SLICE = 1 << 18
_LIVE_BELIEF, _LIVE_POLICY = AGENTS["default"].belief, AGENTS["default"].policy
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@step
def _lot(moment: Moment, arm: int) -> np.uint64:
    """A random number for breaking a tie. It is a hash, so that there is no stream to store."""
    mixed = np.uint64(moment.key)
    for part in (moment.clock, arm, 0):
        mixed = (mixed + np.uint64(part) + np.uint64(1)) * _GOLDEN
        mixed ^= mixed >> np.uint64(29)
    return mixed


@step
def _best_arm(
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


@kernel
def _play(
    belief: Belief,
    policy: Policy,
    in_order: bool,
    states: Array,
    keys: Array,
    rewards: Array,
    delay: int,
    steps: tuple[int, int],
    actions: Array,
    traces: Array,
) -> None:
    for run in range(len(states)):
        state = states[run]
        for clock in range(*steps):
            horizon, headroom = survey(belief, state)
            moment = Moment(clock, rewards.shape[2], keys[run], horizon, headroom)
            arm, mean, epistemic, pragmatic = _best_arm(belief, policy, state, moment, in_order)
            actions[run, clock] = arm
            advance(belief, state, arm)
            if traces.size:
                chance = mean if rewards[run, clock, arm] else 1.0 - mean
                traces[FREE_ENERGY, run, clock] = -math.log(chance)
                traces[EPISTEMIC, run, clock] = epistemic
                traces[PRAGMATIC, run, clock] = pragmatic
            if clock >= delay:
                answered = np.int64(actions[run, clock - delay])
                reward = 1.0 if rewards[run, clock - delay, answered] else 0.0
                learn(belief, state, answered, reward, clock - delay + 1)


def play(
    agent: Agent, rewards: Array, keys: Array, *, delay: int, traced: bool
) -> tuple[Array, Array]:
    """Play runs × steps × arms of rewards. Return the actions, and the traces if `traced`."""
    runs, steps, arms = rewards.shape
    states = np.repeat(agent.belief.start(arms, steps)[None], runs, axis=0)
    actions = np.empty((runs, steps), np.int32)
    traces = np.empty((3, runs, steps if traced else 0))
    parts = agent.belief, agent.policy, bool(agent.in_order)
    # Only a lone run is sliced: Thompson sampling needs each run finished before the next.
    length = steps if runs > 1 else max(_SLICE // arms, 1)
    for first in range(0, steps, length):
        checkpoint()
        span = first, min(first + length, steps)
        _play(*parts, states, keys, rewards, delay, span, actions, traces)
    return actions, traces


@step
def _live_moment(state: Array, key: int) -> Moment:
    horizon, headroom = survey(_LIVE_BELIEF, state)
    return Moment(int(state[WORLD, NOTES, CLOCK]), len(state) - FIRST_ARM, key, horizon, headroom)


@kernel
def choose_live(state: Array, key: int) -> int:
    """Make the default agent's next choice."""
    arm = _best_arm(_LIVE_BELIEF, _LIVE_POLICY, state, _live_moment(state, key), False)[0]
    advance(_LIVE_BELIEF, state, arm)
    return arm


@kernel
def learn_live(state: Array, arm: int, reward: float, when: int) -> None:
    """Give the default agent the reward of choice number `when`."""
    learn(_LIVE_BELIEF, state, arm, reward, when)


@kernel
def appraise_live(state: Array, values: Array) -> None:
    """Fill a row an arm with its mean and the two terms that the next choice will weigh."""
    moment = _live_moment(state, 0)
    for arm in range(moment.arms):
        believed = estimate(_LIVE_BELIEF, state, arm)
        values[arm, 0] = believed.mean
        values[arm, 1], values[arm, 2] = terms(_LIVE_POLICY, believed, arm, moment)
