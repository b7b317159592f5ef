"""Information about a coin's rate."""

import math
from typing import Any

import numpy as np

from fewbits.agents.plain import load, spread, step, total

# x·(ψ(x+1) − ln x) = ½ + u·P(u), with u = 1/(x+1). These are the coefficients of P, highest first:
# its Chebyshev interpolant on 0 ≤ u ≤ ½, which is within 2e-9 for x ≥ 1 and needs no logarithm.
_SERIES = (
    -0.1055091798024112,
    0.10782962629455495,
    -0.09115458015086521,
    0.0056670437162433295,
    -0.042032885938751284,
    -0.05785248661400765,
    -0.07502406842735074,
    -0.08333287554687296,
    -0.08333333475022417,
)
# Rows that spread α and β over the lanes α, β and α + β, and that give those lanes their signs.
_LANES = np.array([[1.0, 0, 1, 1], [0, 1, 1, 1], [1, 1, -1, 0]])


@step
def _series(u: Any) -> Any:
    """½ + u·P(u), for a number or a vector. Odd and even powers are summed side by side."""
    square = u * u
    odd, even = square * _SERIES[0] + _SERIES[2], square * _SERIES[1] + _SERIES[3]
    odd, even = odd * square + _SERIES[4], even * square + _SERIES[5]
    odd, even = odd * square + _SERIES[6], even * square + _SERIES[7]
    return (odd * square + _SERIES[8]) * u + (even * square + 0.5)


@step
def _excess(x: float) -> float:
    """x·(ψ(x+1) − ln x), for x > 0."""
    if x >= 1.0:
        return float(_series(1.0 / (x + 1.0)))
    return x * ((float(_series(1.0 / (x + 2.0))) - 1.0) / (x + 1.0) + math.log(1.0 + 1.0 / x))


@step
def information_gain(alpha: float, beta: float) -> float:
    """H(p) − E[H(θ)] in nats, for θ ~ Beta(α, β) with mean p.

    E[H(θ)] = ψ(n+1) − p·ψ(α+1) − (1−p)·ψ(β+1), with n = α + β. Pairing each ψ with its logarithm
    from H(p) leaves no cancellation, however large the counts.
    """
    if min(alpha, beta) < 1.0:
        return (_excess(alpha) + _excess(beta) - _excess(alpha + beta)) / (alpha + beta)
    counts = load(_LANES, 0, 4) * alpha + load(_LANES, 4, 4) * beta
    excess = _series(spread(1.0, 4) / (counts + 1.0))
    return float(total(excess * load(_LANES, 8, 4))) * (1.0 / (alpha + beta))


@step
def divergence(p: float, q: float) -> float:
    """The Kullback-Leibler divergence of a coin of rate `q` from one of rate `p`, in nats."""
    heads = p * math.log(p / q) if p > 0.0 else 0.0
    tails = (1.0 - p) * math.log((1.0 - p) / (1.0 - q)) if p < 1.0 else 0.0
    return heads + tails
