"""What every kind of model hands to `score`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewbits.core.types import Array

# Bits are kept byte by byte for this much of the data, so that memory stays bounded.
SHOWN_BYTES = 1 << 20


class Lengths(NamedTuple):
    """Each file's bits, the model's own size, and the bits of each shown byte if it can tell."""

    bits: Array
    model_bits: int
    surprise: Array | None


def shown_sizes(files: Sequence[bytes]) -> list[int]:
    """How many bytes of each file lie in the first `SHOWN_BYTES` of them all."""
    ends = np.minimum(np.cumsum([len(data) for data in files]), SHOWN_BYTES)
    return [int(size) for size in np.diff(ends, prepend=0)]
