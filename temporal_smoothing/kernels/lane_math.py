"""Arithmetic across the eight float32 lanes that hold a pixel's classes or a patch's row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from temporal_smoothing.kernels.compute import inlined
from temporal_smoothing.kernels.lanes import (
    Lanes,
    converted,
    load,
    load_within,
    set_bits,
    store_within,
    where,
    zeros,
)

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
least = _fold(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))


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


def _shuffle(*order: int) -> Any:
    """Picks lanes from two vectors, counting through the first and then the second."""

    @_primitive
    def shuffled(_: Any, lanes: Any, others: Any) -> Any:
        def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
            return builder.shuffle_vector(*values, ir.VectorType(ir.IntType(32), len(order))(order))

        return Lanes(lanes.dtype, len(order))(lanes, others), emit

    return shuffled


# AVX and NEON have each of these as one instruction, or as part of a load or store.
joined, low_half, high_half = _shuffle(*range(8)), _shuffle(0, 1, 2, 3), _shuffle(4, 5, 6, 7)
_low_lanes, _high_lanes = _shuffle(0, 8, 1, 9, 4, 12, 5, 13), _shuffle(2, 10, 3, 11, 6, 14, 7, 15)
_low_pairs, _high_pairs = _shuffle(0, 1, 8, 9, 4, 5, 12, 13), _shuffle(2, 3, 10, 11, 6, 7, 14, 15)


@inlined
def transposed(a: Floats, b: Floats, c: Floats, d: Floats) -> tuple[Floats, ...]:
    """As two matrices of 4x4, side by side."""
    low_ab, low_cd = _low_lanes(a, b), _low_lanes(c, d)
    high_ab, high_cd = _high_lanes(a, b), _high_lanes(c, d)
    return (
        _low_pairs(low_ab, low_cd),
        _high_pairs(low_ab, low_cd),
        _low_pairs(high_ab, high_cd),
        _high_pairs(high_ab, high_cd),
    )


@inlined
def filled(number: float) -> Floats:
    return zeros(np.float32, WIDTH) + number


@inlined
def counting_from(number: float) -> Floats:
    return load(_POSITIONS, (0,), WIDTH) + number


@inlined
def larger(lanes: Floats, other: Floats) -> Floats:
    """Where `lanes` is NaN, `other`."""
    return where(lanes > other, lanes, other)


@inlined
def smaller(lanes: Floats, other: Floats) -> Floats:
    return where(other > lanes, lanes, other)


@inlined
def exp(lanes: Floats) -> Floats:
    """For lanes of 0 or less, to 3 parts in a million. Below 1e-13 it is 0; NaN stays NaN."""
    power, x = _split_power_of_two(larger(lanes, filled(-31)) * 1.44269504)
    series = (((x * 0.0095701 + 0.0559179) * x + 0.2402474) * x + 0.6931218) * x + 0.9999993
    return where(lanes == lanes, where(lanes > -30, series * power, filled(0)), lanes)


@inlined
def first(count: int) -> Any:
    """A mask of the first `count` lanes."""
    return filled(count) > counting_from(0)


@inlined
def lowest_bit(bits: int) -> int:
    return set_bits(~bits & (bits - 1))


@inlined
def floats_at(row: np.ndarray, start: int) -> Floats:
    """From a 1-D float32 or uint8 array, with zeros past its end."""
    return converted(load_within(row, start, WIDTH), np.float32)


@inlined
def store_floats(row: np.ndarray, start: int, lanes: Floats) -> None:
    """To a 1-D array of any type that holds them, dropping what lies past its end."""
    store_within(row, start, converted(lanes, row.dtype))
