"""Vector operations that work across lanes. Like those of `simd`, they are the same on any CPU."""

from typing import Any

from llvmlite import ir
from numba import types

from fewbits.core.simd import Vector, _apply, _pick, intrinsic


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """`largest(vector)`: the greatest of a power of two of lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, lanes = values[0], vector.lanes
        while lanes := lanes // 2:
            halves = (_pick(builder, value, range(start, start + lanes)) for start in (0, lanes))
            value = _apply(builder, max, vector.dtype, *halves)
        return builder.extract_element(value, ir.IntType(32)(0))

    return vector.dtype(vector), build


@intrinsic
def hadamard(_: Any, vector: Any) -> Any:
    """`hadamard(vector)`: the Walsh-Hadamard transform of a power of two of floats, unscaled."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, lanes = values[0], range(vector.lanes)
        for bit in (1 << level for level in range(vector.lanes.bit_length() - 1)):
            signs = value.type([-1.0 if lane & bit else 1.0 for lane in lanes])
            partners = _pick(builder, value, (lane ^ bit for lane in lanes))
            value = builder.fadd(partners, builder.fmul(value, signs))
        return value

    return vector(vector), build


@intrinsic
def multiply_bytes(_: Any, unsigned: Any, signed: Any) -> Any:
    """`multiply_bytes(a, b)`: `multiply_pairs` for uint8 × int8, clipped to int16."""
    if unsigned.dtype != types.uint8 or signed != Vector(types.int8, unsigned.lanes):
        return None
    result = Vector(types.int16, signed.lanes // 2)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), result.lanes)
        products = []
        for first in (0, 1):
            left, right = (_pick(builder, v, range(first, signed.lanes, 2)) for v in values)
            products.append(builder.mul(builder.zext(left, wide), builder.sext(right, wide)))
        sums = builder.add(*products)
        for clip, bound in ((max, -32768), (min, 32767)):
            sums = _apply(builder, clip, types.int32, sums, wide([bound] * result.lanes))
        return builder.trunc(sums, context.get_value_type(result))

    return result(unsigned, signed), build
