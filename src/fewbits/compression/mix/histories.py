"""Bit histories: what each context has been followed by, kept in one hash table.

A history is a state of a small machine: the counts of zeros and ones, with old evidence discounted,
and the last few bits. A bucket is a check and the 15 histories that code one half of a byte.
"""

import functools
from typing import NamedTuple

import numpy as np

from fewbits.core.jit import step
from fewbits.core.simd import load, store
from fewbits.core.types import Array

BUCKET = 16
LINE = 2 * BUCKET
_LINE_BYTES = 64


class Rule(NamedTuple):
    """How a history forgets."""

    # The most that the larger count reaches, for each value of the smaller.
    limits: tuple[int, ...]
    # What a count becomes when the other bit comes, for each of its values; then the last entry.
    discounts: tuple[int, ...]
    # How many bits are remembered in order.
    recent: int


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


def aligned_zeros(count: int, dtype: type) -> Array:
    """Zeros that start on a cache line."""
    size = np.dtype(dtype).itemsize
    spare: Array = np.zeros(count + _LINE_BYTES // size, dtype)
    start = -spare.ctypes.data % _LINE_BYTES // size
    return spare[start : start + count]


@step
def line_of(table: Array, key: int) -> int:
    """Where the two buckets that may hold `key` start."""
    return (key >> 11) * LINE & len(table) - 1


@step
def find_bucket(table: Array, key: int) -> int:
    """Where `key`'s bucket starts. A new one replaces the less used of the two on its line."""
    first, check = np.uint32(line_of(table, key)), np.uint16(key)
    second = np.uint32(first + BUCKET)
    spare = first if table[first + 1] <= table[second + 1] else second
    bucket = first if table[first] == check else second if table[second] == check else spare
    kept = np.uint16(0xFFFF if table[bucket] == check else 0)
    store(table, bucket, load(table, bucket, BUCKET) & kept)
    table[bucket] = check
    return int(bucket)
