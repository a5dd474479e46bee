"""Arithmetic across the eight float32 lanes that hold a pixel's classes or a patch's row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from temporal_smoothing.kernels.compute import inlined
from temporal_smoothing.kernels.lanes import load, load_within, where, widened, zeros

WIDTH = 8

Real = Any  # float32 in compiled code, where Python's float would mean float64
Floats = Any  # Lanes of float32, which exist only in compiled code

_POSITIONS = np.arange(WIDTH, dtype=np.float32)
_INTEGERS = ir.VectorType(ir.IntType(32), WIDTH)
_primitive: Any = intrinsic  # called without its first argument, which types cannot say


def _fold(combine: Callable[[Any, Any, Any], Any]) -> Any:
    @_primitive
    def folded(_: Any, lanes: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
            vector = values[0]
            for step in (4, 2, 1):
                partners = _INTEGERS([lane ^ step for lane in range(WIDTH)])
                vector = combine(builder, vector, builder.shuffle_vector(vector, vector, partners))
            return builder.extract_element(vector, ir.IntType(32)(0))

        return types.float32(lanes), emit

    return folded


total = _fold(lambda builder, a, b: builder.fadd(a, b))
largest = _fold(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@_primitive
def _split_power_of_two(_: Any, exponent: Any) -> Any:
    """2 to the exponent's whole part, built from its bits, and the fraction that is left."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floats = values[0].type
        biased = builder.fptosi(builder.fadd(values[0], floats([127.5] * WIDTH)), _INTEGERS)
        power = builder.bitcast(builder.shl(biased, _INTEGERS([23] * WIDTH)), floats)
        whole = builder.sitofp(builder.sub(biased, _INTEGERS([127] * WIDTH)), floats)
        parts = power, builder.fsub(values[0], whole)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(exponent, 2)(exponent), emit


@inlined
def filled(number: float) -> Floats:
    return zeros(np.float32, WIDTH) + number


@inlined
def larger(lanes: Floats, other: Floats) -> Floats:
    """Where `lanes` is NaN, `other`."""
    return where(lanes > other, lanes, other)


@inlined
def exp(lanes: Floats) -> Floats:
    """For lanes of 0 or less, to 3 parts in a million. Below 1e-13 it is 0; NaN stays NaN."""
    power, x = _split_power_of_two(larger(lanes, filled(-31)) * 1.44269504)
    series = (((x * 0.0095701 + 0.0559179) * x + 0.2402474) * x + 0.6931218) * x + 0.9999993
    return where(lanes == lanes, where(lanes > -30, series * power, filled(0)), lanes)


@inlined
def first(count: int) -> Any:
    """A mask of the first `count` lanes."""
    return filled(count) > load(_POSITIONS, (0,), WIDTH)


@inlined
def floats_at(row: np.ndarray, start: int) -> Floats:
    """From a 1-D float32 or uint8 array, with zeros past its end."""
    return widened(load_within(row, start, WIDTH), np.float32)
