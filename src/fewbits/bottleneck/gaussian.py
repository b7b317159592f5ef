"""The bottleneck of jointly Gaussian X and Y, in closed form (Chechik et al. 2005).

Each pair of canonical variables, with correlation ρ, is a problem of its own. It is kept while
β < ρ², at a signal-to-noise ratio of (ρ² − β) / (β·(1 − ρ²)).
"""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewbits.bottleneck.canonical import canonical_pairs, relevance_at
from fewbits.bottleneck.checks import (
    finite,
    number_list,
    positive,
)
from fewbits.bottleneck.plane import DEFAULT_POINTS, DEFAULT_REACH, FLAT_GRID, Curve
from fewbits.core.errors import FewbitsError, real_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array
from fewbits.core.units import Unit, from_nats

_DENSE_POINTS = 200


@frozen
class GaussianFit(Result):
    """The best encoder at one β: Z = `projection` @ X + N(0, I), with a row a direction kept.

    `complexity` is I(Z;X), `relevance` is I(Z;Y) and `ceiling` is I(X;Y). `critical_betas` holds,
    in falling order, the β at which each direction switches off: its squared correlation with Y.
    """

    beta: float
    complexity: float
    relevance: float
    ceiling: float
    projection: Array
    critical_betas: Array
    unit: Unit

    def frontier(self, complexity: ArrayLike) -> Any:
        """The most I(Z;Y) that any encoder has at this I(Z;X), both in the fit's unit."""
        scale, critical = from_nats(1, self.unit), self.critical_betas
        budget = positive("complexity", complexity, or_zero=True)[..., None] / scale
        # Spend the budget on the first m directions, for each m. The largest β is the true one.
        log_odds = np.cumsum(np.log(critical / (1 - critical))) - 2 * budget
        odds = np.exp(log_odds / np.arange(1, len(critical) + 1)).max(-1, initial=0)
        return relevance_at(critical, odds / (1 + odds)) * scale

    def curve(self, betas: ArrayLike | None = None) -> Curve:
        """The exact frontier at each of `betas`. By default they span it."""
        return _frontier(self.critical_betas, betas, self.unit)


@frozen
class NoisyEncoder(Result):
    """`complexity` I(Z;X) and `relevance` I(Z;Y) at each `sigma`, below the `ceiling` I(X;Y)."""

    sigma: Any
    complexity: Any
    relevance: Any
    ceiling: float
    unit: Unit
    _curve: Curve


def gaussian_bottleneck(
    cov_x: ArrayLike, cov_y: ArrayLike, cov_xy: ArrayLike, beta: float, *, unit: Unit = "bits"
) -> GaussianFit:
    """The noisy projection of X that maximises I(Z;Y) − β·I(Z;X).

    `cov_xy` has a row for each dimension of X. Constant and redundant dimensions are ignored.
    """
    beta = real_number("beta", beta, 0, ends=False)
    pairs = canonical_pairs(cov_x, cov_y, cov_xy)
    kept = pairs.critical[pairs.critical > beta]
    gains = np.sqrt((kept - beta) / (beta * (1 - kept)))
    point = _curve(pairs.critical, beta, unit)
    return GaussianFit(
        beta=beta,
        complexity=float(point.complexity[0]),
        relevance=float(point.relevance[0]),
        ceiling=point.ceiling,
        projection=gains[:, None] * pairs.directions[: len(kept)],
        critical_betas=pairs.critical,
        unit=unit,
    )


def gaussian_curve(
    cov_x: ArrayLike,
    cov_y: ArrayLike,
    cov_xy: ArrayLike,
    betas: ArrayLike | None = None,
    *,
    unit: Unit = "bits",
) -> Curve:
    """The exact frontier at each of `betas`. By default they span it, from 99.5% of I(X;Y) to 0."""
    return _frontier(canonical_pairs(cov_x, cov_y, cov_xy).critical, betas, unit)


def noisy_encoder(
    cov_x: ArrayLike,
    cov_y: ArrayLike,
    cov_xy: ArrayLike,
    sigma: ArrayLike,
    *,
    projection: ArrayLike | None = None,
    unit: Unit = "bits",
) -> NoisyEncoder:
    """Both informations of Z = X + N(0, σ²·I), or of Z = `projection` @ X + N(0, σ²·I).

    `sigma` is one standard deviation or an array of them, and the informations have its shape.
    """
    sigmas = positive("sigma", sigma)
    pairs = canonical_pairs(cov_x, cov_y, cov_xy)
    signal = pairs.loadings
    if projection is not None:
        matrix = np.atleast_2d(finite("projection", projection))
        if matrix.shape[1:] != signal.shape[:1]:
            raise FewbitsError(f"projection needs {len(signal)} columns, not shape {matrix.shape}")
        signal = matrix @ signal
    unexplained = np.ones(signal.shape[1])
    unexplained[: len(pairs.critical)] -= pairs.critical

    def capacity(factor: Array) -> Any:
        ratios = np.linalg.svd(factor, compute_uv=False) / sigmas[..., None]
        return np.log1p(ratios**2).sum(-1) * from_nats(0.5, unit)

    complexity = capacity(signal)
    relevance = np.maximum(complexity - capacity(signal * np.sqrt(unexplained)), 0)
    frontier = _frontier(pairs.critical, None, unit)
    return NoisyEncoder(sigmas.copy()[()], complexity, relevance, frontier.ceiling, unit, frontier)


def _curve(critical: Array, betas: ArrayLike | None, unit: Unit) -> Curve:
    ceiling, scale = float(relevance_at(critical, 0)), from_nats(1, unit)
    if betas is None:
        # Each direction loses at most −½·ln(1 − β).
        lowest = -np.expm1(-2 * (1 - DEFAULT_REACH) * ceiling / max(len(critical), 1))
        betas = np.geomspace(lowest, critical[0], DEFAULT_POINTS) if ceiling else FLAT_GRID
    grid = number_list("betas", betas)
    relevance = relevance_at(critical, grid)
    complexity = relevance + np.log(np.maximum(critical / grid[:, None], 1)).sum(1) / 2
    return Curve(grid, complexity * scale, relevance * scale, ceiling * scale, "gaussian", unit)


def _frontier(critical: Array, betas: ArrayLike | None, unit: Unit) -> Curve:
    curve, whole = _curve(critical, betas, unit), _curve(critical, None, unit)
    dense = np.geomspace(min(curve.betas.min(), whole.betas[0]), whole.betas[-1], _DENSE_POINTS)
    return dataclasses.replace(curve, _dense=_curve(critical, dense, unit))
