"""Kernels that improve a soft encoder at one β.

`encoder[z, x]` is q(z|x), `table[x, y]` is p(x, y) and `mass[x]` is p(x). Their last axes are
padded to whole vectors, and padding has no mass. With f(p) = p·ln p, the objective is, up to H(Y),
a sum over clusters of Σ f(q(z, y)) − (1 − β)·f(q(z)) − β·Σ p(x)·f(q(z|x)).
"""

import math

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.simd import load, spread, store, total
from fewbits.core.types import Array
from fewbits.core.vector_math import LANES, TINY, exp, log

# A change of the objective, in nats, that rounding alone can cause.
_ROUNDING = 1e-13


@kernel
def _multiply(left: Array, right: Array, out: Array) -> None:
    """`out = left @ right`, four rows at a time. Rows past the end repeat the last."""
    last, width = len(out) - 1, right.shape[1]
    for a in range(0, len(out), 4):
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        for column in range(0, width, LANES):
            sum_a = sum_b = sum_c = sum_d = spread(0.0, np.float64, LANES)
            for inner in range(len(right)):
                values = load(right, inner * width + column, LANES)
                sum_a = sum_a + values * left[a, inner]
                sum_b = sum_b + values * left[b, inner]
                sum_c = sum_c + values * left[c, inner]
                sum_d = sum_d + values * left[d, inner]
            store(out, a * width + column, sum_a)
            store(out, b * width + column, sum_b)
            store(out, c * width + column, sum_c)
            store(out, d * width + column, sum_d)


@step
def _softmax(encoder: Array, mass: Array, beta: float) -> float:
    """Turn β·logits into q(z|x) in place, and return H(Z|X)."""
    width = len(mass)
    noise = spread(0.0, np.float64, LANES)
    for x in range(0, width, LANES):
        peak = load(encoder, x, LANES)
        for at in range(x, encoder.size, width):
            peak = max(peak, load(encoder, at, LANES))
        weights = weighted = spread(0.0, np.float64, LANES)
        for at in range(x, encoder.size, width):
            logit = (load(encoder, at, LANES) - peak) * (1 / beta)
            weight = exp(logit)
            weights, weighted = weights + weight, weighted + weight * logit
            store(encoder, at, weight)
        scale = spread(1.0, np.float64, LANES) / weights
        for at in range(x, encoder.size, width):
            store(encoder, at, load(encoder, at, LANES) * scale)
        noise = noise + (log(weights) - weighted * scale) * load(mass, x, LANES)
    return float(total(noise))


@kernel
def _take_logs(joint: Array, logs: Array, targets: int) -> tuple[float, float]:
    """Fill `logs[z]` with ln q(z, y) for each target, then ln q(z). Return H(Z) and H(Z, Y)."""
    width = joint.shape[1]
    entropy, cells = 0.0, spread(0.0, np.float64, LANES)
    for z in range(len(joint)):
        weights = spread(0.0, np.float64, LANES)
        for y in range(0, width, LANES):
            cell = load(joint, z * width + y, LANES)
            logarithm = log(cell)
            store(logs, z * logs.shape[1] + y, logarithm)
            weights, cells = weights + cell, cells + cell * logarithm
        weight = total(weights)
        logs[z, targets] = math.log(weight + TINY)
        entropy -= weight * logs[z, targets]
    return entropy, -total(cells)


@kernel
def iterate(
    encoder: Array,
    logs: Array,
    table: Array,
    mass: Array,
    profiles: Array,
    beta: float,
    tolerance: float,
    steps: int,
) -> tuple[float, float, bool]:
    """Take Blahut-Arimoto steps with momentum, until one gains less than `tolerance`.

    `profiles[y, x]` is p(y|x), with a last row of β − 1, so the encoder is the softmax of
    `logs @ profiles / β`. Any `logs` gives a true encoder, which makes it safe to extrapolate them.
    Returns I(Z;X), H(Y|Z) and whether it settled, and leaves the `logs` of that encoder.
    """
    targets = len(profiles) - 1
    joint = np.empty((len(encoder), table.shape[1]))
    latest, previous = np.zeros(logs.shape), np.zeros(logs.shape)
    _multiply(encoder, table, joint)
    _take_logs(joint, latest, targets)
    best, streak = -math.inf, 0
    while True:
        momentum = max(streak - 1, 0) / (streak + 2)
        for at in range(0, logs.size, LANES):
            newest = load(latest, at, LANES)
            store(logs, at, newest + (newest - load(previous, at, LANES)) * momentum)
        _multiply(logs, profiles, encoder)
        noise = _softmax(encoder, mass, beta)
        _multiply(encoder, table, joint)
        entropy, joint_entropy = _take_logs(joint, previous, targets)
        complexity, equivocation = entropy - noise, joint_entropy - entropy
        gain = -equivocation - beta * complexity - best
        steps -= 1
        if gain < 0 and momentum > 0:
            streak = 0
            continue
        if gain < tolerance or steps <= 0:
            return complexity, equivocation, gain < tolerance
        best, streak = -equivocation - beta * complexity, streak + 1
        latest, previous = previous, latest


@kernel
def _worth(encoder: Array, joint: Array, mass: Array, beta: float, a: int, b: int) -> float:
    """The objective's term for the union of clusters `a` and `b`, which may be the same one."""
    other = 0.0 if a == b else 1.0
    weights = terms = spread(0.0, np.float64, LANES)
    width = joint.shape[1]
    for y in range(0, width, LANES):
        cell = load(joint, a * width + y, LANES) + load(joint, b * width + y, LANES) * other
        weights, terms = weights + cell, terms + cell * log(cell)
    width = len(mass)
    for x in range(0, width, LANES):
        share = load(encoder, a * width + x, LANES) + load(encoder, b * width + x, LANES) * other
        terms = terms - share * log(share) * load(mass, x, LANES) * beta
    weight = total(weights)
    return float(total(terms) - (1 - beta) * weight * math.log(weight + TINY))


@step
def _nearest(roots: Array, alive: Array, a: int) -> int:
    """The other cluster that predicts most as `a` does, by Hellinger distance. Else `a` itself."""
    nearest, closest, width = a, -1.0, roots.shape[1]
    for b in range(len(roots)):
        overlap = spread(0.0, np.float64, LANES)
        for y in range(0, width, LANES):
            product = load(roots, a * width + y, LANES) * load(roots, b * width + y, LANES)
            overlap = overlap + product
        if total(overlap) > closest and alive[b] and b != a:
            nearest, closest = b, total(overlap)
    return nearest


@step
def _combine(rows: Array, into: int, kept: float, source: int) -> None:
    width = rows.shape[1]
    for at in range(0, width, LANES):
        old = load(rows, into * width + at, LANES)
        store(rows, into * width + at, old * kept + load(rows, source * width + at, LANES))


@kernel
def merge(encoder: Array, table: Array, mass: Array, beta: float) -> int:
    """Merge each cluster into its nearest if that loses nothing. Return how many rows are left."""
    joint = np.empty((len(encoder), table.shape[1]))
    roots = np.empty(joint.shape)
    alive = np.empty(len(encoder))
    worths = np.empty(len(encoder))
    _multiply(encoder, table, joint)
    for z in range(len(encoder)):
        weight = TINY
        for y in range(joint.shape[1]):
            weight += joint[z, y]
        for y in range(joint.shape[1]):
            roots[z, y] = math.sqrt(joint[z, y] / weight)
        alive[z], worths[z] = True, _worth(encoder, joint, mass, beta, z, z)
    for a in range(len(encoder)):
        b = _nearest(roots, alive, a)
        union = _worth(encoder, joint, mass, beta, a, b)
        if b != a and union > worths[a] + worths[b] - _ROUNDING:
            _combine(encoder, b, 1.0, a)
            _combine(joint, b, 1.0, a)
            alive[a], worths[b] = False, union
    count = 0
    for z in range(len(encoder)):
        if alive[z]:
            _combine(encoder, count, 0.0, z)
            count += 1
    return count
