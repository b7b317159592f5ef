"""Transfer entropy, and its significance."""

import functools
import math
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.jit import kernel, step
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress, Rng
from fewbits.core.units import Unit, from_bits
from fewbits.data.symbols import MAX_SYMBOLS, Symbols, as_symbols
from fewbits.sequences.counts import MAX_ORDER, context_ids, heads
from fewbits.sequences.entropies import sum_count_log_count
from fewbits.sequences.surrogates import null_values, p_value, rotated
from fewbits.sequences.windows import UNBROKEN, count_windows, is_plain

_TOO_SPARSE = -1.0


@frozen
class TransferTest(Result):
    """Transfer entropy, what is left of it after the surrogates' mean, and its p-value."""

    value: float
    effective: float
    p_value: float
    null: Array
    unit: str


def transfer_entropy(
    source: Any, target: Any, *, history: int = 1, lag: int = 1, unit: Unit = "bits"
) -> float:
    """What the source, `lag` steps back, says of the target beyond its own last `history` symbols.

    This is the plug-in estimate, which runs high on little data: `transfer_test` gives its null.
    """
    history = whole_number("history", history, 0, MAX_ORDER)
    lag = whole_number("lag", lag, 1, MAX_SYMBOLS)
    bits = _TOO_SPARSE
    if is_plain(source) and is_plain(target) and len(source) == len(target):
        bits = _dense(source, target, UNBROKEN, history, lag)
    if bits == _TOO_SPARSE:
        source, target = as_symbols(source), as_symbols(target)
        if not np.array_equal(source.lengths, target.lengths):
            raise FewbitsError("the source and the target must have the same lengths")
        if source.present is None and target.present is None:
            bits = _dense(source.codes, target.codes, target.runs, history, lag)
    if bits == _TOO_SPARSE:
        bits = _sparse(source, target, history, lag)
    if math.isnan(bits):
        raise FewbitsError("no stretch of the data is longer than the history and the lag")
    return from_bits(bits, unit)


def transfer_test(
    source: Any,
    target: Any,
    *,
    history: int = 1,
    lag: int = 1,
    surrogates: int = 199,
    rng: Rng = 0,
    unit: Unit = "bits",
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> TransferTest:
    """Compare transfer entropy with that from the source rotated in time within each sequence.

    A rotation keeps the source's own memory, which a shuffle would destroy.
    """
    source = as_symbols(source)
    measure = functools.partial(_from_each, as_symbols(target), history, lag, unit)
    (value,) = measure([source])
    null = null_values(measure, source, rotated, surrogates, rng, executor, progress)
    return TransferTest(value, value - float(null.mean()), p_value(-value, -null), null, unit)


def _from_each(
    target: Symbols, history: int, lag: int, unit: Unit, sources: list[Symbols]
) -> list[float]:
    return [transfer_entropy(each, target, history=history, lag=lag, unit=unit) for each in sources]


@kernel
def _dense(source: Array, target: Array, runs: Array, history: int, lag: int) -> float:
    """The transfer entropy of sequences that have no gaps, if a dense table suits them."""
    joint, _, _, effects, causes = count_windows(target, runs, history + 1, source, lag)
    if len(joint) == 0:
        return _TOO_SPARSE
    pasts = len(joint) // (causes * effects)
    with_next, with_source = np.zeros(pasts * effects, np.int32), np.zeros(causes * pasts, np.int32)
    alone = np.zeros(pasts, np.int32)
    for cause in range(causes):
        for cell in range(np.uint64(len(with_next))):
            with_next[cell] += joint[np.uint64(cause * len(with_next)) + cell]
    _sum_rows(joint, with_source)
    _sum_rows(with_next, alone)
    return _conditional_information(with_next, with_source, joint, alone)


@step
def _sum_rows(table: Array, sums: Array) -> None:
    width = len(table) // len(sums)
    for column in range(width):
        for row in range(len(sums)):
            sums[row] += table[np.uint64(row * width + column)]


def _sparse(source: Symbols, target: Symbols, history: int, lag: int) -> float:
    places = np.arange(len(target)) if target.present is None else np.flatnonzero(target.present)
    starts = np.repeat(target.lengths.cumsum() - target.lengths, np.diff(target.bounds))
    cause = source.with_gaps()[np.maximum(places - lag, 0)]
    usable = ~heads(target, history) & (places - lag >= starts) & (cause >= 0)
    past, cause = context_ids(target, history)[usable].astype(np.int64), cause[usable]
    _, extended, with_next = np.unique(
        past * len(target.alphabet) + target.codes[usable], return_inverse=True, return_counts=True
    )
    with_source, joint = (
        np.unique_counts(ids * len(source.alphabet) + cause).counts for ids in (past, extended)
    )
    return _conditional_information(with_next, with_source, joint, np.bincount(past))


@kernel
def _conditional_information(
    with_next: Array, with_source: Array, joint: Array, past: Array
) -> float:
    """I(next; source | past) from the counts of four margins, or NaN if there are none."""
    total = 0
    for cell in range(len(past)):
        total += past[cell]
    bits = sum_count_log_count(joint) - sum_count_log_count(with_source)
    bits = (bits + sum_count_log_count(past) - sum_count_log_count(with_next)) / total
    return 0.0 if bits < 1e-12 else bits
