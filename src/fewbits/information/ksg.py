"""The estimator of Kraskov, Stögbauer and Grassberger, for any mix of numbers, ties and labels.

Each row's term is what KSG would give on average if ties in distance were broken at random. That
is KSG itself on tie-free numbers, Frenzel and Pompe's form under a condition, Ross's between
numbers and labels, and Grassberger's bias-corrected count on an atom.
"""

import math
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array
from fewbits.information.neighbours import Counts, count_margins, nearest
from fewbits.information.ties import count_distinct
from fewbits.information.variables import NO_CELLS, Variable, join

# One row's counts: strictly inside its radius, and inside or on it.
Ball = tuple[int, int]

# Neighbours overlap, which about doubles the variance that independent terms would give.
_OVERLAP = 2.0


class Estimate(NamedTuple):
    """Nats, their standard error if the truth were 0, and whether they hit their ceiling.

    `chance` bounds how often noise would pack some small class as tightly.
    """

    nats: float
    noise: float = 0.0
    saturated: bool = False
    chance: float = 1.0


def ksg(
    x: Variable, y: Variable, given: Variable | None, k: int, executor: Executor | None = None
) -> Estimate:
    """I(x; y | given), which may come out negative."""
    z = given or Variable(x.coordinates[:0])
    every = join([x, y, z])
    if distinct := count_distinct(every, ([x, z], [y, z], [z]), k):
        sizes, (joint, xs, ys, zs) = distinct
    else:
        sizes, (radius, joint) = NO_CELLS, nearest(every.coordinates, every.cells, k, executor)
        xs, ys, zs = count_margins(x, y, z, radius, executor)
    nats, variance, at_ceiling = _sum_terms(k, joint, xs, ys, zs, sizes, np.empty(x.n + 1))
    return Estimate(nats / x.n, math.sqrt(max(variance, 0)) / x.n, at_ceiling > x.n / 4)


@step
def _digamma_gap(low: float, high: float) -> float:
    """ψ(low) − ψ(high), to five places."""
    gap = 0.0
    while low < 3:
        gap += 1 / high - 1 / low
        low, high = low + 1, high + 1
    a, b = 1 / low, 1 / high
    series = (a - b) / 2 + (a * a - b * b) / 12 - (a**4 - b**4) / 120
    return gap + math.log(low * b) - series


@step
def _third_moment(mean: float, variance: float) -> float:
    """The third central moment of a Beta variable."""
    return 2 * variance * variance * (1 - 2 * mean) / (mean * (1 - mean) + variance + 1e-300)


@step
def _inner_share(inside: int, within: int) -> tuple[float, float]:
    """The first two moments of the share of a ball's probability that is strictly inside it."""
    if inside == within:
        return 1.0, 1.0
    mean = (inside - 1) / within
    return mean, mean * inside / (within + 1)


@step
def _log_share(inner: float, inner_square: float, place: int, tied: int) -> float:
    """E ln W: W = U + (1 − U)·T is the share of a ball that its k-th neighbour encloses.

    U is the share strictly inside, given by two moments. The neighbour comes `place`-th among the
    `tied` rows on the surface, so T is Beta. W is taken as Beta too, with its skew corrected.
    """
    if not inner < 1:
        return 0.0
    u, t = inner, place / (tied + 1)
    p, q = 1 - t, 1 - u
    u_variance, t_variance = min(max(inner_square - u * u, 0.0), u * q), t * p / (tied + 2)
    u_third, t_third = _third_moment(u, u_variance), _third_moment(t, t_variance)
    mean = u + q * t
    variance = p * p * u_variance + q * q * t_variance + u_variance * t_variance
    third = (
        p * (p * p + 3 * t_variance) * u_third
        + q * (q * q + 3 * u_variance) * t_third
        - 6 * p * q * u_variance * t_variance
        - u_third * t_third
    )
    weight = mean * p * q / variance - 1
    skew = (third - _third_moment(mean, variance)) / (3 * mean**3)
    return _digamma_gap(mean * weight, weight) + skew


@step
def _term(k: int, joint: Ball, x: Ball, y: Ball, z: Ball, psi: Array) -> float:
    """One row's information, where its k-th neighbour is at some distance."""
    tied = joint[1] - joint[0]
    if tied == 1 and max(x[1] - x[0], y[1] - y[0], z[1] - z[0]) == 1:
        return float(psi[k] + psi[z[0]] - (psi[x[0]] + psi[y[0]]))
    (x_share, x_square), (y_share, y_square) = _inner_share(*x), _inner_share(*y)
    z_share, z_square = _inner_share(*z)
    inner, square = 0.0, 0.0
    if z_share:
        inner, square = x_share * y_share / z_share, x_square * y_square / z_square
    enclosed = _log_share(inner, square, k + 1 - joint[0], tied)
    return float(psi[k] + psi[z[1]] - (psi[x[1]] + psi[y[1]]) - enclosed)


@step
def _ball(counts: Counts, row: int) -> Ball:
    return counts.inside[row], counts.within[row]


@kernel
def _sum_terms(
    k: int, joints: Counts, xs: Counts, ys: Counts, zs: Counts, sizes: Array, psi: Array
) -> tuple[float, float, int]:
    """`xs` and `ys` count together with the condition, and `zs` counts the condition alone.

    Each row stands for as many as `sizes` says, if it is not empty.
    """
    # Euler's constant cancels from every term, so `psi` leaves it out.
    psi[1] = harmonic = 0.0
    for i in range(1, len(psi) - 1):
        harmonic += 1 / i
        psi[i + 1] = harmonic
    nats, variance, at_ceiling = 0.0, 0.0, 0
    for row in range(len(joints.within)):
        joint, x, y, z = _ball(joints, row), _ball(xs, row), _ball(ys, row), _ball(zs, row)
        rarer, overlap = min(x[1], y[1]), _OVERLAP
        rows = sizes[row] if len(sizes) else 1
        if joint[1] <= k:
            # Too few rows share all the labels. Hold the rarer side's, and let the other's go.
            if rarer <= k:
                continue
            term = _term(k, (joint[0], rarer), (rarer, rarer), (max(x[0], y[0]), z[1]), z, psi)
        elif joint[0] == 0 or joint[0] == joint[1]:
            # An atom. Summed over rows, this variance is that of a χ² statistic.
            term, overlap = psi[joint[1]] + psi[z[1]] - (psi[x[1]] + psi[y[1]]), 0.0
            variance += rows * (1 / joint[1] + 1 / z[1] - (1 / x[1] + 1 / y[1])) / 2
        else:
            term = _term(k, joint, x, y, z, psi)
            at_ceiling += rows * (max(x[0], y[0]) <= k + 1 and z[0] > 8 * (k + 1))
        if rarer <= min(4 * k, z[1] // 20) or (not overlap and joint[1] < min(2 * k, rarer)):
            # The rows of a rare label or a small atom are all each other's neighbours.
            overlap = k + 1.0
        nats += rows * term
        variance += rows * overlap * min(term * term, 1.0)
    return nats, variance, at_ceiling
