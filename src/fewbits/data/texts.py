"""Columns of text, held by Arrow.

Arrow's usual conversions to and from Python import pandas, which takes longer than most reading.
"""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from fewbits.core.types import Array
from fewbits.data.labels import Numbered, code_type

Texts: TypeAlias = pa.ChunkedArray
TEXT = pa.large_string()


def to_arrow(cells: Sequence[str]) -> pa.Array:
    """The cells in Arrow's layout: their bytes end to end, and where each starts."""
    joined = "".join(cells)
    sizes = map(len, cells if joined.isascii() else map(str.encode, cells))
    offsets = np.zeros(len(cells) + 1, np.int64)
    np.fromiter(sizes, np.int64, len(cells)).cumsum(out=offsets[1:])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(joined.encode())]
    return pa.Array.from_buffers(TEXT, len(cells), buffers)


def as_texts(chunks: Sequence[pa.Array]) -> Texts:
    """One column, from its pieces."""
    return pa.chunked_array(chunks, TEXT)


def to_numpy(numbers: pa.ChunkedArray) -> Array:
    """Numbers with no nulls, as an array of their own."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in numbers.chunks])


def number_texts(cells: Texts) -> Numbered:
    """Number the distinct texts by first appearance."""
    encoded = cells.dictionary_encode()
    labels = tuple(encoded.chunk(0).dictionary.to_pylist())
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in encoded.chunks]))
    return Numbered(codes.astype(code_type(len(labels)), copy=False), labels)
