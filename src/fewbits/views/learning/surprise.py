"""Text tinted by what each word cost."""

from __future__ import annotations

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fewbits.core.types import Array
from fewbits.views.pages import Shaded

# The bits a byte at which each tint begins.
LEVELS = (0.5, 1, 1.5, 2, 2.5, 3, 4, 6, 8)

# A browser lays out only the blocks that are in view.
_BLOCK = re.compile(rb"(?s).{1,4000}(?:.{0,4000}?\n|[\x80-\xbf]{0,3})")
# A word or a few wider characters, with the space before; or a run of signs or of white space.
_PIECE = re.compile(rb" ?(?:\w{1,24}|[\x80-\xff]{1,4}[\x80-\xbf]{0,3}|[^\w\s\x80-\xff]{1,8})|\s+")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f]")


def shaded(title: str, data: bytes, bits: Array) -> Iterator[Shaded]:
    """`data` in blocks, the first under `title`."""
    for block in _BLOCK.finditer(data):
        yield Shaded(
            title if block.start() == 0 else "", _Pieces(block[0], bits[slice(*block.span())])
        )


class _Pieces(Sequence[tuple[str, int]]):
    """Tinted only when read, which a terminal never does."""

    def __init__(self, data: bytes, bits: Array) -> None:
        self._data, self._bits = data, bits

    @functools.cached_property
    def _pieces(self) -> list[tuple[str, int]]:
        starts = np.array([piece.start() for piece in _PIECE.finditer(self._data)])
        rates = np.add.reduceat(self._bits, starts) / np.diff(starts, append=len(self._data))
        levels = np.searchsorted(LEVELS, rates, side="right")
        changes = np.flatnonzero(np.diff(levels, prepend=-1))
        spans = itertools.pairwise([*starts[changes].tolist(), len(self._data)])
        texts = (self._data[start:stop].decode(errors="replace") for start, stop in spans)
        cleaned = (_CONTROL.sub("\ufffd", text.replace("\r", "")) for text in texts)
        return list(zip(cleaned, levels[changes].tolist(), strict=True))

    def __getitem__(self, index: Any) -> Any:
        return self._pieces[index]

    def __len__(self) -> int:
        return len(self._pieces)
