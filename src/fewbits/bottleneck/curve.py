"""The bottleneck curve of a discrete joint distribution."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewbits.bottleneck.checks import number_list
from fewbits.bottleneck.joint import Cells, as_joint
from fewbits.bottleneck.plane import DEFAULT_POINTS, DEFAULT_REACH, FLAT_GRID, Curve
from fewbits.bottleneck.solvers import Deterministic, Solution, hard_solution, soft_solutions
from fewbits.core.errors import FewbitsError
from fewbits.core.types import Array, Progress
from fewbits.core.units import Unit, from_nats

MAX_PROFILES = 1024
MAX_CELLS = 2**19

# Nats below which a value is rounding.
_NOTHING = 1e-12
_PILOT_RATIO = 1.4


class CurveTooLargeError(FewbitsError):
    """The table is past the limits of the curve's solvers."""


def bottleneck_curve(
    joint: Any = None,
    betas: ArrayLike | None = None,
    *,
    x: Any = None,
    y: Any = None,
    bins: int | None = None,
    deterministic: bool = False,
    unit: Unit = "bits",
    progress: Progress | None = None,
) -> Curve:
    """Maximise I(Z;Y) − β·I(Z;X) at each of `betas`, which come back in the order given.

    `joint` holds counts or probabilities, dense or sparse, with a row for each input. Or give two
    columns as `x` and `y`: a missing input is a level of its own, and a row with no target is left
    out. Numbers and dates are cut into `bins` ranges, or kept as they are with 0. The default is
    20, except for whole numbers whose neighbours differ as codes do. The default `betas` span the
    curve, from 99.5% of I(X;Y) to none. With `deterministic`, Z is a function of X, so
    I(Z;X) = H(Z).

    β is the price of a bit: the reciprocal of the β of Tishby, Pereira and Bialek.
    """
    scale = from_nats(1, unit)
    grid = None if betas is None else number_list("betas", betas, or_zero=True)
    given = as_joint(joint, x, y, bins)
    rows, table = _profiles(given.cells)
    cells = Cells.of_dense(table)
    finest = hard_solution(cells, np.arange(len(table)))
    constant = Solution(0.0, 0.0, functools.partial(np.ones, (len(table), 1)))
    solve: Callable[[Array], Iterator[Solution]] = functools.partial(soft_solutions, table)
    found = [constant]
    if finest.relevance > _NOTHING:
        found.append(finest)
        if deterministic:
            solve = Deterministic(cells, table).solutions

        def explore(betas: Array) -> None:
            rising = np.unique(betas[betas < 1])
            for done, solution in enumerate(solve(rising), 1):
                found.append(solution)
                if progress:
                    progress(done, len(rising))

        if grid is None:
            grid = _default_grid(explore, found)
        explore(grid)
    elif grid is None:
        grid = FLAT_GRID.copy()
    best = [found[index] for index in _winners(found, grid)]
    complexity, relevance = np.array([solution[:2] for solution in best]).T * scale
    ceiling = finest.relevance * scale if len(found) > 1 else 0.0
    encoders = [functools.partial(_for_rows, solution, rows) for solution in best]
    method = "deterministic" if deterministic else "soft"
    relevance, names = relevance.clip(0, ceiling), tuple(given.names)
    return Curve(grid, complexity, relevance, ceiling, method, unit, names, encoders)


def _winners(found: list[Solution], betas: Array) -> Array:
    """For each β, the index of the best solution, whichever β it was found at.

    Winners lie on the upper hull of one set of points, so the curve is monotone and concave.
    """
    complexity, relevance = np.array([solution[:2] for solution in found]).T
    # The first is the constant encoder, and it wins whatever is only rounding.
    relevance[0] += _NOTHING
    return np.array([np.argmax(relevance - beta * complexity) for beta in betas])


def _default_grid(explore: Callable[[Array], None], found: list[Solution]) -> Array:
    """Find both ends of the curve by a coarse pass, which `explore` adds to `found`."""
    finest = found[-1]
    # Whatever beats Z = X at this β keeps the share DEFAULT_REACH.
    safe = (1 - DEFAULT_REACH) * finest.relevance / finest.complexity
    ladder = np.geomspace(safe, 1, math.ceil(math.log(1 / safe, _PILOT_RATIO)) + 1)
    explore(ladder)
    kept = np.array([found[index].relevance for index in _winners(found, ladder)])
    low = ladder[kept >= DEFAULT_REACH * finest.relevance].max(initial=safe)
    return np.geomspace(low, ladder[kept == 0].min(initial=1), DEFAULT_POINTS)


def _profiles(cells: Cells) -> tuple[Array, Array]:
    """Each row's index in a dense table of probabilities, and that table.

    Rows with the same p(y|x) share an index: no β gains by telling them apart.
    """
    totals = cells.row_totals()
    shares = (cells.counts / cells.for_cells(totals)).round(14)
    indices: dict[bytes, int] = {}
    rows = np.zeros(cells.height, np.int64)
    for row in np.flatnonzero(totals / totals.sum() > 0).tolist():
        span = slice(cells.starts[row], cells.starts[row + 1])
        key = cells.columns[span].tobytes() + shares[span].tobytes()
        rows[row] = indices.setdefault(key, len(indices))
        if len(indices) > MAX_PROFILES or len(indices) * cells.width > MAX_CELLS:
            raise CurveTooLargeError(
                f"the curve takes at most {MAX_PROFILES:,} inputs that differ in p(y|x), and "
                f"{MAX_CELLS:,} of those times targets; group the inputs into clusters first"
            )
    return rows, cells.grouped(rows, len(indices)) / totals.sum()


def _for_rows(solution: Solution, rows: Array) -> Array:
    return np.asarray(solution.encoder()[rows])
