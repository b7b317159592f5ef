"""Two layers of logistic mixing, trained as they go.

Each mixer of the first layer has many sets of weights, and a context picks one. The second layer
mixes their answers. Sums wrap, so no input can take an index out of its table.
"""

from typing import NamedTuple

import numpy as np

from fewbits.compression.mix.histories import aligned_zeros
from fewbits.compression.mix.logistic import CHANCE_BITS, clamp, squash
from fewbits.core.jit import step
from fewbits.core.simd import convert, load, spread, store, total
from fewbits.core.types import Array

INPUTS = 48
MIXERS = 6
_LANES = 8
# A weight of 1 is 2^28. Its top 16 bits predict, and the rest gather small steps.
_ONE = 1 << 28
_COARSE, _PRODUCT_BITS = 16, 12
_AGES = 1024


class Learning(NamedTuple):
    """Rates are in units of 2^−20. A set's rate falls from `first_rate` as it is used."""

    first_weight: float
    first_rate: int
    last_rate: int
    halfway: int
    final_rate: int
    tolerance: int


class Mixers(NamedTuple):
    """`chosen` is each mixer's set of weights for this bit, and `outputs` its answer."""

    inputs: Array
    chosen: Array
    weights: Array
    ages: Array
    rates: Array
    outputs: Array
    final_weights: Array
    final_rate: int
    tolerance: int


def new_mixers(sets: int, final_sets: int, learning: Learning) -> Mixers:
    """Untrained mixers. Set 0 starts them off: each set begins as a copy of the one before it."""
    weights, ages = aligned_zeros(sets * INPUTS, np.int32), np.zeros(sets, np.uint16)
    weights[:INPUTS] = int(learning.first_weight * _ONE)
    extra = (learning.first_rate - learning.last_rate) * learning.halfway
    rates = (learning.last_rate + extra // (learning.halfway + np.arange(_AGES))).astype(np.int32)
    return Mixers(
        aligned_zeros(INPUTS, np.int16),
        np.zeros(MIXERS, np.uint32),
        weights,
        ages,
        rates,
        np.zeros(_LANES, np.int32),
        np.full(final_sets * _LANES, _ONE // MIXERS, np.int32),
        learning.final_rate,
        learning.tolerance,
    )


@step
def mix(mixers: Mixers, sets: Array, final_set: int) -> int:
    """The chance of a 1, from `mixers.inputs`."""
    for mixer in range(MIXERS):
        chosen = sets[mixer]
        if mixers.ages[chosen] == 0:
            start = load(mixers.weights, mixers.chosen[mixer] * INPUTS, INPUTS)
            store(mixers.weights, chosen * INPUTS, start)
            mixers.ages[chosen] = 1
        mixers.chosen[mixer] = chosen
        sums = spread(0, np.int32, _LANES)
        for lane in range(0, INPUTS, _LANES):
            weights = load(mixers.weights, chosen * INPUTS + lane, _LANES) >> _COARSE
            sums = sums + weights * convert(load(mixers.inputs, lane, _LANES), np.int32)
        mixers.outputs[mixer] = clamp(total(sums) >> _PRODUCT_BITS)
    logit = 0
    for mixer in range(MIXERS):
        logit += (mixers.final_weights[final_set * _LANES + mixer] >> _COARSE) * mixers.outputs[
            mixer
        ]
    return squash(clamp(logit >> _PRODUCT_BITS))


@step
def train(mixers: Mixers, final_set: int, chance: int, bit: int) -> None:
    """Take a gradient step on each mixer's own code length, unless the answer was all but right."""
    target = bit << CHANCE_BITS
    if abs(target - chance) <= mixers.tolerance:
        return
    inputs = convert(load(mixers.inputs, 0, INPUTS), np.int32)
    for mixer in range(MIXERS):
        chosen = mixers.chosen[mixer]
        age = mixers.ages[chosen]
        mixers.ages[chosen] = min(age + 1, 0xFFFF)
        change = _scaled(target - squash(mixers.outputs[mixer]), mixers.rates[age >> 6])
        weights = load(mixers.weights, chosen * INPUTS, INPUTS)
        store(mixers.weights, chosen * INPUTS, weights + inputs * change)
    weights = load(mixers.final_weights, final_set * _LANES, _LANES)
    changes = load(mixers.outputs, 0, _LANES) * _scaled(target - chance, mixers.final_rate)
    store(mixers.final_weights, final_set * _LANES, weights + changes)


@step
def _scaled(error: int, rate: int) -> int:
    return (error * rate + (1 << CHANCE_BITS - 1)) >> CHANCE_BITS
