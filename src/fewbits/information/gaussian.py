"""Information between Gaussian variables, from a correlation or a covariance."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.types import Array
from fewbits.core.units import Unit, from_nats
from fewbits.information.variables import SIGMA, Variable, join, ranked

# A variance this small, on the scale of correlations, is rounding error.
_ROUNDING = 1e-12


def gaussian_information(
    covariance: ArrayLike, *, split: int | None = None, unit: Unit = "bits"
) -> float:
    """The exact mutual information of jointly Gaussian variables.

    `covariance` is a correlation ρ, which gives −½·log(1 − ρ²), or the covariance or correlation
    matrix of both sides. Its first `split` variables are one side; a 2 × 2 matrix needs no `split`.
    The result is infinite if the two sides share a direction exactly.
    """
    try:
        matrix = np.asarray(covariance, dtype=float)
    except (TypeError, ValueError):
        raise FewbitsError("give a correlation or a covariance matrix, as numbers") from None
    if matrix.ndim == 0:
        if not abs(matrix) <= 1:
            raise FewbitsError(f"a correlation lies between −1 and 1, not {covariance!r}")
        matrix = np.array([[1, matrix], [matrix, 1]])
    if matrix.ndim != 2 or not 2 <= len(matrix) == matrix.shape[1]:
        raise FewbitsError(f"a covariance matrix is square and at least 2 × 2, not {matrix.shape}")
    if split is None and len(matrix) > 2:
        raise FewbitsError("say with split= how many of the variables are on the first side")
    split = whole_number("split", 1 if split is None else split, 1, len(matrix) - 1)
    valid = np.isfinite(matrix).all() and np.diag(matrix).min() >= 0
    if valid:
        matrix = correlations(matrix)
    if not (valid and np.allclose(matrix, matrix.T) and np.linalg.eigvalsh(matrix)[0] > -1e-8):
        raise FewbitsError(
            "a covariance matrix must be finite, symmetric and positive semidefinite"
        )
    return from_nats(gaussian_nats(matrix, split, len(matrix) - split), unit)


def correlations(covariance: Array) -> Array:
    """The correlation matrix. A constant's row stays 0."""
    spread = np.sqrt(np.diag(covariance))
    spread[spread == 0] = 1
    return np.asarray(covariance / spread / spread[:, None])


def score_correlations(variable: Variable) -> Array:
    """The correlations of normal scores, as they would be with ties broken at random."""
    scores = variable.coordinates / SIGMA
    matrix = scores @ scores.T / variable.n
    np.fill_diagonal(matrix, 1)
    return np.asarray(matrix)


def gaussian_nats(correlation: Array, x_axes: int, y_axes: int) -> float:
    """I(x; y | rest), where the matrix lists x, then y, then the rest."""
    both = x_axes + y_axes
    shared = correlation[:both, both:] @ _whitener(correlation[both:, both:])
    return _nats(_canonical(correlation[:both, :both] - shared @ shared.T, x_axes)[1])


def copula_floor(x: Variable, y: Variable) -> float:
    """The Gaussian part of the information between two sides' numbers, less its sampling bias.

    Of all laws with normal sides and a given covariance, the Gaussian has the least information.
    """
    fewer, more = sorted((x.axes, y.axes))
    if not fewer or x.n < 5 * (fewer + more):
        return 0.0
    if more == 1:
        # Not by BLAS, whose idle threads would spin on the cores that other columns need.
        product = np.multiply(x.coordinates, y.coordinates, dtype=float).mean()
        nats = _nats([float(product) / SIGMA**2])
    else:
        # Normal columns need not have normal combinations, so the bound is taken on the ranks of
        # the combinations. Otherwise a few odd rows could pass for a near-perfect correlation.
        x_weights, _, y_weights = _canonical(score_correlations(join([x, y])), x.axes)
        sides = x_weights.T @ x.coordinates, y_weights.T @ y.coordinates
        variates = join([ranked(line.round()) for side in sides for line in side])
        nats = gaussian_nats(score_correlations(variates), len(sides[0]), len(sides[1]))
    # Bartlett's expectation under independence.
    return nats - fewer * more / (2 * x.n - fewer - more - 3)


def discriminants(numbers: Variable, labels: Variable, most: int) -> Variable | None:
    """The combinations of `numbers` whose means differ most between labels, and beyond chance."""
    n, sizes = numbers.n, np.bincount(labels.cells)
    if n < 5 * (numbers.axes + len(sizes)):
        return None
    whitener = _whitener(score_correlations(numbers))
    sums = np.array([np.bincount(labels.cells, line) for line in numbers.coordinates]) / SIGMA
    axes, correlation, _ = np.linalg.svd(whitener.T @ sums / np.sqrt(n * sizes), False)
    # The edge of Marchenko and Pastur's law, past which chance seldom takes a singular value.
    clear = correlation * math.sqrt(n) > math.sqrt(numbers.axes) + math.sqrt(len(sizes))
    variates = (whitener @ axes[:, clear][:, :most]).T @ numbers.coordinates
    return join([ranked(line.round()) for line in variates]) if len(variates) else None


def _whitener(covariance: Array) -> Array:
    variances, directions = np.linalg.eigh(covariance)
    kept = variances > _ROUNDING
    return np.asarray(directions[:, kept] / np.sqrt(variances[kept]))


def _canonical(covariance: Array, split: int) -> tuple[Array, Array, Array]:
    """The first side's weights, the canonical correlations, and the second side's weights."""
    first, second = _whitener(covariance[:split, :split]), _whitener(covariance[split:, split:])
    cross = first.T @ covariance[:split, split:] @ second
    left, values, right = np.linalg.svd(cross, full_matrices=False)
    return first @ left, values, second @ right.T


def _nats(canonical: Iterable[float]) -> float:
    unexplained = [1 - value * value for value in canonical]
    if min(unexplained, default=1) < _ROUNDING:
        return math.inf
    return abs(sum(map(math.log, unexplained))) / 2
