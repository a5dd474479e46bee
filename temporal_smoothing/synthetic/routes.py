"""How the camera moves: straight down a street, or along a winding course."""

from dataclasses import dataclass

import numpy as np

from temporal_smoothing.synthetic.camera import Camera
from temporal_smoothing.synthetic.course import Course
from temporal_smoothing.synthetic.parts import STREET_LENGTH, places_at
from temporal_smoothing.synthetic.vectors import Vector

_SHAKE_HERTZ = np.array([[0.37, 1.1, 2.9], [0.53, 1.7, 3.7], [0.29, 0.9, 2.3]])
_SHAKE_SHARES = np.array([1.0, 0.5, 0.2])
_KEEP_RIGHT = 0.25  # metres from the middle of a course to the robot's left camera
_BRAKING = 0.8  # seconds that the robot takes to start or to stop


@dataclass(frozen=True)
class Route:
    """Steady travel along the street, with a slow surge, a slow turn and a shake on top."""

    x: float
    height: float
    speed: float
    zoom: float  # the focal length in image widths
    surge: float = 0.0  # how many metres the camera gets ahead of, and behind, steady travel
    turn: float = 0.0  # radians to either side
    pace: float = 0.5  # the angular frequency of the surge and the turn, in radians a second
    phase: float = 0.0
    yaw: float = 0.0
    pitch: float = 0.0
    shake: float = 0.0  # radians
    subject: Vector | None = None  # the start of a point that travels at `speed`, to aim at

    @property
    def length(self) -> float:
        """Metres along z after which the world repeats."""
        return STREET_LENGTH

    def camera(self, time: float, size: tuple[int, int]) -> Camera:
        sway = np.sin(self.pace * time + self.phase)
        position = np.array([self.x, self.height, self.surge * sway])
        angles = np.array([self.yaw + self.turn * sway, self.pitch, 0.0])
        if self.subject is not None:
            x, y, z = self.subject - position
            angles += np.arctan2(x, z), np.arctan2(y, np.hypot(x, z)), 0.0
        angles += self.shake * _tremor(time + 10 * self.phase)
        position[2] += self.speed * time
        return Camera.at(position, angles, size, self.zoom * size[0])

    def places(self, parts: np.ndarray, time: float, anchor_time: float) -> np.ndarray:
        """`places_at`, in the repeat of the world that surrounds the camera at `anchor_time`."""
        return places_at(parts, time, anchor_time, self.speed * anchor_time, self.length)


@dataclass(frozen=True)
class Tour:
    """A robot that follows a course, and stops at intervals to turn and look to one side.

    Moving bodies follow the course too: their x is an offset from it, and z a distance along it.
    """

    course: Course
    height: float
    speed: float
    zoom: float  # the focal length in image widths
    pitch: float
    shake: float  # the size of bumps: radians of rotation, and metres of height
    leg: float  # seconds of driving between two stops
    stop: float  # seconds that a stop lasts
    look: float  # the largest yaw that it turns to at a stop
    start: float  # seconds into the tour at which the drive begins

    @property
    def length(self) -> float:
        """Metres along z after which the world repeats."""
        return self.course.length

    def camera(self, time: float, size: tuple[int, int]) -> Camera:
        x, z, yaw = self.course.place(_KEEP_RIGHT, self.speed * self._driven(time))
        # During a stop it turns away and back. The cosine varies the direction from stop to stop.
        stops, elapsed = divmod(self.start + time, self.leg + self.stop)
        turned = np.sin(np.pi * max(elapsed - self.leg, 0) / self.stop) ** 2
        # A short stop allows only a small turn, so that the robot turns at under 1 rad/s.
        most = 0.3 * self.stop
        yaw += turned * np.clip(self.look * np.cos(2 * stops) - yaw, -most, most)
        # The bumps come from the ground, so they pause when the robot does.
        bumps = self.shake * _tremor(self._driven(time))
        position, angles = (x, self.height + bumps[2], z), bumps + np.array([yaw, self.pitch, 0])
        return Camera.at(position, angles, size, self.zoom * size[0])

    def places(self, parts: np.ndarray, time: float, anchor_time: float) -> np.ndarray:
        """`places_at`, in the repeat of the world that surrounds the camera at `anchor_time`."""
        course, distance = self.course, self.speed * self._driven(anchor_time)
        places = places_at(parts, time, anchor_time, course.place(0, distance)[1], self.length)
        moving = parts["speed"] != 0
        on_course = places_at(parts[moving], time, anchor_time, distance, course.lap)
        places[:, moving] = course.place(*on_course)
        return places

    def _driven(self, time: float) -> float:
        """The distance covered by `time`, in seconds of driving at full speed."""
        legs, elapsed = divmod(self.start + time, self.leg + self.stop)
        starting = min(elapsed, _BRAKING)
        cruising = np.clip(elapsed - _BRAKING, 0, self.leg - 2 * _BRAKING)
        braking = np.clip(elapsed - self.leg + _BRAKING, 0, _BRAKING)
        this_leg = cruising + braking + (starting**2 - braking**2) / (2 * _BRAKING)
        return legs * (self.leg - _BRAKING) + this_leg


def _tremor(time: float) -> np.ndarray:
    """An irregular shake in yaw, pitch and roll, of about unit size."""
    return np.sin(2 * np.pi * _SHAKE_HERTZ * time) @ _SHAKE_SHARES
