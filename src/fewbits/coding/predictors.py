"""The arithmetic coder from Python, for any predictor."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fewbits.coding.coder import (
    WEIGHT_BITS,
    Coder,
    code_symbols,
    decoder,
    encoder,
    finish,
    is_decoding,
)
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array
from fewbits.data.symbols import MAX_SYMBOLS

Predictor: TypeAlias = ArrayLike | Callable[[Array], ArrayLike]

MAX_ALPHABET = 2**20

# A symbol costs at most `WEIGHT_BITS`, and a bit for each of up to 20 halvings.
_MOST_BYTES_A_SYMBOL, _SPARE_BYTES = 8, 24
_DONE, _BAD_PROBABILITIES, _BAD_SYMBOL = range(3)


def arithmetic_encode(symbols: Sequence[int] | Array, predictor: Predictor) -> bytes:
    """Encode integers from 0 to k − 1, for k up to 2**20.

    `predictor` is k probabilities, or a function that gives them for the array of symbols so far.
    A symbol of probability 0 is still coded, in 36 bits. The stream does not hold its own length.
    """
    try:
        message = np.asarray(symbols)
    except ValueError:  # rows of unequal length
        message = np.empty(())
    if message.ndim != 1 or (message.size and message.dtype.kind not in "iub"):
        raise FewbitsError("the message must be a flat sequence of integers")
    if callable(predictor) or not (message.dtype == np.int32 and message.flags.carray):
        message = message.astype(np.int64)
    coder = encoder(_MOST_BYTES_A_SYMBOL * len(message) + _SPARE_BYTES)
    _code(coder, message, predictor)
    return finish(coder)


def arithmetic_decode(stream: bytes, length: int, predictor: Predictor) -> Array:
    """Decode `length` symbols, with the predictor that encoded them."""
    if not isinstance(stream, bytes | bytearray | memoryview):
        raise FewbitsError(f"the stream must be bytes, not {type(stream).__name__}")
    message = np.zeros(whole_number("length", length, 0, MAX_SYMBOLS), np.int64)
    _code(decoder(stream), message, predictor)
    return message


def _code(coder: Coder, message: Array, predictor: Predictor) -> None:
    if not callable(predictor):
        code_under(coder, message, predictor)
        return
    history = message.view()
    history.flags.writeable = False
    for position in range(len(message)):
        code_under(coder, message[position : position + 1], predictor(history[:position]))


def code_under(coder: Coder, message: Array, probabilities: ArrayLike) -> None:
    """Encode `message`, or decode into it, under one distribution."""
    try:
        weights = np.array(probabilities, float)
    except (TypeError, ValueError):
        weights = np.empty(0)
    if weights.ndim != 1 or not 0 < len(weights) <= MAX_ALPHABET:
        raise FewbitsError(f"a prediction must list from 1 to {MAX_ALPHABET:,} probabilities")
    # Numba takes several times longer to pass a named tuple than its fields.
    outcome = _code_all(*coder, message, weights)
    if outcome == _BAD_PROBABILITIES:
        raise FewbitsError("probabilities must be finite, not negative, and not all 0")
    if outcome == _BAD_SYMBOL:
        raise FewbitsError(f"symbols must be from 0 to {len(weights) - 1}, as the predictor's are")


@kernel
def _code_all(registers: Array, stream: Array, message: Array, weights: Array) -> int:
    coder, size = Coder(registers, stream), len(weights)
    total, negative, outside = 0.0, False, False
    for symbol in range(size):
        total, negative = total + weights[symbol], negative | (weights[symbol] < 0)
        weights[symbol] = total  # so that the divisions below can run side by side
    if negative or not 0 < total < np.inf:
        return _BAD_PROBABILITIES
    for position in range(len(message)):
        outside |= (message[position] < 0) | (message[position] >= size)
    if outside:
        return _BAD_SYMBOL
    cumulative = np.zeros(size + 1, np.int64)
    for symbol in range(size):
        share = weights[symbol] / total
        cumulative[symbol + 1] = int(share * ((1 << WEIGHT_BITS) - size)) + symbol + 1
    marks = 1
    while is_decoding(coder) and marks < min(16 * size + 256, len(message), 1 << 16):
        marks *= 2
    guide = np.empty(marks + 1, np.int32)
    _fill_guide(guide, cumulative)
    code_symbols(coder, message, cumulative, guide)
    return _DONE


@step
def _fill_guide(guide: Array, cumulative: Array) -> None:
    symbol, spacing = 0, cumulative[-1] // (len(guide) - 1)
    for mark in range(len(guide) - 1):
        while cumulative[symbol + 1] <= mark * spacing:
            symbol += 1
        guide[mark] = symbol
    guide[-1] = len(cumulative) - 2
