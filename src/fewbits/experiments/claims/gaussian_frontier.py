"""For Gaussian data no noisy projection beats the closed form, and raising β moves it down the
frontier to where the slope is β.

Each run draws a covariance for 4 inputs and 3 targets. A general optimiser, which knows only
log-determinants, searches all 4×4 projections at half the first critical β. Projections fitted to
20,000 samples, and random ones, are measured under the true covariance. Values are in bits.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fewbits.bottleneck.gaussian import (
    gaussian_bottleneck,
    gaussian_curve,
    noisy_encoder,
)
from fewbits.bottleneck.gaussian_samples import GaussianBottleneck
from fewbits.core.types import Array
from fewbits.core.units import LN2
from fewbits.core.verdicts import compare, judge
from fewbits.experiments.design import Check, Findings, Setting
from fewbits.views.bottleneck.plane import both_informations, draw_plane
from fewbits.views.pages import Chart

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_INPUTS, _TARGETS, _SAMPLES = 4, 3, 20_000
_SHARES_OF_CRITICAL = np.array([0.03, 0.1, 0.25, 0.5, 0.8, 0.95])


class _Run(NamedTuple):
    covariances: tuple[Array, Array, Array]
    betas: Array
    random_points: Array
    search_gain: float
    least_fall: float
    slope_error: float
    fitted_gap: float
    random_gaps: Array


def _search(covariances: tuple[Array, Array, Array], beta: float, start: Array) -> float:
    from scipy.optimize import minimize

    cov_x, cov_y, cov_xy = covariances
    given_y = cov_x - cov_xy @ np.linalg.solve(cov_y, cov_xy.T)

    def loss(flat: Array) -> float:
        a = flat.reshape(start.shape)
        whole, rest = (np.linalg.slogdet(a @ c @ a.T + np.eye(len(a)))[1] for c in (cov_x, given_y))
        return float(rest - (1 - beta) * whole) / (2 * LN2)

    return -float(minimize(loss, start.ravel()).fun)


def _run(seed: int) -> _Run:
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(_INPUTS + _TARGETS, 10))
    joint = mixing @ mixing.T
    blocks = joint[:_INPUTS, :_INPUTS], joint[_INPUTS:, _INPUTS:], joint[:_INPUTS, _INPUTS:]
    critical = gaussian_bottleneck(*blocks, 1).critical_betas[0]
    best = gaussian_bottleneck(*blocks, critical / 2)
    curve = best.curve(critical * _SHARES_OF_CRITICAL)
    rise = best.frontier(curve.complexity + 1e-6) - best.frontier(curve.complexity - 1e-6)

    def place(projection: Array) -> tuple[float, float]:
        encoder = noisy_encoder(*blocks, 1, projection=projection)
        return encoder.complexity, encoder.relevance

    x, y = np.split(rng.normal(size=(_SAMPLES, 10)) @ mixing.T, [_INPUTS], axis=1)
    fitted = place(GaussianBottleneck(best.beta).fit(x, y).result_.projection)
    scales = np.geomspace(0.03, 1, 20)
    points = np.array([place(scale * rng.normal(size=(2, _INPUTS))) for scale in scales])
    searched = _search(blocks, best.beta, rng.normal(size=(_INPUTS, _INPUTS)))
    return _Run(
        covariances=blocks,
        betas=curve.betas,
        random_points=points,
        search_gain=searched - (best.relevance - best.beta * best.complexity),
        least_fall=min(-np.diff(curve.complexity).max(), -np.diff(curve.relevance).max()),
        slope_error=np.abs(rise / 2e-6 - curve.betas).max(),
        fitted_gap=best.frontier(fitted[0]) - fitted[1],
        random_gaps=best.frontier(points[:, 0]) - points[:, 1],
    )


def run(setting: Setting) -> Findings:
    seeds = setting.seeds(40)
    runs = setting.map(_run, seeds)
    checks = [
        Check(
            "the optimiser's objective minus the closed form's",
            compare([each.search_gain for each in runs], 0, claim="equal", margin=1e-6),
        ),
        Check(
            "the least fall of either information, as β steps up",
            judge([each.least_fall for each in runs], above=0),
        ),
        Check(
            "the largest difference between the frontier's slope and β",
            judge([each.slope_error for each in runs], below=1e-6),
        ),
        Check(
            "how far a projection fitted to samples is below the frontier",
            judge([each.fitted_gap for each in runs], above=0, below=0.01),
        ),
        Check(
            "how far the nearest of 20 random projections is below it",
            judge([each.random_gaps.min() for each in runs], above=0),
        ),
        Check(
            "how far they are on average, which must not pass for fitted",
            judge([each.random_gaps.mean() for each in runs], above=0.01),
            control=True,
        ),
    ]
    curve = gaussian_curve(*runs[0].covariances, runs[0].betas)

    def draw(ax: Axes) -> None:
        ax.plot(*runs[0].random_points.T, "x", color="C2", label="random projections")
        draw_plane(ax, curve)

    table = both_informations("β", curve.betas, curve.complexity, curve.relevance, curve.unit)
    return Findings(checks, [Chart("The first run's plane", draw), *table])
