"""With no switch, an agent that values information does about as well as a greedy one.

The textbook agent, with λ = 1 and as greedy, plays three fixed arms for 400 steps and forgets
nothing. "About as well" means regrets within 2 of each other. The controls show that both learn:
choosing at random has a regret of 120.
"""

from fewbits.agents.simulation import simulate
from fewbits.core.verdicts import compare
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.experiments.textbook import REFERENCE_SEEDS, charts, seed_table
from fewbits.views.pages import Block

_AGENTS = {"λ = 1": "textbook:forgetting=1", "greedy": "textbook-greedy:forgetting=1"}
_MARGIN = 2.0
_RANDOM_REGRET = 120.0


def run(setting: Setting) -> Findings:
    simulation = simulate(
        _AGENTS, "stationary", seeds=setting.seeds(5000, quick=300), **setting.work
    )
    curious, greedy = simulation.results
    alike = compare(curious.regrets, greedy.regrets, claim="equal", margin=_MARGIN)
    checks = [Check("the regret of λ = 1 less greedy's is small", alike)]
    for result in simulation.results:
        learnt = compare(result.regrets, _RANDOM_REGRET, claim="less")
        checks.append(Check(f"{result.name} has less regret than chance", learnt, control=True))
    stuck = [f"{r.name} in {(r.recoveries < 0.5).mean():.1%}" for r in simulation.results]
    blocks: list[Block] = [
        seed_table(simulate(_AGENTS, "stationary", seeds=REFERENCE_SEEDS), simulation),
        f"Runs spent mostly on a wrong arm: {', and '.join(stuck)}.",
    ]
    return Findings(checks, [*blocks, *charts(simulation)])
