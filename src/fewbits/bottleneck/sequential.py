"""The sequential bottleneck: move one row at a time to the group where it does most good.

With f(n) = n·ln n, the objective I(Z;Y) − β·H(Z) is, up to constants, Σ f(n[y, z]) minus
(1 − β)·Σ f(n[z]). So a row's move changes one term for each of its cells, and one for its total.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from fewbits.bottleneck.joint import Cells, plogp
from fewbits.core.aligned import aligned_zeros, padded
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import Item, Output, checkpoint, ordered_map
from fewbits.core.simd import load, prefetch, spread, store
from fewbits.core.types import Array, Progress
from fewbits.core.vector_math import LANES, TINY, log

# `tallies[y, :, z]` holds n[y, z], f(n), f(n + 1) − f(n) and f(n − 1) − f(n + 1). Most cells of a
# sparse table are 1, and the last two spare them any logarithm. The last y is for n[z].
_COUNT, _TERM, _ONE_MORE, _SWITCH = range(4)

_MAX_SWEEPS = 50
# A restart stops once so few rows still move. Only the best one is swept to the end.
_UNSETTLED = 0.02
# Cells times groups in one kernel call: at most a fifth of a second.
_WORK = 10**8
# Gains this small, relative to the whole count, are rounding.
_ROUNDING = 1e-12
_CELLS_AHEAD = 6
_FEW_CELLS = 5000
# Tallies beyond this many are too far from the core to be read without a prefetch.
_NEAR = 50_000
# f(n − 1) for each n.
_TERMS = plogp(np.arange(-1, 8192.0).clip(0))


class Partition(NamedTuple):
    """Each row's group, and the objective, up to the table's own constants."""

    labels: Array
    objective: float


def refine(
    cells: Cells,
    labels: Array,
    groups: int,
    rng: np.random.Generator,
    *,
    beta: float = 0.0,
    unsettled: float = 0.0,
) -> Partition:
    """Better `labels`, swept until at most the share `unsettled` of the rows move."""
    labels = labels.astype(np.int64)
    tallies = aligned_zeros((cells.width + 1, 4, padded(groups, LANES)), np.float64)
    rows = (cells.starts, cells.columns, cells.counts)
    totals = _tally(*rows, labels, tallies, groups)
    rows_a_call = 1 + len(labels) * _WORK // (len(cells.counts) * padded(groups, LANES))
    least_gain = _ROUNDING * totals.sum()
    shuffled = rng.permutation(len(labels))
    for _ in range(_MAX_SWEEPS):
        moves = 0
        for first in range(0, len(labels), rows_a_call):
            order = shuffled[first : first + rows_a_call]
            moves += _sweep(*rows, totals, order, labels, tallies, groups, beta, least_gain)
            checkpoint()
        if moves <= unsettled * len(labels):
            break
    terms = tallies[:, _TERM]
    return Partition(labels, float(terms[:-1].sum() - (1 - beta) * terms[-1].sum()))


def restart(cells: Cells, groups: int, rng: np.random.Generator) -> Partition:
    """Groups from a random start, nearly settled."""
    return refine(cells, rng.permutation(cells.height) % groups, groups, rng, unsettled=_UNSETTLED)


def map_runs(
    run: Callable[[Item], Output],
    items: Iterable[Item],
    cells: Cells,
    executor: Executor | None,
    progress: Progress | None = None,
) -> Iterator[Output]:
    """`ordered_map`, unless a run on these `cells` takes less time than handing it to a thread."""
    if executor is None and len(cells.counts) < _FEW_CELLS:
        return map(run, items)
    return ordered_map(run, items, executor=executor, progress=progress)


def best_labels(runs: Iterable[Partition]) -> Array:
    """The labels of the best run."""
    return max(runs, key=lambda run: run.objective).labels


@step
def _term(count: float) -> float:
    return count * math.log(count) if count > TINY else 0.0


@step
def _add(tallies: Array, row: int, group: int, added: float) -> None:
    y, z = np.uintp(row), np.uintp(group)
    count = tallies[y, _COUNT, z] + added
    whole = np.int64(count)
    if whole == count and 0 <= whole < len(_TERMS) - 2:
        at = np.uintp(whole)
        fewer, term, more = _TERMS[at], _TERMS[at + np.uintp(1)], _TERMS[at + np.uintp(2)]
    else:
        fewer, term, more = _term(count - 1), _term(count), _term(count + 1)
    tallies[y, _COUNT, z], tallies[y, _TERM, z] = count, term
    tallies[y, _ONE_MORE, z], tallies[y, _SWITCH, z] = more - term, fewer - more


@kernel
def _tally(
    starts: Array, columns: Array, counts: Array, labels: Array, tallies: Array, groups: int
) -> Array:
    """Fill `tallies`, and return each row's total."""
    totals = np.empty(len(labels))
    for row in range(len(labels)):
        whole, group = 0.0, np.uintp(labels[row])
        for cell in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            tallies[np.uintp(columns[cell]), _COUNT, group] += counts[cell]
            whole += counts[cell]
        tallies[-1, _COUNT, group] += whole
        totals[row] = whole
    for y in range(len(tallies)):
        for z in range(groups):
            _add(tallies, y, z, 0.0)
    return totals


@step
def _place(tallies: Array, y: int, plane: int, z: int) -> int:
    return int((4 * y + plane) * tallies.shape[2] + z)


@step
def _growth(tallies: Array, y: int, z: int, added: Any) -> Any:
    """f(n + added) − f(n), for the groups from `z` on."""
    counts = load(tallies, _place(tallies, y, _COUNT, z), LANES) + added
    return counts * log(counts) - load(tallies, _place(tallies, y, _TERM, z), LANES)


@kernel
def _sweep(
    starts: Array,
    columns: Array,
    counts: Array,
    totals: Array,
    order: Array,
    labels: Array,
    tallies: Array,
    groups: int,
    beta: float,
    least_gain: float,
) -> int:
    margin, width = len(tallies) - 1, tallies.shape[2]
    gains, signs, others = np.empty(width), np.empty(width), np.empty(margin + 1, np.uintp)
    for z in range(width):
        signs[z] = 1.0
    moves, far = 0, tallies.size > _NEAR
    for turn, row in enumerate(order):
        following = order[min(turn + 1, len(order) - 1)]
        for cell in range(starts[following], starts[following + 1], LANES):
            prefetch(columns, cell)
            prefetch(counts, cell)
        # The row's own group is scored by taking it out, so a row that stays writes nothing.
        home, last = labels[row], starts[row + 1] - 1
        signs[home], leaving, found = -1.0, 0.0, np.uintp(0)
        span = range(np.uintp(starts[row]), np.uintp(last + 1))
        # Whether a cell is 1 cannot be foreseen, so nothing branches on it.
        for cell in span:
            leaving += tallies[np.uintp(columns[cell]), _SWITCH, np.uintp(home)] * (
                counts[cell] == 1
            )
            others[found] = cell
            found += np.uintp(counts[cell] != 1)
        for z in range(0, width, LANES):
            sign, gain = load(signs, z, LANES), spread(0.0, np.float64, LANES)
            for cell in span:
                one_more = load(tallies, _place(tallies, columns[cell], _ONE_MORE, z), LANES)
                gain = gain + one_more * np.float64(counts[cell] == 1)
            for cell in others[:found]:
                gain = gain + _growth(tallies, columns[cell], z, sign * counts[cell])
            store(gains, z, gain + _growth(tallies, margin, z, sign * totals[row]) * (beta - 1))
        signs[home], gains[home] = 1.0, least_gain - gains[home] - leaving
        best = home
        for z in range(groups):
            if gains[z] > gains[best]:
                best = z
        if best != home:
            for cell in span:
                if far:
                    coming = columns[min(np.int64(cell) + _CELLS_AHEAD, last)]
                    for plane in (_COUNT, _TERM, _SWITCH):
                        prefetch(tallies, _place(tallies, coming, plane, home))
                        prefetch(tallies, _place(tallies, coming, plane, best))
                y, count = columns[cell], counts[cell]
                _add(tallies, y, home, -count)
                _add(tallies, y, best, count)
            _add(tallies, margin, home, -totals[row])
            _add(tallies, margin, best, totals[row])
            labels[row] = best
            moves += 1
    return moves
