"""Counting Lempel-Ziv phrases over streaks of one symbol, which suits sparse and sticky data.

A match that leaves its first streak is the end of an earlier streak, then whole equal streaks, then
the start of one more. So only the earlier copies of its rarest whole streak need a look.
"""

from typing import NamedTuple

import numpy as np

from fewbits.core.jit import kernel, step
from fewbits.core.types import Array

# An odd multiplier. Keys that collide only add candidates, and each candidate is checked.
_MIX = 0x2545F4914F6CDD1D


class _Streaks(NamedTuple):
    """Streak `i` is `starts[i]:starts[i + 1]`. The links lead to an earlier streak, or are −1.

    `same_turn` has the same symbol and next symbol. `same_whole` also has the same length and
    previous symbol, and there are `copies` of those.
    """

    starts: Array
    symbols: Array
    same_turn: Array
    same_whole: Array
    copies: Array


def count_by_streaks(text: Array, size: int, changes: Array, patience: int) -> int:
    """The phrases in a text whose symbols from `size` up are breaks, or −1 if that proves slow.

    `changes` is True where the next symbol differs.
    """
    starts = np.concatenate([[0], np.flatnonzero(changes) + 1, [len(text)]])
    symbols = text[starts[:-1]].astype(np.int64)
    turns = symbols * _MIX + np.roll(symbols, -1)
    wholes = (turns * _MIX + np.diff(starts)) * _MIX + np.roll(symbols, 1)
    return _count(_Streaks(starts, symbols, _chain(turns)[0], *_chain(wholes)), size, patience)


def _chain(keys: Array) -> tuple[Array, Array]:
    """For each key, the place of its previous copy, and how many copies come before it."""
    bits = len(keys).bit_length()
    packed = np.sort((keys * _MIX >> bits << bits) | np.arange(len(keys)))
    order, new = packed & ((1 << bits) - 1), np.diff(packed >> bits, prepend=2**62) != 0
    previous, copies, ranks = np.empty_like(order), np.empty_like(order), np.arange(len(keys))
    previous[order] = np.where(new, -1, np.roll(order, 1))
    copies[order] = ranks - np.maximum.accumulate(ranks * new)
    return previous, copies


@step
def _match(streaks: _Streaks, earlier: int, streak: int, rest: int) -> int:
    """How far the last `rest` symbols of `streak`, and what follows, match those of `earlier`."""
    starts, symbols = streaks.starts, streaks.symbols
    if (
        earlier < 0
        or symbols[earlier] != symbols[streak]
        or starts[earlier + 1] - starts[earlier] < rest
    ):
        return 0
    length = rest
    while symbols[earlier + 1] == symbols[streak + 1]:
        earlier, streak = earlier + 1, streak + 1
        theirs, ours = starts[earlier + 1] - starts[earlier], starts[streak + 1] - starts[streak]
        length += min(theirs, ours)
        if theirs != ours:
            break
    return length


@kernel
def _count(streaks: _Streaks, size: int, patience: int) -> int:
    starts, symbols, same_turn, same_whole, copies = streaks
    longest_streak = np.zeros(size, np.int64)
    phrases, start = 0, 0
    for streak in range(len(symbols)):
        symbol, stop = symbols[streak], starts[streak + 1]
        if symbol >= size:
            start = max(start, stop)
            continue
        while start < stop:
            rest = stop - start
            # From inside a streak, the match one step back runs to its end.
            longest = rest if start > starts[streak] else min(rest, longest_streak[symbol])
            candidate, links = same_turn[streak] if longest == rest else -1, same_turn
            anchor, weighed, left = streak, streak + 1, len(symbols)
            while candidate >= 0:
                longest = max(longest, _match(streaks, candidate - anchor + streak, streak, rest))
                candidate, left, patience = links[candidate], left - 1, patience - 1
                while starts[weighed + 1] <= start + longest:
                    if copies[weighed] < left:
                        anchor, left = weighed, copies[weighed]
                        candidate, links = same_whole[weighed], same_whole
                    weighed += 1
            if patience < 0:
                return -1
            phrases, start = phrases + 1, start + longest + 1
        longest_streak[symbol] = max(longest_streak[symbol], stop - starts[streak])
    return phrases
