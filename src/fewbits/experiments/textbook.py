"""What the experiments on the textbook bandit agent share."""

from fewbits.agents.simulation import Simulation
from fewbits.views.pages import Block, Chart, Grid, page_of

PAIR = {"λ = 1": "textbook:weight=1", "λ = 0": "textbook:weight=0"}
REFERENCE_SEEDS = (0, 1, 7, 42, 99)


def seed_table(five: Simulation, many: Simulation) -> Grid:
    """Recovery and regret on each reference seed, beside their means over many."""
    rows = []
    for few, all_runs in zip(five.results, many.results, strict=True):
        recoveries = [*few.recoveries, few.recovery, all_runs.recovery]
        regrets = [*few.regrets, few.regret, all_runs.regret]
        share = "recovery" if five.switch else "best-arm share"
        rows.append([f"{few.name}: {share}", *(f"{value:.3f}" for value in recoveries)])
        rows.append([f"{few.name}: regret", *(f"{value:.1f}" for value in regrets)])
    header = ["seed", *map(str, REFERENCE_SEEDS), "mean of 5", f"of {many.runs:,}"]
    return Grid("Five seeds, and many", header, rows)


def charts(simulation: Simulation) -> list[Block]:
    """The charts of a simulation's page."""
    return [block for block in page_of(simulation).blocks if isinstance(block, Chart)]
