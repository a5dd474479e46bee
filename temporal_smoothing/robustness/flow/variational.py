"""Three energies, minimised coarse to fine by one solver.

Each has a data term w'Jw in the increment w = (du, dv, 1) of the flow, and a smoothness term. They
differ in the motion tensor J and in whether the terms are squared or robust.
"""

from collections.abc import Callable
from functools import partial
from math import inf

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.compute import kernel
from temporal_smoothing.robustness.flow.solver import minimise
from temporal_smoothing.robustness.pairs import grey_pair

# Its arguments: an image, the other one warped onto it, and where that one is in view.
MotionTensor = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]

_PYRAMID_STEP = 0.75
_SHORTEST_SIDE = 12
_WARPS = 2
_DERIVATIVE = np.array([[1, -8, 0, 8, -1]], np.float32) / 12


def hs(first: np.ndarray, second: np.ndarray, smoothness: float = 60.0) -> np.ndarray:
    """Horn and Schunck: constant brightness, and both terms squared."""
    return _coarse_to_fine(first, second, _brightness, smoothness, robust=False)


def clg(
    first: np.ndarray, second: np.ndarray, smoothness: float = 4.0, window: float = 1.5
) -> np.ndarray:
    """Combined local-global, in its robust form: J is averaged over a Gaussian of this width."""
    _check_positive("window", window)
    return _coarse_to_fine(first, second, partial(_local, window=window), smoothness, robust=True)


def bbpw(
    first: np.ndarray, second: np.ndarray, smoothness: float = 14.0, gradient: float = 20.0
) -> np.ndarray:
    """Brox, Bruhn, Papenberg and Weickert: constant brightness and gradient, both terms robust."""
    _check_positive("gradient", gradient)
    tensor = partial(_brightness_and_gradient, weight=gradient)
    return _coarse_to_fine(first, second, tensor, smoothness, robust=True)


def _coarse_to_fine(
    first: np.ndarray, second: np.ndarray, tensor: MotionTensor, smoothness: float, robust: bool
) -> np.ndarray:
    _check_positive("smoothness", smoothness)
    flow: np.ndarray = np.zeros((2, 2, 2), np.float32)  # OpenCV 4.5.4 cannot resize one pixel
    for source, target in zip(*map(_pyramid, grey_pair(first, second)), strict=True):
        rows, columns = source.shape
        growth = columns / flow.shape[1], rows / flow.shape[0]
        flow = cv2.multiply(cv2.resize(flow, (columns, rows)), (*growth, 0, 0))
        for _ in range(_WARPS):
            x, y, in_view = _destinations(flow)
            warped = cv2.remap(target, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
            flow = minimise(tensor(source, warped, in_view), flow, smoothness, robust)
            # Where the linearisation fails, a few pixels get outliers, which finer levels enlarge.
            flow = cv2.medianBlur(flow, 5)
    return flow


def _check_positive(name: str, value: float) -> None:
    if not 0 < value < inf:
        raise InputError(f"{name} cannot be {value!r}: pass a positive number.")


def _pyramid(grey: np.ndarray) -> list[np.ndarray]:
    """Coarsest first."""
    levels = [cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.6)]
    while min(levels[-1].shape) * _PYRAMID_STEP >= _SHORTEST_SIDE:
        size = [round(side * _PYRAMID_STEP) for side in levels[-1].shape[::-1]]
        levels.append(cv2.resize(cv2.GaussianBlur(levels[-1], (0, 0), 0.5), size))
    return levels[::-1]


def _brightness(source: np.ndarray, warped: np.ndarray, in_view: np.ndarray) -> np.ndarray:
    tensor = np.zeros((6, *source.shape), np.float32)
    _add_constraint(tensor, *_gradient((source + warped) / 2), warped - source, in_view)
    return tensor


def _local(
    source: np.ndarray, warped: np.ndarray, in_view: np.ndarray, window: float
) -> np.ndarray:
    tensor = _brightness(source, warped, in_view)
    for entry in tensor:
        cv2.GaussianBlur(entry, (0, 0), window, dst=entry)
    return tensor


def _brightness_and_gradient(
    source: np.ndarray, warped: np.ndarray, in_view: np.ndarray, weight: float
) -> np.ndarray:
    tensor = np.zeros((6, *source.shape), np.float32)
    gradient, change, weights = _gradient((source + warped) / 2), warped - source, in_view * weight
    _add_constraint(tensor, *gradient, change, in_view)
    for slope, change_of_slope in zip(gradient, _gradient(change), strict=True):
        _add_constraint(tensor, *_gradient(slope), change_of_slope, weights)
    return tensor


def _gradient(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    derive = partial(cv2.filter2D, image, -1, borderType=cv2.BORDER_REPLICATE)
    return derive(_DERIVATIVE), derive(_DERIVATIVE.T)


@kernel
def _add_constraint(
    tensor: np.ndarray, dx: np.ndarray, dy: np.ndarray, dt: np.ndarray, weights: np.ndarray
) -> None:
    """Add the square of dx du + dy dv + dt to J, which is stored as xx, xy, yy, xt, yt, tt."""
    for row in range(dx.shape[0]):
        for entry, (a, b) in enumerate(
            ((dx, dx), (dx, dy), (dy, dy), (dx, dt), (dy, dt), (dt, dt))
        ):
            for column in range(dx.shape[1]):
                tensor[entry, row, column] += weights[row, column] * a[row, column] * b[row, column]


@kernel
def _destinations(flow: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rows, columns = flow.shape[:2]
    x, y, in_view = np.empty((3, rows, columns), np.float32)
    for row in range(rows):
        for column in range(columns):
            to_x, to_y = column + flow[row, column, 0], row + flow[row, column, 1]
            x[row, column], y[row, column] = to_x, to_y
            in_view[row, column] = -0.5 <= to_x <= columns - 0.5 and -0.5 <= to_y <= rows - 0.5
    return x, y, in_view
