"""The bottleneck of jointly Gaussian X and Y, in closed form (Chechik et al. 2005).

Each pair of canonical variables, with correlation ρ, is a problem of its own. It is kept while
β < ρ², at a signal-to-noise ratio of (ρ² − β) / (β·(1 − ρ²)).
"""

import dataclasses
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from fewbits.bottleneck.checks import (
    finite,
    number_list,
    one_number,
    positive,
    same_length,
    samples,
)
from fewbits.bottleneck.estimator import Transformer
from fewbits.bottleneck.plane import DEFAULT_POINTS, DEFAULT_REACH, FLAT_GRID, Curve
from fewbits.core.errors import FewbitsError, warn
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Rng
from fewbits.core.units import Unit, from_nats

# On the scale of correlations: a variance that is only rounding, and a fault that is more than it.
_NO_VARIANCE = 1e-12
_SLACK = 1e-6
# Chance alone gives samples some information. Warn once it is this many nats, and this share.
_CHANCE_NATS, _CHANCE_SHARE = 0.01, 0.1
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
        return _relevance(critical, odds / (1 + odds)) * scale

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
    beta = one_number("beta", beta)
    pairs = _canonical(cov_x, cov_y, cov_xy)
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
    return _frontier(_canonical(cov_x, cov_y, cov_xy).critical, betas, unit)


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
    pairs = _canonical(cov_x, cov_y, cov_xy)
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


def sample_covariances(x: Any, y: Any) -> tuple[Array, Array, Array]:
    """`cov_x`, `cov_y` and `cov_xy` of samples, one a row, for the Gaussian functions.

    It warns when there are so few samples that much of their information is chance.
    """
    inputs, targets = samples("x", x), samples("y", y)
    same_length(inputs, targets)
    # Shifting by a sample makes a constant column exactly zero.
    both = np.hstack([inputs - inputs[0], targets - targets[0]])
    both -= both.mean(0)
    count, split = inputs.shape
    joint = both.T @ both / max(count - 1, 1)
    blocks = joint[:split, :split], joint[split:, split:], joint[:split, split:]
    ranks = [_whiten(name, block)[0].shape[0] for name, block in zip("xy", blocks, strict=False)]
    if count <= max(sum(ranks), 1):
        raise FewbitsError(
            "there must be more samples than dimensions of x and y together, "
            f"but there are only {count:,}; reduce the dimensions first"
        )
    chance = ranks[0] * ranks[1] / (2 * count)
    if chance > _CHANCE_NATS and chance > _CHANCE_SHARE * _relevance(_canonical(*blocks)[0], 0):
        warn(
            f"with {count:,} samples, chance alone adds about {from_nats(chance, 'bits'):.2g} "
            "bits to I(X;Y); use more samples or fewer dimensions"
        )
    return blocks


@dataclasses.dataclass(eq=False)
class GaussianBottleneck(Transformer):
    """A scikit-learn-style transformer onto the directions of X that are worth `beta` a bit.

    After `fit`, `result_` is the `GaussianFit` of the samples' covariances, in bits.
    """

    beta: float = 0.01

    def fit(self, x: Any, y: Any) -> Self:
        """Learn the projection from samples, one a row."""
        rows = samples("x", x)
        self.result_ = gaussian_bottleneck(*sample_covariances(rows, y), self.beta)
        self.mean_ = rows.mean(0)
        self._remember_columns(x, rows)
        if not len(self.result_.projection):
            strongest = self.result_.critical_betas.max(initial=0)
            warn(f"no direction is kept at β = {self.beta:g}; the first needs β < {strongest:.3g}")
        return self

    def transform(self, x: Any) -> Array:
        """The mean of each row's Z, with a column a direction kept."""
        return np.asarray((self._rows(x) - self.mean_) @ self.result_.projection.T)

    def encode(self, x: Any, *, rng: Rng = None) -> Array:
        """A draw of each row's Z. It is the noise that limits I(Z;X)."""
        means = self.transform(x)
        return means + np.random.default_rng(rng).standard_normal(means.shape)


class _Pairs(NamedTuple):
    """`directions @ X` is white, and `loadings` maps it back. `critical` holds each ρ² > 0."""

    critical: Array
    directions: Array
    loadings: Array


def _whiten(name: str, covariance: Array) -> tuple[Array, Array]:
    """A map to uncorrelated unit variables that span the covariance, and the map back."""
    if covariance.ndim != 2 or covariance.shape[0] != covariance.shape[1]:
        raise FewbitsError(f"{name} must be square, not of shape {covariance.shape}")
    # Working on correlations keeps the rank independent of each variable's unit.
    scales = np.sqrt(np.abs(np.diag(covariance)))
    divisors = np.where(scales > 0, scales, 1)
    correlation = covariance / divisors / divisors[:, None]
    variances, axes = np.linalg.eigh(correlation)
    if np.abs(correlation - correlation.T).max() > _SLACK or variances[0] < -_SLACK:
        raise FewbitsError(f"{name} is no covariance: it must be symmetric positive semi-definite")
    real = variances > _NO_VARIANCE * variances[-1]
    roots, axes = np.sqrt(variances[real]), axes[:, real]
    return (axes / roots).T / divisors, axes * roots * scales[:, None]


def _canonical(cov_x: ArrayLike, cov_y: ArrayLike, cov_xy: ArrayLike) -> _Pairs:
    whiten_x, colour_x = _whiten("cov_x", np.atleast_2d(finite("cov_x", cov_x)))
    whiten_y, colour_y = _whiten("cov_y", np.atleast_2d(finite("cov_y", cov_y)))
    cross, shape = finite("cov_xy", cov_xy), (len(colour_x), len(colour_y))
    if cross.ndim < 2 and 1 in shape and cross.size == max(shape):
        cross = cross.reshape(shape)
    if cross.shape != shape:
        raise FewbitsError(f"cov_xy must have the shape {shape}, X by Y, not {cross.shape}")
    white = whiten_x @ cross @ whiten_y.T
    rotation, correlations, _ = np.linalg.svd(white)
    strongest = correlations.max(initial=0)
    limits = np.outer(np.linalg.norm(colour_x, axis=1), np.linalg.norm(colour_y, axis=1))
    stray = np.abs(cross - colour_x @ white @ colour_y.T) > 10 * _SLACK * limits
    if strongest > 1 + _SLACK or stray.any():
        raise FewbitsError(
            "cov_xy is too large for cov_x and cov_y: no joint distribution has them"
        )
    if strongest**2 > 1 - 100 * _NO_VARIANCE:
        raise FewbitsError(
            "part of Y is an exact linear function of X, so I(X;Y) is infinite; "
            "drop that part, or add its measurement noise to cov_y"
        )
    directions, loadings = rotation.T @ whiten_x, colour_x @ rotation
    # The sign is free. Fix it, so that each direction rises with the variable that it follows most.
    follows = loadings / np.maximum(np.linalg.norm(loadings, axis=1, keepdims=True), 1e-300)
    signs = np.sign(follows[np.abs(follows).argmax(0), np.arange(len(directions))])
    critical = correlations[correlations**2 > _NO_VARIANCE**2] ** 2
    return _Pairs(critical, directions * signs[:, None], loadings * signs)


def _relevance(critical: Array, betas: ArrayLike) -> Any:
    prices = np.minimum(np.asarray(betas)[..., None], critical)
    return (np.log1p(-prices) - np.log1p(-critical)).sum(-1) / 2


def _curve(critical: Array, betas: ArrayLike | None, unit: Unit) -> Curve:
    ceiling, scale = float(_relevance(critical, 0)), from_nats(1, unit)
    if betas is None:
        # Each direction loses at most −½·ln(1 − β).
        lowest = -np.expm1(-2 * (1 - DEFAULT_REACH) * ceiling / max(len(critical), 1))
        betas = np.geomspace(lowest, critical[0], DEFAULT_POINTS) if ceiling else FLAT_GRID
    grid = number_list("betas", betas)
    relevance = _relevance(critical, grid)
    complexity = relevance + np.log(np.maximum(critical / grid[:, None], 1)).sum(1) / 2
    return Curve(grid, complexity * scale, relevance * scale, ceiling * scale, "gaussian", unit)


def _frontier(critical: Array, betas: ArrayLike | None, unit: Unit) -> Curve:
    curve, whole = _curve(critical, betas, unit), _curve(critical, None, unit)
    dense = np.geomspace(min(curve.betas.min(), whole.betas[0]), whole.betas[-1], _DENSE_POINTS)
    return dataclasses.replace(curve, _dense=_curve(critical, dense, unit))
