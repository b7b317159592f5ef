"""Comparisons between the signed integer vectors of `fewbits.core.simd`."""

from typing import Any

from llvmlite import ir
from numba import types

from fewbits.core.simd import intrinsic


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
