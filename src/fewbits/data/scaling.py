"""Columns on one scale, whatever their units, wild values or codes for "missing"."""

import math
from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array

# A value is wild if it lies this many widths of the usual values beyond them.
_WILD = 5
# The share of distinct values, on each side, that does not count towards that width.
_TAIL = 0.01
# A column is not searched for wild values if it stays within this many standard deviations, and
# has values in most of the `_BINS` equal parts of its range.
_PLAIN_REACH, _BINS = 6, 32
_LEAST_RADIUS = 1e-308


class Scaling(NamedTuple):
    """Standardises the columns of a matrix of finite floats.

    A wild value, such as a −9999 in any share of the rows, would leave its column no other
    variance. So values outside `lows` to `highs` become the mean. A column with several of them is
    named in `repeated`, and comes again, whole, after the others: nothing in it is lost.
    """

    means: Array
    deviations: Array
    lows: Array
    highs: Array
    repeated: Array

    @classmethod
    def of(cls, rows: Array, *, tame: bool = True) -> "Scaling":
        """Fit to `rows`. Without `tame`, as for a target, no value counts as wild."""
        rows = _floats(rows)
        means, deviations, lows, highs, bins = _summarise(rows)
        whole = np.array([means, deviations, lows - np.inf, highs + np.inf])
        if not tame:
            return cls(*whole, np.empty(0, int))  # type: ignore[call-arg]
        with np.errstate(over="ignore"):
            far = np.maximum(highs - means, means - lows) > _PLAIN_REACH * deviations
            margins = _WILD * (highs - lows)
            whole[2:] = lows - margins, highs + margins
        tamed, repeated = whole.copy(), []
        for column in np.flatnonzero((far | (bins <= _BINS // 2)) & (deviations > 0)):
            values = np.sort(rows[:, column])
            low, high, first, stop = _usual(values)
            tamed[2:, column] = low, high
            if wild := len(values) - (stop - first):
                tamed[:2, column] = np.ravel(_summarise(values[first:stop, None])[:2])
                repeated += [column] * (wild > 1)
        columns = np.hstack([tamed, whole[:, repeated]]).copy()
        return cls(*columns, np.array(repeated, int))  # type: ignore[call-arg]

    def apply(self, rows: Array) -> Array:
        """`rows` and then their `repeated` columns, as float32. A constant column becomes 0."""
        standard = np.empty((len(rows), len(self.means)), np.float32)
        _standardise(self, _floats(rows), standard)
        return standard

    def undo(self, standard: Array) -> Array:
        """Standardised rows in their own units again, without the repeated columns."""
        width = len(self.means) - len(self.repeated)
        return np.asarray(standard[:, :width] * self.deviations[:width] + self.means[:width])


def _floats(rows: Array) -> Array:
    return np.require(rows, np.float32 if rows.dtype == np.float32 else np.float64, ["C", "W"])


@kernel
def _summarise(rows: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Each column's mean, deviation, least and greatest value, and how many bins it occupies."""
    count, width = rows.shape
    lows, highs = rows[0].copy(), rows[0].copy()
    for row in range(count):
        for column in range(width):
            value = rows[row, column]
            lows[column] = value if value < lows[column] else lows[column]
            highs[column] = value if value > highs[column] else highs[column]
    # Sums are taken on a range of ±1, where no offset costs precision and no square overflows.
    middles, scales = np.empty(width), np.empty(width)
    for column in range(width):
        low, high = np.float64(lows[column]) / 2, np.float64(highs[column]) / 2
        middles[column], scales[column] = low + high, 1 / max(high - low, _LEAST_RADIUS)
    sums, squares, bins = np.zeros(width), np.zeros(width), np.zeros(width, np.int32)
    for row in range(count):
        for column in range(width):
            place = (rows[row, column] - middles[column]) * scales[column]
            sums[column] += place
            squares[column] += place * place
            bins[column] |= 1 << (np.int32(place * (_BINS - 1) / 2 + _BINS / 2) & _BINS - 1)
    for column in range(width):
        radius, mean = 1 / scales[column], sums[column] / count
        sums[column] = middles[column] + mean * radius
        squares[column] = math.sqrt(max(squares[column] / count - mean * mean, 0.0)) * radius
        occupied = 0
        for bit in range(_BINS):
            occupied += bins[column] >> bit & 1
        bins[column] = occupied
    return sums, squares, lows.astype(np.float64), highs.astype(np.float64), bins


@kernel
def _usual(values: Array) -> tuple[float, float, int, int]:
    """The limits of what is not wild, and where that starts and stops among sorted `values`."""
    # A code counts once, however many rows hold it.
    distinct, count = np.empty(len(values)), 0
    for value in values:
        if not count or value > distinct[count - 1]:
            distinct[count], count = value, count + 1
    # The usual values grow from the narrowest majority, until only wild ones are left.
    half, low = count // 2, 0
    for start in range(count - half):
        if distinct[start + half] - distinct[start] < distinct[low + half] - distinct[low]:
            low = start
    high = low + half
    while True:
        skipped = int(_TAIL * (high - low))
        inner_low, inner_high = distinct[low + skipped], distinct[high - skipped]
        margin = _WILD * (inner_high - inner_low)
        if low > 0 and distinct[low - 1] >= inner_low - margin:
            low -= 1
        elif high < count - 1 and distinct[high + 1] <= inner_high + margin:
            high += 1
        else:
            break
    first, stop = 0, len(values)
    while values[first] < distinct[low]:
        first += 1
    while values[stop - 1] > distinct[high]:
        stop -= 1
    return inner_low - margin, inner_high + margin, first, stop


@step
def _standard(scaling: Scaling, column: int, value: float) -> float:
    usual = (scaling.lows[column] <= value) & (value <= scaling.highs[column])
    standard = (value - scaling.means[column]) / scaling.deviations[column]
    return standard if usual & (scaling.deviations[column] > 0) else 0.0


@kernel
def _standardise(scaling: Scaling, rows: Array, standard: Array) -> None:
    count, width = rows.shape
    for row in range(count):
        for column in range(width):
            standard[row, column] = _standard(scaling, column, rows[row, column])
        for extra, column in enumerate(scaling.repeated):
            standard[row, width + extra] = _standard(scaling, width + extra, rows[row, column])
