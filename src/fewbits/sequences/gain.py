"""How much shorter data code than their shuffles do."""

import functools
import itertools
import zlib
from concurrent.futures import Executor
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, Compressor, Progress, Rng
from fewbits.data.labels import number
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.counts import count_contexts, descend
from fewbits.sequences.dirichlet import dirichlet, row_bits
from fewbits.sequences.markov import first_limit
from fewbits.sequences.surrogates import Maker, Measure, keeping, null_values, p_value, shuffled

# The work budget of the control in `analyze`.
_CONTROL_SYMBOLS = 100_000
_CONTROL_WORK = 1_000_000
_CONTROL_SHUFFLES = (39, 199)


@frozen
class CompressionGain(Result):
    """`gain` is 1 − `bits` over the mean of `shuffled_bits`, on `symbols` symbols of the data."""

    gain: float
    p_value: float
    bits: float
    shuffled_bits: Array
    symbols: int

    @property
    def decisive(self) -> bool:
        """Whether the data code shorter than every shuffle by far more than the shuffles vary."""
        return bool(self.bits < self.shuffled_bits.min() - max(3 * self.shuffled_bits.std(), 20))


def compression_gain(
    x: Any,
    *,
    shuffles: int = 99,
    compressor: Compressor | None = None,
    order: int = 0,
    rng: Rng = 0,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> CompressionGain:
    """Compare the data's compressed length with that of shuffles.

    `compressor` is any function from bytes to bytes; the default is zlib at level 9. With an
    `order`, the shuffles keep the counts of that order, to ask if there is structure beyond it.
    """
    data = as_symbols(x)
    if not (compressor is None or callable(compressor)):
        raise FewbitsError(
            f"compressor must be a function such as bz2.compress, not {compressor!r}"
        )
    measure = functools.partial(_each_compressed, compressor)
    return _gain(measure, data, keeping(data, order), shuffles, rng, executor, progress)


def compressed_bits(data: Symbols, compressor: Compressor | None = None) -> float:
    """The compressed length of the codes, numbered by first appearance, in whole bytes each."""
    codes, labels, _ = number(data.codes)
    width = 1 if len(labels) <= 2**8 else 2 if len(labels) <= 2**16 else 4
    raw = codes.astype(f"<u{width}", copy=False).tobytes()
    return 8.0 * len(compressor(raw) if compressor else zlib.compress(raw, 9))


def shuffle_control(data: Symbols, rng: Rng, executor: Executor | None) -> CompressionGain:
    """Test the shortest KT code with memory against shuffles, within the work budget."""
    data = data.head(_CONTROL_SYMBOLS)
    shuffles = int(np.clip(_CONTROL_WORK // len(data), *_CONTROL_SHUFFLES))
    measure = functools.partial(_shortest_markov_bits, limit=first_limit(data) - 2)
    return _gain(measure, data, shuffled, shuffles, rng, executor, None)


def _each_compressed(compressor: Compressor | None, batch: list[Symbols]) -> list[float]:
    return [compressed_bits(data, compressor) for data in batch]


def _shortest_markov_bits(batch: list[Symbols], limit: int) -> list[float]:
    """Order 0 is left out, so that memory shows even if it cannot pay for its model."""
    # End to end, with a model each, they take one pass of the engine.
    first, codes = batch[0], np.concatenate([data.codes for data in batch])
    bounds = np.arange(len(batch) + 1) * len(first)
    runs = np.append(bounds[:-1, None] + first.runs[:-1], len(codes))
    stacked = Symbols(codes, first.alphabet, bounds, runs, np.diff(bounds))
    levels = descend(count_contexts(stacked, limit, separate=True)[0])
    prior = dirichlet(len(first.alphabet))
    by_order = [
        np.add.reduceat(row_bits(level, prior), np.flatnonzero(level.shared < 0))
        for level in itertools.islice(levels, limit)
    ]
    return np.min(by_order, axis=0).tolist()  # type: ignore[no-any-return]


def _gain(
    measure: Measure,
    data: Symbols,
    make: Maker,
    shuffles: int,
    rng: Rng,
    executor: Executor | None,
    progress: Progress | None,
) -> CompressionGain:
    (bits,) = measure([data])
    null = null_values(measure, data, make, shuffles, rng, executor, progress)
    gain = 1 - bits / float(null.mean()) if null.any() else 0.0
    return CompressionGain(gain, p_value(bits, null), bits, null, len(data))
