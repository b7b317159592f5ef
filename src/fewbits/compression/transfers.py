"""Reads and writes that cannot drop bytes, whatever kind of file they are given."""

import errno
import io
from typing import IO, TypeVar

Value = TypeVar("Value")


def read_some(file: IO[bytes], count: int) -> bytes:
    """Up to `count` bytes, and none only at the end."""
    return _ready(file.read(count))


def write_all(file: IO[bytes], data: bytes) -> None:
    """Write all of `data`, or raise."""
    if not isinstance(file, io.RawIOBase):
        file.write(data)
        return
    # An unbuffered file, as standard output is under PYTHONUNBUFFERED, may take only a part.
    rest = memoryview(data)
    while rest:
        rest = rest[_ready(file.write(rest)) :]


def _ready(outcome: Value | None) -> Value:
    if outcome is None:
        raise BlockingIOError(
            errno.EAGAIN, "a non-blocking stream is not ready; use a blocking one"
        )
    return outcome
