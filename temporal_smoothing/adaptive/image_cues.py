"""What the images say of change: how well the flow explains this frame, cell by cell."""

from dataclasses import dataclass

import cv2
import numpy as np

from temporal_smoothing.frame import Frame, Shape, halved
from temporal_smoothing.motion import Motion, lengths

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


@dataclass(frozen=True)
class Comparison:
    """A frame against the earlier one, warped. All maps are on the gate's grid, in grey levels."""

    colours: np.ndarray  # uint8 BGR
    maps: tuple[np.ndarray, ...]  # the first of IMAGE_CUES
    of_frame: tuple[float, float]  # the rest

    @classmethod
    def of(cls, frame: Frame, earlier: Frame, motion: Motion, grid: Shape) -> "Comparison":
        now, before = _at_one_exposure(frame.thumbnail, motion.warped(earlier.thumbnail))
        blue, green, red = cv2.split(cv2.absdiff(now, before))
        change, colours = _on(grid, cv2.max(cv2.max(blue, green), red)), _on(grid, frame.thumbnail)
        contrast = _spread(cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY))
        levels = frame.small.shape[1] / frame.shape[1] * LEVELS / _PIXELS
        distances = (
            np.minimum(motion.round_trip * levels, LEVELS),
            np.minimum(lengths(motion.flow) * (levels / 2), 4 * LEVELS),
            np.minimum(lengths(_spread(motion.flow)) * levels, 4 * LEVELS),
        )
        maps = (
            change,
            cv2.dilate(change, _NEAR),
            cv2.blur(change, (3, 3)),
            cv2.blur(change, (9, 9)),
            contrast >> 2,
            *(_on(grid, distance) for distance in distances),
        )
        return cls(colours, maps, (cv2.mean(cv2.min(change, LEVELS))[0], cv2.mean(contrast)[0] / 2))

    @property
    def change(self) -> np.ndarray:
        """In the colour channel that changed most."""
        return self.maps[0]

    def fill(self, cells: np.ndarray, cues: np.ndarray) -> None:
        """Fill cues x cells for these flat indices, with square roots to tame the range."""
        for cue, values in zip(
            cues, (*(x.take(cells) for x in self.maps), *self.of_frame), strict=True
        ):
            cue[:] = values
        np.sqrt(cues * np.float32(1 / LEVELS), out=cues)


def _at_one_exposure(now: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`before` at the gain and offset of `now`, and each clipped where the other was."""
    new, old = (image[::5, ::5].astype(np.float32).ravel() for image in (now, before))
    new_deviation, old_deviation = (cv2.meanStdDev(levels)[1].item() for levels in (new, old))
    gain = min(max((new_deviation + 4) / (old_deviation + 4), 0.5), 2)
    offset = np.partition(new - gain * old, len(new) // 2)[len(new) // 2].item()
    if abs(offset) < 1 and abs(255 * gain + offset - 255) < 2:
        return now, before
    darkest, brightest = max(offset, 0), min(255 * gain + offset, 255)
    clipped = np.minimum(np.maximum(now, np.uint8(darkest)), np.uint8(brightest))
    return clipped, cv2.addWeighted(before, gain, before, 0, offset)


def _spread(array: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(array, cv2.MORPH_GRADIENT, _NEAR)


def _on(grid: Shape, array: np.ndarray) -> np.ndarray:
    while array.shape[0] >= 3 * grid[0] and array.shape[1] >= 3 * grid[1]:
        array = halved(array)  # bilinear sampling alone would skip cells
    return array if array.shape[:2] == grid else cv2.resize(array, grid[::-1])
