"""Explains a live bandit's next choice."""

import numpy as np

from fewbits.agents import change_points as layout
from fewbits.agents.change_points import FIRST_ARM, NOTES, PACES, TOGETHER, WORLD
from fewbits.agents.ledger import Arm
from fewbits.agents.live import RUNNER
from fewbits.agents.record import Record
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array

_BISECTIONS = 40


@frozen
class ArmStatus(Result):
    """An arm's estimated rate with its 95% credible interval, and its two terms in nats.

    `change_probability` is the chance that its rate changed within the recent choices.
    """

    arm: Arm
    estimate: float
    interval: tuple[float, float]
    epistemic: float
    pragmatic: float
    change_probability: float


@frozen
class Status(Result):
    """Why the `next` choice is what it is: that arm has the highest sum of its two terms.

    `change_probability` is the chance that any rate changed within the last `recent` choices.
    `waiting` counts open choices with no feedback, and `held` rewards that will count on expiry.
    """

    next: Arm
    arms: tuple[ArmStatus, ...]
    change_probability: float
    recent: int
    choices: int
    waiting: int
    held: int
    window: int
    default_reward: float | None


def explain(record: Record, belief: Array, recent: int) -> Status:
    """The status of a bandit whose next choice will start from `belief`, which this uses up."""
    values = np.empty((len(record.arms), 3))
    RUNNER.appraise(belief, values)
    posterior = belief[WORLD, layout.POSTERIOR : layout.POSTERIOR + 2, :PACES]
    # The chance of each slot, as tracks × hazards × slots.
    slots = belief[TOGETHER:, :PACES] * belief[TOGETHER:, layout.STAY, :PACES, None]
    intervals = _intervals(belief, posterior[0] @ slots[0], posterior[1] @ slots[1:])
    steady = _unchanged(belief, slots, record.choices - recent)
    steady_together = posterior[0] @ steady[0]
    changes = np.clip(1 - steady_together - steady[1:] @ posterior[1], 0, 1)
    any_change = np.clip(1 - steady_together - steady[1:].prod(axis=0) @ posterior[1], 0, 1)
    rows = zip(record.arms, values.tolist(), intervals.tolist(), changes.tolist(), strict=True)
    held = sum(choice.reward is not None for choice in record.ledger.open.values())
    return Status(
        record.arms[RUNNER.choose(belief, record.key)],
        tuple(
            ArmStatus(arm, mean, (low, high), epistemic, pragmatic, change)
            for arm, (mean, epistemic, pragmatic), (low, high), change in rows
        ),
        float(any_change),
        recent,
        record.choices,
        len(record.ledger.open) - held,
        held,
        record.window,
        record.default_reward,
    )


def _unchanged(belief: Array, slots: Array, since: int) -> Array:
    """For each track and hazard, the chance of no change after choice number `since`."""
    tracks = belief[TOGETHER:]
    # A change before the first choice is no change.
    since = max(since, 1)
    old = tracks[:, layout.STARTS] <= since + 0.5
    # Of the changes past the frontier, those up to `since` are not recent either.
    unseen = np.maximum(belief[WORLD, NOTES, layout.CLOCK] - tracks[:, NOTES, layout.FRONTIER], 1)
    before = np.maximum(since - tracks[:, NOTES, layout.FRONTIER], 0)
    stay = tracks[:, layout.STAY, :PACES]
    unchanged: Array = (slots * old[:, None]).sum(axis=2)
    return unchanged + stay ** np.maximum(1 - before / unseen, 0)[:, None] - stay  # type: ignore[no-any-return]


def _intervals(belief: Array, shared: Array, own: Array) -> Array:
    """The 2.5% and 97.5% points of each arm's mixture of Beta distributions."""
    from scipy.special import betainc

    arms = belief[FIRST_ARM:]
    weights = np.hstack([own, np.broadcast_to(shared, own.shape)])
    weights = np.hstack([weights, 1 - weights.sum(axis=1, keepdims=True)])
    alpha, beta = (
        np.hstack(
            [arms[:, layout.OWN + row], arms[:, layout.SHARED + row], np.zeros((len(arms), 1))]
        )
        + belief[WORLD, NOTES, layout.PRIOR_ALPHA + row]
        for row in range(2)
    )
    points = np.full((2, len(arms)), 0.5)
    for halving in range(2, _BISECTIONS):
        below = (weights * betainc(alpha, beta, points[..., None])).sum(axis=2)
        points += np.where(below < [[0.025], [0.975]], 1, -1) * 0.5**halving
    return points.T
