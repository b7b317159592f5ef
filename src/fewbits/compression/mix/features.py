"""What the model notices about the bytes so far. Contexts are made of these features."""

from typing import Any, NamedTuple

import numpy as np

from fewbits.core.jit import step
from fewbits.core.types import Array

MATCH_STATES = 64
TEXT, BINARY, BASES, WIDE_TEXT = range(4)

# Each feature, with its number of values. A hash has no such number, and is marked 0.
BIT_FEATURES = {
    "partial": 256,  # this byte's bits so far, after a leading 1
    "bit": 8,  # how many those are
    "long_vote": 2 * MATCH_STATES,  # a match's next bit and record, or 0 if this byte has left it
    "short_vote": 2 * MATCH_STATES,
    "orders": 8,  # how many of the first hashed contexts have been here before
    "short_byte": 256,  # the byte that the short match expects
}
BYTE_FEATURES = {
    **{f"c{back}": 256 for back in range(1, 5)},  # the byte 1, 2… back
    "c56": 0,
    "c78": 0,
    "high": 256,  # the top two bits of the last four bytes
    "kinds": 512,  # the kinds of the last three bytes
    "shape": 0,  # the last six kinds and marks, with runs collapsed
    "word": 0,  # the letters and digits of this word, without case
    "word1": 0,  # the word before it
    "word2": 0,
    "letters": 8,  # this word's length
    "gap": 0,  # what has come since the last word ended
    "mark": 256,  # the last byte that is no letter, digit or space
    "opener": 256,  # the innermost open bracket
    "column": 256,
    "first": 256,  # the line's first byte after its indent
    "field": 0,  # how many words this line has had
    "above": 256,  # the byte in this column of the last line
    "after2": 0,  # the last two bytes that followed c2 and c1
    "phase": 256,  # the place in a record of fixed length
    "up": 256,  # the byte a record back
    "up2": 256,
    "up_right": 256,
    "bases6": 0,  # the last 6 nucleotides, across line ends
    "bases9": 0,
    "bases11": 0,
    "bases16": 0,
}
FEATURES = BIT_FEATURES | BYTE_FEATURES
N_BIT_FEATURES, N_FEATURES = len(BIT_FEATURES), len(FEATURES)

_NOTES = ("line", "last_line", "openers", "stride", "profile")
_LEVELS = ("binary_level", "base_level", "wide_level")
RECORD = np.dtype([(name, np.int32) for name in (*FEATURES, *_NOTES, *_LEVELS)], align=True)

_LOWER, _UPPER, _WIDE, _DIGIT, _SPACE, _NEWLINE, _MARK, _CONTROL = range(8)
_KIND = np.full(256, _CONTROL, np.uint8)
_KIND[33:127], _KIND[128:] = _MARK, _WIDE
_KIND[48:58], _KIND[65:91], _KIND[97:123] = _DIGIT, _UPPER, _LOWER
_KIND[list(b" \t")], _KIND[list(b"\r\n")] = _SPACE, _NEWLINE
_NESTING = np.zeros(256, np.int8)
_NESTING[list(b"([{<")], _NESTING[list(b")]}>")] = 1, -1
_IS_BASE = np.zeros(256, np.uint8)
_IS_BASE[list(b"ACGTacgt")] = 1

_LINE_FEED = 10
_HASH = 0x2F0B4A27
_STRIDES = 2048
_VOTING_PERIOD = 4096
_FULL = 1 << 16


class Memory(NamedTuple):
    """`seen[0]` is the record of features, and `values` the same memory as numbers."""

    seen: Array
    values: Array
    followers: Array
    pair_places: Array
    stride_votes: Array


def new_memory() -> Memory:
    """The memory before any byte."""
    seen = np.zeros(1, RECORD)
    tables = np.zeros(65536, np.uint16), np.zeros(65536, np.uint16)
    return Memory(seen, seen.view(np.int32), *tables, np.zeros(_STRIDES, np.int32))


@step
def observe(memory: Memory, text: Array, end: int) -> None:
    """Take in `text[end − 1]`."""
    seen, byte = memory.seen[0], int(text[end - 1])
    pair = seen.c2 << 8 | seen.c1
    memory.followers[pair] = memory.followers[pair] << 8 | byte
    seen.c78 = (seen.c78 << 8 | seen.c56 >> 8) & 0xFFFF
    seen.c56 = (seen.c56 << 8 | seen.c4) & 0xFFFF
    seen.c4, seen.c3, seen.c2, seen.c1 = seen.c3, seen.c2, seen.c1, byte
    seen.high = (seen.high << 2 | byte >> 6) & 255
    seen.after2 = memory.followers[seen.c2 << 8 | byte]
    _observe_words(seen, byte)
    _observe_lines(seen, byte, text, end)
    _observe_records(memory, text, end)
    if _IS_BASE[byte]:
        # Bits 1 and 2 tell A, C, G and T apart, in either case.
        seen.bases16 = bases = seen.bases16 << 2 | byte >> 1 & 3
        seen.bases6, seen.bases9, seen.bases11 = bases % 4**6, bases % 4**9, bases % 4**11
    _choose_profile(seen, byte)


@step
def _observe_words(seen: Any, byte: int) -> None:
    kind, last_kind = _KIND[byte], seen.kinds & 7
    seen.kinds = (seen.kinds << 3 | kind) & 511
    if kind != last_kind or kind == _MARK:
        seen.shape = ((seen.shape << 5) + (byte if kind == _MARK else kind)) & (2**30 - 1)
    if kind <= _DIGIT:
        seen.word = _hashed(seen.word, byte | 32 if kind == _UPPER else byte)
        seen.letters = min(seen.letters + 1, 7)
        return
    if seen.letters:
        seen.word2, seen.word1, seen.word, seen.letters, seen.gap = seen.word1, seen.word, 0, 0, 0
        seen.field += 1
    seen.gap = _hashed(seen.gap, byte)
    if kind >= _MARK:
        seen.mark = byte
    if _NESTING[byte]:
        # A stack of the last four.
        pushed, popped = seen.openers << 8 | byte, (seen.openers >> 8) & 0xFFFFFF
        seen.openers = pushed if _NESTING[byte] > 0 else popped
        seen.opener = seen.openers & 255


@step
def _hashed(before: int, byte: int) -> int:
    product = (before + byte + 1) * _HASH
    return product ^ product >> 29


@step
def _observe_lines(seen: Any, byte: int, text: Array, end: int) -> None:
    if byte == _LINE_FEED:
        seen.last_line, seen.line = seen.line, end
        seen.first, seen.field = 0, 0
    elif not seen.first and _KIND[byte] != _SPACE:
        seen.first = byte
    column = end - seen.line
    seen.column = min(column, 255)
    seen.above = text[seen.last_line + column] if seen.last_line + column < seen.line else 0


@step
def _observe_records(memory: Memory, text: Array, end: int) -> None:
    """The record length is the commonest recent distance between equal pairs of bytes."""
    seen, votes = memory.seen[0], memory.stride_votes
    if seen.c1 != seen.c2:
        pair = seen.c2 << 8 | seen.c1
        distance = (end - memory.pair_places[pair]) & 0xFFFF
        memory.pair_places[pair] = end
        if 2 < distance < min(_STRIDES, end // 2):
            votes[distance] += 16
            if 2 * votes[distance] > 3 * votes[seen.stride]:
                seen.stride = distance
    if end % _VOTING_PERIOD == 0:
        for distance in range(_STRIDES):
            votes[distance] -= votes[distance] >> 2
    stride = seen.stride
    if stride:
        seen.phase = end % stride & 255
        seen.up, seen.up_right = text[end - stride], text[end - stride + 1]
        seen.up2 = text[end - 2 * stride]


@step
def _choose_profile(seen: Any, byte: int) -> None:
    """Follow the recent share of each sort of byte. Leaving a profile takes more than entering."""
    seen.binary_level += (_FULL * (_KIND[byte] == _CONTROL) - seen.binary_level) >> 9
    seen.base_level += (_FULL * _IS_BASE[byte] - seen.base_level) >> 7
    seen.wide_level += (_FULL * (byte >> 7) - seen.wide_level) >> 9
    if seen.binary_level > (_FULL >> 8 if seen.profile == BINARY else _FULL >> 4):
        seen.profile = BINARY
    elif seen.base_level > (_FULL * 10 if seen.profile == BASES else _FULL * 13) >> 4:
        seen.profile = BASES
    elif seen.wide_level > (_FULL >> 4 if seen.profile == WIDE_TEXT else _FULL >> 2):
        seen.profile = WIDE_TEXT
    else:
        seen.profile = TEXT
