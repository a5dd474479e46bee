"""Which axis of the scores is which, and where their grid lies on the image."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite, log

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import check_size
from temporal_smoothing.motion.frame import Shape

Region = tuple[float, float, float, float]  # left, top, width and height, in the image's pixels


@dataclass(frozen=True)
class Placement:
    """Moves arrays between the scores' own grid and one that covers the image exactly."""

    own: Shape
    covering: Shape
    offset: Shape  # of the own grid's first cell, within the covering grid

    @classmethod
    def of(cls, grid: Shape, image: Shape, fit: str, region: Region | None) -> "Placement":
        left, top, width, height = region or _fitted_region(grid, image, fit)
        down, across = grid[0] / height, grid[1] / width
        covering = max(round(image[0] * down), 1), max(round(image[1] * across), 1)
        check_size("image at the scores' resolution", *covering)
        return cls(grid, covering, (round(top * down), round(left * across)))

    def to_covering(self, array: np.ndarray, padding: float) -> np.ndarray:
        return _pasted(array, self.offset, self.covering, padding)

    def to_own(self, array: np.ndarray, padding: float) -> np.ndarray:
        return _pasted(array, (-self.offset[0], -self.offset[1]), self.own, padding)


def covered_shape(region: Region | None, image: Shape) -> tuple[float, float]:
    """The height and width of what the scores show."""
    if region is None:
        return image
    left, top, width, height = region
    overlaps = -width < left < image[1] and -height < top < image[0]
    if not (overlaps and min(width, height) >= 1 and isfinite(width + height)):
        raise InputError(
            f"The scores' region {region} misses the {image[1]}x{image[0]} image: "
            "give left, top, width and height in the image's pixels."
        )
    return height, width


def classes_last(values: np.ndarray, covered: tuple[float, float], classes: int) -> np.ndarray:
    """The scores as rows x columns x channels; `covered` is the shape of what they show."""
    if values.ndim == 4 and len(values) == 1:
        values = values[0]
    if values.ndim not in (2, 3) or values.size == 0:
        raise InputError(
            f"The scores have shape {values.shape}: pass one frame's rows x columns x classes, "
            "or a label image."
        )
    if values.ndim == 2:
        return values[..., None]

    readings = [values, values.transpose(1, 2, 0)]

    def only(clue: Callable[[int, int, int], bool]) -> np.ndarray | None:
        fitting = [reading for reading in readings if clue(*reading.shape)]
        return fitting[0] if len(fitting) == 1 else None

    height, width = covered
    certain = (
        lambda rows, columns, _: (rows, columns) == covered,
        lambda _rows, _columns, channels: channels == classes,
    )
    likely = (
        lambda rows, columns, _: rows * width == columns * height,
        lambda rows, columns, _: _same_aspect((rows, columns), covered),
        lambda _rows, _columns, channels: channels == 1,
        lambda rows, columns, channels: rows == columns > 2 * channels,
        lambda rows, columns, _: abs(log(columns / rows * height / width)) < log(2),
        lambda rows, columns, channels: 3 * channels <= min(rows, columns),
    )
    square = only(lambda rows, columns, _: rows == columns > 1)  # as many networks' grids are
    both_fit = all(_same_aspect(each.shape[:2], covered) for each in readings)
    for clue in (*certain, *likely):
        if (reading := only(clue)) is not None:
            doubted = (square is not None and square is not reading) or (
                both_fit and reading is not values
            )
            if clue in certain or not doubted:
                return reading
            break
    if classes or len(set(values.shape)) == 1:
        return values
    raise InputError(
        f"Scores of shape {values.shape} could have their classes first or last: set classes."
    )


def _same_aspect(grid: Shape, image: tuple[float, float]) -> bool:
    """Whether one stride, with each side rounded either way, could give this grid."""
    (rows, columns), (height, width) = grid, image
    return (rows - 1) * width < (columns + 1) * height and (columns - 1) * height < (
        rows + 1
    ) * width


def _fitted_region(grid: Shape, image: Shape, fit: str) -> Region:
    rows, columns = image
    if fit == "stretch" or _same_aspect(grid, image):
        return 0, 0, columns, rows
    if fit == "letterbox":
        stride = max(rows / grid[0], columns / grid[1])
        width, height = grid[1] * stride, grid[0] * stride
        return (columns - width) / 2, (rows - height) / 2, width, height
    raise InputError(
        f"The scores are {grid[1]}x{grid[0]} and the image is {columns}x{rows}, another aspect "
        "ratio: set fit to stretch or letterbox, as the classifier resizes."
    )


def _pasted(array: np.ndarray, offset: Shape, shape: Shape, padding: float) -> np.ndarray:
    if offset == (0, 0) and array.shape[:2] == shape:
        return array
    canvas = np.full(shape + array.shape[2:], padding, array.dtype)
    top, left = offset
    source = np.asarray(array)[max(-top, 0) :, max(-left, 0) :]
    target = canvas[max(top, 0) :, max(left, 0) :]
    rows, columns = np.minimum(source.shape[:2], target.shape[:2])
    target[:rows, :columns] = source[:rows, :columns]
    return canvas
