"""Bit histories: what each context has been followed by, kept in one hash table.

A history is a state of a small machine: the counts of zeros and ones, with old evidence discounted,
and the last few bits. A bucket is a check and the 15 histories that code one half of a byte.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from fewbits.compression.mix.tunings import HASHED, Rule
from fewbits.core.aligned import aligned_zeros
from fewbits.core.jit import step
from fewbits.core.lanes import gather
from fewbits.core.simd import load, prefetch, reinterpret, store
from fewbits.core.types import Array

_BUCKET = 16
_BUCKET_WORDS, _LINE_WORDS = 8, 16


@functools.cache
def state_machine(rule: Rule) -> tuple[Array, Array]:
    """The state after each state and bit, and each state's counts. States rise with their total."""

    def after(state: tuple[int, int, int, int], bit: int) -> tuple[int, int, int, int]:
        counts = list(state[1:3])
        counts[bit] += 1
        counts[1 - bit] = rule.discounts[min(counts[1 - bit], len(rule.discounts) - 1)]
        while min(counts) >= len(rule.limits) or max(counts) > rule.limits[min(counts)]:
            counts[1 - bit if counts[1 - bit] > 1 else bit] -= 1
        return sum(counts), counts[0], counts[1], (state[3] << 1 | bit) % 2**rule.recent

    following = {}
    waiting = [(0, 0, 0, 0)]
    for state in waiting:
        if state not in following:
            following[state] = after(state, 0), after(state, 1)
            waiting += following[state]
    numbers = {state: number for number, state in enumerate(sorted(following))}
    table = [numbers[successor] for state in numbers for successor in following[state]]
    return np.array(table, np.uint16), np.array([state[1:3] for state in numbers])


class Histories(NamedTuple):
    """The table, also seen as 32-bit `words`, and the place in it of each lane's context."""

    table: Array
    words: Array
    transitions: Array
    checks: Array
    lines: Array
    buckets: Array
    found: Array


def new_histories(rule: Rule, lines: int) -> Histories:
    """An empty table of a power of 2 of cache lines, each of two buckets."""
    table = aligned_zeros(lines * 2 * _BUCKET, np.uint16)
    return Histories(
        table,
        table.view(np.int32),
        state_machine(rule)[0],
        checks=aligned_zeros(HASHED, np.int32),
        lines=aligned_zeros(HASHED, np.uint32),
        buckets=aligned_zeros(HASHED, np.uint32),
        found=aligned_zeros(HASHED, np.int32),
    )


@step
def aim_histories(histories: Histories, contexts: Any, half: int) -> None:
    """Hash the contexts with the first half of the byte, and start fetching their lines."""
    keys = ((contexts ^ contexts >> 15) + half * 0x3D4D51CB) * 0x2C1B3C6D
    keys = (keys ^ keys >> 13) * 0x297A2D39
    store(histories.checks, 0, reinterpret(keys & 0xFFFF, np.int32))
    store(histories.lines, 0, (keys >> 10) * _LINE_WORDS & len(histories.words) - 1)
    for lane in range(HASHED):
        prefetch(histories.words, histories.lines[lane])


@step
def find_buckets(histories: Histories) -> None:
    """Find each lane's bucket. A new one replaces the less used of the two on its line.

    Whether a context is new cannot be guessed, so this works with masks and has no branch.
    """
    words, checks = histories.words, load(histories.checks, 0, HASHED)
    # A bucket's first word is its check, and above that its first history.
    first = gather(words, histories.lines, 0, HASHED)
    second = gather(words[_BUCKET_WORDS:], histories.lines, 0, HASHED)
    in_first = ((first ^ checks) & 0xFFFF) - 1 >> 31
    in_second = ((second ^ checks) & 0xFFFF) - 1 >> 31
    second_is_spare = (second >> 16) - (first >> 16) >> 31
    use_second = reinterpret(in_second | second_is_spare & (in_first ^ -1), np.uint32)
    store(histories.found, 0, in_first | in_second)
    store(histories.buckets, 0, load(histories.lines, 0, HASHED) * 2 + (use_second & _BUCKET))
    for lane in range(HASHED):
        bucket = np.int64(histories.buckets[lane])
        store(words, bucket >> 1, load(words, bucket >> 1, _BUCKET_WORDS) & histories.found[lane])
        histories.table[bucket] = histories.checks[lane]


@step
def update_histories(histories: Histories, node: int, bit: int) -> None:
    """Add `bit` to each bucket's history number `node`."""
    table, following = histories.table[node:], histories.transitions[bit:]
    for lane in range(HASHED):
        bucket = histories.buckets[lane]
        table[bucket] = following[2 * table[bucket]]
