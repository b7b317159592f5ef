"""The page of a live bandit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fewbits.agents.status import ArmStatus, Status
from fewbits.core.text import counted
from fewbits.views.pages import Block, Chart, Grid, Page, chart_label, describe

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ARMS_DRAWN = 20


def _value(arm: ArmStatus) -> float:
    return arm.epistemic + arm.pragmatic


def _reason(status: Status) -> str:
    chosen = next(arm for arm in status.arms if arm.arm == status.next)
    if sum(_value(arm) == _value(chosen) for arm in status.arms) > 1:
        return "drawn by lot from arms that tie"
    if chosen.estimate == max(arm.estimate for arm in status.arms):
        return "which has the best estimate"
    return "to learn more about it"


@describe.register
def _page(status: Status) -> Page:
    facts = [f"{counted(status.choices, 'choice')} so far."]
    if status.waiting:
        facts.append(f"Open without feedback: {status.waiting:,}.")
    if status.default_reward is not None:
        facts.append(
            f"A choice counts {counted(status.window, 'choice')} later, with a reward of "
            f"{status.default_reward:g} if none came. Rewards held until then: {status.held:,}."
        )
    rows = [
        (
            str(arm.arm),
            f"{arm.estimate:#.3g}",
            "{:#.3g} to {:#.3g}".format(*arm.interval),
            f"{arm.epistemic:.4f}",
            f"{arm.pragmatic:.4f}",
            f"{_value(arm):.4f}",
            f"{arm.change_probability:.0%}",
        )
        for arm in status.arms
    ]
    header = ("arm", "estimate", "95% interval", "epistemic", "pragmatic", "sum", "changed")
    shown = sorted(status.arms, key=_value, reverse=True)[:_ARMS_DRAWN]
    labels, size = [chart_label(arm.arm) for arm in shown], (7.5, 1.4 + 0.3 * len(shown))

    def draw_rates(ax: Axes) -> None:
        ax.hlines(range(len(shown)), *zip(*(arm.interval for arm in shown), strict=True))
        ax.plot([arm.estimate for arm in shown], range(len(shown)), "o")
        ax.set_yticks(range(len(shown)), labels)
        ax.set(xlabel="rate, with its 95% interval", ylim=(len(shown) - 0.5, -0.5))

    def draw_terms(ax: Axes) -> None:
        least = min(arm.pragmatic for arm in shown)
        pragmatic = [arm.pragmatic - least for arm in shown]
        ax.barh(range(len(shown)), pragmatic, label="pragmatic, above the lowest")
        ax.barh(range(len(shown)), [a.epistemic for a in shown], left=pragmatic, label="epistemic")
        ax.set_yticks(range(len(shown)), labels)
        ax.set(xlabel="nats", ylim=(len(shown) - 0.5, -0.5))
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1))

    blocks: list[Block] = [
        " ".join(facts),
        Grid("", header, rows),
        "The two terms are in nats, and the highest sum is chosen. The probability that a rate "
        f"changed in the last {counted(status.recent, 'choice')} is "
        f"{status.change_probability:.0%}.",
        Chart("Estimates", draw_rates, size),
        Chart("The two terms", draw_terms, size),
    ]
    return Page("Bandit", blocks, f"Next: {status.next}, {_reason(status)}.")
