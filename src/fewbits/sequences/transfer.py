"""Transfer entropy, and its significance."""

import functools
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.jit import kernel
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Progress, Rng
from fewbits.core.units import Unit, from_bits
from fewbits.data.symbols import MAX_SYMBOLS, Symbols, as_symbols
from fewbits.sequences.counts import MAX_ORDER, context_ids, heads
from fewbits.sequences.entropies import plugin_bits
from fewbits.sequences.surrogates import null_values, p_value, rotated
from fewbits.sequences.windows import count_windows, fits_dense, readings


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
    history, lag = (
        whole_number("history", history, 0, MAX_ORDER),
        whole_number("lag", lag, 1, MAX_SYMBOLS),
    )
    arrays = type(source) is type(target) is np.ndarray and source.shape == target.shape
    gapless = arrays and source.dtype.kind in "iu" and target.dtype.kind in "iu"
    if not gapless:
        source, target = as_symbols(source), as_symbols(target)
        if not np.array_equal(source.lengths, target.lengths):
            raise FewbitsError("the source and the target must have the same lengths")
        gapless = source.present is None and target.present is None
    bits = _dense(source, target, history, lag) if gapless else None
    if bits is None:
        bits = _sparse(as_symbols(source), as_symbols(target), history, lag)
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
    measure = functools.partial(
        transfer_entropy, target=as_symbols(target), history=history, lag=lag, unit=unit
    )
    value = measure(source)
    null = null_values(measure, source, rotated, surrogates, rng, executor, progress)
    return TransferTest(value, value - float(null.mean()), p_value(-value, -null), null, unit)


def _dense(source: Any, target: Any, history: int, lag: int) -> float | None:
    """The transfer entropy of sequences that have no gaps, if a dense table suits them."""
    for cause, effect in zip(readings(source), readings(target), strict=False):
        if fits_dense(cause.base * effect.base ** (history + 1), len(effect.values)):
            right, joint, _ = count_windows(*effect, history + 1, *cause[:3], lag)
            if right:
                return _conditional_information(*_margins(joint, cause.base, effect.base))
    return None


@kernel
def _margins(joint: Array, causes: int, effects: int) -> tuple[Array, Array, Array, Array]:
    pasts = len(joint) // (causes * effects)
    with_next, with_source = np.zeros(pasts * effects, np.int32), np.zeros(causes * pasts, np.int32)
    alone = np.zeros(pasts, np.int32)
    for cause in range(causes):
        for past in range(pasts):
            for effect in range(effects):
                count = joint[(cause * pasts + past) * effects + effect]
                with_next[past * effects + effect] += count
                with_source[cause * pasts + past] += count
                alone[past] += count
    return with_next, with_source, joint, alone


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
