import math

import numpy as np
import pytest

from fewbits.compression.exact import LANES, cos_sin, exp2, exp2_lanes, log2, softmax
from fewbits.compression.matrices import Scaled, left_factor, multiply, quantize
from fewbits.core.jit import kernel
from fewbits.core.simd import load, store


@kernel
def scalars(x):
    return exp2(x), log2(abs(x)), cos_sin(1000 * x)


@kernel
def vectors(x, powers, weights):
    for at in range(0, len(x), LANES):
        store(powers, at, exp2_lanes(load(x, at, LANES)))
    return softmax(x, weights)


@kernel
def product(numbers, left, right, out):
    for row in range(len(numbers)):
        left.scales[row] = quantize(numbers[row], left.values[row], 32767, 2**31 / 128)
    multiply(left, len(numbers), right, numbers.shape[1], out, 0)


def test_scalar_functions_match_the_library_and_plain_python():
    for x in np.random.default_rng(0).uniform(-40, 40, 200).tolist():
        power, logarithm, turn = scalars(x)
        assert (power, logarithm, turn) == scalars.py_func(x)
        assert power == pytest.approx(2**x, rel=1e-14)
        assert logarithm == pytest.approx(math.log2(abs(x)), abs=1e-14)
        assert turn == pytest.approx((math.cos(1000 * x), math.sin(1000 * x)), abs=1e-10)


def test_vector_functions_match_the_library():
    x = np.linspace(-70, 70, 4096, dtype=np.float32)
    powers, weights = np.empty_like(x), np.empty_like(x)
    whole = vectors(x, powers, weights)
    np.testing.assert_allclose(powers, np.exp2(x.clip(-60, 60)), rtol=4e-6)
    np.testing.assert_allclose(weights / whole, np.exp2(x) / np.exp2(x).sum(), 2e-5, 1e-18)


@pytest.mark.parametrize("rows", [1, 3, 4, 6, 8, 11])
def test_products_are_the_integer_ones_even_when_every_term_agrees(rows):
    rng, depth = np.random.default_rng(rows), 1024
    numbers = rng.uniform(0.9, 1, (rows, depth)).astype(np.float32)
    columns = rng.integers(-127, 128, (2 * LANES, depth), dtype=np.int8)
    columns[0] = 127
    panels = columns.reshape(2, LANES, -1, 2).transpose(0, 2, 1, 3).copy()
    left, out = left_factor(rows, depth), np.zeros((12, 2 * LANES), np.float32)
    product(numbers, left, Scaled(panels, np.full(2 * LANES, 2, np.float32)), out)
    sums = left.values[:rows].astype(int) @ columns.T
    assert np.array_equal(out[:rows], sums.astype(np.float32) * 2 * left.scales[:rows, None])
    np.testing.assert_allclose(out[:rows], 2 * numbers @ columns.T, atol=1, rtol=1e-5)
