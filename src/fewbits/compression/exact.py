"""Elementary functions that give the same bits on every machine.

The system's `exp`, `log` and `sin` differ between platforms in their last digits. These use only
IEEE + − × ÷ in a fixed order. The scalar ones also run as plain Python, to build tables.
"""

import math
from typing import Any

import numpy as np

from fewbits.core.jit import step
from fewbits.core.lanes import largest
from fewbits.core.simd import load, reinterpret, spread, store, total
from fewbits.core.types import Array

LANES = 16
LN_2 = 0.6931471805599453
LOG2_E = 1.4426950408889634

# Adding this to a float32 rounds it to a whole number, which it leaves in the low bits.
_ROUNDER = 1.5 * (1 << 23)
_ROUNDER_BITS = int(np.float32(_ROUNDER).view(np.int32))
_MANTISSA_BITS = 23
# Results stay far from the subnormal numbers, which some processes flush to zero.
_EXPONENT_LIMIT = 60.0


@step
def exp2(x: float) -> float:
    """2ˣ, to double precision."""
    whole = math.floor(x + 0.5)
    rest = (x - whole) * LN_2
    series = 1.0
    for power in range(14, 0, -1):
        series = 1.0 + series * rest / power
    return math.ldexp(series, whole)


@step
def log2(x: float) -> float:
    """log₂ x for x > 0, to double precision."""
    mantissa, exponent = math.frexp(x)
    if mantissa < 0.7:
        mantissa, exponent = 2.0 * mantissa, exponent - 1
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    series = 0.0
    for power in range(21, 0, -2):
        series = 1.0 / power + series * ratio * ratio
    return exponent + 2.0 * LOG2_E * ratio * series


@step
def cos_sin(angle: float) -> tuple[float, float]:
    """The cosine and the sine of an angle in radians."""
    angle -= math.tau * math.floor(angle / math.tau + 0.5)
    cosine = sine = 1.0
    for power in range(28, 0, -2):
        cosine = 1.0 - cosine * angle * angle / (power * (power - 1))
        sine = 1.0 - sine * angle * angle / (power * (power + 1))
    return cosine, sine * angle


@step
def floats(value: Any) -> Any:
    """A float32 vector with `value` in each of `LANES` lanes."""
    return spread(value, np.float32, LANES)


@step
def rounded(x: Any) -> Any:
    """The nearest int32 to each lane of a float32 vector, which must lie within ±2²²."""
    return reinterpret(x + _ROUNDER, np.int32) - _ROUNDER_BITS


@step
def exp2_lanes(x: Any) -> Any:
    """2ˣ for a float32 vector, within 4 parts in a million. x is first clipped to ±60."""
    x = min(max(x, -_EXPONENT_LIMIT), _EXPONENT_LIMIT)
    shifted = x + _ROUNDER
    rest = x - (shifted - _ROUNDER)
    series = (((rest * 0.0095828 + 0.0559063) * rest + 0.2402410) * rest + 0.6931242) * rest + 1.0
    exponent = reinterpret(shifted, np.int32) << _MANTISSA_BITS
    return reinterpret(reinterpret(series, np.int32) + exponent, np.float32)


@step
def maximum(values: Array) -> Any:
    """The largest of float32 values, whose count is a multiple of `LANES`."""
    top = load(values, 0, LANES)
    for at in range(LANES, len(values), LANES):
        top = max(top, load(values, at, LANES))
    return largest(top)


@step
def softmax(logits: Array, weights: Array) -> Any:
    """Set `weights` to 2^(logit − the largest logit), and return their sum.

    Both are float32, of a length that is a multiple of `LANES`, and may be the same array.
    """
    top, sums = maximum(logits), floats(0)
    for at in range(0, len(logits), LANES):
        weight = exp2_lanes(load(logits, at, LANES) - top)
        store(weights, at, weight)
        sums = sums + weight
    return total(sums)
