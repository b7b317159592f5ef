"""Without its epistemic term, the free-energy agent is greedy, choice by choice.

The greedy policy is written on its own, and shares no code with expected free energy. Both play
the switching task on the same rewards, with the grid belief and with the closed-form one. Each
check counts the choices of a run that differ, and one such choice in any run is enough to deny it.
The control shows that the count finds the differences of λ = 1.
"""

from fewbits.agents.simulation import simulate
from fewbits.core.verdicts import judge
from fewbits.experiments.design import Check, Findings, Setting

_BELIEFS = {"grid": ("textbook", "textbook-greedy"), "Beta": ("beta", "discounted-greedy")}


def run(setting: Setting) -> Findings:
    seeds = setting.seeds(2000, quick=20)
    checks = []
    for belief, (agent, greedy) in _BELIEFS.items():
        simulation = simulate(
            [greedy, f"{agent}:weight=0", agent], seeds=seeds, traces=True, **setting.work
        )
        plain, ablated, whole = (r.traces.actions for r in simulation.results if r.traces)
        same = judge((ablated != plain).sum(axis=1), below=0.5 / len(seeds))
        other = judge((whole != plain).sum(axis=1), above=0)
        checks.append(Check(f"{belief} belief: λ = 0 never departs from greedy", same))
        checks.append(Check(f"{belief} belief: λ = 1 departs from greedy", other, control=True))
    return Findings(checks)
