"""Lempel-Ziv (1976) complexity.

A phrase is the longest piece that has occurred before, plus one symbol. Sorting the text's streaks
finds them fastest, unless many look alike. Then sorting its suffixes, which takes linear time on
any input, takes over.
"""

import math
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array
from fewbits.core.units import Unit, from_bits
from fewbits.data.labels import code_type
from fewbits.data.symbols import Symbols, as_symbols
from fewbits.sequences.neighbours import parse_rest
from fewbits.sequences.streaks import GAVE_UP, parse_prefix

MAX_LENGTH = 5 * 10**8

_GROWTH = 16
_SHORTEST_PREFIX = 256


def lempel_ziv(x: Any) -> int:
    """The number of LZ76 phrases, the unfinished last one included.

    A phrase ends at a break, but may copy from before one.
    """
    data = as_symbols(x)
    if len(data) > MAX_LENGTH:
        raise FewbitsError(f"lempel_ziv takes up to {MAX_LENGTH:,} symbols, not {len(data):,}")
    text, size, stops = _separated(data)
    if size == 1:  # the first symbol, and a copy of it
        return min(len(text), 2)
    # Early phrases have few sources, so they search a prefix. On a cycle, that settles them all.
    horizons = [len(text)]
    while horizons[-1] >= _GROWTH * _SHORTEST_PREFIX:
        horizons.append(horizons[-1] // _GROWTH)
    phrases = start = 0
    while start < len(text):
        found, reached = parse_prefix(text, size, stops, start, horizons.pop())
        if found == GAVE_UP:
            return phrases + parse_rest(text, size, stops, start)
        phrases, start = phrases + found, reached
        checkpoint()
    return phrases


def lempel_ziv_rate(x: Any, *, unit: Unit = "bits") -> float:
    """The entropy rate that the phrase count c suggests: c·log(n)/n. It converges slowly."""
    data = as_symbols(x)
    return from_bits(lempel_ziv(data) * math.log2(len(data)) / len(data), unit)


def _separated(data: Symbols) -> tuple[Array, int, Array]:
    """The codes with one more symbol at each break, the number of symbols, and where runs stop."""
    size, stops = len(data.alphabet), data.runs[1:]
    if len(stops) == 1:
        return data.codes, size, stops
    text = np.insert(data.codes.astype(code_type(size + 1), copy=False), stops[:-1], size)
    return text, size + 1, stops + np.arange(len(stops))
