"""Classes too small for neighbours or bins, judged by how few rows of the other side they span."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from fewbits.core.types import Array
from fewbits.information.variables import Variable

_MOST_ROWS = 20
# A class counts only if noise would pack any of them so tightly with at most this chance.
_BY_CHANCE = 0.001


class Packing(NamedTuple):
    """A lower bound on the nats, and a bound on the chance that noise packs a class as tightly."""

    nats: float = 0.0
    chance: float = 1.0


def packing(x: Variable, y: Variable) -> Packing:
    """What the small classes of either side show of I(x; y)."""
    ways = [found for found in (_packing(x, y), _packing(y, x)) if found]
    if not ways:
        return Packing()
    return Packing(max(way.nats for way in ways), len(ways) * min(way.chance for way in ways))


def _packing(classes: Variable, other: Variable) -> Packing | None:
    line, codes, n = _line(other), _line(classes), classes.n
    # Numbers are classes if they have as little variety as √n values would.
    if line is None or codes is None or (classes.axes and classes.entropy > math.log(n) / 2):
        return None
    values, sizes = np.unique(codes, return_counts=True)
    small = (sizes > 1) & (sizes <= _MOST_ROWS)
    if not small.any():
        return None
    rows = np.flatnonzero(small[values.searchsorted(codes) if classes.axes else codes])
    members, sizes = line[rows[codes[rows].argsort()]], sizes[small]
    starts = np.cumsum(sizes) - sizes
    low, high = np.minimum.reduceat(members, starts), np.maximum.reduceat(members, starts)
    ordered = np.sort(line)
    spans = ordered.searchsorted(high, "right") - ordered.searchsorted(low)
    if not other.axes:
        # Labels have no order, so nothing lies between two of them.
        spans[low != high] = n
    # The share of all ways to choose m rows that span at most w of them.
    ways = _log_choose(spans, sizes) + np.log1p((n - spans) * sizes / spans)
    chances = len(sizes) * np.exp(ways - _log_choose(n, sizes))
    nats = (sizes * np.log(n / spans))[chances <= _BY_CHANCE].sum() / n
    return Packing(float(nats), float(chances.min()))


def _line(variable: Variable) -> Array | None:
    """The variable's one value a row, if it has no more."""
    if variable.axes + bool(variable.cells.size) != 1:
        return None
    return variable.coordinates[0] if variable.axes else variable.cells


def _log_choose(n: Array | int, m: Array) -> Array:
    return np.asarray(gammaln(n + 1) - gammaln(m + 1) - gammaln(n - m + 1))
