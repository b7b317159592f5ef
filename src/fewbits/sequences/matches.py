"""Comparing a phrase with an earlier part of the text, a word at a time."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from fewbits.core.jit import step
from fewbits.core.lanes import load_word
from fewbits.core.types import Array

_WORD_BYTES = 8


class Pattern(NamedTuple):
    """A phrase's `start`, and the `room` until a break. `raw` is the text's bytes."""

    text: Array
    raw: Array
    start: int
    room: int


@step
def may_pass(pattern: Pattern, source: int, longest: int) -> bool:
    """A quick look at the symbols where a match longer than `longest` would first differ."""
    text, raw, start, _ = pattern
    back = (longest + 1) * text.itemsize - _WORD_BYTES
    if back < 0:
        return bool(text[np.uint64(source + longest)] == text[np.uint64(start + longest)])
    return load_word(raw, source * text.itemsize + back) == load_word(
        raw, start * text.itemsize + back
    )


@step
def match(pattern: Pattern, source: int) -> int:
    """How many symbols at `source` match the phrase's."""
    text, raw, start, room = pattern
    length, size = 0, text.itemsize
    while (room - length) * size >= _WORD_BYTES:
        differing = load_word(raw, (source + length) * size) ^ load_word(
            raw, (start + length) * size
        )
        if differing:
            return length + int(trailing_zeros(differing) >> (3 if size == 1 else 5))
        length += _WORD_BYTES if size == 1 else _WORD_BYTES // 4
    while length < room and text[source + length] == text[start + length]:
        length += 1
    return length
