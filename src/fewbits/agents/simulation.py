"""Agents × seeds × settings, on shared rewards."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewbits.agents.agent import Agent
from fewbits.agents.environments import as_environment
from fewbits.agents.guests import is_player
from fewbits.agents.rewards import LARGEST_SEED
from fewbits.agents.runs import Batch, Tally, curve_steps, run_batch
from fewbits.core.errors import FewbitsError, one_of, whole_number
from fewbits.core.parallel import ordered_map
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress
from fewbits.core.verdicts import judge

USUAL_AGENTS = ("default", "textbook", "thompson", "discounted-ucb", "glr-klucb")

_MOST_RUNS = 10_000_000
_MOST_ENTRIES = 10_000
_MOST_TRACED_STEPS = 20_000_000
# Steps × arms × runs in a task. It does not depend on the executor, so neither do the sums.
_BATCH_CELLS = 1 << 16
_MOST_RUNS_A_BATCH = 1000


@frozen
class Traces(Result):
    """Each choice, as runs × steps: the arm, −ln P(its outcome) and its two terms.

    Python objects have only actions, and NaN for the rest.
    """

    actions: Array
    free_energy: Array
    epistemic: Array
    pragmatic: Array


@frozen
class Performance(Result):
    """How one agent did at one point of the grid. Intervals are 95% intervals of the mean.

    Regret sums the best arm's probability less the chosen arm's. Recovery is the share of best-arm
    pulls from the switch on. `difference` is the regret less that of the entry named `against`,
    seed by seed. The curves have a point for each of the simulation's `curve_steps`.
    """

    name: str
    agent: str
    settings: Mapping[str, Any]
    regret: float
    regret_interval: tuple[float, float]
    recovery: float
    recovery_interval: tuple[float, float]
    against: str | None
    difference: float | None
    difference_interval: tuple[float, float] | None
    regrets: Array
    recoveries: Array
    regret_curve: Array
    regret_curve_error: Array
    best_arm_share: Array
    traces: Traces | None


@frozen
class Simulation(Result):
    """The `results` of every agent and setting. Index it by name, or iterate."""

    environment: str
    arms: int
    steps: int
    switch: int
    delay: int
    runs: int
    curve_steps: Array
    results: tuple[Performance, ...]

    def __getitem__(self, name: str) -> Performance:
        by_name = {result.name: result for result in self.results}
        return by_name[one_of("the name", name, by_name)]

    def __iter__(self) -> Iterator[Performance]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)


class _Entry(NamedTuple):
    agent: str
    settings: dict[str, Any]
    player: Any

    @property
    def name(self) -> str:
        changes = ",".join(f"{name}={_typed(value)}" for name, value in self.settings.items())
        return self.agent + (("," if ":" in self.agent else ":") + changes if changes else "")


def _typed(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else f"{value:.12g}"


def simulate(
    agents: Any = USUAL_AGENTS,
    environment: Any = "switching",
    *,
    seeds: int | Iterable[int] = 200,
    steps: int | None = None,
    grid: Mapping[str, ArrayLike] | None = None,
    delay: int = 0,
    traces: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Simulation:
    """Play agents on the same pre-drawn rewards, and compare each with the first.

    `agents` is one agent, a list of them, or a dict of them by label. Each is a name such as
    "textbook:weight=0", an `Agent`, an object with `choose()` and `observe(arm, reward)`, which is
    copied for each run, or a class or function `(arms, rng=)` that makes such an object.
    `environment` is a name, an `Environment`, or a table of probabilities with a column an arm.
    `seeds` is a count or the seeds themselves. `grid` gives the values to try for some settings:
    each agent plays every combination of those that it has. Feedback comes `delay` choices late.
    """
    world = as_environment(environment, steps)
    entries = _entries(_by_label(agents), _grid(grid))
    seeds = _seeds(seeds)
    delay = whole_number("delay", delay, 0, world.steps)
    if len(seeds) * len(entries) > _MOST_RUNS:
        raise FewbitsError(f"seeds × agents × grid points must be at most {_MOST_RUNS:,}")
    if traces and len(seeds) * len(entries) * world.steps > _MOST_TRACED_STEPS:
        raise FewbitsError(f"traces hold at most {_MOST_TRACED_STEPS:,} choices; use fewer seeds")

    size = min(max(_BATCH_CELLS // (world.steps * world.arms), 1), _MOST_RUNS_A_BATCH)
    players = [entry.player for entry in entries]
    batches = [
        Batch(players, world, seeds[first : first + size], delay, bool(traces))
        for first in range(0, len(seeds), size)
    ]
    ends = curve_steps(world.steps)
    curves = np.zeros((len(entries), 3, len(ends)))
    tallies: list[list[Tally]] = [[] for _ in entries]
    for batch in ordered_map(run_batch, batches, executor=executor, progress=progress):
        for place, tally in enumerate(batch):
            curves[place] += tally.curves
            tallies[place].append(tally._replace(curves=curves[place]))

    results: list[Performance] = []
    for entry, parts in zip(entries, tallies, strict=True):
        results.append(_performance(entry, parts, ends, _reference(entry, results)))
    facts = world.name, world.arms, world.steps, world.switch, delay, len(seeds)
    return Simulation(*facts, ends, tuple(results))


def _seeds(seeds: Any) -> Sequence[int]:
    if not isinstance(seeds, Iterable):
        return range(whole_number("seeds", seeds, 1, _MOST_RUNS))
    listed = list(itertools.islice(seeds, _MOST_RUNS + 1))
    if len(listed) > _MOST_RUNS:
        raise FewbitsError(f"there can be at most {_MOST_RUNS:,} seeds")
    listed = [whole_number("a seed", seed, 0, LARGEST_SEED) for seed in listed]
    if not listed or len(set(listed)) < len(listed):
        raise FewbitsError("give at least one seed, and none twice")
    return listed


def _by_label(agents: Any) -> dict[str, Any]:
    if not isinstance(agents, Mapping):
        listed = agents if type(agents) in (list, tuple) else [agents]
        agents = {}
        for agent in listed:
            label = _label(agent)
            agents[f"{label} {len(agents) + 1}" if label in agents else label] = agent
    if not agents:
        raise FewbitsError("give at least one agent")
    for agent in agents.values():
        if not (isinstance(agent, str | Agent) or is_player(agent) or callable(agent)):
            raise FewbitsError(
                f"an agent is a name, an Agent, or has choose() and observe(); not {agent!r}"
            )
    return {
        str(label): Agent.named(agent) if isinstance(agent, str) else agent
        for label, agent in agents.items()
    }


def _label(agent: Any) -> str:
    if isinstance(agent, Agent):
        return f"{type(agent.belief).__name__} + {type(agent.policy).__name__}"
    return agent if isinstance(agent, str) else getattr(agent, "__name__", type(agent).__name__)


def _grid(grid: Any) -> dict[str, list[Any]]:
    try:
        return {
            name: list(dict.fromkeys(np.ravel(values).tolist()))
            for name, values in ({} if grid is None else grid).items()
        }
    except (AttributeError, TypeError, ValueError):
        raise FewbitsError('grid must be a dict such as {"forgetting": [0.9, 0.99]}') from None


def _entries(agents: Mapping[str, Any], values: Mapping[str, list[Any]]) -> list[_Entry]:
    known = [agent.settings if isinstance(agent, Agent) else {} for agent in agents.values()]
    for name in values:
        if not values[name]:
            raise FewbitsError(f"the grid has no values for {name}")
        if not any(name in settings for settings in known):
            names = ", ".join(dict.fromkeys(itertools.chain(*known))) or "none"
            raise FewbitsError(f"no agent has the setting {name!r}; they have {names}")
    if math.prod(map(len, values.values())) > _MOST_ENTRIES:
        raise FewbitsError(f"a grid has at most {_MOST_ENTRIES:,} points")
    entries = []
    for (label, agent), settings in zip(agents.items(), known, strict=True):
        swept = [name for name in values if name in settings]
        for point in itertools.product(*(values[name] for name in swept)):
            changes = dict(zip(swept, point, strict=True))
            entries.append(_Entry(label, changes, agent.replace(**changes) if swept else agent))
    return entries


def _reference(entry: _Entry, earlier: Sequence[Performance]) -> Performance | None:
    """The first agent's result at the same point of the grid."""
    if not earlier or entry.agent == earlier[0].agent:
        return None
    shared = earlier[0].settings.keys() & entry.settings.keys()
    return next(r for r in earlier if all(r.settings[n] == entry.settings[n] for n in shared))


def _mean_and_interval(values: Array) -> tuple[float, tuple[float, float]]:
    interval = judge(values).interval if len(values) > 1 else (math.nan, math.nan)
    return float(values.mean()), interval


def _performance(
    entry: _Entry, tallies: Sequence[Tally], ends: Array, reference: Performance | None
) -> Performance:
    regrets = np.concatenate([tally.regrets for tally in tallies])
    recoveries = np.concatenate([tally.recoveries for tally in tallies])
    actions = np.concatenate([tally.actions for tally in tallies])
    traces = np.concatenate([tally.traces for tally in tallies], axis=1)
    regret_curve, squares, best_pulls = tallies[-1].curves / len(regrets)
    error = np.sqrt(np.maximum(squares - regret_curve**2, 0) / max(len(regrets) - 1, 1))
    paired = _mean_and_interval(regrets - reference.regrets) if reference else (None, None)
    return Performance(
        entry.name,
        entry.agent,
        entry.settings,
        *_mean_and_interval(regrets),
        *_mean_and_interval(recoveries),
        reference.name if reference else None,
        paired[0],
        paired[1],
        regrets,
        recoveries,
        regret_curve,
        error,
        best_pulls / np.diff(ends, prepend=0),
        Traces(actions, *traces) if actions.size else None,
    )
