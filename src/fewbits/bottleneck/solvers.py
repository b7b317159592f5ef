"""Encoders of a small dense table, found from the finest to the coarsest as β rises."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fewbits.bottleneck.blahut_arimoto import iterate, merge
from fewbits.bottleneck.joint import Cells, entropy, information, plogp
from fewbits.bottleneck.lanes import padded
from fewbits.bottleneck.sequential import refine
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array

# A step that gains less than this share of I(X;Y) ends the search at one β.
_TOLERANCE = 1e-7
_MAX_STEPS = 200
_MAX_ROUNDS = 100
# Multiplications in one kernel call: about a fifth of a second.
_WORK = 10**9
# Below this β, Z = X is best to within rounding.
_FREE = 1e-12


class Solution(NamedTuple):
    """An encoder's informations in nats, and a call that builds its table q(z|x)."""

    complexity: float
    relevance: float
    encoder: Callable[[], Array]


def hard_solution(cells: Cells, labels: Array) -> Solution:
    """The encoder that sends each row to its label."""
    grouped = cells.grouped(labels, labels.max() + 1)
    encoder = functools.partial(_one_hot, labels)
    return Solution(entropy(grouped.sum(1)), information(grouped), encoder)


def _one_hot(labels: Array) -> Array:
    return np.asarray(labels[:, None] == np.unique(labels), float)


def _softmax(logs: Array, profiles: Array, beta: float) -> Array:
    targets = len(profiles)
    logits = profiles.T @ logs[:, :targets].T + (beta - 1) * logs[:, targets]
    weights = np.exp((logits - logits.max(1, keepdims=True)) / beta)
    return np.asarray(weights / weights.sum(1, keepdims=True))


def soft_solutions(joint: Array, betas: Array) -> Iterator[Solution]:
    """Reverse annealing: start from Z = X, and solve each of the rising `betas` from the last."""
    inputs, targets = joint.shape
    table = np.zeros((padded(inputs), padded(targets)))
    table[:inputs, :targets] = joint
    mass = table.sum(1)
    profiles = np.zeros((targets + 1, len(mass)))
    profiles[:-1, :inputs] = joint.T / mass[:inputs]
    encoder = np.eye(inputs, len(mass))
    target_entropy, tolerance = entropy(joint.sum(0)), _TOLERANCE * information(joint)
    for beta in np.clip(betas, _FREE, 1).tolist():
        profiles[-1] = beta - 1
        for _ in range(_MAX_ROUNDS):
            logs = np.empty((len(encoder), padded(targets + 1)))
            steps = min(max(_WORK // (encoder.size * (targets + 16)), 5), _MAX_STEPS)
            complexity, equivocation, settled = iterate(
                encoder, logs, table, mass, profiles, beta, tolerance, steps
            )
            encoder = encoder[: merge(encoder, table, mass, beta)]
            checkpoint()
            if settled and len(encoder) == len(logs):
                break
        build = functools.partial(_softmax, logs, profiles[:-1, :inputs], beta)
        yield Solution(complexity, target_entropy - equivocation, build)


class Deterministic:
    """Greedy merges give nested partitions. At each β, sequential moves improve the best one."""

    def __init__(self, cells: Cells, joint: Array) -> None:
        self.cells = cells
        self.nested = [hard_solution(cells, labels) for labels in _nested(joint)]
        self.complexity, self.relevance = np.array([each[:2] for each in self.nested]).T

    def solutions(self, betas: Array) -> Iterator[Solution]:
        for beta in betas.tolist():
            start = self.nested[np.argmax(self.relevance - beta * self.complexity)].encoder()
            rng = np.random.default_rng(0)
            labels = refine(self.cells, start.argmax(1), start.shape[1], rng, beta=beta)
            yield hard_solution(self.cells, labels)


def _nested(joint: Array) -> Iterator[Array]:
    """Labels from Z = X down to one group, by the merge that loses least for each bit it saves."""
    groups, weights = joint.copy(), joint.sum(1)
    terms = plogp(groups).sum(1)
    labels = np.arange(len(joint))

    def prices(a: int) -> Array:
        saved = plogp(weights + weights[a]) - plogp(weights) - plogp(weights[a])
        lost = saved - (plogp(groups + groups[a]).sum(1) - terms - terms[a])
        open_to_a = labels == np.arange(len(joint))
        open_to_a[a] = False
        return np.where(open_to_a, lost / np.maximum(saved, 1e-300), math.inf)

    pairs = np.array([prices(a) for a in range(len(joint))])
    yield labels
    for _ in range(len(joint) - 1):
        a, b = divmod(int(pairs.argmin()), len(joint))
        labels = np.where(labels == b, a, labels)
        groups[a] += groups[b]
        weights[a] += weights[b]
        terms[a] = plogp(groups[a]).sum()
        pairs[a] = pairs[:, a] = prices(a)
        pairs[b] = pairs[:, b] = math.inf
        checkpoint()
        yield labels
