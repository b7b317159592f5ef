import numpy as np

from fewbits.core import simd
from fewbits.core.jit import kernel, step

LANES = 16


@step
def dot(left, right):
    return simd.total(simd.multiply_pairs(simd.load(left, 0, LANES), simd.load(right, 0, LANES)))


@kernel
def exercise(left, right, shifted, scaled):
    simd.prefetch(left, 0)
    vector = simd.load(left, 0, LANES)
    simd.store(shifted, 0, max(min((vector >> 2) - simd.spread(3, np.int16, LANES), 100), -100))
    simd.store(scaled, 0, simd.convert(vector, np.float32) / 3.0)
    return dot(left, right), simd.total(simd.reinterpret(vector, np.int32))


def test_vectors_agree_with_numpy():
    left, right = np.random.default_rng(0).integers(-900, 900, (2, LANES), np.int16)
    shifted, scaled = np.empty(LANES, np.int16), np.empty(LANES, np.float32)
    product, pairs = exercise(left, right, shifted, scaled)
    assert product == left.astype(int) @ right
    assert pairs == left.view(np.int32).sum(dtype=np.int32)
    assert shifted.tolist() == np.clip((left >> 2) - 3, -100, 100).tolist()
    assert scaled.tolist() == (left.astype(np.float32) / np.float32(3)).tolist()
