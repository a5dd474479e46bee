"""OpenCV's semi-global block matching, as the reference that robots already have."""

import cv2
import numpy as np

from temporal_smoothing.robustness.stereo import costs
from temporal_smoothing.robustness.stereo.holes import filled

_BLOCK = 3
_SUBPIXELS = 16


def sgbm(left: np.ndarray, right: np.ndarray, max_disparity: int) -> np.ndarray:
    left, right, disparities = costs.checked_pair(left, right, max_disparity)
    matcher = eight_path_matcher(disparities)
    # It leaves one column blank for each disparity that it tries, so pad by that many.
    margin = matcher.getNumDisparities()
    left, right = (np.pad(image, ((0, 0), (margin, _BLOCK)), "edge") for image in (left, right))
    return filled(matcher.compute(left, right)[:, margin:-_BLOCK] / _SUBPIXELS)


def eight_path_matcher(disparities: int) -> cv2.StereoSGBM:
    """With the penalties that OpenCV's manual suggests."""
    return cv2.StereoSGBM.create(
        numDisparities=-(-disparities // 16) * 16,
        blockSize=_BLOCK,
        P1=8 * _BLOCK**2,
        P2=32 * _BLOCK**2,
        disp12MaxDiff=1,
        uniquenessRatio=10,
        speckleWindowSize=100,
        speckleRange=2,
        mode=cv2.STEREO_SGBM_MODE_HH,
    )
