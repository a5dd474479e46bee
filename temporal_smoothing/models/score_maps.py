"""Tells a segmenter's output from other tensors, and resizes it."""

import cv2
import numpy as np

from temporal_smoothing.motion.frame import Shape
from temporal_smoothing.scores.layout import classes_last

_LARGEST_STRIDE = 32  # pixels of the input for each cell of the output
_LOWEST_LOGIT = -1e4  # stands in for minus infinity, which interpolation would turn into NaN


def as_score_map(output: np.ndarray, size: Shape, channels_last: bool) -> np.ndarray | None:
    """One image's output as rows x columns x channels, or None if it is no map of the image.

    `size` and `channels_last` describe the model's input.
    """
    if output.dtype.kind not in "biuf" or output.ndim not in (2, 3):
        return None
    if output.ndim == 2:
        # A detector's table of boxes also has two axes of floats, so those must fit closely.
        rows, columns = output.shape
        fits = in_proportion((rows, columns), size) or rows == columns or output.dtype.kind != "f"
        return output[..., None] if fits and _could_cover((rows, columns), size) else None

    like_input, other = output.transpose(1, 2, 0), output
    if channels_last:
        like_input, other = other, like_input
    maps = [each for each in (like_input, other) if _could_cover(each.shape[:2], size)]
    for each in maps:
        if in_proportion(each.shape[:2], size):
            return each
    if len(maps) == 2:
        return classes_last(output, size, classes=0)
    return maps[0] if maps else None


def resized(scores: np.ndarray, grid: Shape) -> np.ndarray:
    """Rows x columns x channels on another grid. Class ids are never interpolated."""
    if _could_be_ids(scores):
        return np.atleast_3d(cv2.resize(scores, grid[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
    # Plane by plane, since OpenCV resizes at most 128 channels.
    planes = np.maximum(scores.transpose(2, 0, 1), np.float32(_LOWEST_LOGIT), dtype=np.float32)
    scaled = np.dstack([cv2.resize(plane, grid[::-1]) for plane in planes])
    return scaled if scores.dtype.kind == "f" else np.rint(scaled).astype(scores.dtype)


def in_proportion(grid: Shape, shape: Shape) -> bool:
    """Whether the two have one aspect ratio, to within a cell of the grid."""
    return abs(grid[1] * shape[0] - grid[0] * shape[1]) <= max(shape)


def _could_cover(grid: Shape, size: Shape) -> bool:
    """Whether the grid is fine enough, and near enough in shape, to lie over an input this size."""
    rows, columns = grid
    if rows * columns <= 1:  # an image classifier's answer, unless the input is that small too
        return rows * columns == 1 and max(size) < _LARGEST_STRIDE
    fine_enough = rows >= size[0] // _LARGEST_STRIDE and columns >= size[1] // _LARGEST_STRIDE
    # Some models pad or resize inside, so the aspect ratio may differ from the input's.
    stretch = (columns * size[0]) / (rows * size[1])
    return fine_enough and (rows == columns or 0.5 <= stretch <= 2 or in_proportion(grid, size))


def _could_be_ids(scores: np.ndarray) -> bool:
    """Whole numbers of any type, in one channel or three equal ones."""
    first = scores[..., :1]
    one_value = scores.shape[2] == 1 or (scores.shape[2] == 3 and (scores == first).all())
    return bool(one_value and np.array_equal(first, np.rint(first), equal_nan=True))
