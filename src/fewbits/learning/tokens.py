"""Bytes as a stream of tokens, and the stream as overlapping windows."""

import itertools
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from fewbits.compression.lengths import code_length
from fewbits.core.types import Array

# A tokenizer needs hundreds of bytes of memory a byte, so it gets the text in pieces.
PIECE_BYTES = 1 << 16

# The last end of a word, where byte-level tokenizers cut anyway; or else of a character.
_CUTS = (re.compile(rb".*[!-~](?= )", re.DOTALL), re.compile(rb".+(?=[^\x80-\xbf])", re.DOTALL))
_BAD_BYTE = re.compile("[\udc80-\udcff]")


class Tokens(NamedTuple):
    """Token ids, and the position in the data at which each ends."""

    ids: Array
    ends: Array

    def part(self, span: slice) -> "Tokens":
        """The tokens in `span`."""
        return Tokens(self.ids[span], self.ends[span])


class Window(NamedTuple):
    """Tokens of which those from `first` on are paid for, each given all before it."""

    tokens: Tokens
    first: int


def tokenise(tokenizer: Any, data: bytes) -> Iterator[tuple[Tokens, float]]:
    """Each piece's tokens, and the bits that restore what they do not give back."""
    start = 0
    while start < len(data):
        stop = min(start + PIECE_BYTES, len(data))
        if stop < len(data):
            cuts = (pattern.match(data, stop - PIECE_BYTES // 2, stop) for pattern in _CUTS)
            stop = next((cut.end() for cut in cuts if cut), stop)
        piece = data[start:stop]
        ids, ends = _encode(tokenizer, piece)
        spelled = tokenizer.decode(ids.tolist(), clean_up_tokenization_spaces=False).encode()
        if start and piece.startswith(b" ") and not spelled.startswith(b" "):
            # SentencePiece hides the space of a first token, which mid-text is there.
            spelled = b" " + spelled
        yield Tokens(ids, start + ends), _repair_bits(piece, spelled)
        start = stop


def _encode(tokenizer: Any, piece: bytes) -> Tokens:
    text = piece.decode(errors="surrogateescape")
    encoded = tokenizer(
        _BAD_BYTE.sub("\ufffd", text),
        add_special_tokens=False,
        return_offsets_mapping=tokenizer.is_fast,
        verbose=False,
    )
    ids = np.array(encoded["input_ids"], np.int64)
    if not tokenizer.is_fast:
        return Tokens(ids, np.arange(1, len(ids) + 1) * len(piece) // max(len(ids), 1))
    # With one byte in place of each bad one, a character starts wherever no other continues.
    aligned = np.frombuffer(text.encode(errors="replace"), np.uint8)
    starts = np.append(np.flatnonzero(aligned & 0xC0 != 0x80), len(piece))
    return Tokens(ids, np.maximum.accumulate(starts[[end for _, end in encoded["offset_mapping"]]]))


def _repair_bits(piece: bytes, spelled: bytes) -> float:
    """The cost of naming the lines that differ, and of sending them given what was spelled."""
    if piece == spelled:
        return 0.0
    lines = list(
        itertools.zip_longest(piece.splitlines(True), spelled.splitlines(True), fillvalue=b"")
    )
    right, wrong = zip(*(pair for pair in lines if pair[0] != pair[1]), strict=True)
    naming = math.log2(len(lines) * math.comb(len(lines), len(right)))
    return naming + code_length(b"".join(right), given=b"".join(wrong))


def windows(pieces: Iterable[Tokens], free: int, size: int, stride: int) -> Iterator[Window]:
    """Windows that start every `stride` tokens, and pay once for each token past the first `free`.

    A window has `size` inputs, so it holds one token more.
    """
    held, first = Tokens(np.empty(0, np.int64), np.empty(0, np.int64)), free
    for piece in pieces:
        held = Tokens(*map(np.concatenate, zip(held, piece, strict=True)))
        while len(held.ids) > size:
            if first <= size:
                yield Window(held.part(slice(size + 1)), first)
            held, first = held.part(slice(stride, None)), max(first, size + 1) - stride
    if first < len(held.ids):
        yield Window(held, first)
