"""Pixels that show the same point in two frames: keypoint tracks that pass a geometric check."""

import cv2
import numpy as np

_MOST_KEYPOINTS = 400
_FEWEST_TRACKS = 16  # twice what a fundamental matrix can fit exactly
_WEAKEST_CORNER = 1e-3  # of the strongest; low, since the filter mostly sees faint texture
_WINDOW = 15
_ROUND_TRIP = 0.5  # pixels
_OFF_MODEL = 1.0  # pixels
_LEAST_CORRELATION = 0.7  # sensor noise on a blank view can be tracked, but stays far below this
_PLANAR_SHARE = 0.9


def correspondences(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Tracks x (x, y) in each of two BGR frames of one size. Often there are none."""
    greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) for image in (first, second)]
    starts, ends = _tracks(*greys)
    passed = rigid(starts, ends)
    return starts[passed], ends[passed]


def rigid(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Which tracks agree with one motion of the camera through a still scene."""
    passed = np.zeros(len(starts), bool)
    if len(starts) < _FEWEST_TRACKS:
        return passed
    # A camera that stands or only turns has no epipolar geometry, and any fit would be arbitrary.
    model, inliers = cv2.findHomography(starts, ends, cv2.RANSAC, _OFF_MODEL)
    if model is None or inliers.mean() < _PLANAR_SHARE:
        model, inliers = cv2.findFundamentalMat(starts, ends, cv2.FM_RANSAC, _OFF_MODEL, 0.99)
    return passed if model is None or inliers.sum() < _FEWEST_TRACKS else inliers.ravel() > 0


def _tracks(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spacing = (first.size / _MOST_KEYPOINTS) ** 0.5 * 0.6  # spreads them over the whole view
    corners = cv2.goodFeaturesToTrack(first, _MOST_KEYPOINTS, _WEAKEST_CORNER, spacing)
    if corners is None:
        return np.empty((0, 2), np.float32), np.empty((0, 2), np.float32)
    starts = corners.reshape(-1, 2).astype(np.float32)
    ends, found = _follow(first, second, starts)
    returns, found_back = _follow(second, first, ends)
    inside = ((ends >= 0) & (ends <= np.array(first.shape[::-1]) - 1)).all(axis=1)
    kept = found & found_back & inside & (np.linalg.norm(returns - starts, axis=1) < _ROUND_TRIP)
    for track in np.flatnonzero(kept):
        here = cv2.getRectSubPix(first, (_WINDOW, _WINDOW), starts[track].tolist())
        there = cv2.getRectSubPix(second, (_WINDOW, _WINDOW), ends[track].tolist())
        correlation = cv2.matchTemplate(here, there, cv2.TM_CCOEFF_NORMED).item()
        kept[track] = correlation > _LEAST_CORRELATION
    return starts[kept], ends[kept]


def _follow(source: np.ndarray, target: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, ...]:
    to, found, _ = cv2.calcOpticalFlowPyrLK(source, target, at, None, winSize=(_WINDOW, _WINDOW))
    return to.reshape(-1, 2), found.ravel() > 0
