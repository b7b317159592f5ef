"""Permutation p-values for a whole table at once, by Westfall and Young's maximum statistic."""

import functools
import math
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fewbits.core.parallel import ordered_map
from fewbits.core.randomness import draw_seed
from fewbits.core.shuffling import shuffle_each
from fewbits.core.types import Array, Progress
from fewbits.data.tables import Column
from fewbits.information.bins import MOST_BINS, Bins, BinTable, binned, g_by_resolution
from fewbits.information.subjects import Subjects
from fewbits.information.variables import columns_in_flight

_MOST_QUANTILES = 64
_MOST_CLASSES = 64
_TASK_CELLS, _TASK_ROWS, _TASK_SHUFFLES = 50_000_000, 500_000, 500


class PValues(NamedTuple):
    """For each column's values, and for whether it is missing, where it sometimes is."""

    values: dict[str, float]
    missingness: dict[str, float]


class _Test(NamedTuple):
    columns: BinTable
    target: Bins
    subjects: Subjects | None
    resolutions: int


class _Batch(NamedTuple):
    seed: int | None  # None leaves the target as it is
    shuffles: int


def p_values(
    columns: Mapping[str, Column],
    target: Column,
    subjects: Subjects | None,
    permutations: int,
    rng: np.random.Generator,
    executor: Executor | None,
    progress: Progress | None,
) -> PValues:
    """The chance that a shuffled target would make any column look as good as each does."""
    n = len(target)
    resolutions = max(1, int(math.log2(min(math.sqrt(n / 2), _MOST_QUANTILES))))
    views = ordered_map(
        functools.partial(_views, 1 << resolutions),
        columns.values(),
        executor=executor,
        in_flight=columns_in_flight(n),
    )
    tested = [(name, *view) for name, found in zip(columns, views, strict=True) for view in found]
    table = BinTable.of([bins for _, _, bins in tested])
    test = _Test(table, binned(target, 1 << resolutions, _MOST_CLASSES), subjects, resolutions)

    size = max(1, min(_TASK_CELLS // table.codes.size, _TASK_ROWS // n, _TASK_SHUFFLES))
    sizes = [min(size, permutations - at) for at in range(0, permutations, size)]
    batches = [_Batch(None, 1), *(_Batch(draw_seed(rng), shuffles) for shuffles in sizes)]
    task = functools.partial(_statistics, test)
    roots = np.concatenate(list(ordered_map(task, batches, executor=executor, progress=progress)))

    # The real target is standardised together with the shuffled ones, which keeps the test exact.
    # A rare value's G hardly varies, but for a jump; holding its spread to χ²'s keeps it in line.
    centre = roots.mean(axis=0)
    roots -= centre
    roots /= np.maximum(roots.std(axis=0), np.sqrt(2 / 9 / np.maximum(centre, 1.25)))
    scores = roots.max(axis=2)
    highest = np.sort(scores.max(axis=1))
    chances = 1 - np.searchsorted(highest, scores[0] - 1e-4) / len(highest)

    found = PValues({}, {})
    for (name, of_missing, _), chance in zip(tested, chances.round(12).tolist(), strict=True):
        kind = found.missingness if of_missing else found.values
        kind[name] = min(chance, kind.get(name, 1.0))
    return found


def _views(quantiles: int, column: Column) -> list[tuple[bool, Bins]]:
    """The ways in which a column is tested, each with whether it is about being missing."""
    views = [(False, binned(column, quantiles, MOST_BINS))]
    missing = column.missing
    if missing.any():
        views.append((True, Bins(missing.view(np.uint8), 2, ordered=False)))
    # Whole numbers may be codes, whose neighbours have nothing in common.
    if column.ordered and np.array_equal(column.values, column.values.round(), equal_nan=True):
        labels = column.as_labels()
        if quantiles / 2 < len(labels.levels) <= len(column) / 4:
            views.append((False, binned(labels, quantiles, MOST_BINS)))
    return views


def _statistics(test: _Test, batch: _Batch) -> Array:
    """The cube root of G, by shuffle, column and resolution."""
    codes, rng = test.target.codes, np.random.default_rng(batch.seed)
    shuffled = np.tile(codes, (batch.shuffles, 1))
    if batch.seed is not None:
        if test.subjects:
            shuffled[:] = [codes[test.subjects.shuffle(rng)] for _ in shuffled]
        else:
            bounds = np.arange(batch.shuffles + 1) * len(codes)
            shuffle_each(shuffled.reshape(-1), bounds, rng.random(shuffled.size))
    targets = test.target._replace(codes=shuffled)
    return np.asarray(np.cbrt(g_by_resolution(test.columns, targets, test.resolutions)))
