"""Counting Lempel-Ziv phrases with a suffix automaton, in linear time on any text."""

from typing import Any

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.parallel import checkpoint
from fewbits.core.types import Array, int64

# A row is an edge. A state's row also holds its own length and link, and its first edge is the root
# of a binary trie of them all. Row 0 stays empty, and stands for "none".
_ROW = np.dtype(
    [(name, np.uint32) for name in ("symbol", "target", "left", "right", "length", "link")]
)
_ROOT = 1
_USED, _LAST, _PHRASE_LENGTH, _PHRASES = range(4)
_SLICE = 1 << 20


def count_phrases(text: Array, size: int) -> int:
    """The phrases in a text in which the symbol `size` is a break."""
    # There are at most 3n edges, and every state but the last has one.
    rows, registers = np.zeros(3 * len(text) + 3, _ROW), np.array([_ROOT + 1, _ROOT, 0, 0])
    for start in range(0, len(text), _SLICE):
        _extend(text[start : start + _SLICE], size, rows, registers)
        checkpoint()
    return int(registers[_PHRASES] + (registers[_PHRASE_LENGTH] > 0))


@step
def _edge(rows: Array, state: Any, symbol: int) -> tuple[Any, int]:
    """The state's edge for `symbol`, or the edge that it would hang under, and on which side."""
    edge, path = state, int64(symbol)
    while rows[edge].symbol != symbol:
        below = rows[edge].right if path & 1 else rows[edge].left
        if below == 0:
            break
        edge, path = below, path >> 1
    return edge, path & 1


@step
def _clone(rows: Array, state: Any, used: int) -> int:
    """Copy a state and its edges to the rows from `used`, and return the new end."""
    rows[np.uint32(used)] = rows[state]
    index, used = used, used + 1
    while index < used:
        row = rows[np.uint32(index)]
        if row.left:
            rows[np.uint32(used)] = rows[row.left]
            row.left, used = used, used + 1
        if row.right:
            rows[np.uint32(used)] = rows[row.right]
            row.right, used = used, used + 1
        index += 1
    return used


@kernel
def _extend(text: Array, size: int, rows: Array, registers: Array) -> None:
    used, last = registers[_USED], np.uint32(registers[_LAST])
    phrase_length, phrases = registers[_PHRASE_LENGTH], registers[_PHRASES]
    for symbol in text:
        new, used = np.uint32(used), used + 1
        rows[new].length, rows[new].link = rows[last].length + 1, _ROOT
        rows[last].symbol, rows[last].target = symbol, new
        state, last, repeated = rows[last].link, new, 0
        while state:
            edge, side = _edge(rows, state, symbol)
            if rows[edge].symbol == symbol:
                target, repeated = rows[edge].target, rows[state].length + 1
                break
            if side:
                rows[edge].right = used
            else:
                rows[edge].left = used
            rows[np.uint32(used)].symbol, rows[np.uint32(used)].target = symbol, new
            state, used = rows[state].link, used + 1
        if repeated and rows[target].length == repeated:
            rows[new].link = target
        elif repeated:
            clone, used = np.uint32(used), _clone(rows, target, used)
            rows[clone].length = repeated
            rows[target].link = rows[new].link = clone
            while rows[edge].target == target:
                rows[edge].target, state = clone, rows[state].link
                edge, _ = _edge(rows, state, symbol)
        # `repeated` is the longest ending of the text that has occurred before.
        phrase_length += 1
        if phrase_length > repeated or symbol == size:
            phrases += symbol < size or phrase_length > 1
            phrase_length = 0
    registers[_USED], registers[_LAST] = used, last
    registers[_PHRASE_LENGTH], registers[_PHRASES] = phrase_length, phrases
