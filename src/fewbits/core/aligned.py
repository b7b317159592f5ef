"""Memory for vectors."""

import math
from typing import Any

import numpy as np

from fewbits.core.types import Array

_LINE_BYTES = 64


def padded(size: int, multiple: int) -> int:
    """`size`, rounded up to a multiple."""
    return size + -size % multiple


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start on a cache line, so that no vector straddles two."""
    count = math.prod(shape) if isinstance(shape, tuple) else shape
    memory: Array = np.zeros(count * np.dtype(dtype).itemsize + _LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _LINE_BYTES)
