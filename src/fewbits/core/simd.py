"""Portable SIMD for kernels, on LLVM's generic vectors.

A vector's lane count is part of the program, not of the CPU, so results are the same to the bit on
any machine. Lane counts and dtypes must be compile-time constants. Vectors of one type combine
with `+ - * / & | ^ << >>`, `min` and `max`, and a scalar on the right is spread over the lanes.
Integers wrap. Indices count elements of a C-contiguous array, flat, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic as _intrinsic
from numba.extending import models, overload, register_model

intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = _intrinsic(prefer_literal=True)

_I32 = ir.IntType(32)


class Vector(types.Type):  # type: ignore[misc]
    """The Numba type of `lanes` numbers held in registers."""

    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)  # type: ignore[untyped-decorator]
def _model(manager: Any, vector: Vector) -> Any:
    element = manager.lookup(vector.dtype).get_value_type()
    return models.PrimitiveModel(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def pick(builder: Any, vector: Any, lanes: Any) -> Any:
    """Emit a vector of the chosen lanes."""
    lanes = list(lanes)
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, len(lanes))(lanes))


def _spread(builder: Any, value: Any, lanes: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, lanes)(None), value, _I32(0))
    return pick(builder, first, [0] * lanes)


@intrinsic
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`load(array, index, lanes)`: the vector that starts at `index`."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    vector = Vector(array.dtype, lanes.literal_value)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, array, *values[:2])
        pointer = builder.bitcast(address, context.get_value_type(vector).as_pointer())
        return builder.load(pointer, align=1)

    return vector(array, types.intp, lanes), build


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """`store(array, index, vector)`, for an array of the vector's dtype."""
    if array.dtype != vector.dtype:
        return None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, array, *values[:2])
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=1)

    return types.void(array, types.intp, vector), build


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)`: start fetching that element's cache line."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _I32(0), _I32(3), _I32(1)])

    return types.void(array, types.intp), build


@intrinsic
def spread(_: Any, value: Any, dtype: Any, lanes: Any) -> Any:
    """`spread(value, np.int16, lanes)`: a vector with `value` in every lane."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(builder, values[0], lanes.literal_value)

    return Vector(dtype.dtype, lanes.literal_value)(dtype.dtype, dtype, lanes), build


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """`convert(vector, np.int32)`. A float is cut towards zero, and must fit its integer."""
    source, target = vector.dtype, dtype.dtype
    result = Vector(target, vector.lanes)
    wider = target.bitwidth > source.bitwidth
    if isinstance(source, types.Float):
        name = ("fpext" if wider else "fptrunc") if isinstance(target, types.Float) else "fptosi"
    elif isinstance(target, types.Float):
        name = "sitofp" if source.signed else "uitofp"
    else:
        name = ("sext" if source.signed else "zext") if wider else "trunc"

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, name)(values[0], context.get_value_type(result))

    return result(vector, dtype), build


@intrinsic
def reinterpret(_: Any, vector: Any, dtype: Any) -> Any:
    """`reinterpret(vector, np.int16)`: the same bits as lanes of another dtype."""
    result = Vector(dtype.dtype, vector.lanes * vector.dtype.bitwidth // dtype.dtype.bitwidth)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(result))

    return result(vector, dtype), build


@intrinsic
def multiply_pairs(_: Any, left: Any, right: Any) -> Any:
    """`multiply_pairs(a, b)`: for int16 vectors, the int32 sums `a[2i]·b[2i] + a[2i+1]·b[2i+1]`."""
    if left != right or left.dtype != types.int16:
        return None

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        products = builder.mul(*(builder.sext(v, ir.VectorType(_I32, left.lanes)) for v in values))
        return builder.add(*(pick(builder, products, range(i, left.lanes, 2)) for i in (0, 1)))

    return Vector(types.int32, left.lanes // 2)(left, right), build


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """`total(vector)`: the sum of a power of two of lanes, always added half to half."""
    return reduction(vector, operator.add)


def reduction(vector: Any, operation: Any) -> Any:
    """The definition of an intrinsic that folds a vector's halves together down to one lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, lanes = values[0], vector.lanes
        while lanes := lanes // 2:
            halves = (pick(builder, value, range(start, start + lanes)) for start in (0, lanes))
            value = apply(builder, operation, vector.dtype, *halves)
        return builder.extract_element(value, _I32(0))

    return vector.dtype(vector), build


# The instruction for floats, signed integers and unsigned integers.
_INSTRUCTIONS: dict[Any, tuple[str, str, str]] = {
    operator.add: ("fadd", "add", "add"),
    operator.sub: ("fsub", "sub", "sub"),
    operator.mul: ("fmul", "mul", "mul"),
    operator.truediv: ("fdiv", "", ""),
    operator.and_: ("", "and_", "and_"),
    operator.or_: ("", "or_", "or_"),
    operator.xor: ("", "xor", "xor"),
    operator.lshift: ("", "shl", "shl"),
    operator.rshift: ("", "ashr", "lshr"),
    min: ("fcmp_ordered", "icmp_signed", "icmp_unsigned"),
    max: ("fcmp_ordered", "icmp_signed", "icmp_unsigned"),
}


def apply(builder: Any, operation: Any, dtype: Any, left: Any, right: Any) -> Any:
    """Emit `operation` on two vectors."""
    family = 0 if isinstance(dtype, types.Float) else 1 if dtype.signed else 2
    emit = getattr(builder, _INSTRUCTIONS[operation][family])
    if operation in (min, max):
        return builder.select(emit("<" if operation is min else ">", left, right), left, right)
    return emit(left, right)


def _define(operation: Any) -> None:
    @intrinsic
    def lanewise(_: Any, left: Any, right: Any) -> Any:
        scalar = isinstance(right, types.Number)

        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            other = _spread(builder, values[1], left.lanes) if scalar else values[1]
            return apply(builder, operation, left.dtype, values[0], other)

        return left(left, left.dtype if scalar else left), build

    def choose(left: Any, right: Any) -> Any:
        if isinstance(left, Vector) and (right == left or isinstance(right, types.Number)):
            return lambda left, right: lanewise(left, right)
        return None

    overload(operation, strict=False, jit_options={"forceinline": True})(choose)


for _operation in _INSTRUCTIONS:
    _define(_operation)
