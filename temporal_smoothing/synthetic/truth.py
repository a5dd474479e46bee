"""Ground truth: what each pixel of a view shows, and where another view shows it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import kernel
from temporal_smoothing.synthetic.camera import Camera
from temporal_smoothing.synthetic.parts import CLASSES
from temporal_smoothing.synthetic.raster import FACES, SKY, rasterise

_DEPTH_TOLERANCE = 0.01  # relative; a surface that is nearer than this hides a point
_LEAST_DEPTH = 0.01  # keeps the flow of a point that passes behind the camera finite


@dataclass(frozen=True)
class View:
    """What a camera sees through the centre of each pixel."""

    parts: np.ndarray
    poses: np.ndarray  # in the world
    camera: Camera

    @cached_property
    def _hits(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pixel's depth, and the index of the part that it shows."""
        camera = self.camera
        depth, surfaces = rasterise(self.parts, camera.sees(self.poses), camera.size, camera.focal)
        return depth, surfaces // FACES

    @property
    def depth(self) -> np.ndarray:
        return self._hits[0]

    @cached_property
    def inverse_depth(self) -> np.ndarray:
        return 1 / self.depth

    @property
    def labels(self) -> np.ndarray:
        labels = np.append(self.parts["label"], CLASSES.index("sky")).astype(np.uint8)
        return labels[self._hits[1]]

    @property
    def objects(self) -> np.ndarray:
        return np.append(self.parts["object"], np.uint16(0))[self._hits[1]]

    def motion_to(self, other: "View") -> np.ndarray:
        """Each pixel's (x, y) flow to the other view and its inverse depth there, as channels."""
        here, there = self.camera.sees(self.poses), other.camera.sees(other.poses)
        moves = np.zeros((len(here) + 1, 3, 4))
        moves[:-1, :, :3] = there[..., :3] @ here[..., :3].transpose(0, 2, 1)
        moves[:-1, :, 3:] = there[..., 3:] - moves[:-1, :, :3] @ here[..., 3:]
        moves[SKY, :, :3] = other.camera.pose[:, :3].T @ self.camera.pose[:, :3]
        return _reproject(self.inverse_depth, self._hits[1], moves, self.camera.focal)

    def shows(self, motion: np.ndarray) -> np.ndarray:
        """Which pixels of another view are visible in this one, given their `motion_to` it."""
        rows, columns = motion.shape[:2]
        y, x = np.mgrid[:rows, :columns].astype(np.float32)
        x, y, expected = x + motion[..., 0], y + motion[..., 1], motion[..., 2]
        inside = (x >= 0) & (x <= columns - 1) & (y >= 0) & (y <= rows - 1)
        # Linear interpolation is right within a slanted plane, and the nearest pixel is right at
        # the plane's edge, so a match with either counts.
        errors = [
            abs(cv2.remap(self.inverse_depth, x, y, interpolation) - expected)
            for interpolation in (cv2.INTER_LINEAR, cv2.INTER_NEAREST)
        ]
        return inside & (np.minimum(*errors) <= _DEPTH_TOLERANCE * expected)


@kernel
def _reproject(
    inverse_depth: np.ndarray, owners: np.ndarray, moves: np.ndarray, focal: float
) -> np.ndarray:
    rows, columns = owners.shape
    motion = np.empty((rows, columns, 3), np.float32)
    for row in range(rows):
        for column in range(columns):
            # In homogeneous coordinates, the sky at infinity needs no special case.
            x, y = (column - (columns - 1) / 2) / focal, ((rows - 1) / 2 - row) / focal
            w, move = inverse_depth[row, column], moves[owners[row, column]]
            new_x = move[0, 0] * x + move[0, 1] * y + move[0, 2] + move[0, 3] * w
            new_y = move[1, 0] * x + move[1, 1] * y + move[1, 2] + move[1, 3] * w
            new_z = move[2, 0] * x + move[2, 1] * y + move[2, 2] + move[2, 3] * w
            new_z = max(new_z, _LEAST_DEPTH)
            motion[row, column, 0] = (new_x / new_z - x) * focal
            motion[row, column, 1] = (y - new_y / new_z) * focal
            motion[row, column, 2] = w / new_z
    return motion
