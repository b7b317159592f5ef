"""The canonical variables of jointly Gaussian X and Y."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewbits.bottleneck.checks import (
    finite,
)
from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array

# On the scale of correlations: a variance that is only rounding, and a fault that is more than it.
_NO_VARIANCE = 1e-12
_SLACK = 1e-6


class Pairs(NamedTuple):
    """`directions @ X` is white, and `loadings` maps it back. `critical` holds each ρ² > 0."""

    critical: Array
    directions: Array
    loadings: Array


def whiten(name: str, covariance: Array) -> tuple[Array, Array]:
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


def canonical_pairs(cov_x: ArrayLike, cov_y: ArrayLike, cov_xy: ArrayLike) -> Pairs:
    """The directions of X, by falling correlation with Y, from users' covariances."""
    whiten_x, colour_x = whiten("cov_x", np.atleast_2d(finite("cov_x", cov_x)))
    whiten_y, colour_y = whiten("cov_y", np.atleast_2d(finite("cov_y", cov_y)))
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
    return Pairs(critical, directions * signs[:, None], loadings * signs)


def relevance_at(critical: Array, betas: ArrayLike) -> Any:
    """The best encoder's I(Z;Y) in nats at each β. At 0 it is I(X;Y)."""
    prices = np.minimum(np.asarray(betas)[..., None], critical)
    return (np.log1p(-prices) - np.log1p(-critical)).sum(-1) / 2
