"""Arrays for lean kernels, which cannot allocate: views, room on the stack, and the cache."""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

AHEAD = 1024  # values: far enough for a prefetch to come in time

_primitive: Any = intrinsic  # called without its first argument, which types cannot say


@_primitive
def scratch(_: Any, length: Any) -> Any:
    """A flat float32 array of zeros on the stack, for a kernel to make once, outside loops."""
    kind = types.Array(types.float32, 1, "C")

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = builder.alloca(ir.FloatType(), values[0])
        data.align = 32
        with cgutils.for_range(builder, values[0]) as element:
            builder.store(ir.FloatType()(0), builder.gep(data, [element.index]))
        return _array_at(context, builder, kind, data, values)

    return kind(types.intp), emit


@_primitive
def viewed(_: Any, array: Any, shape: Any) -> Any:
    """The start of a C-contiguous array in another shape. numba's `reshape` calls into C."""
    kind = array.copy(ndim=len(shape))

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data = context.make_array(array)(context, builder, values[0]).data
        return _array_at(context, builder, kind, data, cgutils.unpack_tuple(builder, values[1]))

    return (
        (kind(array, types.UniTuple(types.intp, len(shape))), emit) if array.is_c_contig else None
    )


@_primitive
def flattened(_: Any, array: Any) -> Any:
    kind = array.copy(ndim=1)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        whole = context.make_array(array)(context, builder, values[0])
        return _array_at(context, builder, kind, whole.data, [whole.nitems])

    return (kind(array), emit) if array.is_c_contig else None


@_primitive
def row_in(_: Any, block: Any, array: Any, y: Any) -> Any:
    """A row of the array, flat and cut off where the block ends, so that no store passes that."""
    kind = array.copy(ndim=1)

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        whole = context.make_array(array)(context, builder, values[1])
        index = [values[2], *(array.ndim - 1) * [values[2].type(0)]]
        data = cgutils.get_item_pointer(
            context, builder, array, whole, index, boundscheck=context.enable_boundscheck
        )
        right = builder.extract_value(values[0], block.fields.index("right"))
        length = reduce(builder.mul, cgutils.unpack_tuple(builder, whole.shape)[2:], right)
        return _array_at(context, builder, kind, data, [length])

    return (kind(block, array, types.intp), emit) if array.is_c_contig else None


@_primitive
def prefetch(_: Any, flat: Any, index: Any) -> Any:
    """Ask the cache for an element that will soon be needed. It may lie outside the array."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        if builder.module.triple.startswith("nvptx"):  # a GPU hides the wait behind other threads
            return
        data = context.make_array(flat)(context, builder, values[0]).data
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (0, 3, 1)]  # to read, to keep close, as data
        signature = ir.FunctionType(ir.VoidType(), [address.type, *3 * [cgutils.int32_t]])
        ask = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch")
        builder.call(ask, [address, *hints])

    return types.none(flat, types.intp), emit


def _array_at(context: Any, builder: Any, kind: Any, data: Any, shape: Any) -> Any:
    array, itemsize = context.make_array(kind)(context, builder), kind.dtype.bitwidth // 8
    strides = [shape[0].type(itemsize)]
    for side in reversed(shape[1:]):
        strides.insert(0, builder.mul(side, strides[0]))
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()
