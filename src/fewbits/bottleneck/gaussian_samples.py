"""The Gaussian bottleneck of samples."""

import dataclasses
from typing import Any, Self

import numpy as np

from fewbits.bottleneck.canonical import canonical_pairs, relevance_at, whiten
from fewbits.bottleneck.checks import (
    check_wild,
    same_length,
    samples,
)
from fewbits.bottleneck.estimator import Transformer
from fewbits.bottleneck.gaussian import gaussian_bottleneck
from fewbits.core.errors import FewbitsError, warn
from fewbits.core.randomness import generator
from fewbits.core.types import Array, Rng
from fewbits.core.units import from_nats

# Chance alone gives samples some information. Warn once it is this many nats, and this share.
_CHANCE_NATS, _CHANCE_SHARE = 0.01, 0.1


def sample_covariances(x: Any, y: Any) -> tuple[Array, Array, Array]:
    """`cov_x`, `cov_y` and `cov_xy` of samples, one a row, for the Gaussian functions.

    It warns when there are so few samples that much of their information is chance, and when a few
    wild values make up a column's variance.
    """
    inputs, targets = samples("x", x), samples("y", y)
    same_length(inputs, targets)
    # Shifting by a sample makes a constant column exactly zero.
    both = np.hstack([inputs - inputs[0], targets - targets[0]])
    both -= both.mean(0)
    count, split = inputs.shape
    # Checked before any covariance is formed, which would be slow for wide samples.
    if count <= both.shape[1]:
        sides = np.hsplit(both / np.maximum(np.abs(both).max(0), 1e-300), [split])
        if count <= max(sum(map(np.linalg.matrix_rank, sides)), 1):
            raise FewbitsError(
                "there must be more samples than dimensions of x and y together, "
                f"but there are only {count:,}; reduce the dimensions first"
            )
    check_wild("x", inputs)
    check_wild("y", targets)
    joint = both.T @ both / (count - 1)
    blocks = joint[:split, :split], joint[split:, split:], joint[:split, split:]
    ranks = [whiten(name, block)[0].shape[0] for name, block in zip("xy", blocks, strict=False)]
    chance = ranks[0] * ranks[1] / (2 * count)
    if chance > _CHANCE_NATS and chance > _CHANCE_SHARE * relevance_at(
        canonical_pairs(*blocks)[0], 0
    ):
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
        self._forget()
        rows = samples("x", x)
        self.result_ = gaussian_bottleneck(*sample_covariances(rows, y), self.beta)
        self.mean_ = rows.mean(0)
        self._remember(x, rows, len(self.result_.projection))
        if not len(self.result_.projection):
            strongest = self.result_.critical_betas.max(initial=0)
            warn(f"no direction is kept at β = {self.beta:g}; the first needs β < {strongest:.3g}")
        return self

    def _means(self, rows: Array) -> Array:
        return np.asarray((rows - self.mean_) @ self.result_.projection.T)

    def _draws(self, rows: Array, rng: Rng) -> Array:
        means = self._means(rows)
        return means + generator(rng).standard_normal(means.shape)
