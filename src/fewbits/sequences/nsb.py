"""The entropy estimate of Nemenman, Shafee and Bialek (2002).

It mixes Dirichlet priors so that the prior on the entropy itself is nearly flat.
"""

import math
from typing import Any

import numpy as np

from fewbits.core.errors import whole_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array
from fewbits.core.units import Unit, from_nats
from fewbits.data.symbols import as_symbols

_GRID = 400


@frozen
class NsbEntropy(Result):
    """The posterior mean of the entropy, and its standard deviation."""

    value: float
    std: float
    unit: str


def nsb_entropy(x: Any, *, size: int | None = None, unit: Unit = "bits") -> NsbEntropy:
    """Estimate entropy from few samples of `size` possible labels (by default, those seen)."""
    counts = as_symbols(x).frequencies()
    size = len(counts) if size is None else whole_number("size", size, len(counts), 10**18)
    value, std = (from_nats(moment, unit) for moment in nsb_moments(counts, size))
    return NsbEntropy(value, std, unit)


def nsb_moments(counts: Array, size: int) -> tuple[float, float]:
    """The mean and standard deviation, in nats."""
    from scipy.special import betaln, digamma, polygamma

    if size == 1:
        return 0.0, 0.0
    values, repeats = np.unique(counts[counts > 0], return_counts=True)
    total, labels = counts.sum(), float(size)

    def log_weight(alpha: Array) -> Array:
        # The prior is the slope of the expected entropy, here against log α.
        exact = labels * polygamma(1, labels * alpha + 1) - polygamma(1, alpha + 1)
        slope = np.where(alpha < 1e4, exact, (1 - 1 / labels) / (2 * alpha**2))
        evidence = betaln(labels * alpha, total) - betaln(alpha[:, None], values) @ repeats
        return np.asarray(evidence + np.log(slope * alpha))

    grid = np.geomspace(1e-9 / labels, 1e12, _GRID)
    for _ in range(2):  # close in on the peak, which narrows as the sample grows
        weights = log_weight(grid)
        held = np.flatnonzero(weights > weights.max() - 25)
        grid = np.geomspace(grid[max(held[0] - 1, 0)], grid[min(held[-1] + 1, _GRID - 1)], _GRID)
    weights = log_weight(grid)
    weights = np.exp(weights - weights.max())
    # The moments under each Dirichlet posterior (Wolpert and Wolf 1995).
    cells, copies = grid[:, None] + np.append(values, 0), np.append(repeats, labels - repeats.sum())
    mass = total + labels * grid
    means = digamma(mass + 1) - (cells * digamma(cells + 1)) @ copies / mass
    centre, trigamma = digamma(mass + 2)[:, None], polygamma(1, mass + 2)
    terms = cells * (digamma(cells + 1) - centre)
    pairs = (terms @ copies) ** 2 - terms**2 @ copies - trigamma * (mass**2 - cells**2 @ copies)
    own = (digamma(cells + 2) - centre) ** 2 + polygamma(1, cells + 2) - trigamma[:, None]
    squares = (pairs + (cells * (cells + 1) * own) @ copies) / (mass * (mass + 1))
    mean, square = (float(np.average(moment, weights=weights)) for moment in (means, squares))
    return mean, math.sqrt(max(square - mean**2, 0))
