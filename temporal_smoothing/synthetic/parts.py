"""The rigid parts that the street is made of, and where each one is at a given time.

Lengths are metres, with x to the right, y up and z along the street. A pose is a 3x4 matrix
that takes a part's own coordinates to those of the world or of a camera.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from temporal_smoothing.kernels.compute import kernel
from temporal_smoothing.synthetic.textures import Texture
from temporal_smoothing.synthetic.vectors import Vector

CLASSES = (
    "sky",
    "building",
    "pole",
    "road",
    "sidewalk",
    "vegetation",
    "sign",
    "fence",
    "car",
    "pedestrian",
    "cyclist",
)
BOX, CYLINDER, BALL, FOLIAGE = range(4)

# The street repeats, so that a drive of any length costs the same.
STREET_LENGTH = 400.0
STREET_WIDTH = 120.0
SIGHT = 320.0  # how much of its length lies ahead of the camera

Colour = Sequence[float] | np.ndarray  # BGR in 0..1

PART = np.dtype(
    [
        ("label", "i4"),
        ("shape", "i4"),
        ("texture", "i4"),
        ("tile", "f8", 2),  # the size of one repeat of the texture
        ("colour", "f8", 3),
        ("gloss", "f8"),
        ("half", "f8", 3),  # half of the size
        ("taper", "f8", 2),  # the share of a box's width and length that its top has lost
        ("joint", "f8", 3),  # on the body
        ("hang", "f8"),  # from the joint down to the part's centre
        ("pitch", "f8"),
        ("roll", "f8"),
        ("swing", "f8"),  # radians about the joint
        ("stride", "f8"),  # radians of the swing's phase a second
        ("start", "f8", 2),  # the body's x and z at time zero
        ("heading", "f8"),
        ("speed", "f8"),
    ],
    align=True,
)


@dataclass
class Body:
    """Parts of one class that travel together in a straight line, along their own z."""

    label: str
    x: float
    z: float
    heading: float = 0.0
    speed: float = 0.0
    stride: float = 0.0
    parts: list[tuple] = field(default_factory=list)

    def add(
        self,
        shape: int,
        joint: Vector,
        size: Vector,
        colour: Colour,
        texture: Texture = Texture.PLAIN,
        tile: tuple[float, float] = (2.0, 2.0),
        *,
        gloss: float = 0.0,
        taper: tuple[float, float] = (0.0, 0.0),
        hang: float = 0.0,
        pitch: float = 0.0,
        roll: float = 0.0,
        swing: float = 0.0,
        label: str = "",
    ) -> None:
        look = (CLASSES.index(label or self.label), shape, texture, tile, colour, gloss)
        form = ([side / 2 for side in size], taper, joint, hang, pitch, roll)
        motion = (swing, self.stride, (self.x, self.z), self.heading, self.speed)
        self.parts.append(look + form + motion)


def parts_of(bodies: Sequence[Body]) -> np.ndarray:
    return np.array([part for body in bodies for part in body.parts], PART)


@kernel
def poses_at(parts: np.ndarray, time: float, anchor_time: float, anchor_z: float) -> np.ndarray:
    """Each part's pose in the world, in the repeat that was around `anchor_z` at `anchor_time`.

    Poses with one anchor are continuous in time, which flow needs.
    """
    poses = np.empty((len(parts), 3, 4))
    for index in range(len(parts)):
        part, pose = parts[index], poses[index]
        sin, cos = math.sin(part.heading), math.cos(part.heading)
        x = part.start[0] + sin * part.speed * anchor_time
        z = part.start[1] + cos * part.speed * anchor_time
        x = (x + STREET_WIDTH / 2) % STREET_WIDTH - STREET_WIDTH / 2
        z = anchor_z + SIGHT - (anchor_z + SIGHT - z) % STREET_LENGTH

        pitch = part.pitch + part.swing * math.sin(part.stride * time + part.start[1])
        sin_pitch, cos_pitch = math.sin(pitch), math.cos(pitch)
        sin_roll, cos_roll = math.sin(part.roll), math.cos(part.roll)
        pose[0, :3] = cos_roll, -sin_roll, 0.0
        pose[1, :3] = cos_pitch * sin_roll, cos_pitch * cos_roll, -sin_pitch
        pose[2, :3] = sin_pitch * sin_roll, sin_pitch * cos_roll, cos_pitch
        for axis in range(3):
            pose[axis, 3] = part.joint[axis] - part.hang * pose[axis, 1]
        pose[2, 3] += part.speed * (time - anchor_time)
        for column in range(4):
            across, along = pose[0, column], pose[2, column]
            pose[0, column] = cos * across + sin * along
            pose[2, column] = cos * along - sin * across
        pose[0, 3] += x
        pose[2, 3] += z
    return poses
