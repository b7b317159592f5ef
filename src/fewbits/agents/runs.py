"""Plays every agent on one batch of seeds, and scores the runs."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fewbits.agents.agent import Agent
from fewbits.agents.engine import play
from fewbits.agents.environments import Environment
from fewbits.agents.guests import play_guest
from fewbits.agents.rewards import draw_rewards
from fewbits.core.jit import kernel
from fewbits.core.types import Array

_CURVE_POINTS = 400
# The rows of a tally's curves, each summed over runs.
REGRET, SQUARED_REGRET, BEST_PULLS = range(3)


class Batch(NamedTuple):
    """One task."""

    players: Sequence[Any]
    environment: Environment
    seeds: Sequence[int]
    delay: int
    traced: bool


class Tally(NamedTuple):
    """How one agent did on one batch. Without traces, `actions` and `traces` have no steps."""

    regrets: Array
    recoveries: Array
    curves: Array
    actions: Array
    traces: Array


def curve_steps(steps: int) -> Array:
    """The numbers of steps after which the curves have a point."""
    points = min(steps, _CURVE_POINTS)
    return np.arange(1, points + 1) * steps // points


@kernel
def _score(rates: Array, actions: Array, switch: int, ends: Array) -> tuple[Array, Array, Array]:
    runs, steps = actions.shape
    regrets, recoveries, curves = np.zeros(runs), np.zeros(runs), np.zeros((3, len(ends)))
    for run in range(runs):
        table = rates[run % len(rates)]
        regret, recovered, point = 0.0, 0, 0
        for step in range(steps):
            best = 0.0
            for arm in range(table.shape[1]):
                best = max(best, table[step, arm])
            gap = best - table[step, actions[run, step]]
            regret += gap
            recovered += (gap == 0.0) & (step >= switch)
            curves[BEST_PULLS, point] += gap == 0.0
            if step + 1 == ends[point]:
                curves[REGRET, point] += regret
                curves[SQUARED_REGRET, point] += regret * regret
                point += 1
        regrets[run], recoveries[run] = regret, recovered / (steps - switch)
    return regrets, recoveries, curves


def _stream_after(seed: int, draws: int) -> np.random.Generator:
    return np.random.Generator(np.random.PCG64(seed).advance(draws))


def run_batch(batch: Batch) -> list[Tally]:
    """A tally for each player. A seed's stream gives the rewards, and then a player's chance."""
    rates = batch.environment.draw(batch.seeds)
    rewards, keys = draw_rewards(rates, np.array(batch.seeds, np.int64))
    switch, ends = batch.environment.switch, curve_steps(batch.environment.steps)
    tallies = []
    for player in batch.players:
        if isinstance(player, Agent):
            actions, traces = play(player, rewards, keys, delay=batch.delay, traced=batch.traced)
        else:
            actions = np.empty(rewards.shape[:2], np.int32)
            for run, seed in enumerate(batch.seeds):
                rng = _stream_after(seed, rewards[run].size)
                actions[run] = play_guest(player, rewards[run], rng, batch.delay)
            traces = np.full((3, len(actions), rewards.shape[1] * batch.traced), np.nan)
        kept = actions[:, : traces.shape[2]].copy()
        tallies.append(Tally(*_score(rates, actions, switch, ends), kept, traces))
    return tallies
