"""Arithmetic coding in exact fractions, to learn from."""

import itertools
import math
from collections.abc import Hashable, Iterable
from fractions import Fraction

from fewbits.coding.prefix import BySymbol, exact_distribution, surprise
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
    chances = exact_distribution(probabilities)
    symbols = tuple(itertools.islice(message, MAX_MESSAGE + 1))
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
        if symbol not in chances:
            raise FewbitsError(f"the symbol {symbol!r} needs a probability above 0")
        low, width = starts[symbol] + chances[symbol] * low, chances[symbol] * width
    high, bits = low + width, surprise(width)
    length = int(bits)
    while (point := math.ceil(low * 2**length)) + 1 > high * 2**length:
        length += 1
    codeword = f"{point:0{length}b}" if length else ""
    return Interval(symbols, float(low), float(high), bits, codeword, (low, high), chances)
