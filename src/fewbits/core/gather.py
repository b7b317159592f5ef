"""A vector whose lanes come from scattered places."""

from typing import Any

from llvmlite import ir
from numba import types

from fewbits.core.simd import Vector, intrinsic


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
