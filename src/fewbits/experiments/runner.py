"""Finds experiments, runs them, and computes their verdicts."""

import importlib
import pkgutil
from collections.abc import Sequence
from concurrent.futures import Executor
from types import ModuleType
from typing import Any

from fewbits.core.errors import MissingExtraError, one_of
from fewbits.core.randomness import draw_seed
from fewbits.core.types import Progress, Rng
from fewbits.core.verdicts import Verdict
from fewbits.experiments import claims
from fewbits.experiments.design import Check, Setting
from fewbits.experiments.outcomes import Outcome, Outcomes

_SEEDS = 2**32


def names() -> list[str]:
    """Every experiment."""
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(claims.__path__)]


def claim_of(name: str) -> str:
    """What an experiment claims, before it runs."""
    return " ".join(str(_module(name).__doc__).split("\n\n")[0].split())


def run_experiment(
    name: str,
    *,
    rng: Rng = 0,
    quick: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Test the claim called `name` over many seeds, or over a few small runs if `quick`."""
    # Runs take their seeds from multiples of this one, which must fit 64 bits.
    seed = rng if isinstance(rng, int) and 0 <= rng < _SEEDS else draw_seed(rng) % _SEEDS
    checks, blocks = _module(name).run(Setting(seed, quick, executor, progress))
    method = [" ".join(part.split()) for part in str(_module(name).__doc__).split("\n\n")[1:]]
    return Outcome(name, claim_of(name), overall(checks), tuple(checks), None, [*method, *blocks])


def run_all(**options: Any) -> Outcomes:
    """Run every experiment with these options. One whose extra is missing says so."""
    outcomes = []
    for name in names():
        try:
            outcomes.append(run_experiment(name, **options))
        except MissingExtraError as error:
            outcomes.append(Outcome(name, claim_of(name), None, (), skipped=str(error)))
    return Outcomes(tuple(outcomes))


def overall(checks: Sequence[Check]) -> Verdict:
    """A claim needs all its checks. If a control fails, the rest prove nothing either way."""
    if any(c.control and c.comparison.verdict is not Verdict.CONFIRMED for c in checks):
        return Verdict.INCONCLUSIVE
    verdicts = {check.comparison.verdict for check in checks}
    if Verdict.FALSIFIED in verdicts:
        return Verdict.FALSIFIED
    return Verdict.CONFIRMED if verdicts == {Verdict.CONFIRMED} else Verdict.INCONCLUSIVE


def _module(name: str) -> ModuleType:
    one_of("the experiment", name, names())
    return importlib.import_module(f"{claims.__name__}.{name.replace('-', '_')}")
