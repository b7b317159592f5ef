"""What the archive asks of a model."""

import abc
from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array

# An id names one code for ever. A retuned model takes a new one.
STORED_ID, MIX_ID, ONLINE_ID, LANGUAGE_ID = range(4)
# No model takes more bytes than this as `given`.
MAX_GIVEN = 1 << 23


class Job(NamedTuple):
    """What a block is coded with. `given` primes every block, and may be empty."""

    given: bytes = b""
    executor: Executor | None = None
    on_advance: Callable[[int], None] | None = None

    def advance(self, count: int) -> None:
        """Report that `count` more bytes of the block are done. Call it several times a second."""
        checkpoint()
        if self.on_advance:
            self.on_advance(count)


class Model(abc.ABC):
    """A code for blocks of bytes, each on its own."""

    name: str
    id: int
    # What the decoder needs beside the id.
    parameters: bytes = b""
    # The most bytes in a block, and in `given`.
    block_size: int
    given_limit: int
    # About the most memory that coding a block takes, in bytes.
    block_memory: int
    # Whether it spreads a block over the job's threads itself.
    threaded: bool = False
    # The bytes of weights that a decoder must already hold.
    weights_size: int = 0
    # Whether `mix` takes a block that it codes shorter.
    falls_back: bool = True

    @abc.abstractmethod
    def encode(self, block: bytes, job: Job) -> bytes | None:
        """The block's payload, or None to leave the block to another codec."""

    @abc.abstractmethod
    def decode(self, payload: bytes, size: int, job: Job) -> bytes:
        """The `size` bytes behind an untrusted payload. The archive checks what comes back."""

    @abc.abstractmethod
    def byte_bits(self, block: bytes, job: Job) -> Array:
        """What each byte costs, in bits."""

    def lengths(self, blocks: list[bytes], job: Job) -> list[float]:
        """The bits of each block."""
        return [float(self.byte_bits(block, job).sum()) if block else 0.0 for block in blocks]
