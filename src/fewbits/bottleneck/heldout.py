"""The information that groups keep about samples which they have not seen."""

import functools
import math
from collections.abc import Iterator
from concurrent.futures import Executor

import numpy as np

from fewbits.bottleneck.joint import Cells
from fewbits.bottleneck.sequential import best_labels, map_runs, restart
from fewbits.core.types import Array

# Counts added to a group for each target. Sparse tables need more than the KT code's half.
_SMOOTHING = np.array([0.5, 1.5, 4.5, 13.5])


def heldout_nats(
    cells: Cells, k: int, folds: int, tries: int, seed: int, executor: Executor | None
) -> tuple[float, float]:
    """The nats that groups save on a sample which they have not seen, and the standard error."""
    task = functools.partial(_score_fold, cells, k, tries)
    sums = sum(map_runs(task, _deal(cells.counts, folds, seed), cells, executor), np.zeros(2))
    count = cells.counts.sum()
    mean, mean_square = (sums[sums[:, 0].argmax()] / count).tolist()
    return mean, math.sqrt(max(mean_square - mean**2, 0) / (count - 1))


def _deal(counts: Array, folds: int, seed: int) -> Iterator[tuple[Array, np.random.Generator]]:
    rng = np.random.default_rng(seed)
    # Most cells of a sparse table hold one sample, and need no binomial.
    several = np.flatnonzero(counts > 1)
    left, fold_of = (
        counts[several].astype(np.int64),
        rng.integers(folds, size=len(counts), dtype=np.uint8),
    )
    for fold in range(folds):
        dealt = (fold_of == fold).astype(float)
        dealt[several] = taken = rng.binomial(left, 1 / (folds - fold))
        left -= taken
        yield dealt, rng.spawn(1)[0]


def _score_fold(cells: Cells, k: int, tries: int, fold: tuple[Array, np.random.Generator]) -> Array:
    """For each smoothing, the sum and the sum of squares of ln q(y|z) / q(y) over a fold."""
    held, rng = fold
    left = cells.counts - held
    filled = np.flatnonzero(left > 0)
    starts = np.searchsorted(filled, cells.starts)
    training = Cells(starts, cells.columns.take(filled), left.take(filled), cells.width)
    if k == 1 or not len(filled):
        return np.zeros((len(_SMOOTHING), 2))
    labels = best_labels(restart(training, k, rng) for _ in range(tries))
    # An input that training never saw is predicted by the marginal, and saves nothing.
    tested = cells._replace(counts=held).grouped(np.where(np.diff(starts), labels, k), k + 1)[:k]
    grouped, (groups, targets) = training.grouped(labels, k), np.nonzero(tested)
    # In a group, the added counts are spread as the marginal is.
    marginal = (grouped.sum(0) + 0.5) / (grouped.sum() + cells.width / 2)
    added = _SMOOTHING[:, None] * cells.width
    seen = grouped[groups, targets] / marginal[targets]
    savings = np.log((seen + added) / (grouped.sum(1)[groups] + added))
    weighted = tested[groups, targets] * savings
    return np.column_stack([weighted.sum(1), (weighted * savings).sum(1)])
