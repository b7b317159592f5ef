"""The regret tables of docs/bandit-regret.md: `python benchmarks/bandit_regret.py [--write]`.

Baselines are tuned on seeds from 10⁶, as the default agent was, and reported on seeds from 0.
"""

import functools
import re
import sys
from pathlib import Path

import numpy as np

import fewbits
from fewbits.agents.environments import ENVIRONMENTS, drifting, redrawn

PAGE = Path(__file__).parents[1] / "docs" / "bandit-regret.md"
TUNING_SEED = 10**6

MEMORIES = [
    "{}",
    *(f"discounted-{{}}:forgetting={rho}" for rho in (0.9, 0.95, 0.98, 0.99, 0.995, 0.999, 0.9998)),
    *(f"sliding-{{}}:window={size}" for size in (50, 100, 200, 500, 1000, 2000, 5000)),
]


def with_scale(name, scale):
    return f"{name}{',' if ':' in name else ':'}scale={scale}"


def baselines(ucb_scales, kl_scale):
    return [
        *(memory.format("thompson") for memory in MEMORIES),
        *(with_scale(memory.format("ucb"), scale) for memory in MEMORIES for scale in ucb_scales),
        *(
            f"glr-klucb:false_alarm={alarm},forced={forced},scale={kl_scale}"
            for alarm in (0.01, 0.1)
            for forced in (0, 0.02)
        ),
    ]


USUAL = baselines([0.5], 1)
GREEDY = [memory.format("greedy") for memory in MEMORIES]
WIDE = list(dict.fromkeys(USUAL + baselines([0.02, 0.125, 0.25], 0.5) + GREEDY))


def seasons(rng, steps):
    phases = rng.random(4) + np.arange(steps)[:, None] / 2500
    return 0.5 + 0.3 * np.sin(2 * np.pi * phases)


def fading(rng, steps):
    return rng.uniform(0.3, 0.9, 5) * np.exp(-np.arange(steps)[:, None] / rng.uniform(2e3, 2e4, 5))


def burst(rng, steps):
    """Calm, but for a middle fifth in which all arms are often redrawn."""
    changes = (rng.random(steps) < 0.01) & (np.abs(np.arange(steps) / steps - 0.5) < 0.1)
    return rng.random((changes.sum() + 1, 4))[changes.cumsum()]


def clicks(rng, steps):
    return 0.05 + 0.1 * redrawn(rng, steps, arms=5, hazard=1e-4, together=False)


# None of these was looked at while the default agent was being tuned.
UNSEEN = {
    "two arms, 0.7 and 0.3, swapped every 250": ([[0.7, 0.3], [0.3, 0.7]] * 10, 5000),
    "four seasonal arms": (seasons, 10_000),
    "five fading arms": (fading, 10_000),
    "calm, then a burst of changes": (burst, 10_000),
    "five arms of 5–15%, each redrawn": (clicks, 20_000),
    "thirty arms, each redrawn": (
        functools.partial(redrawn, arms=30, hazard=2e-4, together=False),
        5000,
    ),
    "six slowly drifting arms": (functools.partial(drifting, arms=6, size=0.003), 10_000),
    "four fixed arms, 0.30 to 0.36": ([0.30, 0.32, 0.34, 0.36], 20_000),
}
RARE = {
    "1.0%, 1.2% and 1.5%": ([0.010, 0.012, 0.015], 100_000),
    "the same, reversed half-way": ([[0.010, 0.012, 0.015], [0.015, 0.012, 0.010]], 100_000),
    "0.5%, 1% and 2%, reversed half-way": ([[0.005, 0.01, 0.02], [0.02, 0.01, 0.005]], 100_000),
}
DELAYED = [("switching", 10), ("switching", 50), ("switching-long", 100), ("each-redrawn", 100)]


def regrets(agents, world, choices, *, first_seed=0, delay=0):
    """Each agent's result over as many runs as fit in so many choices."""
    runs = max(choices // world.steps, 4)
    seeds = range(first_seed, first_seed + runs)
    found = fewbits.simulate(list(dict.fromkeys(agents)), world, seeds=seeds, delay=delay)
    return {result.name: result for result in found.results}


def tuning(world, candidates, delay=0):
    found = regrets(candidates, world, 200_000, first_seed=TUNING_SEED, delay=delay)
    return {name: result.regret for name, result in found.items()}


def geometric_mean(values):
    return float(np.exp(np.log(list(values)).mean()))


def cell(result):
    return f"{result.regret:,.1f} ± {result.regret_interval[1] - result.regret:.1f}"


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def compared(found, name):
    ratio = found["default"].regret / found[name].regret
    return [f"{found[name].regret:,.1f} `{name}`", f"{ratio:.2f}"]


def table(cases, single=None):
    """A table of (label, world, delay) cases.

    `single` names one baseline each from USUAL and WIDE. An empty list is filled with the best.
    """
    tuned = [tuning(world, WIDE, delay) for _, world, delay in cases]
    if single == []:
        for group in (USUAL, WIDE):
            single.append(min(group, key=lambda name: geometric_mean(t[name] for t in tuned)))
    rows, results = [], []
    for (label, world, delay), scores in zip(cases, tuned, strict=True):
        best = [min(group, key=scores.get) for group in (USUAL, WIDE)]
        found = regrets(
            ["default", *best, *(single or ["thompson"])], world, 1_000_000, delay=delay
        )
        row = [label, cell(found["default"]), *compared(found, best[0]), *compared(found, best[1])]
        rows.append(row + [f"{found[name].regret:,.1f}" for name in single or ["thompson"]])
        results.append([found[name].regret for name in ["default", *best, *(single or [])]])
    header = ["Environment", "Default", "Tuned, usual", "Ratio", "Tuned, wide", "Ratio"]
    if not single:
        return markdown([*header, "Thompson"], rows)
    ours, *others = (geometric_mean(column) for column in zip(*results, strict=True))
    last = [f"{others[0]:.1f}", f"{ours / others[0]:.2f}", f"{others[1]:.1f}"]
    last += [f"{ours / others[1]:.2f}", f"{others[2]:.1f}", f"{others[3]:.1f}"]
    rows.append(["**Geometric mean**", f"{ours:.1f}", *last])
    notes = [
        f"{1 - ours / other:.0%} below the single {group} setting (`{name}`)"
        for group, name, other in zip(("usual", "wide"), single, others[2:], strict=True)
    ]
    text = markdown([*header, "Single, usual", "Single, wide"], rows)
    return f"{text}\nThe default's geometric mean is {notes[0]}, and {notes[1]}.\n"


def own(worlds, delay=0):
    return [(label, fewbits.Environment(*world), delay) for label, world in worlds.items()]


def sections():
    single = []
    yield "standard", table([(name, world, 0) for name, world in ENVIRONMENTS.items()], single)
    yield "unseen", table(own(UNSEEN), single)
    late = [(f"{name}, {delay} late", ENVIRONMENTS[name], delay) for name, delay in DELAYED]
    label, world, _ = own(RARE)[-1]
    yield "late and rare", table([*late, *own(RARE), (f"{label}, 1,000 late", world, 1000)])


if __name__ == "__main__":
    for name, text in sections():
        print(text, flush=True)
        if "--write" in sys.argv:
            marked = re.compile(rf"(<!-- {name} -->\n).*?(<!-- end -->)", re.DOTALL)
            PAGE.write_text(marked.sub(rf"\g<1>{text}\g<2>", PAGE.read_text()))
