"""Takes carriage returns and hard wrapping out of a text, and codes them apart.

A language model cannot count columns, so it pays dearly for line breaks. Once the words are known,
the column that the next one would reach says almost surely where a line breaks.
"""

import re
import statistics
from typing import NamedTuple

import numpy as np

from fewbits.coding.coder import Coder, code_choice, encoder
from fewbits.compression.exact import log2
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array

_NEWLINE, _RETURN, _SPACE = b"\n\r "
_BREAK = re.compile(rb"^(.*[^\0- ])\n(?=([^\0- ]+))", re.MULTILINE)
_WIDTHS = range(32, 256)
_COLUMN_CONTEXTS = 24
# About what the model would pay for a line break.
_WORTHWHILE_BITS = 2


class Flat(NamedTuple):
    """A `text` without its layout, which two flags for each of its bytes put back.

    `wraps` marks spaces that were line breaks: only ever where the next word would reach `width`,
    and nowhere if that is 0. `returns` marks line breaks that had a carriage return before them.
    """

    text: bytes
    width: int
    wraps: Array
    returns: Array

    def restore(self) -> bytes:
        """The original bytes."""
        text = np.where(self.wraps, np.uint8(_NEWLINE), np.frombuffer(self.text, np.uint8))
        return np.insert(text, np.flatnonzero(self.returns), _RETURN).tobytes()

    def code(self, coder: Coder) -> Array:
        """Code the flags, or fill them in if decoding, and return the bits spent at each byte."""
        bits, counts = np.zeros(len(self.text)), np.full((_COLUMN_CONTEXTS + 2, 2), 0.25)
        text = np.frombuffer(self.text, np.uint8)
        _code_flags(coder, text, self.width, self.wraps, self.returns, counts, bits)
        return bits


def unflagged(text: bytes, width: int) -> Flat:
    """`text` with no flag set."""
    return Flat(text, width, np.zeros(len(text), bool), np.zeros(len(text), bool))


def flatten(data: bytes, width: int) -> Flat:
    """Fold CRLF, and join the lines on which the next word would reach `width`."""
    flat = unflagged(data.replace(b"\r\n", b"\n"), width)
    folded = np.array([found.start() for found in re.finditer(b"\r\n", data)], np.int64)
    flat.returns[folded - np.arange(len(folded))] = True
    for found in _BREAK.finditer(flat.text):
        flat.wraps[found.end(1)] = 0 < width <= _reach(found)
    text = np.where(flat.wraps, np.uint8(_SPACE), np.frombuffer(flat.text, np.uint8))
    return flat._replace(text=text.tobytes())


def flattest(data: bytes) -> Flat:
    """`flatten` at the width that `data` is wrapped at, if it looks like wrapped prose."""
    plain = flatten(data, 0)
    reaches = [_reach(found) for found in _BREAK.finditer(plain.text) if found[2][:1].islower()]
    width = int(statistics.median(reaches or [0])) * 7 // 8
    if width not in _WIDTHS:
        return plain
    joined = flatten(data, width)
    wraps = joined.wraps.sum()
    # Lines of verse, code and tables seldom start in mid-sentence.
    prose = 2 * sum(reach >= width for reach in reaches) > wraps
    return joined if prose and joined.code(encoder(0)).sum() < _WORTHWHILE_BITS * wraps else plain


def _reach(found: re.Match[bytes]) -> int:
    return found.end(2) - found.start()


@kernel
def _code_flags(
    coder: Coder, text: Array, width: int, wraps: Array, returns: Array, counts: Array, bits: Array
) -> None:
    line_start, had_return = 0, False
    for at in range(len(text)):
        if width and text[at] == _SPACE and at > 0 and text[at - 1] > _SPACE:
            end = at + 1
            while end < len(text) and text[end] > _SPACE:
                end += 1
            if end > at + 1 and end - line_start >= width:
                context = min(end - line_start - width, _COLUMN_CONTEXTS - 1)
                _code_flag(coder, wraps, at, counts[context], bits)
        if text[at] == _NEWLINE or wraps[at]:
            _code_flag(coder, returns, at, counts[_COLUMN_CONTEXTS + had_return], bits)
            line_start, had_return = at + 1, returns[at]


@step
def _code_flag(coder: Coder, flags: Array, at: int, counts: Array, bits: Array) -> None:
    flag = code_choice(coder, flags[at], counts[0], counts[1])
    bits[at] -= log2(counts[flag] / (counts[0] + counts[1]))
    flags[at] = flag
    counts[flag] += 1
