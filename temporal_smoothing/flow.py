"""Optical flow between two frames: DIS or TV-L1."""

from functools import partial
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.compute import Workers
from temporal_smoothing.frame import Frame
from temporal_smoothing.motion import Motion


class OpticalFlow:
    """One direction of flow between grey images of one size, 32 or more a side. Not thread-safe."""

    def __init__(self, name: str) -> None:
        self._solver = {"dis": _dis, "tvl1": _tvl1}[name]()

    def __call__(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        """Where each pixel of `source` lies in `target`, as an (x, y) offset."""
        return self._solver.calc(source, target, None)


class MotionEstimator:
    """Flow both ways between frames of one size."""

    def __init__(self, name: str) -> None:
        self._backward, self._forward = OpticalFlow(name), OpticalFlow(name)

    def __call__(self, now: Frame, before: Frame, workers: Workers) -> Motion:
        backward, forward = workers.together(
            partial(self._backward, now.grey, before.grey),
            partial(self._forward, before.grey, now.grey),
        )
        return Motion.from_flows(backward, forward, now.shape)


def _dis() -> Any:
    solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    solver.setFinestScale(0)
    return solver


def _tvl1() -> Any:
    return cv2.optflow.DualTVL1OpticalFlow.create(
        nscales=4, warps=2, innnerIterations=10, outerIterations=1, scaleStep=0.5, medianFiltering=1
    )
