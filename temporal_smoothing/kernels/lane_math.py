"""Arithmetic across the eight float32 lanes that hold a pixel's classes or a patch's row."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from temporal_smoothing.kernels.compute import inlined
from temporal_smoothing.kernels.lanes import converted, load, load_within, store, where, zeros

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


@_primitive
def _transposed(_: Any, rows: Any) -> Any:
    """Eight vectors, in three rounds of the shuffles that AVX and NEON have as instructions."""
    rounds = (  # the lanes that go to the first vector of a pair; those further on go to the second
        ((0, 8, 1, 9, 4, 12, 5, 13), 2, ((0, 1), (2, 3), (4, 5), (6, 7))),
        ((0, 1, 8, 9, 4, 5, 12, 13), 2, ((0, 2), (1, 3), (4, 6), (5, 7))),
        ((0, 1, 2, 3, 8, 9, 10, 11), 4, ((0, 4), (1, 5), (2, 6), (3, 7))),
    )

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vectors = cgutils.unpack_tuple(builder, values[0])
        for lanes, further, pairs in rounds:
            orders = [_INTEGERS([lane + step for lane in lanes]) for step in (0, further)]
            vectors = [
                builder.shuffle_vector(vectors[a], vectors[b], order)
                for a, b in pairs
                for order in orders
            ]
        return context.make_tuple(builder, rows, vectors[::2] + vectors[1::2])

    return rows(rows), emit


@inlined
def transpose(
    source: np.ndarray, start: int, stride: int, target: np.ndarray, place: int, step: int
) -> None:
    """Eight vectors, `stride` apart in a flat array, to eight that are `step` apart, in order."""
    columns = _transposed(_four(source, start, stride) + _four(source, start + 4 * stride, stride))
    for j in range(WIDTH):
        store(target, (place + j * step,), columns[j])


@inlined
def _four(flat: np.ndarray, start: int, stride: int) -> tuple[Floats, ...]:
    return (
        converted(load(flat, (start,), WIDTH), np.float32),
        converted(load(flat, (start + stride,), WIDTH), np.float32),
        converted(load(flat, (start + 2 * stride,), WIDTH), np.float32),
        converted(load(flat, (start + 3 * stride,), WIDTH), np.float32),
    )


@inlined
def filled(number: float) -> Floats:
    return zeros(np.float32, WIDTH) + number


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
    return filled(count) > load(_POSITIONS, (0,), WIDTH)


@inlined
def floats_at(row: np.ndarray, start: int) -> Floats:
    """From a 1-D float32 or uint8 array, with zeros past its end."""
    return converted(load_within(row, start, WIDTH), np.float32)
