"""One ridge-penalised logistic fit, by preconditioned conjugate gradients."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.compression.exact import LANES, exp2_lanes, floats
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import checkpoint
from fewbits.core.simd import load, store, total
from fewbits.core.types import Array
from fewbits.core.units import LN2
from fewbits.learning.dense_rows import dot
from fewbits.learning.designs import Design
from fewbits.learning.products import back_project, project, scores_of

# A fit ends when a step gains less than this share of the penalised loss.
TOLERANCE = 2e-3

# A loss a row, in nats, that is added to it so that a nearly perfect fit is not polished.
_SMALL_LOSS = 0.02
_MOST_STEPS = 100
_MOST_HALVINGS = 20


class _Fit(NamedTuple):
    """The first three are classes × features, and the next three classes × rows."""

    weights: Array
    gradient: Array
    direction: Array
    logits: Array
    # What a unit step along the direction of a move adds to the logits.
    change: Array
    chances: Array
    labels: Array
    offsets: Array
    penalty: float


def fit_ridge(
    inputs: Design, rows: Array, labels: Array, offsets: Array, penalty: float, start: Array
) -> Array:
    """The weights, from `start`, that minimise log loss + penalty · ‖weights‖² / 2."""
    logits = offsets + scores_of(start, inputs.features, rows)
    gradient, direction = np.zeros((2, *start.shape), np.float32)
    # Vectors may run past the end of these.
    spare = np.zeros((2, logits.size + LANES), np.float32)
    change, chances = (each[: logits.size].reshape(logits.shape) for each in spare)
    fit = _Fit(
        start.copy(),
        gradient,
        direction,
        logits,
        change,
        chances,
        labels,
        offsets[:, 0].copy(),
        penalty,
    )
    loss, norm = _stretch(fit, _shift(fit, direction, 0.0)), math.inf
    for _ in range(_MOST_STEPS):
        checkpoint()
        before = loss
        loss, norm = _descend(fit, inputs, rows, loss, norm)
        if not (norm > 0 and before - loss > TOLERANCE * (loss + _SMALL_LOSS * len(rows))):
            break
    return fit.weights


@kernel
def _descend(
    fit: _Fit, inputs: Design, rows: Array, loss: float, norm: float
) -> tuple[float, float]:
    norm = _turn(fit, inputs, rows, norm)
    return _stretch(fit, _move(fit, fit.direction, loss)), norm


@kernel
def _stretch(fit: _Fit, loss: float) -> float:
    """Rescale the weights. The loss is flat that way, so gradients are slow to do it."""
    for label, offset in enumerate(fit.offsets):
        for row in range(len(fit.labels)):
            fit.change[label, row] = fit.logits[label, row] - offset
    return _move(fit, fit.weights.copy(), loss)


@step
def _variance(chances: Array) -> float:
    """The sum of p·(1−p)."""
    sums, whole = floats(0), len(chances) - len(chances) % LANES
    for at in range(0, whole, LANES):
        sums = sums + load(chances, at, LANES) * (floats(1) - load(chances, at, LANES))
    variance = float(total(sums))
    for at in range(whole, len(chances)):
        variance += chances[at] * (1 - chances[at])
    return variance


@kernel
def _turn(fit: _Fit, inputs: Design, rows: Array, last_norm: float) -> float:
    """Choose the next direction (Polak-Ribière). Returns the gradient's preconditioned norm."""
    classes, width = fit.weights.shape
    # The last direction's change has been used, so its memory is free.
    errors, gradient = fit.change, np.empty_like(fit.weights)
    curvatures, floor = np.zeros(classes), 0.0
    for label in range(classes):
        for row in range(len(rows)):
            errors[label, row] = fit.chances[label, row]
        curvatures[label] = _variance(fit.chances[label])
        floor += curvatures[label] / classes / 4
        for column in range(width):
            gradient[label, column] = fit.penalty * fit.weights[label, column]
    for row, label in enumerate(fit.labels):
        errors[label, row] -= 1
    back_project(errors, inputs.features, rows, gradient)

    # Divide by an estimate of the Hessian: each class's curvature × the features' covariance.
    scaled = np.empty_like(gradient)
    for label in range(classes):
        curvature = curvatures[label] + floor
        for column in range(width):
            share = 1 / (curvature * inputs.rest[column] + fit.penalty)
            scaled[label, column] = share * gradient[label, column]
        # Where there are axes, the rest is the same for every column.
        elsewhere = 1 / (curvature * inputs.rest[0] + fit.penalty)
        for axis, variance in enumerate(inputs.variances):
            extra = 1 / (curvature * variance + fit.penalty) - elsewhere
            along = np.float32(extra * dot(gradient[label], inputs.axes[axis]))
            for column in range(width):
                scaled[label, column] += along * inputs.axes[axis, column]

    norm = dot(scaled, gradient)
    carried = max((norm - dot(scaled, fit.gradient)) / last_norm, 0.0)
    for label in range(classes):
        for column in range(width):
            before = fit.direction[label, column]
            fit.direction[label, column] = carried * before - scaled[label, column]
            fit.gradient[label, column] = gradient[label, column]
    project(fit.direction, inputs.features, rows, fit.change)
    return norm


@kernel
def _move(fit: _Fit, direction: Array, loss: float) -> float:
    """Take a Newton step along the direction, halved until the loss falls. Returns that loss.

    Logits are linear in the weights, so no trial needs a pass over the features.
    """
    classes, count = fit.logits.shape
    slope = fit.penalty * dot(direction, fit.weights)
    bend = fit.penalty * dot(direction, direction)
    means, squares = np.zeros(count), np.zeros(count)
    for label in range(classes):
        for row in range(count):
            change = np.float64(fit.change[label, row])
            means[row] += fit.chances[label, row] * change
            squares[row] += fit.chances[label, row] * change * change
    for row, label in enumerate(fit.labels):
        slope += means[row] - fit.change[label, row]
        bend += max(squares[row] - means[row] * means[row], 0.0)
    size = -slope / bend if bend > 0 else 0.0
    new_loss = _shift(fit, direction, size)
    for _ in range(_MOST_HALVINGS):
        if new_loss <= loss:
            break
        size /= 2
        new_loss = _shift(fit, direction, -size)
    return new_loss


@kernel
def _shift(fit: _Fit, direction: Array, size: float) -> float:
    """Move `size` along the direction, update the chances, and return the penalised loss."""
    classes, count = fit.logits.shape
    logits, odds, stride = fit.logits, fit.chances, np.float32(size)
    tops, totals = np.full(count, -np.inf, np.float32), np.zeros(count, np.float32)
    for label in range(classes):
        for column in range(fit.weights.shape[1]):
            fit.weights[label, column] += stride * direction[label, column]
        for row in range(count):
            logits[label, row] += stride * fit.change[label, row]
            tops[row] = logits[label, row] if logits[label, row] > tops[row] else tops[row]
    for label in range(classes):
        for row in range(count):
            odds[label, row] = logits[label, row] - tops[row]
        # exp2_lanes has a floor, which keeps later products clear of slow subnormal numbers.
        for at in range(label * count, (label + 1) * count, LANES):
            store(odds, at, exp2_lanes(load(odds, at, LANES) * (1 / LN2)))
        for row in range(count):
            totals[row] += odds[label, row]
    for label in range(classes):
        for row in range(count):
            fit.chances[label, row] /= totals[row]
    loss = fit.penalty * dot(fit.weights, fit.weights) / 2
    for row, label in enumerate(fit.labels):
        loss += np.log(totals[row]) + (tops[row] - fit.logits[label, row])
    return loss
