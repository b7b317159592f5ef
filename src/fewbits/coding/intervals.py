"""Arithmetic coding in exact fractions, to learn from."""

import itertools
import math
from collections.abc import Hashable, Iterable
from fractions import Fraction

from fewbits.coding.weights import BySymbol, whole_weights
from fewbits.core.errors import FewbitsError
from fewbits.core.result import Result, frozen

# The fractions grow with the message, so the time grows with its square.
MAX_MESSAGE = 2000


@frozen
class Interval(Result):
    """The part [low, high) of the unit interval that stands for a message.

    `bits` is −log₂ of its width. `codeword` is the shortest binary fraction that stays inside it
    whatever bits follow.
    """

    message: tuple[Hashable, ...]
    low: float
    high: float
    bits: float
    codeword: str
    _exact: tuple[Fraction, Fraction]
    _chances: dict[Hashable, Fraction]

    @property
    def exact(self) -> tuple[Fraction, Fraction]:
        """`low` and `high` as fractions."""
        return self._exact


def arithmetic_interval(message: Iterable[Hashable], probabilities: BySymbol) -> Interval:
    """The interval of a message of up to 2,000 symbols, which divide [0, 1) in the order given."""
    weights = whole_weights(probabilities)
    total = sum(weights.values())
    chances = {symbol: Fraction(weight, total) for symbol, weight in weights.items()}
    try:
        symbols = tuple(itertools.islice(message, MAX_MESSAGE + 1))
        unknown = [symbol for symbol in symbols if symbol not in chances]
    except TypeError as error:
        raise FewbitsError(f"the message must be a sequence of symbols: {error}") from None
    if unknown:
        raise FewbitsError(f"the symbol {unknown[0]!r} needs a probability above 0")
    if len(symbols) > MAX_MESSAGE:
        raise FewbitsError(
            f"an exact interval takes up to {MAX_MESSAGE:,} symbols; use arithmetic_encode for more"
        )
    starts = dict(
        zip(chances, itertools.accumulate(chances.values(), initial=Fraction(0)), strict=False)
    )
    low, width = Fraction(0), Fraction(1)
    # From the last symbol out, every product has one small factor.
    for symbol in reversed(symbols):
        low, width = starts[symbol] + chances[symbol] * low, chances[symbol] * width
    # The width may be too small for a float.
    high, bits = low + width, math.log2(width.denominator) - math.log2(width.numerator)
    length = int(bits)
    while (point := math.ceil(low * 2**length)) + 1 > high * 2**length:
        length += 1
    codeword = f"{point:0{length}b}" if length else ""
    return Interval(symbols, float(low), float(high), bits, codeword, (low, high), chances)
