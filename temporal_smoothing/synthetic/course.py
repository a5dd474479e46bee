"""A winding line on the ground, for a robot and the people around it to follow."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

_STEP = 0.05  # metres between samples


class Course:
    """A line through (x, z) `corners`, each of them rounded over about `rounding` metres.

    It repeats along z, so the first and last corners have the same x, and the first has z = 0.
    """

    def __init__(self, corners: ArrayLike, rounding: float) -> None:
        corners = np.asarray(corners, float)
        self.length = float(corners[-1, 1])  # metres along z in one repeat
        distances = _distances_along(corners)
        shares = np.linspace(0, 1, round(distances[-1] / _STEP) + 1)
        points = np.column_stack(
            [np.interp(shares * distances[-1], distances, axis) for axis in corners.T]
        )
        # Three repeats are smoothed together, so that the middle one joins its neighbours.
        repeats = np.vstack([points[:-1] + np.array([0, self.length * n]) for n in (-1, 0, 1)])
        repeats = cv2.GaussianBlur(repeats, (1, 0), sigmaX=0, sigmaY=rounding / _STEP)
        middle = slice(len(points) - 1, 2 * len(points) - 1)
        self._points = repeats[middle]
        self._headings = np.arctan2(*np.gradient(repeats, axis=0)[middle].T)
        self._distances = _distances_along(self._points)
        self.lap = float(self._distances[-1])  # metres along the course in one repeat

    def place(self, offset: ArrayLike, distance: ArrayLike, heading: ArrayLike = 0.0) -> np.ndarray:
        """Convert a place relative to the course into the world's x, z and heading.

        The place is `distance` metres along the course and `offset` metres to its right.
        """
        laps, distance = np.divmod(distance, self.lap)
        x, z, ahead = (
            np.interp(distance, self._distances, values)
            for values in (*self._points.T, self._headings)
        )
        x, z = x + np.cos(ahead) * offset, z - np.sin(ahead) * offset
        return np.array([x, z + laps * self.length, ahead + heading])

    def clearance(self, x: float, z: float) -> float:
        """How far a point is from the course's first repeat."""
        return float(np.hypot(self._points[:, 0] - x, self._points[:, 1] - z).min())


def _distances_along(points: np.ndarray) -> np.ndarray:
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())
