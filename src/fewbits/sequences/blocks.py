"""Block entropies."""

import math
from typing import Any

import numpy as np

from fewbits.core.errors import FewbitsError, warn, whole_number
from fewbits.core.result import Result, frozen
from fewbits.core.types import Array
from fewbits.core.units import Unit, from_bits
from fewbits.data.symbols import as_symbols
from fewbits.sequences.counts import MAX_ORDER
from fewbits.sequences.entropies import plugin_and_singles
from fewbits.sequences.markov import first_limit
from fewbits.sequences.windows import block_counts

# Blocks seen only once estimate the probability of those never seen (Good-Turing).
_UNSEEN_SHARE = 0.1


@frozen
class EntropyCurve(Result):
    """By block length L: H(L), H(L)/L and H(L) − H(L−1), and where they are `undersampled`."""

    lengths: Array
    entropies: Array
    per_symbol: Array
    differences: Array
    undersampled: Array
    unit: str


def block_entropy(x: Any, length: int, *, unit: Unit = "bits") -> float:
    """H(L): the plug-in entropy of the blocks of `length` symbols, undivided.

    It warns when over a tenth of the blocks occur only once, for it then runs low.
    """
    bits, undersampled = block_bits(x, length)
    if undersampled:
        warn(f"blocks of {length} are undersampled, so this entropy runs low; try entropy_rate")
    return from_bits(bits, unit)


def entropy_curve(x: Any, max_length: int | None = None, *, unit: Unit = "bits") -> EntropyCurve:
    """Block entropies up to `max_length`: by default, a little past what the data can support."""
    data = as_symbols(x)
    if max_length is None:
        max_length = min(first_limit(data), int(np.diff(data.runs).max()))
    lengths = np.arange(1, whole_number("max_length", max_length, 1, MAX_ORDER) + 1)
    bits, undersampled = zip(
        *(block_bits(data, length) for length in lengths.tolist()), strict=True
    )
    values = np.array(bits) * from_bits(1, unit)
    differences = np.diff(values, prepend=0)
    return EntropyCurve(
        lengths, values, values / lengths, differences, np.array(undersampled), unit
    )


def block_bits(x: Any, length: int) -> tuple[float, bool]:
    """H(L) in bits, and whether it is undersampled."""
    length = whole_number("length", length, 1, MAX_ORDER)
    bits, unseen = plugin_and_singles(block_counts(x, length))
    if math.isnan(bits):
        raise FewbitsError(f"no stretch of the data has {length} symbols without a break")
    return bits, unseen > _UNSEEN_SHARE
