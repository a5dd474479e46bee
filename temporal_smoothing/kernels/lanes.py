"""Short vectors for kernels: several neighbouring numbers held in SIMD registers.

The compiler vectorises only innermost loops, which leaves every running sum in memory.
These are LLVM's generic vectors, so one source becomes AVX, NEON or scalar code.

Lanes support `+ - * / ^ | > ==`, with each other and with a number on the right. Unlike numba's
scalars they never widen: bytes stay bytes. Integers are unsigned.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Each operator's instruction for floats and for integers.
_ARITHMETIC = {
    operator.add: ("fadd", "add"),
    operator.sub: ("fsub", "sub"),
    operator.mul: ("fmul", "mul"),
    operator.truediv: ("fdiv", None),
    operator.xor: (None, "xor"),
    operator.or_: (None, "or_"),
}
_COMPARISONS = {operator.gt: ">", operator.eq: "=="}

_primitive: Any = intrinsic(prefer_literal=True)  # a count of lanes is a compile-time constant


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")

    @property
    def step(self) -> int:
        """The bytes of one lane, which is all the alignment that loads and stores assume."""
        return int(self.dtype.bitwidth // 8)


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


@_primitive
def zeros(_: Any, dtype: Any, count: Any) -> Any:
    lanes = Lanes(dtype.dtype, count.literal_value)
    return lanes(dtype, count), lambda context, *_: context.get_constant_null(lanes)


@_primitive
def load(_: Any, array: Any, index: Any, count: Any) -> Any:
    """`count` elements along the last axis of a C-contiguous array. `index` is a tuple."""
    lanes = Lanes(array.dtype, count.literal_value)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, lanes), align=lanes.step)

    return lanes(array, index, count), emit


@_primitive
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values, lanes), lanes.step)

    return (types.none(array, index, lanes), emit) if array.dtype == lanes.dtype else None


@_primitive
def load_within(_: Any, row: Any, start: Any, count: Any) -> Any:
    """`load` from a 1-D array that may end sooner. The lanes past its end are zero."""
    lanes = Lanes(row.dtype, count.literal_value)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        first, left, fits = _rest_of_row(context, builder, row, values, lanes)
        vector = cgutils.alloca_once(builder, context.get_value_type(lanes))
        with builder.if_else(fits, likely=True) as (whole, partly):
            with whole:
                address = builder.bitcast(first, vector.type)
                builder.store(builder.load(address, align=lanes.step), vector)
            with partly:  # lane by lane: a call of memcpy would cost every caller its registers
                builder.store(context.get_constant_null(lanes), vector)
                with cgutils.for_range(builder, left) as lane:
                    number = builder.load(builder.gep(first, [lane.index]))
                    grown = builder.insert_element(builder.load(vector), number, lane.index)
                    builder.store(grown, vector)
        return builder.load(vector)

    return lanes(row, types.intp, count), emit


@_primitive
def store_within(_: Any, row: Any, start: Any, lanes: Any) -> Any:
    """`store` to a 1-D array that may end sooner. The lanes past its end are dropped."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        first, left, fits = _rest_of_row(context, builder, row, values, lanes)
        with builder.if_else(fits, likely=True) as (whole, partly):
            with whole:
                address = builder.bitcast(first, values[2].type.as_pointer())
                builder.store(values[2], address, lanes.step)
            with partly, cgutils.for_range(builder, left) as lane:
                number = builder.extract_element(values[2], lane.index)
                builder.store(number, builder.gep(first, [lane.index]))

    return (types.none(row, types.intp, lanes), emit) if row.dtype == lanes.dtype else None


@_primitive
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Like NumPy's. `chosen` may be a number."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.select(
            values[0], _spread(context, builder, values[1], chosen, other), values[2]
        )

    return other(mask, chosen, other), emit


@_primitive
def converted(_: Any, numbers: Any, dtype: Any) -> Any:
    """Integers to wider ones or to floats, or floats to any type that can hold them."""
    lanes = Lanes(dtype.dtype, numbers.count)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if lanes == numbers:
            return values[0]
        convert = builder.uitofp if isinstance(lanes.dtype, types.Float) else builder.zext
        convert = builder.fptoui if isinstance(numbers.dtype, types.Float) else convert
        return convert(values[0], context.get_value_type(lanes))

    return lanes(numbers, dtype), emit


@_primitive
def even_and_odd(_: Any, bytes_: Any) -> Any:
    """Alternate bytes as two halves of 16-bit lanes: cheaper than `converted`, which shuffles."""
    half = Lanes(types.uint16, bytes_.count // 2)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = builder.bitcast(values[0], context.get_value_type(half))  # little-endian
        parts = builder.and_(pairs, pairs.type(0xFF)), builder.lshr(pairs, pairs.type(8))
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(half, 2)(bytes_), emit


@_primitive
def interleaved(_: Any, even: Any, odd: Any) -> Any:
    order = [lane + side * even.count for lane in range(even.count) for side in range(2)]

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.shuffle_vector(*values, ir.VectorType(ir.IntType(32), len(order))(order))

    return Lanes(even.dtype, len(order))(even, odd), emit


@_primitive
def set_bits(_: Any, integers: Any) -> Any:
    """The population count of each lane, or of one integer."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        kind = values[0].type
        suffix = f"v{kind.count}{kind.element}" if isinstance(integers, Lanes) else kind
        signature = ir.FunctionType(kind, [kind])
        count = cgutils.get_or_insert_function(builder.module, signature, f"llvm.ctpop.{suffix}")
        return builder.call(count, values)

    return integers(integers), emit


@_primitive
def as_integer(_: Any, mask: Any) -> Any:
    """A comparison's outcome, with the first lane in the lowest bit."""

    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(mask.count)), ir.IntType(64))

    return types.int64(mask), emit


def _address(context: Any, builder: Any, signature: Any, values: Any, lanes: Lanes) -> Any:
    array_type, index_type = signature.args[:2]
    if array_type.layout != "C":
        raise TypeError(f"Lanes need a C-contiguous array, not {array_type}")
    array = context.make_array(array_type)(context, builder, values[0])
    index = [
        context.cast(builder, part, kind, types.intp)
        for part, kind in zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    ]
    checked = context.enable_boundscheck
    if checked:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(lanes.count - 1))]
        cgutils.get_item_pointer(context, builder, array_type, array, last, boundscheck=True)
    first = cgutils.get_item_pointer(
        context, builder, array_type, array, index, boundscheck=checked
    )
    return builder.bitcast(first, context.get_value_type(lanes).as_pointer())


def _rest_of_row(context: Any, builder: Any, kind: Any, values: Any, lanes: Lanes) -> Any:
    """The address at an index, how many elements are left from there, and if the lanes fit."""
    row = context.make_array(kind)(context, builder, values[0])
    first = cgutils.get_item_pointer(
        context, builder, kind, row, [values[1]], boundscheck=context.enable_boundscheck
    )
    left = builder.sub(row.nitems, values[1])
    fits = builder.icmp_signed(">=", left, left.type(lanes.count))
    return first, left, fits


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """A number in every lane. Lanes pass through."""
    if kind == lanes:
        return value
    vector, position = context.get_value_type(lanes), ir.IntType(32)
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(vector(ir.Undefined), number, position(0))
    return builder.shuffle_vector(first, first, ir.VectorType(position, lanes.count)(None))


def _define(operation: Any) -> None:
    def result_type(left: Any, right: Any) -> Lanes | None:
        if isinstance(left, Lanes) and (right == left or isinstance(right, types.Number)):
            return Lanes(types.boolean, left.count) if operation in _COMPARISONS else left
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, kind = signature.args
        operands = values[0], _spread(context, builder, values[1], kind, lanes)
        floats = isinstance(lanes.dtype, types.Float)
        if operation in _COMPARISONS:
            compare = builder.fcmp_ordered if floats else builder.icmp_unsigned
            return compare(_COMPARISONS[operation], *operands)
        return getattr(builder, str(_ARITHMETIC[operation][not floats]))(*operands)

    type_callable(operation)(lambda _: result_type)
    lower_builtin(operation, Lanes, types.Any)(emit)


for _operation in (*_ARITHMETIC, *_COMPARISONS):
    _define(_operation)
