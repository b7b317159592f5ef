"""From real numbers and event times to symbols."""

import math
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.types import Array
from fewbits.data.columns import as_column
from fewbits.data.labels import number, relabel
from fewbits.data.symbols import Symbols, assemble, concatenate

MAX_BINS = 2**20
MAX_PATTERN = 12
MAX_EVENT_BINS = 10**9


def equal_width_bins(x: Any, bins: int) -> Symbols:
    """Label each number from 0 to `bins − 1` by cutting their range into equal parts."""
    values, lengths = real_series(x)
    low, high = np.nanmin(values), np.nanmax(values)
    # Rounding keeps a value that lies on an edge in the same bin in any unit.
    share = np.round((values - low) / (high - low or 1.0) * _bins(bins), 9)
    return assemble(number(np.minimum(np.floor(share), bins - 1)), lengths)


def quantile_bins(x: Any, bins: int) -> Symbols:
    """Label each number from 0 to `bins − 1`, as evenly as can be. Equal numbers share a bin."""
    values, lengths = real_series(x)
    ordered = np.sort(values[~np.isnan(values)])
    # A run of equal numbers goes where its middle falls.
    cuts = np.arange(1, _bins(bins)) * len(ordered) / bins
    pivots = ordered[cuts.astype(np.int64)]
    middles = (ordered.searchsorted(pivots) + ordered.searchsorted(pivots, "right")) / 2
    edges = np.where(middles >= cuts, pivots, np.nextafter(pivots, np.inf))
    labels = np.where(np.isnan(values), np.nan, edges.searchsorted(values, "right"))
    return assemble(number(labels), lengths)


def ordinal_patterns(x: Any, length: int = 3, *, lag: int = 1, overlap: bool = False) -> Symbols:
    """Label windows of `length` numbers, `lag` apart, by their ranks: (1, 2, 0) for 5, 9, 2.

    Ties rank by position. Windows share no values unless `overlap` is set, because shared values
    give even noise a memory.
    """
    values, lengths = real_series(x)
    whole_number("length", length, 2, MAX_PATTERN)
    reach = (length - 1) * whole_number("lag", lag, 1)
    stride = 1 if overlap else reach + 1
    counts = np.maximum(lengths - reach + stride - 1, 0) // stride
    if not counts.any():
        raise FewbitsError(f"no sequence has the {reach + 1} numbers that one pattern needs")
    firsts = np.cumsum(lengths) - lengths - stride * (np.cumsum(counts) - counts)
    starts = np.repeat(firsts, counts) + stride * np.arange(counts.sum())
    window = [values[starts + place * lag] for place in range(length)]
    keys = np.zeros(len(starts))
    for place, value in enumerate(window):
        rank = sum(o <= value if p < place else o < value for p, o in enumerate(window))
        keys = np.where(np.isnan(value), np.nan, keys * length + rank)
    numbered = number(keys)
    ranks = np.unravel_index(np.array(numbered.labels, np.int64), (length,) * length)
    return assemble(relabel(numbered, zip(*(r.tolist() for r in ranks), strict=True)), counts)


def bin_events(
    times: Any, width: float, *, start: float | None = None, stop: float | None = None
) -> Symbols:
    """Count the events in each bin of `width`, for one train of event times or many.

    Dates and durations count in seconds.

    A train runs from `start` up to `stop`; by default, from its first event's bin to its last's.
    """
    values, lengths = real_series(times)
    if not 0 < width < math.inf:
        raise FewbitsError(f"the bin width must be a positive number, not {width!r}")
    if not all(math.isfinite(bound or 0) for bound in (start, stop)):
        raise FewbitsError("start and stop must be finite")
    places = (values - (start or 0.0)) / width
    # An event on an edge belongs to the later bin, even if division rounds it down.
    single = getattr(concatenate(times)[0], "dtype", None) == np.float32
    places = np.floor(places + (2**-24 if single else 2**-50) * np.abs(values) / width)
    end = None if stop is None else math.ceil(round((stop - (start or 0.0)) / width, 9))
    spans = []
    for train in np.split(places, np.cumsum(lengths)[:-1]):
        train = train[~np.isnan(train)]
        first = train.min() if start is None and len(train) else 0
        last = train.max(initial=first - 1) + 1 if end is None else end
        spans.append((train[(train >= first) & (train < last)] - first, max(int(last - first), 0)))
    sizes = [size for _, size in spans]
    if sum(sizes) > MAX_EVENT_BINS:
        raise FewbitsError(f"that makes {sum(sizes):.3g} bins, over {MAX_EVENT_BINS:,}; widen them")
    counts = [np.bincount(train.astype(np.int64), minlength=size) for train, size in spans]
    return assemble(number(np.concatenate(counts)), np.array(sizes))


def real_series(x: Any) -> tuple[Array, Array]:
    """One series of numbers or many, end to end with NaN at the gaps, and their lengths."""
    values, lengths = concatenate(x)
    if isinstance(values, np.ndarray) and values.dtype.kind in "Mm":
        values = as_column(values).values
    try:
        numbers = np.array(values, float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise FewbitsError(f"only numbers can be binned: {error}") from None
    if np.isinf(numbers).any():
        raise FewbitsError("infinite values cannot be binned; make them gaps (NaN)")
    if np.isnan(numbers).all():
        raise FewbitsError("there are no numbers to bin")
    return numbers, lengths


def _bins(bins: int) -> int:
    return whole_number("bins", bins, 2, MAX_BINS)
