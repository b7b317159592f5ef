"""Verdicts computed from confidence intervals."""

import enum
import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from fewbits.core.errors import FewbitsError, one_of, real_number
from fewbits.core.result import Result, frozen


class Verdict(enum.StrEnum):
    """Whether an interval lies inside the claimed range, outside it, or across its edge."""

    CONFIRMED = "CONFIRMED"
    FALSIFIED = "FALSIFIED"
    INCONCLUSIVE = "INCONCLUSIVE"


@frozen
class Comparison(Result):
    """A mean with its interval, judged against the range that was claimed for it."""

    mean: float
    interval: tuple[float, float]
    claimed: tuple[float, float]
    runs: int
    verdict: Verdict


def judge(
    values: ArrayLike,
    *,
    above: float = -math.inf,
    below: float = math.inf,
    confidence: float = 0.95,
) -> Comparison:
    """Judge the claim that the mean of independent runs lies strictly between two bounds."""
    from scipy.special import stdtrit

    runs = np.asarray(values, dtype=float)
    if runs.ndim != 1 or runs.size < 2 or not np.isfinite(runs).all():
        raise FewbitsError("a verdict needs a flat list of at least two finite values, one a run")
    real_number("confidence", confidence, 0, 1, ends=False)
    mean = float(runs.mean())
    error = runs.std(ddof=1) / math.sqrt(runs.size)
    reach = float(stdtrit(runs.size - 1, (1 + confidence) / 2) * error)
    low, high = mean - reach, mean + reach
    if above < low and high < below:
        verdict = Verdict.CONFIRMED
    elif high <= above or low >= below:
        verdict = Verdict.FALSIFIED
    else:
        verdict = Verdict.INCONCLUSIVE
    return Comparison(mean, (low, high), (above, below), runs.size, verdict)


def compare(
    a: ArrayLike,
    b: ArrayLike,
    *,
    claim: Literal["greater", "less", "equal"] = "greater",
    margin: float = 0.0,
    confidence: float = 0.95,
) -> Comparison:
    """Judge a claim about paired runs from Student's interval for the mean of `a − b`.

    "greater" and "less" claim a difference of more than `margin`. "equal" claims one within
    `margin`, which must then be positive. `b` may be a single number.
    """
    one_of("claim", claim, ("greater", "less", "equal"))
    if not margin >= 0 or (claim == "equal" and margin == 0):
        raise FewbitsError(
            'margin must not be negative, and "equal" needs a positive one: '
            "the largest difference that would not matter"
        )
    first, second = np.asarray(a, dtype=float), np.asarray(b, dtype=float)
    if second.ndim and first.shape != second.shape:
        raise FewbitsError(f"paired runs must match, but there are {first.size} and {second.size}")
    above, below = {
        "greater": (margin, math.inf),
        "less": (-math.inf, -margin),
        "equal": (-margin, margin),
    }[claim]
    return judge(first - second, above=above, below=below, confidence=confidence)
