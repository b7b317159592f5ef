"""Logistic mixing, trained as it goes.

Each selector picks a set of weights, and the mixer uses the sum of those sets. So a context that is
new starts from what the others know, and all sets share one product and one gradient.
"""

from typing import NamedTuple

import numpy as np

from fewbits.compression.mix.histories import aligned_zeros
from fewbits.core.jit import step
from fewbits.core.simd import load, spread, store, total
from fewbits.core.types import Array

INPUTS = 32
SELECTORS = 8

# A chance is out of 2^16. A logit is in 256ths of a bit.
CHANCE_BITS = 16
_LOGIT_LIMIT = 16 * 256 - 1
# The table needs no `exp`, so all CPUs agree on it.
_ROOT_OF_TWO = 1.0027112750502025
_odds = np.cumprod(np.full(_LOGIT_LIMIT, _ROOT_OF_TWO))
_odds = np.concatenate([1 / _odds[::-1], [1.0], _odds])
_SQUASH = np.rint(2**CHANCE_BITS * _odds / (1 + _odds)).astype(np.uint16)

# A weight of 1 is 2^28. Its top 16 bits predict, and the rest gather small steps.
_ONE = 1 << 28
_FINE_BITS, _COARSE_BITS = 16, 12
_LANES = 8
_AGES = 4096


class Learning(NamedTuple):
    """A set's rate falls from `first_rate` to `last_rate`, half-way after `halfway` updates."""

    first_weight: int
    first_rate: int
    last_rate: int
    halfway: int
    # An error this small teaches nothing.
    tolerance: int


class Mixer(NamedTuple):
    """`ages` counts each set's updates."""

    inputs: Array
    weights: Array
    ages: Array
    rates: Array


def new_mixer(sets: int, learning: Learning) -> Mixer:
    """An untrained mixer."""
    extra = (learning.first_rate - learning.last_rate) * learning.halfway
    rates = learning.last_rate + extra // (learning.halfway + 16 * np.arange(_AGES))
    weights = aligned_zeros(sets * INPUTS, np.int32)
    return Mixer(
        aligned_zeros(INPUTS, np.int32), weights, np.zeros(sets, np.uint16), rates.astype(np.int32)
    )


@step
def mix(mixer: Mixer, sets: Array, first_weight: int) -> int:
    """The chance of a 1, never 0 or 1. Sums wrap, so no input takes the index out of its table."""
    sums = spread(0, np.int32, _LANES)
    for lane in range(0, INPUTS, _LANES):
        weights = spread(first_weight, np.int32, _LANES)
        for selector in range(SELECTORS):
            weights = weights + load(mixer.weights, sets[selector] * INPUTS + lane, _LANES)
        sums = sums + (weights >> _FINE_BITS) * load(mixer.inputs, lane, _LANES)
    logit = min(max(total(sums) >> _COARSE_BITS, -_LOGIT_LIMIT), _LOGIT_LIMIT)
    return int(_SQUASH[logit + _LOGIT_LIMIT])


@step
def train(mixer: Mixer, sets: Array, error: int) -> None:
    """Take a gradient step on the code length."""
    inputs = load(mixer.inputs, 0, INPUTS)
    for selector in range(SELECTORS):
        chosen = sets[selector]
        age = mixer.ages[chosen]
        mixer.ages[chosen] = min(age + 1, 0xFFFF)
        change = (error * mixer.rates[age >> 4] + (1 << CHANCE_BITS - 1)) >> CHANCE_BITS
        weights = load(mixer.weights, chosen * INPUTS, INPUTS)
        store(mixer.weights, chosen * INPUTS, weights + inputs * change)
