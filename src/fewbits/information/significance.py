"""Permutation p-values for a whole table at once, by Westfall and Young's maximum statistic."""

import functools
import math
from collections.abc import Mapping
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fewbits.core.parallel import ordered_map
from fewbits.core.types import Array, Progress
from fewbits.data.tables import Column
from fewbits.information.bins import MOST_BINS, Bins, BinTable, binned, count_logs, g_by_resolution
from fewbits.information.subjects import Subjects
from fewbits.information.variables import columns_in_flight

_MOST_QUANTILES = 64
_MOST_CLASSES = 64
_TASK_CELLS = 50_000_000
_TASK_SHUFFLES = 100


class PValues(NamedTuple):
    """For each column's values, and for whether it is missing, where it sometimes is."""

    values: dict[str, float]
    missingness: dict[str, float]


class _Test(NamedTuple):
    columns: BinTable
    target: Bins
    subjects: Subjects | None
    resolutions: int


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

    size = min(max(1, _TASK_CELLS // table.codes.size), _TASK_SHUFFLES)
    seeds: list[int | None] = [None, *rng.integers(2**63, size=permutations).tolist()]
    batches = [seeds[at : at + size] for at in range(0, len(seeds), size)]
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


def _statistics(test: _Test, seeds: list[int | None]) -> Array:
    """The cube root of G, by seed, column and resolution. The seed None is the real target."""
    codes = test.target.codes
    logs, table = count_logs(len(codes)), np.empty((MOST_BINS + 1) * test.target.size, np.int32)
    g = np.empty((len(seeds), len(test.columns.sizes), test.resolutions), np.float32)
    for seed, found in zip(seeds, g, strict=True):
        shuffled = codes
        if seed is not None:
            rng = np.random.default_rng(seed)
            shuffled = codes[
                test.subjects.shuffle(rng) if test.subjects else rng.permutation(len(codes))
            ]
        g_by_resolution(test.columns, test.target._replace(codes=shuffled), logs, table, found)
    return np.asarray(np.cbrt(g))
