"""Multinomial logistic regression that follows a growing training set."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array
from fewbits.learning.blockwise import frequencies, relative_odds
from fewbits.learning.products import LANES, back_project, project

# Ridge penalties for each varying feature, strongest first.
PENALTIES = (2, 1 / 4, 1 / 32, 1 / 256, 1 / 2048)
# A fit ends when a step gains less than this share of the penalised loss.
TOLERANCE = 2e-3

# Up to this many multiplications a pass, every penalty is fitted.
_CHEAP_FIT = 1 << 18
_MOST_STEPS = 100
_MOST_HALVINGS = 20
_AXES = 48
_SKETCH_ROWS = 1024


class Design(NamedTuple):
    """Standardised features with an intercept, and what every fit to them shares.

    `rows` is an order that follows from the features alone. `axes` are the main directions (as
    rows), `variances` the variance along each, and `rest` the variance along any other.
    """

    features: Array
    varying: int
    rows: Array
    axes: Array
    variances: Array
    rest: float


def design(matrix: Array) -> Design:
    """Prepare a C-contiguous float matrix. No label is used: both sides know the features."""
    count, width = matrix.shape
    features = np.zeros((count, (width // LANES + 1) * LANES), np.float32)
    varying = max(_standardise(matrix, features), 1)
    # As large as all the others together, so that one penalty suits the intercept too.
    features[:, width] = math.sqrt(varying)
    random = np.random.default_rng(0)
    direction = random.standard_normal((1, features.shape[1]), np.float32)
    rows = np.argsort(_scores(direction, features, np.arange(count))[0], kind="stable")

    sample = features[rows[:: math.ceil(count / _SKETCH_ROWS)]]
    basis = random.standard_normal((sample.shape[1], min(_AXES, *sample.shape)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    projected = sample @ basis
    variances, turn = np.linalg.eigh(projected.T @ projected / len(sample))
    rest = max(2 * varying - float(variances.sum()), 0) / max(varying + 1 - len(variances), 1)
    return Design(features, varying, rows, (basis @ turn).T, np.maximum(variances, 0), rest)


@kernel
def _standardise(matrix: Array, features: Array) -> int:
    """Fill `features` with columns of mean 0 and variance 1, and count those that vary."""
    count, width = matrix.shape
    # Sums are taken around the first row, so that a large offset costs no precision.
    origin = matrix[0]
    means, scales = np.zeros(width), np.zeros(width)
    for row in range(count):
        for column in range(width):
            offset = np.float64(matrix[row, column]) - origin[column]
            means[column] += offset
            scales[column] += offset * offset
    varying = 0
    for column in range(width):
        variance = scales[column] / count - (means[column] / count) ** 2
        means[column] = means[column] / count + origin[column]
        scales[column] = variance**-0.5 if variance > 0 else 0.0
        varying += variance > 0
    for row in range(count):
        for column in range(width):
            features[row, column] = (matrix[row, column] - means[column]) * scales[column]
    return varying


def _scores(weights: Array, features: Array, rows: Array) -> Array:
    scores = np.empty((len(weights), len(rows)), np.float32)
    project(weights, features, rows, scores)
    return scores


class LinearProbe:
    """A `Learner` whose variants are the ridge penalties. Each fit starts from its last one."""

    variants = len(PENALTIES)

    def __init__(self, inputs: Design, order: Array, classes: int) -> None:
        self._inputs, self._order = inputs, order
        self._blank = np.zeros((classes, inputs.features.shape[1]), np.float32)
        self._weights: dict[int, Array] = {}
        self._offsets = np.zeros((classes, 1), np.float32)

    def fit(self, labels: Array, best: int, last: bool) -> list[int]:
        """Fit the leading penalty, and its rivals while they are cheap or may yet take over."""
        self._offsets = np.log(frequencies(labels, len(self._blank)))[:, None]
        cheap = not self._weights or len(labels) * self._blank.size <= _CHEAP_FIT
        reach = self.variants if cheap else 0 if last else 1
        rows = self._order[: len(labels)]
        fits: dict[int, Array] = {}
        for variant in range(max(best - reach, 0), min(best + reach + 1, self.variants)):
            start = self._weights.get(variant, fits.get(variant - 1, self._blank))
            penalty = PENALTIES[variant] * self._inputs.varying
            fits[variant] = fit_ridge(self._inputs, rows, labels, self._offsets, penalty, start)
        self._weights = fits
        return list(fits)

    def forecast(self, variant: int, rows: slice) -> Array:
        """The logits of `rows`."""
        scores = _scores(self._weights[variant], self._inputs.features, self._order[rows])
        return np.asarray(scores + self._offsets)


def fit_ridge(
    inputs: Design, rows: Array, labels: Array, offsets: Array, penalty: float, weights: Array
) -> Array:
    """Minimise log loss + penalty · ‖weights‖² / 2 by preconditioned conjugate gradients.

    Logits are linear in the weights, so the line search needs no pass over the features.
    """
    truth = labels * len(labels) + np.arange(len(labels))

    def evaluate(logits: Array, weights: Array) -> tuple[Array, float]:
        logits = logits - logits.max(axis=0)
        odds = relative_odds(logits)
        totals = odds.sum(axis=0)
        loss = (np.log(totals) - logits.take(truth)).sum(dtype=float)
        return odds / totals, loss + penalty * float(np.vdot(weights, weights)) / 2

    logits = offsets + _scores(weights, inputs.features, rows)
    chances, loss = evaluate(logits, weights)
    direction = last_gradient = np.zeros_like(weights)
    last_norm = math.inf
    for _ in range(_MOST_STEPS):
        checkpoint()
        errors = chances.copy()
        errors.reshape(-1)[truth] -= 1
        gradient = penalty * weights
        back_project(errors, inputs.features, rows, gradient)
        scaled = _precondition(gradient, inputs, chances, penalty)
        carried = max(float(np.vdot(scaled, gradient - last_gradient)) / last_norm, 0)
        direction = carried * direction - scaled
        last_gradient, last_norm = gradient, float(np.vdot(scaled, gradient))
        if not last_norm > 0:
            break
        change = _scores(direction, inputs.features, rows)
        centred = change - (chances * change).sum(axis=0)
        bend = float(np.vdot(chances * centred, centred) + penalty * np.vdot(direction, direction))
        size = -float(np.vdot(gradient, direction)) / bend
        for _ in range(_MOST_HALVINGS):
            moved = logits + size * change, weights + size * direction
            chances, new_loss = evaluate(*moved)
            if new_loss <= loss:
                break
            size /= 2
        (logits, weights), gain, loss = moved, loss - new_loss, new_loss
        if gain < TOLERANCE * loss:
            break
    return weights


def _precondition(gradient: Array, inputs: Design, chances: Array, penalty: float) -> Array:
    """Divide by an estimate of the Hessian: each class's curvature × the features' covariance."""
    curvature = (chances * (1 - chances)).sum(axis=1, keepdims=True)
    curvature += curvature.mean() / 4
    elsewhere = 1 / (curvature * inputs.rest + penalty)
    along = 1 / (curvature * inputs.variances + penalty) - elsewhere
    return np.asarray(gradient * elsewhere + ((gradient @ inputs.axes.T) * along) @ inputs.axes)
