"""The kernels that run agents, live or over pre-drawn rewards."""

import math
from typing import Any

import numpy as np
from numba.extending import overload

from fewbits.agents import live, parts, plain
from fewbits.agents.agent import Agent
from fewbits.agents.parts import Belief, Moment, Policy, advance, best_arm, learn, survey
from fewbits.core import simd
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array

# The rows of a trace.
FREE_ENERGY, EPISTEMIC, PRAGMATIC = range(3)

# How many arms are valued between returns to Python.
_SLICE = 1 << 18


def _compile_plain_steps() -> None:
    """Tell Numba what each function that `plain` marks or defines is, and each part's methods."""
    forms: dict[Any, Any] = {
        plain.load: lambda array, index, lanes: simd.load(array, index, lanes),
        plain.store: lambda array, index, vector: simd.store(array, index, vector),
        plain.spread: lambda value, lanes: simd.spread(value, np.float64, lanes),
        plain.total: lambda vector: simd.total(vector),
        plain.at_least: lambda vector, low: max(vector, low),
        plain.at_most: lambda vector, high: min(vector, high),
    }

    def always(form: Any) -> Any:
        return lambda *_: form

    def method(name: str) -> Any:
        return lambda part, *_: getattr(part.instance_class, name)

    options = {"forceinline": True, "_nrt": False, "error_model": "numpy"}
    for function, form in forms.items():
        overload(function, options, strict=False, prefer_literal=True)(always(form))
    for function in parts.METHODS:
        overload(function, options, strict=False)(method(function.__name__))
    for function in plain.STEPS:
        step(function)


_compile_plain_steps()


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
            arm, mean, epistemic, pragmatic = best_arm(belief, policy, state, moment, in_order)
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
    player = agent.belief, agent.policy, bool(agent.in_order)
    # Only a lone run is sliced: Thompson sampling needs each run finished before the next.
    length = steps if runs > 1 else max(_SLICE // arms, 1)
    for first in range(0, steps, length):
        checkpoint()
        span = first, min(first + length, steps)
        _play(*player, states, keys, rewards, delay, span, actions, traces)
    return actions, traces


@kernel
def choose_live(state: Array, key: int) -> int:
    """`live.choose`, compiled."""
    return live.choose(state, key)


@kernel
def observe_live(state: Array, arm: int, reward: float, when: int) -> None:
    """`live.observe`, compiled."""
    live.observe(state, arm, reward, when)


@kernel
def appraise_live(state: Array, values: Array) -> None:
    """`live.appraise`, compiled."""
    live.appraise(state, values)
