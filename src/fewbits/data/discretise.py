"""From real numbers and event times to symbols."""

import math
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, real_number, whole_number
from fewbits.core.jit import kernel
from fewbits.core.types import Array
from fewbits.data.columns import as_column
from fewbits.data.labels import Numbered, number, relabel
from fewbits.data.symbols import MAX_SYMBOLS, Symbols, assemble, concatenate

MAX_BINS = 2**20
MAX_PATTERN = 12
MAX_EVENT_BINS = 10**9
GAP = -1

_BATCH = 1024


def equal_width_bins(x: Any, bins: int) -> Symbols:
    """Label each number from 0 to `bins − 1` by cutting their range into equal parts."""
    bins, (values, lengths) = whole_number("bins", bins, 2, MAX_BINS), real_series(x)
    # Halved, so that the range cannot overflow.
    low, high = float(np.fmin.reduce(values)) / 2, float(np.fmax.reduce(values)) / 2
    return assemble(_numbered(_equal_parts(values, low, high - low or 1.0, bins)), lengths)


def quantile_bins(x: Any, bins: int) -> Symbols:
    """Label each number from 0 to `bins − 1`, as evenly as can be. Equal numbers share a bin."""
    bins, (values, lengths) = whole_number("bins", bins, 2, MAX_BINS), real_series(x)
    ordered = np.sort(values)
    ordered = ordered[: ordered.searchsorted(np.nan)]
    # A run of equal numbers goes where its middle falls.
    cuts = np.arange(1, bins) * len(ordered) / bins
    pivots = ordered[cuts.astype(np.int64)]
    middles = (ordered.searchsorted(pivots) + ordered.searchsorted(pivots, "right")) / 2
    edges = np.where(middles >= cuts, pivots, np.nextafter(pivots, np.inf))
    return assemble(_numbered(_edges_passed(values, edges)), lengths)


def ordinal_patterns(x: Any, length: int = 3, *, lag: int = 1, overlap: bool = False) -> Symbols:
    """Label windows of `length` numbers, `lag` apart, by their ranks: (1, 2, 0) for 5, 9, 2.

    Ties rank by position. Windows share no values unless `overlap` is set, because shared values
    give even noise a memory.
    """
    keys, counts = ordinal_keys(x, length, lag, overlap=overlap)
    numbered = _numbered(keys)
    ranks = np.unravel_index(np.array(numbered.labels, np.int64), (length,) * length)
    labels = tuple(zip(*(place.tolist() for place in ranks), strict=True))
    return assemble(numbered._replace(labels=labels), counts)


def ordinal_keys(x: Any, length: int, lag: int, *, overlap: bool) -> tuple[Array, Array]:
    """Each window's ranks as the digits of a number, or `GAP`; and each sequence's windows."""
    length, lag = (
        whole_number("length", length, 2, MAX_PATTERN),
        whole_number("lag", lag, 1, MAX_SYMBOLS),
    )
    values, lengths = real_series(x)
    reach = (length - 1) * lag
    stride = 1 if overlap else reach + 1
    counts = np.maximum(lengths + (stride - 1 - reach), 0) // stride
    if not np.count_nonzero(counts):
        raise FewbitsError(f"no sequence has the {reach + 1:,} numbers that one pattern needs")
    keys = np.empty(len(values) - reach, np.int32 if length**length < 2**31 else np.int64)
    _rank_windows(values, length, lag, keys)
    if len(lengths) == 1:
        return np.ascontiguousarray(keys[::stride]), counts
    firsts = np.cumsum(lengths) - lengths - stride * (np.cumsum(counts) - counts)
    return keys[np.repeat(firsts, counts) + stride * np.arange(counts.sum())], counts


def bin_events(
    times: Any, width: float, *, start: float | None = None, stop: float | None = None
) -> Symbols:
    """Count the events in each bin of `width`, for one train of event times or many.

    A train runs from `start` up to `stop`; by default, from its first event's bin to its last's.
    In several trains those two bins are gaps, because sequences that all open and close with an
    event would seem to have a memory. Dates and durations count in seconds.
    """
    width = real_number("the bin width", width, 0, ends=False)
    origin = 0.0 if start is None else real_number("start", start)
    end = math.nan
    if stop is not None:
        end = float(np.ceil(round((real_number("stop", stop) - origin) / width, 9)))
    given, lengths = concatenate(times)
    # An event on an edge belongs to the later bin, even if division rounds it down.
    slack = 2**-24 if getattr(given, "dtype", None) == np.float32 else 2**-50
    values = _real_numbers(given)
    with np.errstate(over="ignore", invalid="ignore"):
        places = np.floor((values - origin) / width + slack * np.abs(values) / width)
    firsts, sizes = _spans(places, lengths, math.nan if start is None else 0.0, end)
    if not sizes.sum() <= MAX_EVENT_BINS:
        raise FewbitsError(
            f"that makes {sizes.sum():.3g} bins, over {MAX_EVENT_BINS:,}; widen them"
        )
    sizes = sizes.astype(np.int64)
    counts = np.zeros(sizes.sum(), np.int32)
    _count_events(places, lengths, firsts, sizes, counts)
    if len(sizes) > 1:
        ends = sizes.cumsum()[sizes > 0]
        if start is None:
            counts[ends - sizes[sizes > 0]] = GAP
        if stop is None:
            counts[ends - 1] = GAP
    return assemble(_numbered(counts), sizes)


def real_series(x: Any) -> tuple[Array, Array]:
    """One series of numbers or many, end to end with NaN at the gaps, and their lengths."""
    values, lengths = concatenate(x)
    return _real_numbers(values), lengths


def _real_numbers(values: Any) -> Array:
    if isinstance(values, np.ndarray) and values.dtype.kind in "Mm":
        values = as_column(values).values
    try:
        numbers = np.ascontiguousarray(values, float)
    except (TypeError, ValueError) as error:
        raise FewbitsError(f"only numbers can be binned: {error}") from None
    if numbers.ndim != 1:
        raise FewbitsError("only numbers can be binned, not tuples of them")
    finite = np.count_nonzero(np.isfinite(numbers))
    if finite < len(numbers) and np.isinf(numbers).any():
        raise FewbitsError("infinite values cannot be binned; make them gaps (NaN)")
    if not finite:
        raise FewbitsError("there are no numbers to bin")
    return numbers


def _numbered(labels: Array) -> Numbered:
    numbered = number(labels)
    if GAP not in numbered.labels:
        return numbered
    return relabel(numbered, [None if label == GAP else label for label in numbered.labels])


@kernel
def _equal_parts(values: Array, half_low: float, half_range: float, bins: int) -> Array:
    labels = np.empty(len(values), np.int32)
    for index in range(len(values)):
        # The nudge keeps a value that lies on an edge in the same bin in any unit.
        place = (values[index] / 2 - half_low) / half_range * bins + 5e-10
        labels[index] = np.int32(GAP if math.isnan(place) else min(place, bins - 1))
    return labels


@kernel
def _edges_passed(values: Array, edges: Array) -> Array:
    """`searchsorted`, with a batch of searches in step so that no branch is mispredicted."""
    labels = np.zeros(len(values), np.int32)
    for start in range(0, len(values), _BATCH):
        batch, passed, left = values[start:], labels[start : start + _BATCH], len(edges) + 1
        while left > 1:
            half = left >> 1
            for index in range(len(passed)):
                passed[index] += half * (edges[np.uint64(passed[index] + half - 1)] <= batch[index])
            left -= half
        for index in range(len(passed)):
            passed[index] = GAP if math.isnan(batch[index]) else passed[index]
    return labels


@kernel
def _rank_windows(values: Array, length: int, lag: int, keys: Array) -> None:
    """Of each pair of places in a window, the one with the greater value gains a rank."""
    for start in range(0, len(keys), _BATCH):
        batch = keys[start : start + _BATCH]
        batch[:] = 0
        for later in range(length):
            seconds, later_unit = values[start + later * lag :], length ** (length - 1 - later)
            for earlier in range(later):
                firsts, unit = values[start + earlier * lag :], length ** (length - 1 - earlier)
                for index in range(len(batch)):
                    batch[index] += unit if firsts[index] > seconds[index] else later_unit
        for place in range(length):
            members = values[start + place * lag :]
            for index in range(len(batch)):
                batch[index] = GAP if math.isnan(members[index]) else batch[index]


@kernel
def _spans(places: Array, lengths: Array, start: float, end: float) -> tuple[Array, Array]:
    """Each train's first bin and number of bins. Its events set a `start` or `end` that is NaN."""
    firsts, sizes, offset = np.empty(len(lengths)), np.empty(len(lengths)), 0
    for train in range(len(lengths)):
        low, high = math.inf, -math.inf
        for place in places[offset : offset + lengths[train]]:
            low, high = place if place < low else low, place if place > high else high
        first = start if not math.isnan(start) else low if low <= high else 0.0
        size = (high + 1 if math.isnan(end) else end) - first
        firsts[train], sizes[train] = first, 0.0 if size < 0 else size
        offset += lengths[train]
    return firsts, sizes


@kernel
def _count_events(
    places: Array, lengths: Array, firsts: Array, sizes: Array, counts: Array
) -> None:
    offset = filled = 0
    for train in range(len(lengths)):
        for place in places[offset : offset + lengths[train]]:
            if 0 <= place - firsts[train] < sizes[train]:
                counts[filled + int(place - firsts[train])] += 1
        offset, filled = offset + lengths[train], filled + sizes[train]
