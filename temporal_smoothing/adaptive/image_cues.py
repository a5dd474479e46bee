"""What the images say of change: how well the flow explains this frame, cell by cell."""

from functools import lru_cache
from math import prod, sqrt
from typing import Any, NamedTuple

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import Real
from temporal_smoothing.kernels.memory import flattened
from temporal_smoothing.motion.frame import Frame, Shape, halved
from temporal_smoothing.motion.motion import Motion

IMAGE_CUES = (
    "change",
    "largest_change_near",
    "mean_change_near",
    "mean_change_around",
    "contrast",
    "round_trip",
    "speed",
    "motion_edge",
    "change_of_frame",
    "contrast_of_frame",
)
LEVELS = 16  # grey levels that make a cue of 1

_PIXELS = 8  # likewise for lengths, in the small image
_NEAR = np.ones((3, 3), np.uint8)


class Comparison(NamedTuple):
    """A frame against the earlier one, warped, on the gate's grid. Cues are in grey levels."""

    colours: np.ndarray  # uint8 BGR
    tracked: np.ndarray  # Eq. 10, as 0 or 1
    levels: np.ndarray  # uint8 planes: the first of IMAGE_CUES, with `change` as the very first
    distances: np.ndarray  # float32 channels: round trip, speed and motion edge
    of_frame: tuple[float, float]  # the rest

    @classmethod
    def of(
        cls, frame: Frame, earlier: Frame, motion: Motion, grid: Shape, kappa: float
    ) -> "Comparison":
        now, before = _at_one_exposure(frame.thumbnail, motion.warped(earlier.thumbnail))
        blue, green, red = cv2.split(cv2.absdiff(now, before))
        change, colours = _on(grid, cv2.max(cv2.max(blue, green), red)), _on(grid, frame.thumbnail)
        contrast = _morphology(cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY), cv2.MORPH_GRADIENT)
        near = _morphology(change, cv2.MORPH_DILATE), *(cv2.blur(change, (n, n)) for n in (3, 9))
        levels = np.array([change, *near, contrast // 4])

        distances = np.empty((*motion.round_trip.shape, 3), np.float32)
        per_pixel = frame.small.shape[1] / frame.shape[1] * LEVELS / _PIXELS
        _measure_motion(motion.flow, motion.round_trip, np.float32(per_pixel), distances)
        round_trip = np.minimum(motion.round_trip, np.float32(2 * kappa))
        tracked = (cv2.resize(round_trip, grid[::-1]) < kappa).view(np.uint8)
        of_frame = cv2.mean(np.minimum(change, LEVELS))[0], cv2.mean(contrast)[0] / 2
        return cls(colours, tracked, levels, _on(grid, distances), of_frame)


@inlined
def fill_image_cues(comparison: Comparison, cells: np.ndarray, cues: np.ndarray) -> None:
    """Fill cues x cells for these flat indices, with square roots to tame the range."""
    planes, distances = len(comparison.levels), flattened(comparison.distances)
    for index, cell in enumerate(cells):
        for cue in range(planes):
            cues[cue, index] = flattened(comparison.levels[cue])[cell]
        for cue in range(3):
            cues[planes + cue, index] = distances[np.uint64(3 * cell + cue)]
        cues[-2, index], cues[-1, index] = comparison.of_frame
    for cue in range(len(cues)):
        for index in range(len(cells)):
            cues[cue, index] = sqrt(cues[cue, index] * np.float32(1 / LEVELS))


@lean_kernel
def _measure_motion(
    flow: np.ndarray, round_trip: np.ndarray, per_pixel: Real, distances: np.ndarray
) -> None:
    """The round trip, the speed, and how much the flow differs among the cells around."""
    (rows, columns), most = round_trip.shape, np.float32(4 * LEVELS)
    for y in range(rows):
        lines = flow[max(y - 1, 0)], flow[y], flow[min(y + 1, rows - 1)]
        for x in range(columns):
            near = np.uint64(max(x - 1, 0)), np.uint64(x), np.uint64(min(x + 1, columns - 1))
            u, v, du, dv = (
                flow[y, x, 0],
                flow[y, x, 1],
                _spread(lines, near, 0),
                _spread(lines, near, 1),
            )
            distances[y, x, 0] = min(round_trip[y, x] * per_pixel, np.float32(LEVELS))
            distances[y, x, 1] = min(sqrt(u * u + v * v) * per_pixel / np.float32(2), most)
            distances[y, x, 2] = min(sqrt(du * du + dv * dv) * per_pixel, most)


@inlined
def _spread(lines: tuple[np.ndarray, ...], near: tuple[Any, ...], axis: int) -> Real:
    low = high = lines[0][near[0], axis]
    for line in lines:
        for x in near:
            low, high = min(low, line[x, axis]), max(high, line[x, axis])
    return high - low


@lru_cache(8)
def _samples(shape: tuple[int, ...]) -> np.ndarray:
    """The flat indices of every fifth pixel of every fifth row."""
    return np.arange(prod(shape)).reshape(shape)[::5, ::5].flatten()


def _at_one_exposure(now: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`before` at the gain and offset of `now`, and each clipped where the other was."""
    new, old = (image.take(_samples(now.shape)).astype(np.float32) for image in (now, before))
    new_deviation, old_deviation = (cv2.meanStdDev(levels)[1].item() for levels in (new, old))
    gain = min(max((new_deviation + 4) / (old_deviation + 4), 0.5), 2)
    offset = np.partition(new - gain * old, len(new) // 2)[len(new) // 2].item()
    if abs(offset) < 1 and abs(255 * gain + offset - 255) < 2:
        return now, before
    darkest, brightest = max(offset, 0), min(255 * gain + offset, 255)
    clipped = np.minimum(np.maximum(now, np.uint8(darkest)), np.uint8(brightest))
    return clipped, cv2.addWeighted(before, gain, before, 0, offset)


def _morphology(plane: np.ndarray, operation: int) -> np.ndarray:
    if plane.shape[1] == 1:  # on Arm, OpenCV 4.5 crashes on a single column of uint8
        return cv2.morphologyEx(plane.astype(np.uint16), operation, _NEAR).astype(np.uint8)
    return cv2.morphologyEx(plane, operation, _NEAR)


def _on(grid: Shape, array: np.ndarray) -> np.ndarray:
    while array.shape[0] >= 3 * grid[0] and array.shape[1] >= 3 * grid[1]:
        array = halved(array)  # bilinear sampling alone would skip cells
    return array if array.shape[:2] == grid else cv2.resize(array, grid[::-1])
