"""A pinhole camera."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Camera:
    """A camera that looks along its own z axis, with x to the right and y up."""

    pose: np.ndarray  # 3x4, camera to world
    size: tuple[int, int]  # width, height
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
        """Convert poses from the world's coordinates to this camera's."""
        inverse = self.pose[:, :3].T
        seen = inverse @ poses
        seen[..., 3] -= inverse @ self.pose[:, 3]
        return seen

    @property
    def intrinsics(self) -> np.ndarray:
        """The 3x3 camera matrix, as OpenCV and ROS define it."""
        centre_x, centre_y = (np.array(self.size) - 1) / 2
        return np.array([[self.focal, 0, centre_x], [0, self.focal, centre_y], [0, 0, 1]])

    @property
    def optical_pose(self) -> np.ndarray:
        """The 4x4 camera-to-world matrix, with y pointing down as in a ROS optical frame."""
        flip_y = np.diag([1.0, -1.0, 1.0, 1.0])
        return flip_y @ np.vstack([self.pose, (0, 0, 0, 1)]) @ flip_y
