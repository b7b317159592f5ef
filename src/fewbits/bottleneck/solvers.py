"""Encoders of a small dense table, found from the finest to the coarsest as β rises."""

import functools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from fewbits.bottleneck.blahut_arimoto import iterate, merge
from fewbits.bottleneck.joint import Cells, entropy, information, plogp
from fewbits.bottleneck.sequential import refine
from fewbits.core.aligned import padded
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array
from fewbits.core.vector_math import LANES

# A step that gains less than this share of I(X;Y) ends the search at one β.
_TOLERANCE = 1e-7
_MAX_STEPS = 200
_MAX_ROUNDS = 100
# Multiplications in one kernel call: about a fifth of a second.
_WORK = 10**9
# Below this β, Z = X is best to within rounding.
_FREE = 1e-12
# Cells of candidate merges that are priced at once.
_PAIR_CELLS = 2**14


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
    table = np.zeros((padded(inputs, LANES), padded(targets, LANES)))
    table[:inputs, :targets] = joint
    mass = table.sum(1)
    profiles = np.zeros((targets + 1, len(mass)))
    profiles[:-1, :inputs] = joint.T / mass[:inputs]
    encoder = np.eye(inputs, len(mass))
    target_entropy, tolerance = entropy(joint.sum(0)), _TOLERANCE * information(joint)
    for beta in np.clip(betas, _FREE, 1).tolist():
        profiles[-1] = beta - 1
        for _ in range(_MAX_ROUNDS):
            logs = np.empty((len(encoder), padded(targets + 1, LANES)))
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
        self.cells, self.rng = cells, np.random.default_rng(0)
        self.nested, self.saved, self.lost = map(np.array, zip(*_nested(joint), strict=True))

    def solutions(self, betas: Array) -> Iterator[Solution]:
        """One for each of the rising `betas`."""
        levels = (betas[:, None] * self.saved - self.lost).argmax(1)
        for level in np.unique(levels):
            start = np.unique(self.nested[level], return_inverse=True)[1]
            found = functools.cache(functools.partial(self._refine, start))
            prices = betas[levels == level].tolist()
            # A move's gain is linear in β, so a partition that holds at both ends holds between.
            if (found(prices[0]) == start).all() and (found(prices[-1]) == start).all():
                yield from [hard_solution(self.cells, start)] * len(prices)
            else:
                yield from (hard_solution(self.cells, found(beta)) for beta in prices)

    def _refine(self, start: Array, beta: float) -> Array:
        return refine(self.cells, start, int(start.max()) + 1, self.rng, beta=beta).labels


def _nested(joint: Array) -> Iterator[tuple[Array, float, float]]:
    """Labels from Z = X down to one group, with the H(Z) saved and the I(Z;Y) lost so far.

    Each merge is the one that loses least for what it saves.
    """
    # A group's row is q(z, y) and then q(z). Signed sums of p·ln p give −H(Z) and H(Y|Z).
    groups = np.column_stack([joint, joint.sum(1)])
    signs = np.zeros((groups.shape[1], 2))
    signs[:-1, 1], signs[-1] = -1, 1
    terms, labels = plogp(groups) @ signs, np.arange(len(joint))
    first, merged = terms.sum(0), np.zeros(len(joint), bool)
    prices = np.full((len(joint), len(joint)), np.inf)

    def reprice(a: int | Array, others: Array) -> None:
        saved, lost = (plogp(groups[others] + groups[a]) @ signs - terms[others] - terms[a]).T
        prices[a, others] = prices[others, a] = lost / np.maximum(saved, 1e-300)

    pairs = np.array(np.triu_indices(len(joint), 1))
    for some in np.array_split(pairs, 1 + pairs.shape[1] * len(signs) // _PAIR_CELLS, axis=1):
        reprice(some[0], some[1])
    yield labels, 0.0, 0.0
    for _ in range(len(joint) - 1):
        a, b = divmod(int(prices.argmin()), len(joint))
        labels = np.where(labels == b, a, labels)
        groups[a] += groups[b]
        terms[a], terms[b], merged[b] = plogp(groups[a]) @ signs, 0, True
        prices[b] = prices[:, b] = np.inf
        reprice(a, np.flatnonzero(~merged & (labels != a)))
        checkpoint()
        saved, lost = terms.sum(0) - first
        yield labels, saved, lost
