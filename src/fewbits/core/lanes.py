"""Special-purpose vector operations. Like those of `simd`, they are the same on any CPU."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from fewbits.core.jit import step
from fewbits.core.simd import Vector, apply, intrinsic, load, pick, reduction, reinterpret, total
from fewbits.core.types import Array, int64


@step
def load_word(raw: Array, place: int) -> int:
    """The eight bytes from `place` on, as one integer in the machine's byte order."""
    return int64(total(reinterpret(load(raw, place, 8), np.int64)))


@intrinsic
def largest(_: Any, vector: Any) -> Any:
    """`largest(vector)`: the greatest of a power of two of lanes."""

    return reduction(vector, max)


@intrinsic
def hadamard(_: Any, vector: Any) -> Any:
    """`hadamard(vector)`: the Walsh-Hadamard transform of a power of two of floats, unscaled."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, lanes = values[0], range(vector.lanes)
        for bit in (1 << level for level in range(vector.lanes.bit_length() - 1)):
            signs = value.type([-1.0 if lane & bit else 1.0 for lane in lanes])
            partners = pick(builder, value, (lane ^ bit for lane in lanes))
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
            left, right = (pick(builder, v, range(first, signed.lanes, 2)) for v in values)
            products.append(builder.mul(builder.zext(left, wide), builder.sext(right, wide)))
        sums = builder.add(*products)
        for clip, bound in ((max, -32768), (min, 32767)):
            sums = apply(builder, clip, types.int32, sums, wide([bound] * result.lanes))
        return builder.trunc(sums, context.get_value_type(result))

    return result(unsigned, signed), build


@intrinsic
def below(_: Any, left: Any, right: Any) -> Any:
    """`below(a, b)`: 1 in each lane where a < b, else 0."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.icmp_signed("<", *values), values[0].type)

    return (left(left, right), build) if left == right else None


@intrinsic
def any_below(_: Any, left: Any, right: Any) -> Any:
    """`any_below(a, b)`: whether a < b in some lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = builder.bitcast(builder.icmp_signed("<", *values), ir.IntType(left.lanes))
        return builder.icmp_unsigned("!=", mask, mask.type(0))

    return (types.boolean(left, right), build) if left == right else None


@intrinsic
def gather(_: Any, array: Any, indices: Any, start: Any, lanes: Any) -> Any:
    """`gather(array, indices, start, lanes)`: `array[indices[start : start + lanes]]`, unchecked.

    The indices are unsigned.
    """
    if not isinstance(lanes, types.IntegerLiteral) or indices.dtype.signed:
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = context.make_array(array)(context, builder, values[0]).data
        places = context.make_array(indices)(context, builder, values[1]).data
        result = context.get_value_type(vector)(None)
        for lane in map(values[2].type, range(vector.lanes)):
            place = builder.load(builder.gep(places, [builder.add(values[2], lane)]))
            element = builder.load(builder.gep(source, [builder.zext(place, ir.IntType(64))]))
            result = builder.insert_element(result, element, lane)
        return result

    return vector(array, indices, types.intp, lanes), build
