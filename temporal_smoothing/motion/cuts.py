"""Whether two frames show different scenes, so that nothing may be carried across."""

import cv2
import numpy as np

from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion

_LEAST_TRACKED = 0.3  # share of the image; unrelated pictures reach about 0.2 by chance
_LEAST_LIKENESS = 0.65  # and a likeness of about 0.55, once the flow has done its best
_PLAIN = 1.0  # grey levels of detail, below which there is nothing to compare
_MOST_EXPOSURE_JUMP = 128  # levels
_MOST_CONTRAST_JUMP = 4  # as a ratio


def is_cut(now: Frame, before: Frame, motion: Motion) -> bool:
    (mean, contrast), (old_mean, old_contrast) = now.exposure, before.exposure
    low, high = sorted((contrast, old_contrast))
    if abs(mean - old_mean) > _MOST_EXPOSURE_JUMP or high > _MOST_CONTRAST_JUMP * (low + 2):
        return True
    half_cell = now.shape[1] / motion.flow.shape[1] / 2
    if np.count_nonzero(motion.round_trip < half_cell) > _LEAST_TRACKED * motion.round_trip.size:
        return False
    # Little is tracked. Fast motion does that too, but leaves detail that the flow can match.
    new, old = _detail(_thumbnail(now)), _detail(motion.warped(_thumbnail(before)))
    power = (new**2 + old**2).mean() / 2
    return bool(power > _PLAIN**2 and (new * old).mean() < _LEAST_LIKENESS * power)


def _thumbnail(frame: Frame) -> np.ndarray:
    grey = cv2.cvtColor(frame.small, cv2.COLOR_BGR2GRAY).astype(np.float32)
    return cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)


def _detail(picture: np.ndarray) -> np.ndarray:
    return picture - cv2.blur(picture, (5, 5))
