"""The rigid parts that a world is made of, and where each one is at a given time.

Lengths are metres, with x to the right, y up and z along the drive. A pose is a 3x4 matrix
that takes a part's own coordinates to those of the world or of a camera.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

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
OBJECT_CLASSES = ("car", "pedestrian", "cyclist")  # their bodies have object ids
BOX, CYLINDER, BALL, FOLIAGE = range(4)

# A world repeats along z, so a drive can be of any length.
STREET_LENGTH = 400.0
SHARE_AHEAD = 0.8  # this much of a repeat lies ahead of the camera, and the rest behind it
WORLD_WIDTH = 120.0  # a body that leaves on one side comes back on the other

Colour = Sequence[float] | np.ndarray  # BGR in 0..1

PART = np.dtype(
    [
        ("label", "i4"),
        ("shape", "i4"),
        ("texture", "i4"),
        ("tile", "f8", 2),  # the width and height of one repeat of the texture
        ("colour", "f8", 3),
        ("gloss", "f8"),
        ("half", "f8", 3),  # half of the size
        ("taper", "f8", 2),  # how much narrower and shorter a box is at its top, from 0 to 1
        ("joint", "f8", 3),  # the point that the part turns about, in the body's coordinates
        ("hang", "f8"),  # how far the part's centre is below the joint, before it turns
        ("pitch", "f8"),
        ("roll", "f8"),
        ("swing", "f8"),  # the amplitude, in radians, of a swing that is added to the pitch
        ("stride", "f8"),  # the swing's angular frequency, in radians a second
        ("start", "f8", 2),  # the body's x and z at time zero
        ("heading", "f8"),
        ("speed", "f8"),
        ("object", "u2"),  # the body's id, or 0 if this part's class is not an object class
    ],
    align=True,
)


@dataclass
class Body:
    """Parts that travel together at a steady speed, in the direction of their heading."""

    label: str
    x: float = 0.0
    z: float = 0.0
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
        """Add a part. `PART` explains the arguments; `label` overrides the body's class."""
        look = (CLASSES.index(label or self.label), shape, texture, tile, colour, gloss)
        form = ([side / 2 for side in size], taper, joint, hang, pitch, roll)
        self.parts.append((*look, *form, swing))

    def put(self, x: float, z: float, heading: float) -> "Body":
        """The same body in another place."""
        return replace(self, x=x, z=z, heading=heading)


def parts_of(bodies: Sequence[Body]) -> np.ndarray:
    """All their parts in one array. Objects are numbered from 1, in the order of the bodies."""
    records = [
        (*part, body.stride, (body.x, body.z), body.heading, body.speed, 0)
        for body in bodies
        for part in body.parts
    ]
    parts = np.array(records, PART)
    owners = np.repeat(np.arange(len(bodies)), [len(body.parts) for body in bodies])
    in_object = np.isin(parts["label"], [CLASSES.index(name) for name in OBJECT_CLASSES])
    parts["object"][in_object] = np.unique(owners[in_object], return_inverse=True)[1] + 1
    return parts


def places_at(
    parts: np.ndarray, time: float, anchor_time: float, anchor_z: float, length: float
) -> np.ndarray:
    """The x, z and heading of each part's body, as three rows, in a world of that `length`.

    A body exists once in every repeat of the world. This takes the copy that was around `anchor_z`
    at `anchor_time`, so that between two times with the same anchor no body jumps to another copy.
    """
    (x, z), heading, ahead = parts["start"].T, parts["heading"], anchor_z + SHARE_AHEAD * length
    x_speed, z_speed = np.sin(heading) * parts["speed"], np.cos(heading) * parts["speed"]
    x = (x + x_speed * anchor_time + WORLD_WIDTH / 2) % WORLD_WIDTH - WORLD_WIDTH / 2
    z = ahead - (ahead - (z + z_speed * anchor_time)) % length
    delay = time - anchor_time
    return np.array([x + x_speed * delay, z + z_speed * delay, heading])


@kernel
def poses_at(parts: np.ndarray, places: np.ndarray, time: float) -> np.ndarray:
    """Each part's pose in the world, from its body's place and the swing of its joint."""
    poses = np.empty((len(parts), 3, 4))
    for index in range(len(parts)):
        part, pose = parts[index], poses[index]
        pitch = part.pitch + part.swing * math.sin(part.stride * time + part.start[1])
        sin_pitch, cos_pitch = math.sin(pitch), math.cos(pitch)
        sin_roll, cos_roll = math.sin(part.roll), math.cos(part.roll)
        pose[0, :3] = cos_roll, -sin_roll, 0.0
        pose[1, :3] = cos_pitch * sin_roll, cos_pitch * cos_roll, -sin_pitch
        pose[2, :3] = sin_pitch * sin_roll, sin_pitch * cos_roll, cos_pitch
        for axis in range(3):
            pose[axis, 3] = part.joint[axis] - part.hang * pose[axis, 1]

        sin, cos = math.sin(places[2, index]), math.cos(places[2, index])
        for column in range(4):
            across, along = pose[0, column], pose[2, column]
            pose[0, column] = cos * across + sin * along
            pose[2, column] = cos * along - sin * across
        pose[0, 3] += places[0, index]
        pose[2, 3] += places[1, index]
    return poses
