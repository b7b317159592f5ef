"""The arithmetic coder from Python, for any predictor."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from fewbits.coding.coder import PROBABILITY_BITS, Coder, code_symbol, decoder, encoder, finish
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.jit import kernel
from fewbits.core.types import Array

Predictor: TypeAlias = ArrayLike | Callable[[Array], ArrayLike]

MAX_ALPHABET = 2**20

# A decision costs at most its probability's bits, and a symbol takes at most 20 decisions.
_MOST_BYTES_A_SYMBOL = 20 * (PROBABILITY_BITS // 8 + 1)


def arithmetic_encode(symbols: Sequence[int] | Array, predictor: Predictor) -> bytes:
    """Encode integers from 0 to k − 1, for k up to 2**20.

    `predictor` is k probabilities, or a function that gives them for the array of symbols so far.
    A symbol of probability 0 is still coded, at a high price.
    """
    message = np.asarray(symbols)
    if message.ndim != 1 or (message.size and message.dtype.kind not in "iub"):
        raise FewbitsError("the message must be a flat sequence of integers")
    coder = encoder(_MOST_BYTES_A_SYMBOL * len(message) + 1)
    _code(coder, message.astype(np.int64), predictor)
    return finish(coder)


def arithmetic_decode(stream: bytes, length: int, predictor: Predictor) -> Array:
    """Decode `length` symbols, with the predictor that encoded them."""
    message = np.zeros(whole_number("length", length), np.int64)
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
    weights = np.asarray(probabilities, float)
    if weights.ndim != 1 or not 0 < len(weights) <= MAX_ALPHABET:
        raise FewbitsError(f"a prediction must list from 1 to {MAX_ALPHABET:,} probabilities")
    cumulative = np.zeros(len(weights) + 1)
    weights.cumsum(out=cumulative[1:])
    if not (weights.min() >= 0 and 0 < cumulative[-1] < np.inf):
        raise FewbitsError("probabilities must be finite, not negative, and not all 0")
    if not _code_all(coder, message, cumulative):
        raise FewbitsError(f"symbols must be from 0 to {len(weights) - 1}, as the predictor's are")


@kernel
def _code_all(coder: Coder, message: Array, cumulative: Array) -> bool:
    for position in range(len(message)):
        if not 0 <= message[position] < len(cumulative) - 1:
            return False
        message[position] = code_symbol(coder, message[position], cumulative)
    return True
