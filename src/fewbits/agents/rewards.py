"""The rewards `np.random.default_rng(seed).random(shape) < rates`, drawn inside a kernel.

NumPy takes as long to seed a generator as a simple agent takes to play 300 steps, and holds the
GIL meanwhile. This computes the same stream, SeedSequence into PCG64, which NumPy keeps stable.
"""

from typing import Any

import numpy as np

from fewbits.agents.parts import KEYS
from fewbits.core.jit import kernel, step
from fewbits.core.types import Array

LARGEST_SEED = 2**63 - 1

_WORD = 2**32 - 1
_POOL = 4
_POOL_HASH, _OUTPUT_HASH = (0x43B0D7E5, 0x931E8875), (0x8B51F9DD, 0x58F38DED)
_MIX = 0xCA01F9DD, 0x4973F715
_MULTIPLIER = np.uint64(0x2360ED051FC65DA4), np.uint64(0x4385DF649FCCF645)
_ONE, _HALF, _LOW_HALF = np.uint64(1), np.uint64(32), np.uint64(_WORD)


@step
def _hash(word: int, salt: int, factor: int) -> tuple[int, int]:
    """A hashed 32-bit word, and the next salt."""
    following = salt * factor & _WORD
    word = (word ^ salt) * following & _WORD
    return word ^ word >> 16, following


@step
def _expand(seed: int, pool: Array, words: Array) -> None:
    """Fill four 64-bit `words` from a seed."""
    salt, factor = _POOL_HASH
    for place in range(_POOL):
        pool[place], salt = _hash(seed & _WORD, salt, factor)
        seed >>= 32
    for source in range(_POOL):
        for target in range(_POOL):
            if source != target:
                hashed, salt = _hash(pool[source], salt, factor)
                mixed = (_MIX[0] * pool[target] - _MIX[1] * hashed) & _WORD
                pool[target] = mixed ^ mixed >> 16
    salt, factor = _OUTPUT_HASH
    for place in range(len(words)):
        low, salt = _hash(pool[2 * place % _POOL], salt, factor)
        high, salt = _hash(pool[(2 * place + 1) % _POOL], salt, factor)
        words[place] = high << 32 | low


@step
def _add(a: Any, b: Any) -> tuple[Any, Any]:
    """The sum of two 128-bit numbers, each a high and a low half."""
    low = a[1] + b[1]
    return a[0] + b[0] + np.uint64(low < b[1]), low


@step
def _next(state: Any, increment: Any) -> tuple[Any, Any]:
    """state × multiplier + increment, modulo 2¹²⁸."""
    (high, low), (by_high, by_low) = state, _MULTIPLIER
    a, b, c, d = low >> _HALF, low & _LOW_HALF, by_low >> _HALF, by_low & _LOW_HALF
    middle = a * d + (b * d >> _HALF)
    carry = a * c + (middle >> _HALF) + (b * c + (middle & _LOW_HALF) >> _HALF)
    return _add((high * by_low + low * by_high + carry, low * by_low), increment)


@step
def _uniform(state: Any) -> float:
    folded, turn = state[0] ^ state[1], state[0] >> np.uint64(58)
    rotated = folded >> turn | folded << (-turn & np.uint64(63))
    return int(rotated >> np.uint64(11)) * 2.0**-53


@kernel
def draw_rewards(rates: Array, seeds: Array) -> tuple[Array, Array]:
    """Rewards as runs × steps × arms, and from each stream's next number, the run's key.

    `rates` has one table for each run, or one for all.
    """
    rewards = np.empty((len(seeds), rates.shape[1], rates.shape[2]), np.bool_)
    keys = np.empty(len(seeds), np.int64)
    pool, words = np.empty(_POOL, np.int64), np.empty(4, np.uint64)
    for run in range(len(seeds)):
        _expand(seeds[run], pool, words)
        increment = words[2] << _ONE | words[3] >> np.uint64(63), words[3] << _ONE | _ONE
        state = _next(_add(increment, (words[0], words[1])), increment)
        chances, drawn = rates[run % len(rates)].reshape(-1), rewards[run].reshape(-1)
        for cell in range(len(chances)):
            state = _next(state, increment)
            drawn[cell] = _uniform(state) < chances[cell]
        keys[run] = int(_uniform(_next(state, increment)) * KEYS)
    return rewards, keys
