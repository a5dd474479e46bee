"""Optical flow both ways between two frames: DIS or TV-L1."""

from functools import partial

import cv2
import numpy as np

from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion import inverse_search
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion


class MotionEstimator:
    """Flow both ways between frames of one size."""

    def __init__(self, name: str) -> None:
        self._flow = {"dis": _dis, "tvl1": _tvl1}[name]

    def __call__(self, now: Frame, before: Frame, workers: Workers) -> Motion:
        # Forward flow only serves Eq. 10, whose threshold is loose, so it stops a level early.
        backward, forward = workers.together(
            partial(self._flow, now.pyramid, before.pyramid, 0),
            partial(self._flow, before.pyramid, now.pyramid, 1),
        )
        return Motion.from_flows(backward, forward, now.shape)


def _dis(source: inverse_search.Pyramid, target: inverse_search.Pyramid, finest: int) -> np.ndarray:
    return inverse_search.search(source, target, finest) / inverse_search.STRIDE


def _tvl1(
    source: inverse_search.Pyramid, target: inverse_search.Pyramid, finest: int
) -> np.ndarray:
    """TV-L1 on one level, started from DIS: its own pyramid loses motions over about 10 pixels."""
    # OpenCV takes float images to be in 0..1.
    pictures = [levels.picture(1) / 255 for levels in (source, target)]
    rows, columns = pictures[0].shape
    start = _dis(source, target, finest)
    start = cv2.resize(start, (columns, rows)) * np.float32(columns / start.shape[1])
    # OpenCV 4.5 has only this spelling, which newer type stubs leave out.
    solver = cv2.optflow.DualTVL1OpticalFlow_create(  # type: ignore[attr-defined]
        nscales=1,
        warps=1,
        lambda_=0.3,
        theta=0.05,
        innnerIterations=10,
        outerIterations=1,
        medianFiltering=1,
        useInitialFlow=True,
    )
    return solver.calc(pictures[0], pictures[1], start)
