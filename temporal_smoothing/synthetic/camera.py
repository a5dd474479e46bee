"""A pinhole camera, and the path that it takes."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike

from temporal_smoothing.synthetic.vectors import Vector

_SHAKE_HERTZ = np.array([[0.37, 1.1, 2.9], [0.53, 1.7, 3.7], [0.29, 0.9, 2.3]])
_SHAKE_SHARES = np.array([1.0, 0.5, 0.2])


@dataclass(frozen=True)
class Camera:
    """It looks along its own z, with x to the right and y up."""

    pose: np.ndarray
    size: tuple[int, int]
    focal: float  # pixels

    @classmethod
    def at(
        cls, position: ArrayLike, angles: ArrayLike, size: tuple[int, int], focal: float
    ) -> "Camera":
        """`angles` are the yaw to the right, the pitch upward and the roll."""
        turns = np.array([[0, 1, 0], [-1, 0, 0], [0, 0, 1]]) * np.reshape(angles, (3, 1))
        yaw, pitch, roll = (cv2.Rodrigues(turn)[0] for turn in turns)
        return cls(np.column_stack([yaw @ pitch @ roll, position]), size, focal)

    def moved(self, offset: ArrayLike) -> "Camera":
        """The same camera, shifted along its own axes."""
        pose = self.pose.copy()
        pose[:, 3] += pose[:, :3] @ np.asarray(offset)
        return replace(self, pose=pose)

    def sees(self, poses: np.ndarray) -> np.ndarray:
        """Poses in the world, in this camera's coordinates."""
        inverse = self.pose[:, :3].T
        seen = inverse @ poses
        seen[..., 3] -= inverse @ self.pose[:, 3]
        return seen


@dataclass(frozen=True)
class Route:
    """Steady travel along the street, with a slow surge, a slow turn and a shake on top."""

    x: float
    height: float
    speed: float
    zoom: float  # the focal length in image widths
    surge: float = 0.0  # metres ahead of and behind steady travel
    turn: float = 0.0  # radians to either side
    pace: float = 0.5  # radians a second, of the surge and the turn
    phase: float = 0.0
    yaw: float = 0.0
    pitch: float = 0.0
    shake: float = 0.0  # radians
    subject: Vector | None = None  # a point that travels steadily, for the camera to pan after

    def camera(self, time: float, size: tuple[int, int]) -> Camera:
        sway = np.sin(self.pace * time + self.phase)
        position = np.array([self.x, self.height, self.surge * sway])
        angles = np.array([self.yaw + self.turn * sway, self.pitch, 0.0])
        if self.subject is not None:
            x, y, z = self.subject - position
            angles += np.arctan2(x, z), np.arctan2(y, np.hypot(x, z)), 0.0
        tremors = np.sin(2 * np.pi * _SHAKE_HERTZ * (time + 10 * self.phase))
        angles += self.shake * tremors @ _SHAKE_SHARES
        position[2] += self.speed * time
        return Camera.at(position, angles, size, self.zoom * size[0])
