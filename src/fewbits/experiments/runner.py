"""Finds experiments, runs them, and computes their verdicts."""

import importlib
import math
import pkgutil
from collections.abc import Sequence
from concurrent.futures import Executor
from types import ModuleType

from fewbits.core.errors import MissingExtraError, one_of, whole_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Progress
from fewbits.core.verdicts import Verdict
from fewbits.experiments import claims
from fewbits.experiments.design import Check, Setting
from fewbits.views.pages import Block, Grid, Heading, Page, describe


@frozen
class Outcome(Result):
    """An experiment's claim, its checks and the verdict, or else why it was `skipped`."""

    name: str
    claim: str
    verdict: Verdict | None
    checks: tuple[Check, ...]
    skipped: str | None = None
    _blocks: Sequence[Block] = ()


@frozen
class Outcomes(Result):
    """Several experiments."""

    experiments: tuple[Outcome, ...]


def names() -> list[str]:
    """Every experiment."""
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(claims.__path__)]


def claim_of(name: str) -> str:
    """What an experiment claims, before it runs."""
    return " ".join(str(_module(name).__doc__).split("\n\n")[0].split())


def run_experiment(
    name: str,
    *,
    seed: int = 0,
    quick: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Outcome:
    """Test the claim called `name` over many seeds, or over a few small runs if `quick`."""
    setting = Setting(whole_number("seed", seed), quick, executor, progress)
    checks, blocks = _module(name).run(setting)
    method = [" ".join(part.split()) for part in str(_module(name).__doc__).split("\n\n")[1:]]
    return Outcome(name, claim_of(name), overall(checks), tuple(checks), None, [*method, *blocks])


def run_or_skip(name: str, setting: Setting) -> Outcome:
    """Run an experiment, or record that its extra is missing."""
    try:
        return run_experiment(name, **setting._asdict())
    except MissingExtraError as error:
        return Outcome(name, claim_of(name), None, (), skipped=str(error))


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


def _check_row(check: Check) -> list[str]:
    found = check.comparison
    above, below = found.claimed
    if math.isinf(above) or math.isinf(below):
        claimed = f"> {above:.4g}" if math.isinf(below) else f"< {below + 0:.4g}"
    else:
        claimed = f"{above:.4g} to {below:.4g}"
    return [
        "Control: " * check.control + check.statement,
        claimed,
        f"{found.mean:.4g}",
        "{:.4g} to {:.4g}".format(*found.interval),
        f"{found.runs:,}",
        found.verdict,
    ]


@describe.register
def _outcome_page(outcome: Outcome) -> Page:
    if outcome.skipped:
        return Page(outcome.name, [f"Claim: {outcome.claim}"], f"Not run: {outcome.skipped}")
    header = ("check", "claimed", "mean", "95% interval", "runs", "verdict")
    checks = Grid("", header, [_check_row(check) for check in outcome.checks])
    blocks = [f"Claim: {outcome.claim}", checks, *outcome._blocks]
    return Page(outcome.name, blocks, str(outcome.verdict))


@describe.register
def _outcomes_page(outcomes: Outcomes) -> Page:
    rows = [(each.name, each.claim, each.verdict or "not run") for each in outcomes.experiments]
    blocks: list[Block] = [Grid("", ("experiment", "claim", "verdict"), rows, text_columns=3)]
    for outcome in outcomes.experiments:
        page = _outcome_page(outcome)
        blocks += [Heading(f"{page.title}: {page.conclusion}"), *page.blocks]
    return Page("Experiments", blocks)
