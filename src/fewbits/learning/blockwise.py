"""The block-wise online code: learn from the labels sent so far, then send the next block.

A forecast is not trusted as it stands. Each label is coded by a mixture of experts: each forecast
at several sharpnesses, blended with the running label frequencies, and those frequencies alone.
The weights follow Bayes's rule on labels already sent, so this is a real code.
"""

from typing import NamedTuple, Protocol

import numpy as np

from fewbits.core.jit import kernel
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array

# A forecast p becomes p^s · f^(1−s), normalised, where f is the frequencies in the training rows.
SHARPNESSES = 2.0 ** np.arange(-3.5, 3.5, 0.5)
# The share of the running frequencies in each blend.
BLENDS = np.array([2.0**-20, 2.0**-6, 2.0**-3])
# The share of the weights that returns to the prior at each block, whose forecasts are new.
RESET = 1 / 8

_CELLS_AT_ONCE = 1 << 17
# This floor keeps products clear of subnormal numbers, which are slow.
_LEAST = 1e-100


class Learner(Protocol):
    """Some `variants` of a model, over rows in coding order. It sees only labels already sent."""

    variants: int

    def fit(self, labels: Array, best: int, last: bool) -> list[int]:
        """Learn the first `len(labels)` rows, and say which variants did. `best` leads so far."""

    def forecast(self, variant: int, rows: slice) -> Array:
        """Log-probabilities up to a constant a row, as classes × rows."""


class Schedule(NamedTuple):
    """An order of the rows, where its blocks end, and which of its rows open a group."""

    order: Array
    ends: Array
    opens: Array


def schedule(rows: Array, groups: Array | None, first_block: int, seed: int) -> Schedule:
    """Shuffle `rows`, keeping each group together, and cut them into blocks that double."""
    count = len(rows)
    order = np.random.default_rng(seed).permutation(rows)
    heads = np.arange(count)
    if groups is not None:
        # A group takes its lot from its first row, so that its name plays no part.
        _, first, group_of = np.unique(groups[rows], return_index=True, return_inverse=True)
        lots = np.empty(count, np.intp)
        lots[rows] = np.random.default_rng([seed, 1]).permutation(count)[first][group_of]
        order = order[np.argsort(lots[order], kind="stable")]
        heads = np.searchsorted(lots[order], lots[order])
    halves = count >> np.arange(1, max((count // first_block).bit_length(), 2))
    # A cut moves back to the start of its group, or on to the end of the first group.
    cuts = np.maximum(heads[halves], np.count_nonzero(heads == 0))
    return Schedule(order, np.unique([*cuts, count]), heads == np.arange(count))


def frequencies(labels: Array, classes: int) -> Array:
    """The Krichevsky-Trofimov estimate of each class's probability."""
    counts = np.bincount(labels, minlength=classes) + 0.5
    return np.asarray(counts / counts.sum(), np.float32)


@kernel
def running_frequencies(labels: Array, classes: int) -> Array:
    """The Krichevsky-Trofimov probability of each label, given those before it."""
    counts, chances = np.full(classes, 0.5), np.empty(len(labels))
    for row, label in enumerate(labels):
        chances[row] = counts[label] / (row + classes / 2)
        counts[label] += 1
    return chances


def label_bits(learner: Learner, labels: Array, classes: int, plan: Schedule) -> Array:
    """The bits of each label. `labels` are in coding order."""
    running = running_frequencies(labels, classes)
    chances = running.copy()
    # An expert's weight stands at [variant, sharpness, blend]; the frequencies have what is left.
    weights = np.zeros((learner.variants, len(SHARPNESSES), len(BLENDS)))
    trust, best, stride = 0.5, 0, max(_CELLS_AT_ONCE // max(classes, len(SHARPNESSES)), 1)
    for start, stop in zip(plan.ends[:-1], plan.ends[1:], strict=True):
        active = learner.fit(labels[:start], best, stop == len(labels))
        kept = weights[active]
        shares = (1 - RESET) * kept + (1 - (1 - RESET) * kept.sum()) / kept.size
        trust = (1 - RESET) * trust + RESET / 2
        posterior = np.append(trust * shares, 1 - trust)
        base = frequencies(labels[:start], classes)
        # The weights in use, which lag behind the posterior within a group.
        used = np.empty_like(posterior)
        for first in range(start, stop, stride):
            checkpoint()
            rows = slice(first, min(first + stride, stop))
            forecasts = [_sharpened(learner.forecast(v, rows), base, labels[rows]) for v in active]
            mixed = chances[rows]
            _mix(np.hstack(forecasts), running[rows], plan.opens[rows], posterior, used, mixed)
        trust = posterior[:-1].sum()
        weights[:] = 0
        weights[active] = posterior[:-1].reshape(kept.shape) / trust
        best = int(weights.sum(axis=(1, 2)).argmax())
    return np.asarray(-np.log2(chances))


def _sharpened(forecast: Array, base: Array, labels: Array) -> Array:
    """The probability of each label, as rows × sharpnesses."""
    evidence = forecast - np.log(base)[:, None]
    evidence = np.subtract(evidence, evidence.max(axis=0), dtype=float, order="C")
    chances = np.empty((len(labels), len(SHARPNESSES)))
    for first in range(2):
        _sharpen(np.exp(SHARPNESSES[first] * evidence), base, labels, first, chances)
    return chances


@kernel
def _sharpen(odds: Array, base: Array, labels: Array, first: int, chances: Array) -> None:
    """Fill every other column of `chances`. Each has twice the sharpness, which squares `odds`."""
    totals = np.empty(len(labels))
    for sharpness in range(first, len(SHARPNESSES), 2):
        totals[:] = 0
        for row, label in enumerate(labels):
            chances[row, sharpness] = base[label] * odds[label, row]
        for label in range(len(base)):
            for row in range(len(labels)):
                value = odds[label, row]
                totals[row] += base[label] * value
                odds[label, row] = max(value * value, _LEAST)
        for row in range(len(labels)):
            chances[row, sharpness] /= totals[row]


@kernel
def _mix(
    forecasts: Array, running: Array, opens: Array, posterior: Array, weights: Array, mixed: Array
) -> None:
    """Fill `mixed` with the mixture's probability of each label, updating `posterior`."""
    experts = np.empty_like(posterior)
    for row in range(len(running)):
        for forecast in range(forecasts.shape[1]):
            for index, blend in enumerate(BLENDS):
                chance = (1 - blend) * forecasts[row, forecast] + blend * running[row]
                experts[forecast * len(BLENDS) + index] = chance
        experts[-1] = running[row]
        evidence = mixed[row] = 0.0
        for expert, chance in enumerate(experts):
            # Weights stand still within a group: else its first labels would give away the rest.
            if opens[row]:
                weights[expert] = posterior[expert]
            mixed[row] += weights[expert] * chance
            evidence += posterior[expert] * chance
        for expert in range(len(experts)):
            posterior[expert] = max(posterior[expert] * experts[expert] * (1 / evidence), _LEAST)
