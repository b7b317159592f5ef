"""Logistic mixing, trained as it goes.

Each selector picks a set of weights, and the mixer uses the sum of those sets. So a context that is
new starts from what the others know, and all sets share one product and one gradient.
"""

from typing import NamedTuple

import numpy as np

from fewbits.compression.mix.tunings import CELLS, SELECTORS, Learning
from fewbits.core.aligned import aligned_zeros
from fewbits.core.jit import step
from fewbits.core.simd import load, spread, store, total
from fewbits.core.types import Array

INPUTS = 2 * CELLS

# A chance is out of 2^16. A logit is in 256ths of a bit.
CHANCE_BITS = 16
_LOGIT_LIMIT = 16 * 256 - 1
# The table needs no `exp`, so all CPUs agree on it.
_ODDS_STEP = 1.0027112750502025  # 2^(1/256)
_odds = np.cumprod(np.full(_LOGIT_LIMIT, _ODDS_STEP))
_odds = np.concatenate([1 / _odds[::-1], [1.0], _odds])
_SQUASH = np.rint(2**CHANCE_BITS * _odds / (1 + _odds)).astype(np.uint16)

# A weight of 1 is 2^28. Its top 16 bits predict, and the rest gather small steps.
_ONE = 1 << 28
_FINE_BITS, _COARSE_BITS = 16, 12
_LANES = 8
# The rate changes every 16 updates.
_AGE_BITS, _OLDEST = 4, 0xFFFF


class Mixer(NamedTuple):
    """`ages` counts each set's updates."""

    inputs: Array
    weights: Array
    ages: Array
    rates: Array
    first_weight: int


def new_mixer(sets: int, learning: Learning) -> Mixer:
    """An untrained mixer."""
    extra = (learning.first_rate - learning.last_rate) * learning.halfway
    ages = np.arange(0, _OLDEST, 1 << _AGE_BITS)
    return Mixer(
        inputs=aligned_zeros(INPUTS, np.int32),
        weights=aligned_zeros(sets * INPUTS, np.int32),
        ages=np.zeros(sets, np.uint16),
        rates=(learning.last_rate + extra // (learning.halfway + ages)).astype(np.int32),
        first_weight=int(learning.first_weight * _ONE),
    )


@step
def mix(mixer: Mixer, sets: Array) -> int:
    """The chance of a 1, never 0 or 1. Sums wrap, so no input takes the index out of its table."""
    sums = spread(0, np.int32, _LANES)
    for lane in range(0, INPUTS, _LANES):
        weights = spread(mixer.first_weight, np.int32, _LANES)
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
        mixer.ages[chosen] = min(age + 1, _OLDEST)
        change = (error * mixer.rates[age >> _AGE_BITS] + (1 << (CHANCE_BITS - 1))) >> CHANCE_BITS
        weights = load(mixer.weights, chosen * INPUTS, INPUTS)
        store(mixer.weights, chosen * INPUTS, weights + inputs * change)
