"""What experiments found, and its pages. They are here because views cannot import experiments."""

import math
from collections.abc import Sequence

from fewbits.core.result import Result, frozen
from fewbits.core.verdicts import Verdict
from fewbits.experiments.design import Check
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
