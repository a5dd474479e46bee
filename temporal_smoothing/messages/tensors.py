"""Isaac ROS's tensors as arrays."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_SCORES

_DATA_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"), start=1))


def tensor_named(tensors: Sequence[Any], name: str) -> Any:
    """The name may be empty if there is only one tensor."""
    chosen = [tensor for tensor in tensors if name in ("", tensor.name)]
    if len(chosen) != 1:
        names = [tensor.name[:40] for tensor in tensors[:10]]
        raise InputError(f"The tensors are {names}: set tensor_name to the one with the scores.")
    return chosen[0]


def array_of(tensor: Any) -> np.ndarray:
    if tensor.data_type not in _DATA_TYPES:
        raise InputError(
            f"data_type {tensor.data_type} is unknown: publish uint8 (2), int32 (5), int64 (7) or "
            "float32 (9)."
        )
    shape, strides = list(map(int, tensor.shape.dims)), list(map(int, tensor.strides))
    if not (2 <= len(shape) <= 4 and 0 < prod(shape) <= MAX_SCORES):
        raise InputError(
            f"The tensor has dims {shape[:8]}: publish 1 x rows x columns x classes, with at most "
            f"{MAX_SCORES} values."
        )
    dtype = np.dtype(_DATA_TYPES[tensor.data_type])
    strides = strides or [prod(shape[axis + 1 :]) * dtype.itemsize for axis in range(len(shape))]
    extent = dtype.itemsize + sum((n - 1) * step for n, step in zip(shape, strides, strict=False))
    if len(strides) != len(shape) or not prod(shape) * dtype.itemsize <= extent <= len(tensor.data):
        raise InputError(
            f"data has {len(tensor.data)} bytes, which does not fit {dtype} dims {shape} with "
            f"strides {strides[:8]}: correct the publisher's dims, strides or data_type."
        )
    strides = [step if n > 1 else 0 for n, step in zip(shape, strides, strict=True)]
    return np.require(np.ndarray(shape, dtype, tensor.data, strides=strides), requirements="A")
