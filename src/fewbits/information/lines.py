"""Counts within a radius in one dimension, where a sorted line beats a tree."""

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.lanes import below
from fewbits.core.simd import load, total
from fewbits.core.types import Array

# How many sorted values one vector comparison looks at.
_WINDOW = 8


def count_on_line(values: Array, radii: Array) -> tuple[Array, Array]:
    """For each value, how many lie strictly inside its radius, and how many inside or on it."""
    n = len(values)
    ordered = np.empty(n + _WINDOW, values.dtype)
    ordered[:n] = values
    ordered[:n].sort()
    ordered[n:] = ordered[n - 1] + 1
    inside, within = np.empty(n, np.int32), np.empty(n, np.int32)
    _count(values, radii, ordered, np.zeros(n + 2, np.int32), inside, within)
    return inside, within


@step
def _fewer_than(value: int, ordered: Array, buckets: Array, shift: int) -> int:
    """How many of `ordered` are less than `value`."""
    value = min(max(value, ordered[0]), ordered[-1])
    bucket = np.uintp((value - ordered[0]) >> shift)
    low, high = buckets[bucket], buckets[bucket + np.uintp(1)]
    window = load(ordered, low, _WINDOW)
    fewer = total(below(window, window * 0 + value))
    if fewer < _WINDOW:
        return int(low + fewer)
    # A crowded bucket is mostly one long tie.
    while low < high and ordered[np.uintp(high - 1)] >= value:
        middle = (low + high) >> 1
        if ordered[np.uintp(middle)] < value:
            low = middle + 1
        else:
            high = middle
    return int(high)


@kernel
def _count(
    values: Array, radii: Array, ordered: Array, buckets: Array, inside: Array, within: Array
) -> None:
    """`buckets` indexes the sorted values by their leading bits, so that a search is short."""
    shift = 0
    while (ordered[-1] - ordered[0]) >> shift >= len(buckets) - 1:
        shift += 1
    for i in range(len(values)):
        buckets[np.uintp(((ordered[i] - ordered[0]) >> shift) + 1)] = i + 1
    filled = buckets[0]
    for bucket in range(len(buckets)):
        filled = buckets[bucket] = max(filled, buckets[bucket])
    for row in range(len(values)):
        low, high = values[row] - radii[row], values[row] + radii[row]
        under = _fewer_than(low, ordered, buckets, shift)
        up_to = _fewer_than(high + 1, ordered, buckets, shift)
        within[row] = up_to - under
        # Which end has a value on it is a coin toss, so look at both without branching.
        low_tied, high_tied = ordered[np.uintp(under)] == low, ordered[np.uintp(up_to - 1)] == high
        under, up_to = under + low_tied, up_to - high_tied
        if ordered[np.uintp(under)] == low:
            under = _fewer_than(low + 1, ordered, buckets, shift)
        if ordered[up_to - 1] == high:
            up_to = _fewer_than(high, ordered, buckets, shift)
        inside[row] = max(up_to - under, 0)
