"""Arithmetic on points and colours held as tuples, which stay in a kernel's registers."""

import numpy as np

from temporal_smoothing.kernels.compute import kernel

Vector = tuple[float, float, float]


def as_tuples(pose: np.ndarray) -> tuple:
    """Its columns: three axes and the origin."""
    return tuple(map(tuple, pose.T.tolist()))


@kernel
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@kernel
def plus(a: Vector, b: Vector, scale: float) -> Vector:
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@kernel
def times(a: Vector, scale: float) -> Vector:
    return a[0] * scale, a[1] * scale, a[2] * scale


@kernel
def mix(a: Vector, b: Vector, share: float) -> Vector:
    return plus(times(a, 1 - share), b, share)


@kernel
def rotate(axes: tuple, vector: Vector) -> Vector:
    return plus(plus(times(axes[0], vector[0]), axes[1], vector[1]), axes[2], vector[2])


@kernel
def unrotate(axes: tuple, vector: Vector) -> Vector:
    return dot(axes[0], vector), dot(axes[1], vector), dot(axes[2], vector)
