"""What the images say of change: how well the flow explains this frame, cell by cell."""

import cv2
import numpy as np

from temporal_smoothing.frame import Frame, Shape
from temporal_smoothing.motion import Motion, lengths

IMAGE_CUES = (
    "detail_change",
    "colour_change",
    "largest_colour_change_near",
    "mean_colour_change_near",
    "mean_detail_change_around",
    "contrast",
    "round_trip",
    "speed",
    "motion_edge",
    "noise_of_frame",
    "sharpness_of_frame",
)

_NEAR = np.ones((3, 3), np.uint8)
_LEVELS = 16  # grey levels that make a cue of 1
_PIXELS = 8  # likewise for lengths, in the small image


def fill_image_cues(frame: Frame, earlier: Frame, motion: Motion, cues: np.ndarray) -> np.ndarray:
    """Fill cues x rows x columns, as square roots to tame their range. Return each cell's colour."""
    grid = cues.shape[1], cues.shape[2]
    now, before = _at_one_exposure(frame.small, motion.warped(earlier.small))
    detail = _on(grid, _halved(cv2.cvtColor(cv2.absdiff(now, before), cv2.COLOR_BGR2GRAY)))
    blue, green, red = cv2.split(cv2.absdiff(_halved(now), _halved(before)))
    colour = _on(grid, cv2.max(cv2.max(blue, green), red))
    colours = _on(grid, _halved(frame.small))
    contrast = cv2.morphologyEx(
        cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY), cv2.MORPH_GRADIENT, _NEAR
    )
    sharpness = cv2.norm(now[1::4], now[::4], cv2.NORM_L1) / now[::4].size

    flow, shrink = motion.flow, frame.small.shape[1] / frame.shape[1]
    distances = (
        np.minimum(motion.round_trip, _PIXELS / shrink),
        lengths(flow) / 2,
        lengths(cv2.morphologyEx(flow, cv2.MORPH_GRADIENT, _NEAR)),
    )
    levels = (
        detail,
        colour,
        cv2.dilate(colour, _NEAR),
        cv2.blur(colour, (3, 3)),
        cv2.blur(detail, (9, 9)),
        contrast / 4,
    )
    cues[:6] = levels
    cues[6:9] = [
        _on(grid, np.minimum(length * shrink / _PIXELS, 4) * _LEVELS) for length in distances
    ]
    cues[9], cues[10] = _median(detail[::4, ::4]), sharpness
    cues *= 1 / _LEVELS
    np.sqrt(np.abs(cues, out=cues), out=cues)  # a box filter's rounding can dip below 0
    return colours


def _at_one_exposure(now: np.ndarray, before: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`before` at the gain and offset of `now`, and each clipped where the other was."""
    new, old = (image[::6, ::6].astype(np.float32).ravel() for image in (now, before))
    gain = min(max((new.std() + 4) / (old.std() + 4), 0.5), 2)
    offset = _median(new - gain * old)
    if abs(offset) < 1 and abs(255 * gain + offset - 255) < 2:
        return now, before
    matched = np.clip(np.rint(gain * np.arange(256) + offset), 0, 255).astype(np.uint8)
    clipped = np.arange(256, dtype=np.uint8).clip(matched[0], matched[-1])
    return cv2.LUT(now, clipped), cv2.LUT(before, matched)


def _median(values: np.ndarray) -> float:
    return float(np.partition(values.ravel(), values.size // 2)[values.size // 2])


def _halved(image: np.ndarray) -> np.ndarray:
    return cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2))


def _on(grid: Shape, array: np.ndarray) -> np.ndarray:
    array = array.astype(np.float32, copy=False)
    while array.shape[0] >= 3 * grid[0] and array.shape[1] >= 3 * grid[1]:
        array = _halved(array)  # bilinear sampling alone would skip cells
    return array if array.shape[:2] == grid else cv2.resize(array, grid[::-1])
