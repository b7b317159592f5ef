"""The sequential bottleneck: move one row at a time to the group where it does most good.

With f(n) = n·ln n, the objective I(Z;Y) − β·H(Z) is, up to constants, Σ f(n[y, z]) minus
(1 − β)·Σ f(n[z]). So a row's move changes one term for each of its cells, and one for its total.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from fewbits.bottleneck.lanes import LANES, log, padded
from fewbits.core.jit import kernel, step
from fewbits.core.parallel import checkpoint
from fewbits.core.simd import load, spread, store
from fewbits.core.types import Array

if TYPE_CHECKING:
    from fewbits.bottleneck.joint import Cells

_MAX_SWEEPS = 50
# Cells times groups in one kernel call: about a tenth of a second.
_WORK = 10**8
# Gains this small, relative to the whole count, are rounding.
_ROUNDING = 1e-13


def refine(
    cells: "Cells",
    labels: Array,
    groups: int,
    rng: np.random.Generator,
    *,
    beta: float = 0.0,
    unsettled: float = 0.0,
) -> Array:
    """Better `labels`, swept until at most the share `unsettled` of the rows move."""
    labels = labels.astype(np.int64)
    totals = cells.row_totals()
    # `tallies[y]` holds n[y, z] for each z and then f of them. The last row is for n[z].
    tallies = np.zeros((cells.width + 1, 2, padded(groups)))
    tallies[:-1, 0, :groups] = cells.grouped(labels, groups).T
    tallies[-1, 0, :groups] = np.bincount(labels, totals, groups)
    _refresh_all(tallies)
    calls = 1 + len(cells.counts) * padded(groups) // _WORK
    rows = (cells.starts, cells.columns, cells.counts, totals)
    least_gain = _ROUNDING * totals.sum()
    for _ in range(_MAX_SWEEPS):
        moves = 0
        for order in np.array_split(rng.permutation(len(labels)), calls):
            moves += _sweep(*rows, order, labels, tallies, groups, beta, least_gain)
            checkpoint()
        if moves <= unsettled * len(labels):
            break
    return labels


@step
def _refresh(tallies: Array, y: int, z: int) -> None:
    at = 2 * y * tallies.shape[2] + z - z % LANES
    counts = load(tallies, at, LANES)
    store(tallies, at + tallies.shape[2], counts * log(counts))


@kernel
def _refresh_all(tallies: Array) -> None:
    for y in range(len(tallies)):
        for z in range(0, tallies.shape[2], LANES):
            _refresh(tallies, y, z)


@step
def _growth(tallies: Array, y: int, z: int, added: Any) -> Any:
    """f(n + added) − f(n), for the groups from `z` on."""
    at = 2 * y * tallies.shape[2] + z
    counts = load(tallies, at, LANES) + added
    return counts * log(counts) - load(tallies, at + tallies.shape[2], LANES)


@step
def _move(tallies: Array, y: int, count: float, source: int, destination: int) -> None:
    tallies[y, 0, source] = max(tallies[y, 0, source] - count, 0.0)
    tallies[y, 0, destination] += count
    _refresh(tallies, y, source)
    _refresh(tallies, y, destination)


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
    gains, signs = np.empty(width), np.empty(width)
    for z in range(width):
        signs[z] = 1.0
    moves = 0
    for row in order:
        # The row's own group is scored by taking it out, so a row that stays writes nothing.
        home = labels[row]
        signs[home] = -1.0
        for z in range(0, width, LANES):
            sign = load(signs, z, LANES)
            gain = spread(0.0, np.float64, LANES)
            for cell in range(starts[row], starts[row + 1]):
                gain = gain + _growth(tallies, columns[cell], z, sign * counts[cell])
            gain = gain - _growth(tallies, margin, z, sign * totals[row]) * (1 - beta)
            store(gains, z, gain * sign)
        signs[home] = 1.0
        best = home
        gains[home] += least_gain
        for z in range(groups):
            if gains[z] > gains[best]:
                best = z
        if best != home:
            for cell in range(starts[row], starts[row + 1]):
                _move(tallies, columns[cell], counts[cell], home, best)
            _move(tallies, margin, totals[row], home, best)
            labels[row] = best
            moves += 1
    return moves
