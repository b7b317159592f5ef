"""Columns of text, held by Arrow.

Arrow's usual conversions to and from Python import pandas, which takes longer than most reading.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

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


def texts_of(column: Any) -> Texts | None:
    """Another library's column, if it holds strings."""
    try:
        cells = pa.chunked_array(column)
    except (pa.ArrowException, OverflowError):  # Python objects that Arrow cannot hold
        return None
    coded = pa.types.is_dictionary(cells.type)
    kind = cells.type.value_type if coded else cells.type
    if kind not in (pa.string(), pa.string_view(), TEXT) or cells.null_count == len(cells):
        return None
    if coded:
        return as_texts([part.dictionary.cast(TEXT).take(part.indices) for part in cells.chunks])
    return cells.cast(TEXT)


def to_numpy(numbers: pa.ChunkedArray) -> Array:
    """Numbers with no nulls, as an array of their own."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in numbers.chunks])


def to_mask(truths: pa.ChunkedArray) -> Array:
    """Booleans with no nulls, as an array."""
    return to_numpy(truths.cast(pa.uint8())).view(bool)


def number_texts(cells: Texts) -> Numbered:
    """Number the distinct texts by first appearance. Nulls are gaps."""
    encoded = cells.drop_null().dictionary_encode()
    labels = tuple(encoded.chunk(0).dictionary.to_pylist())
    codes = to_numpy(pa.chunked_array([chunk.indices for chunk in encoded.chunks]))
    present = to_mask(cells.is_valid()) if cells.null_count else None
    return Numbered(codes.astype(code_type(len(labels)), copy=False), labels, present)
