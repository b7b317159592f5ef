"""The epistemic term pays only above a frontier of forgetting, ρ*, between 0.90 and 0.99.

The textbook agent plays the switching task with λ = 1 and with λ = 0, for ρ from 0.90 to 1 in 21
steps, forgetting on all arms or on the pulled one alone. The checks are for all arms. A frontier is
the least ρ from which λ = 1 has less regret at every higher ρ too. A second sweep varies the
preference c at ρ = 0.99. The control uses the fact that choices depend only on λ / ln(c / (1 − c)).
"""

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from fewbits.agents.simulation import Performance, Simulation, simulate
from fewbits.core.verdicts import compare
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.experiments.textbook import PAIR, REFERENCE_SEEDS
from fewbits.views.agents.simulation import draw_sweep
from fewbits.views.pages import Block, Chart, Grid

_FORGETTING = np.linspace(0.9, 1, 21).round(3).tolist()
_PREFERENCES = [0.51, 0.53, 0.55, 0.6, 0.7, 0.8, 0.9, 0.99]
_MODES = {"all arms": False, "the pulled arm": True}
_SAME_RATIO = f"textbook:preference=0.9,weight={math.log(9) / math.log(1.5)}"


def _pairs(sweep: Simulation) -> list[tuple[Performance, Performance]]:
    """The results of λ = 1 and λ = 0 at each ρ."""
    half = len(sweep.results) // 2
    return list(zip(sweep.results[:half], sweep.results[half:], strict=True))


def _frontier(wins: Sequence[bool]) -> str:
    first = max((place + 1 for place, won in enumerate(wins) if not won), default=0)
    if first == len(wins):
        return "none"
    return f"{_FORGETTING[first]:.3f}" + " or below" * (first == 0)


def _findings(mode: str, sweep: Simulation, five: Simulation) -> list[Block]:
    gaps = [compare(a.regrets, b.regrets) for a, b in _pairs(sweep)]
    wins = [int((a.regrets < b.regrets).sum()) for a, b in _pairs(five)]
    rows = [
        (
            f"{rho:.3f}",
            *(f"{result.regret:.1f}" for result in pair),
            f"{gap.mean:+.1f} ± {gap.interval[1] - gap.mean:.1f}",
            str(won),
        )
        for rho, pair, gap, won in zip(_FORGETTING, _pairs(sweep), gaps, wins, strict=True)
    ]
    unanimous = [won == len(REFERENCE_SEEDS) for won in wins]
    all_five = [f"{rho:.3f}" for rho, won in zip(_FORGETTING, unanimous, strict=True) if won]
    title = f"Regret when forgetting on {mode}"
    return [
        Grid(title, ("ρ", *PAIR, "difference", "wins on five seeds"), rows),
        f"ρ* in the mean: {_frontier([gap.mean < 0 for gap in gaps])}. With 95% confidence: "
        f"{_frontier([gap.interval[1] < 0 for gap in gaps])}. On all five reference seeds at once: "
        f"{_frontier(unanimous)}. Values of ρ where all five win: {', '.join(all_five) or 'none'}.",
        Chart(title, functools.partial(draw_sweep, sweep.results, "forgetting")),
    ]


def run(setting: Setting) -> Findings:
    play: Callable[..., Simulation] = functools.partial(
        simulate, seeds=setting.seeds(500, quick=16), **setting.work
    )
    grid, sweeps = {"forgetting": _FORGETTING}, []
    blocks: list[Block] = []
    for mode, pulled_only in _MODES.items():
        agents = {label: f"{agent},pulled_only={pulled_only}" for label, agent in PAIR.items()}
        sweeps.append(play(agents, grid=grid))
        blocks += _findings(mode, sweeps[-1], simulate(agents, seeds=REFERENCE_SEEDS, grid=grid))

    by_preference = play({"λ = 1": "textbook"}, grid={"preference": _PREFERENCES}).results
    rows = [
        (f"{r.settings['preference']:g}", f"{r.regret:.1f}", f"{r.recovery:.3f}")
        for r in by_preference
    ]
    title = "λ = 1 by preference"
    blocks.append(Grid(title, ("c", "regret", "recovery"), rows))
    blocks.append(Chart(title, functools.partial(draw_sweep, by_preference, "preference")))

    regrets = dict(zip(_FORGETTING, _pairs(sweeps[0]), strict=True))
    checks = []
    for rho, pays in ((0.9, False), (0.99, True), (0.995, True), (1.0, True)):
        curious, greedy = regrets[rho]
        found = compare(curious.regrets, greedy.regrets, claim="less" if pays else "greater")
        checks.append(
            Check(f"at ρ = {rho:g}, λ = 1 has {'less' if pays else 'more'} regret", found)
        )
    rescaled = play(_SAME_RATIO).results[0]
    same = compare(rescaled.regrets, regrets[0.99][0].regrets, claim="equal", margin=0.5)
    checks.append(Check("c = 0.9 with λ scaled to match changes nothing", same, control=True))
    return Findings(checks, blocks)
