"""Prefix codes: Kraft's inequality, and the codes of Shannon and Huffman."""

import heapq
import math
from collections.abc import Hashable, Iterable, Mapping, Set
from fractions import Fraction
from typing import Any, TypeAlias

from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.result import Result, frozen

# A number for each symbol. In a plain sequence the symbols are 0, 1, 2…
BySymbol: TypeAlias = Mapping[Any, Any] | Iterable[Any]

MAX_LENGTH = 4096


@frozen
class PrefixCode(Result):
    """Codewords of "0" and "1", none the start of another.

    A code that was built for probabilities has their `entropy` and its `mean_length`, in bits.
    """

    codewords: dict[Hashable, str]
    kraft_sum: float
    mean_length: float | None = None
    entropy: float | None = None

    def encode(self, message: Iterable[Hashable]) -> str:
        """The message's codewords, joined."""
        try:
            return "".join(map(self.codewords.__getitem__, message))
        except KeyError as error:
            raise FewbitsError(f"the symbol {error.args[0]!r} has no codeword") from None

    def decode(self, bits: str) -> list[Hashable]:
        """The symbols that `bits` spells."""
        if not isinstance(bits, str):
            raise FewbitsError(f'bits must be a string of "0" and "1", not {type(bits).__name__}')
        symbols = {codeword: symbol for symbol, codeword in self.codewords.items()}
        lengths = sorted(set(map(len, symbols)))
        message, start = [], 0
        while start < len(bits):
            for length in lengths:
                if (codeword := bits[start : start + length]) in symbols:
                    break
            else:
                raise FewbitsError(f"no whole codeword starts at bit {start:,}")
            message.append(symbols[codeword])
            start += length
        return message


def _by_symbol(values: BySymbol) -> dict[Hashable, Any]:
    # A message of digits would pass for numbers, and a set has no order to name its symbols.
    if isinstance(values, str | bytes | Set) or not isinstance(values, Iterable):
        raise FewbitsError(
            "give a number for each symbol, as a dict or a list; collections.Counter(message) "
            "counts a message's symbols"
        )
    return dict(values.items() if hasattr(values, "items") else enumerate(values))


def _lengths(lengths: BySymbol) -> dict[Hashable, int]:
    items = _by_symbol(lengths).items()
    return {symbol: whole_number("a length", length, 1, MAX_LENGTH) for symbol, length in items}


def exact_distribution(weights: BySymbol) -> dict[Hashable, Fraction]:
    """Probabilities or counts, scaled to sum to 1, without the zeros. 0.3 is read as 3/10."""
    items = _by_symbol(weights).items()
    try:
        exact = {symbol: Fraction(str(weight)) for symbol, weight in items}
    except (TypeError, ValueError):
        exact = {}
    total = sum(exact.values())
    if total == 0 or min(exact.values()) < 0:
        raise FewbitsError("probabilities must be finite numbers, not negative, and not all 0")
    return {symbol: weight / total for symbol, weight in exact.items() if weight}


def kraft_sum(lengths: BySymbol) -> Fraction:
    """Σ 2^−length, exactly. A prefix code with these lengths exists when it is at most 1."""
    values = _lengths(lengths).values()
    longest = max(values, default=0)
    return Fraction(sum(1 << (longest - length) for length in values), 1 << longest)


def canonical_code(lengths: BySymbol) -> PrefixCode:
    """The prefix code with these lengths whose codewords count up, the shortest first."""
    checked = _lengths(lengths)
    kraft = kraft_sum(checked)
    if kraft > 1:
        raise FewbitsError(
            f"no prefix code has these lengths: their Kraft sum, {float(kraft):g}, is over 1"
        )
    codewords = dict.fromkeys(checked, "")
    value = previous = 0
    for symbol, length in sorted(checked.items(), key=lambda item: item[1]):
        value <<= length - previous
        codewords[symbol] = f"{value:0{length}b}"
        value, previous = value + 1, length
    return PrefixCode(codewords, float(kraft))


def shannon_code(probabilities: BySymbol) -> PrefixCode:
    """The code with lengths ⌈−log₂ p⌉, from probabilities or counts."""
    chances = exact_distribution(probabilities)
    lengths = {symbol: (math.ceil(1 / p) - 1).bit_length() for symbol, p in chances.items()}
    return _code_for(chances, lengths)


def huffman_code(probabilities: BySymbol) -> PrefixCode:
    """A prefix code with the least mean length, from probabilities or counts (Huffman 1952)."""
    chances = exact_distribution(probabilities)
    scale = math.lcm(*(p.denominator for p in chances.values()))
    heap = sorted((int(p * scale), node) for node, p in enumerate(chances.values()))
    parents = [0] * len(heap)
    while len(heap) > 1:
        (first, left), (second, right) = heapq.heappop(heap), heapq.heappop(heap)
        parents[left] = parents[right] = len(parents)
        heapq.heappush(heap, (first + second, len(parents)))
        parents.append(0)
    depths = [0] * len(parents)
    for node in reversed(range(len(parents) - 1)):
        depths[node] = depths[parents[node]] + 1
    return _code_for(chances, dict(zip(chances, depths, strict=False)))


def _code_for(chances: dict[Hashable, Fraction], lengths: dict[Hashable, int]) -> PrefixCode:
    # A lone symbol takes one bit, or its messages could not be counted.
    code = canonical_code({symbol: max(length, 1) for symbol, length in lengths.items()})
    mean = math.fsum(float(p) * len(code.codewords[symbol]) for symbol, p in chances.items())
    entropy = math.fsum(float(p) * surprise(p) for p in chances.values())
    return PrefixCode(code.codewords, code.kraft_sum, mean, entropy)


def surprise(chance: Fraction) -> float:
    """−log₂ of a probability, even one too small for a float."""
    return math.log2(chance.denominator) - math.log2(chance.numerator)
