"""The Dirichlet mixture code of a row of counts, and the other costs of a row."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fewbits.core.errors import FewbitsError, real_number
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array
from fewbits.core.units import LN2
from fewbits.sequences.counts import Counts
from fewbits.sequences.entropies import sum_count_log_count

KT = 0.5

_TABULATED = 512


class Prior(NamedTuple):
    """Dirichlet(`alpha`) on `size` symbols, with log₂ of its rising factorials for small counts."""

    alpha: float
    size: int
    of_cell: Array
    of_total: Array


def check_alpha(alpha: float) -> float:
    """Return a valid concentration."""
    return real_number("alpha", alpha, 1e-9, 1e6)


@functools.lru_cache(maxsize=64)
def dirichlet(size: int, alpha: float = KT) -> Prior:
    """The prior for an alphabet of `size`."""
    steps = np.arange(_TABULATED)
    of_cell, of_total = (
        np.append(0, np.log2(base + steps).cumsum()) for base in (alpha, size * alpha)
    )
    return Prior(float(alpha), size, of_cell, of_total)


def kt_bits(counts: ArrayLike, alpha: float = KT) -> float:
    """The bits that the Dirichlet(`alpha`) mixture code spends on data with these counts.

    The last axis is the alphabet, and each row has its own mixture. `alpha=0.5` is the
    Krichevsky-Trofimov code, and 1 is Laplace's. The result includes the cost of the data.
    """
    from scipy.special import gammaln

    try:
        table = np.asarray(counts, float)
    except (TypeError, ValueError) as error:
        raise FewbitsError(f"counts must be a row or a table of numbers: {error}") from None
    if table.ndim == 0 or table.size == 0 or not (np.isfinite(table) & (table >= 0)).all():
        raise FewbitsError("counts must be a row or a table of finite numbers, none negative")
    alpha = check_alpha(alpha)
    mass = table.shape[-1] * alpha
    totals = (gammaln(table.sum(axis=-1) + mass) - gammaln(mass)).sum()
    return max(float(totals - (gammaln(table + alpha) - gammaln(alpha)).sum()) / LN2, 0.0)


def row_bits(table: Counts, prior: Prior, *, unmarked: bool = False) -> Array:
    """Each row's mixture code length, optionally of its unmarked positions alone."""
    return sparse_bits(table.rows, table.counts - table.marked if unmarked else table.counts, prior)


def row_totals(table: Counts, counts: Array) -> Array:
    """The sum of `counts`, one a cell, over each row."""
    return np.add.reduceat(counts, table.rows[:-1], dtype=np.int64)


def fitted_bits(table: Counts) -> float:
    """The data's cost under each row's own frequencies: a bound, not a code."""
    totals = row_totals(table, table.counts)
    return max(sum_count_log_count(totals) - sum_count_log_count(table.counts), 0.0)


def marked_bits(table: Counts, prior: Prior) -> float:
    """The cost of the marked positions under the predictor fitted to the others."""
    seen = table.counts - table.marked
    mass = row_totals(table, seen) + prior.size * prior.alpha
    cost = row_totals(table, table.marked) @ np.log2(mass)
    return max(float(cost - table.marked @ np.log2(seen + prior.alpha)), 0.0)


@kernel
def sparse_bits(rows: Array, counts: Array, prior: Prior) -> Array:
    """The mixture code length of each `counts[rows[r]:rows[r + 1]]`."""
    bits = np.empty(len(rows) - 1)
    for row in range(len(bits)):
        total, cells = 0, 0.0
        for cell in range(np.uint64(rows[row]), np.uint64(rows[row + 1])):
            total += counts[cell]
            cells += _log_rising(counts[cell], prior.alpha, prior.of_cell)
        bits[row] = _log_rising(total, prior.size * prior.alpha, prior.of_total) - cells
    return bits


@step
def _log_rising(count: int, base: float, table: Array) -> float:
    if count < len(table):
        return float(table[np.uint64(count)])
    return (math.lgamma(base + count) - math.lgamma(base)) / LN2
