"""The logarithm and exponential of float64 vectors. Archives use `compression.exact` instead."""

import math
from typing import Any

import numpy as np

from fewbits.core.jit import step
from fewbits.core.simd import reinterpret

LANES = 8

# Stands in for zero under a logarithm. Products of two such numbers are not yet subnormal.
TINY = 1e-100

_LN2 = math.log(2)
_LOG_TINY = math.log(TINY)
_MANTISSA_BITS = 52
_MANTISSA = (1 << _MANTISSA_BITS) - 1
_BIAS = 1023
_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
# Beside this number, a float's last bits hold a small integer exactly.
_SHIFTER = 1.5 * 2.0**_MANTISSA_BITS
_SHIFTER_BITS = int(np.float64(_SHIFTER).view(np.int64))

_ATANH_SERIES = np.array([2 / (2 * power + 1) for power in range(8)])
_EXP_SERIES = np.array([1 / math.factorial(power) for power in range(12)])


@step
def _polynomial(x: Any, series: Any) -> Any:
    # Pairs of terms halve the chain of dependent operations.
    square = x * x
    value = x * series[-1] + series[-2]
    for power in range(len(series) - 4, -1, -2):
        value = value * square + (x * series[power + 1] + series[power])
    return value


@step
def log(x: Any) -> Any:
    """ln max(x, TINY), to within 10⁻¹³."""
    bits = reinterpret(max(x, TINY), np.uint64) + ((_BIAS << _MANTISSA_BITS) - _ROOT_HALF)
    exponent = reinterpret((bits >> _MANTISSA_BITS) + _SHIFTER_BITS, np.float64)
    mantissa = reinterpret((bits & _MANTISSA) + _ROOT_HALF, np.float64)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    series = _polynomial(ratio * ratio, _ATANH_SERIES)
    return (exponent - (_SHIFTER + _BIAS)) * _LN2 + ratio * series


@step
def exp(x: Any) -> Any:
    """max(eˣ, TINY) for x up to 700, to 13 digits."""
    x = max(x, _LOG_TINY)
    shifted = x * (1 / _LN2) + _SHIFTER
    power_of_two = (reinterpret(shifted, np.uint64) + _BIAS) << _MANTISSA_BITS
    remainder = x - (shifted - _SHIFTER) * _LN2
    return _polynomial(remainder, _EXP_SERIES) * reinterpret(power_of_two, np.float64)
