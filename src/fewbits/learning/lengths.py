"""What `score` hands to every kind of model, and what it gets back."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from fewbits.core.types import Array

# Bits are kept byte by byte for this much of the data, so that memory stays bounded.
SHOWN_BYTES = 1 << 20


class Task(NamedTuple):
    """Files to code, each on its own after `given`. `offsets` counts the bytes before each."""

    files: Sequence[bytes]
    offsets: Sequence[int]
    given: bytes
    executor: Executor | None
    advance: Callable[[int], None]

    def bytes_done(self, file: int, done: int, _total: int | None = None) -> None:
        """Report progress within a file."""
        self.advance(self.offsets[file] + done)

    def files_done(self, done: int, _total: int | None = None) -> None:
        """Report whole files."""
        self.advance(self.offsets[done])


class Lengths(NamedTuple):
    """Each file's bits, the model's own size, and the bits of each shown byte if it can tell."""

    bits: Array
    model_bits: int
    surprise: Array | None


def shown_sizes(files: Sequence[bytes]) -> list[int]:
    """How many bytes of each file lie in the first `SHOWN_BYTES` of them all."""
    ends = np.minimum(np.cumsum([len(data) for data in files]), SHOWN_BYTES)
    return [int(size) for size in np.diff(ends, prepend=0)]
