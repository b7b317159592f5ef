"""Transfer entropy, and its significance."""

import functools
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress, Rng
from fewbits.core.units import Unit, from_bits
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.counts import MAX_ORDER, context_ids, heads
from fewbits.sequences.entropies import plugin_bits
from fewbits.sequences.surrogates import null_values, p_value, rotated
from fewbits.sequences.windows import as_digits, count_windows, fits_dense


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
    history, lag = whole_number("history", history, 0, MAX_ORDER), whole_number("lag", lag, 1)
    if type(source) is type(target) is np.ndarray and source.shape == target.shape:
        bits = _dense(source, target, history, lag)
        if bits is not None:
            return from_bits(bits, unit)
    source, target = as_symbols(source), as_symbols(target)
    if not np.array_equal(source.lengths, target.lengths):
        raise FewbitsError("the source and the target must have the same lengths, step for step")
    bits = (
        _dense(source, target, history, lag) if source.present is target.present is None else None
    )
    return from_bits(_sparse(source, target, history, lag) if bits is None else bits, unit)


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
    measure = functools.partial(
        transfer_entropy, target=as_symbols(target), history=history, lag=lag, unit=unit
    )
    value = measure(source)
    null = null_values(measure, source, rotated, surrogates, rng, executor, progress)
    return TransferTest(value, value - float(null.mean()), p_value(-value, -null), null, unit)


def _dense(source: Any, target: Any, history: int, lag: int) -> float | None:
    cause, effect = as_digits(source), as_digits(target)
    # Arrays of floats may hide gaps.
    if not len(cause.values) == len(effect.values) == getattr(source, "size", len(cause.values)):
        return None
    if not fits_dense(cause.base * effect.base ** (history + 1), len(effect.values)):
        return None
    joint = count_windows(*effect, history + 1, cause.values, cause.low, cause.base, lag)
    with_next = joint.reshape(cause.base, -1).sum(axis=0, dtype=np.int32)
    with_source, past = (
        each.reshape(-1, effect.base) @ np.ones(effect.base, np.int32)
        for each in (joint, with_next)
    )
    return _conditional_information(with_next, with_source, joint, past)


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


def _conditional_information(
    with_next: Array, with_source: Array, joint: Array, past: Array
) -> float:
    bits = (
        plugin_bits(with_next) + plugin_bits(with_source) - plugin_bits(joint) - plugin_bits(past)
    )
    if bits != bits:
        raise FewbitsError("no stretch of the data is longer than the history and the lag")
    return 0.0 if bits < 1e-12 else bits
