"""Prefix codes: Kraft's inequality, and the codes of Shannon and Huffman."""

import functools
import math
from collections.abc import Hashable, Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from fewbits.coding.weights import BySymbol, by_symbol, positive_weights, whole_weights
from fewbits.core.errors import FewbitsError, whole_number
from fewbits.core.jit import kernel, step
from fewbits.core.lanes import load_word
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array, int64

MAX_LENGTH = 4096

# Eight digits are read as one word. Multiplying gathers their low bits into its top byte.
_PEEK, _ZEROS, _ONES = 8, 0x3030303030303030, 0x0101010101010101
_GATHER = 0x8040201008040201 - 2**64
# An offset is under the number of symbols on the way to any codeword. This stops it overflowing.
_PAST_ALL_CODEWORDS = 1 << 60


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
        symbols, short, by_length = self._in_order
        ranks = np.empty(len(bits), np.int64)
        count, read = _decode(bits.encode("ascii", "replace"), short, by_length, ranks)
        if read < len(bits):
            raise FewbitsError(f"no whole codeword starts at bit {read:,}")
        return symbols[ranks[:count]].tolist()  # type: ignore[no-any-return]

    @functools.cached_property
    def _in_order(self) -> tuple[Array, Array, Array]:
        """The symbols in the order of their codewords, and two tables for `_decode`."""
        symbols = sorted(self.codewords, key=self.codewords.__getitem__)
        lengths = np.sort(np.fromiter(map(len, self.codewords.values()), int))
        ranks = np.arange(len(lengths)).repeat((1 << _PEEK) >> lengths)
        short = np.zeros((1 << _PEEK, 2), np.uint8)
        short[: len(ranks), 0], short[: len(ranks), 1] = ranks, lengths[ranks]
        return np.fromiter(symbols, object), short, np.bincount(lengths)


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
def _decode(bits: bytes, short: Array, by_length: Array, ranks: Array) -> tuple[int, int]:
    """Fill in the rank of each whole codeword. Give their number, and the bits that they take.

    For any eight bits, `short` has the rank and length of their first codeword, if it fits in them.
    `by_length` counts the codewords of each length.
    """
    digits, count, read = np.frombuffer(bits, np.uint8), 0, 0
    while read < len(digits):
        rank = length = 0
        if read + _PEEK <= len(digits):
            word = load_word(digits, read) ^ _ZEROS
            if not word & ~_ONES:
                peek = np.uint64(word * _GATHER) >> np.uint64(64 - _PEEK)
                rank, length = int64(short[peek, 0]), int64(short[peek, 1])
        if not length:
            rank, length = _walk(digits, read, by_length)
        if not length:
            break
        ranks[np.uint64(count)] = rank
        count, read = count + 1, read + length
    return count, read


@step
def _walk(digits: Array, start: int, by_length: Array) -> tuple[int, int]:
    """The rank and length of the codeword at `start`, or a length of 0 if there is none."""
    # The bits so far come `offset` after the first word of their `length`, which has rank `first`.
    offset = first = 0
    for length in range(1, min(len(by_length), len(digits) - start + 1)):
        bit, words = digits[np.uint64(start + length - 1)] - ord("0"), by_length[length]
        offset = 2 * offset + bit
        if not 0 <= bit <= 1 or offset > _PAST_ALL_CODEWORDS:
            break
        if offset < words:
            return first + offset, length
        offset, first = offset - words, first + words
    return 0, 0
