"""After the best arm changes, an agent recovers faster if it values information.

The textbook agent plays the switching task with λ = 1 and with λ = 0, on the same rewards. Recovery
is the share of best-arm pulls from the switch on. The controls show that both had found the old
best arm, so that both have something to recover from.
"""

from fewbits.agents.simulation import simulate
from fewbits.core.verdicts import compare
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.experiments.textbook import PAIR, REFERENCE_SEEDS, charts, seed_table

_BEFORE_SWITCH = slice(150, 200)


def run(setting: Setting) -> Findings:
    simulation = simulate(PAIR, seeds=setting.seeds(3000, quick=100), traces=True, **setting.work)
    curious, greedy = simulation.results
    checks = [
        Check("λ = 1 recovers more", compare(curious.recoveries, greedy.recoveries)),
        Check("λ = 1 has less regret", compare(curious.regrets, greedy.regrets, claim="less")),
    ]
    for result in simulation.results:
        assert result.traces is not None
        share = (result.traces.actions[:, _BEFORE_SWITCH] == 0).mean(axis=1)
        statement = f"{result.name} mostly pulls the best arm before the switch"
        checks.append(Check(statement, compare(share, 0, margin=0.5), control=True))
    table = seed_table(simulate(PAIR, seeds=REFERENCE_SEEDS), simulation)
    return Findings(checks, [table, *charts(simulation)])
