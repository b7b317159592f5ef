"""Prefix codes: Kraft's inequality, and the codes of Shannon and Huffman."""

import functools
import math
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from fewbits.coding.weights import BySymbol, by_symbol, positive_weights, whole_weights
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.jit import kernel
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array

MAX_LENGTH = 4096


@frozen
class PrefixCode(Result):
    """Codewords of "0" and "1", none the start of another. They count up, the shortest first.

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
        except TypeError as error:
            raise FewbitsError(f"the message must be a sequence of symbols: {error}") from None

    def decode(self, bits: str) -> list[Hashable]:
        """The symbols that `bits` spells."""
        if not isinstance(bits, str):
            raise FewbitsError(f'bits must be a string of "0" and "1", not {type(bits).__name__}')
        symbols, by_length = self._in_order
        ranks, read = _decode(bits.encode(errors="replace"), by_length, len(symbols))
        if read < len(bits):
            raise FewbitsError(f"no whole codeword starts at bit {read:,}")
        return symbols.take(ranks).tolist()  # type: ignore[no-any-return]

    @functools.cached_property
    def _in_order(self) -> tuple[Array, Array]:
        """The symbols in the order of their codewords, and how many have each length."""
        symbols = sorted(self.codewords, key=self.codewords.__getitem__)
        lengths = np.fromiter(map(len, self.codewords.values()), int)
        return np.fromiter(symbols, object), np.bincount(lengths)


def kraft_sum(lengths: BySymbol) -> Fraction:
    """Σ 2^−length, exactly. A prefix code with these lengths exists when it is at most 1."""
    return _kraft(_checked(lengths))


def canonical_code(lengths: BySymbol) -> PrefixCode:
    """The prefix code with these lengths whose codewords count up, the shortest first."""
    checked = _checked(lengths)
    kraft = _kraft(checked)
    if kraft > 1:
        raise FewbitsError(
            f"no prefix code has these lengths: their Kraft sum, {float(kraft):g}, is over 1"
        )
    return PrefixCode(_codewords(checked), float(kraft))


def shannon_code(probabilities: BySymbol) -> PrefixCode:
    """The code with lengths ⌈−log₂ p⌉, from probabilities or counts."""
    weights = whole_weights(probabilities)
    total = sum(weights.values())
    return _code_for(weights, [((total - 1) // each).bit_length() for each in weights.values()])


def huffman_code(probabilities: BySymbol) -> PrefixCode:
    """A prefix code with the least mean length, from probabilities or counts (Huffman 1952)."""
    by_name = positive_weights(probabilities)
    weights, size = list(by_name.values()), len(by_name)
    # Merged nodes arise in rising order, so the lightest node leads one of two queues.
    leaves, merged = sorted(range(size), key=weights.__getitem__, reverse=True), size
    parents = [0] * (2 * size - 1)
    for parent in range(size, 2 * size - 1):
        total = 0
        for _ in range(2):
            if leaves and (merged == parent or weights[leaves[-1]] <= weights[merged]):
                node = leaves.pop()
            else:
                node, merged = merged, merged + 1
            parents[node], total = parent, total + weights[node]
        weights.append(total)
    depths = [0] * len(parents)
    for node in reversed(range(len(parents) - 1)):
        depths[node] = depths[parents[node]] + 1
    return _code_for(by_name, depths[:size])


def _checked(lengths: BySymbol) -> dict[Hashable, int]:
    items = by_symbol(lengths).items()
    return {symbol: whole_number("a length", length, 1, MAX_LENGTH) for symbol, length in items}


def _kraft(lengths: dict[Hashable, int]) -> Fraction:
    longest = max(lengths.values(), default=0)
    return Fraction(sum([1 << (longest - length) for length in lengths.values()]), 1 << longest)


def _codewords(lengths: dict[Hashable, int]) -> dict[Hashable, str]:
    codewords = dict.fromkeys(lengths, "")
    # A leading 1, which is cut off again, keeps each codeword's own leading zeros.
    value, previous = 1, 0
    for symbol in sorted(lengths, key=lengths.__getitem__):
        value <<= lengths[symbol] - previous
        codewords[symbol] = bin(value)[3:]
        value, previous = value + 1, lengths[symbol]
    return codewords


def _code_for(weights: dict[Hashable, Any], lengths: list[int]) -> PrefixCode:
    whole_number("a length", max(lengths), 0, MAX_LENGTH)
    # A lone symbol takes one bit, or its messages could not be counted.
    lengths = lengths if len(lengths) > 1 else [1]
    by_name, total = dict(zip(weights, lengths, strict=True)), sum(weights.values())
    chances = np.array([weight / total for weight in weights.values()], float)
    entropy = 0.0 - float((chances * np.log2(np.maximum(chances, math.ulp(0)))).sum())
    mean = float((chances * lengths).sum())
    return PrefixCode(_codewords(by_name), float(_kraft(by_name)), mean, entropy)


@kernel
def _decode(bits: bytes, by_length: Array, size: int) -> tuple[Array, int]:
    """The rank of each whole codeword, and the number of bits that those take."""
    ranks, count, read = np.empty(len(bits) + 1, np.int64), 0, 0
    # The bits so far come `offset` after the first word of their `length`, which has rank `first`.
    length = offset = first = 0
    for position in range(len(bits)):
        bit, length = bits[position] - ord("0"), length + 1
        if not 0 <= bit <= 1 or length >= len(by_length) or offset > size:
            break
        offset, words = 2 * offset + bit, by_length[np.uint64(length)]
        ranks[np.uint64(count)] = first + offset
        # All ones while the codeword goes on. A branch would be mispredicted once a symbol.
        goes_on = (words - 1 - offset) >> 63
        count, read = count + 1 + goes_on, max(read, (position + 1) & ~goes_on)
        length, offset, first = (
            length & goes_on,
            (offset - words) & goes_on,
            (first + words) & goes_on,
        )
    return ranks[:count], read
