"""The plan of a building: a chain of furnished rooms, and a course through their doorways."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from temporal_smoothing.synthetic import furniture, traffic
from temporal_smoothing.synthetic.chance import jitter, log_uniform, paint, spots
from temporal_smoothing.synthetic.course import Course
from temporal_smoothing.synthetic.parts import BOX, Body
from temporal_smoothing.synthetic.textures import Texture

_LENGTH = 80.0  # rooms are added until the building is this long
_AISLE = 0.9  # metres to either side of the course that are free of furniture
_DOORWAY = (2.0, 2.15)  # width and height
_WALL = 0.06  # each of two neighbouring rooms has a wall this thick
_FLOORS = (Texture.PLAIN, Texture.ASPHALT, Texture.PAVING, Texture.BRICKS)

Builder = Callable[[np.random.Generator], Body]
# The radius of the floor space that each piece of furniture needs.
_RADII: dict[Builder, float] = {
    furniture.table: 0.8,
    furniture.chair: 0.32,
    furniture.boxes: 0.45,
    furniture.plant: 0.45,
    furniture.person: 0.35,
    furniture.stand: 0.2,
    furniture.shelves: 0.76,
    furniture.rack: 0.76,
}
# How often each piece occurs in each kind of room, in the order of `_RADII`.
_MIXES = {
    "corridor": (0, 3, 2, 2, 1, 2, 0, 0),
    "office": (10, 6, 1, 2, 0.7, 0.5, 3, 0),
    "warehouse": (1, 0.5, 5, 0.5, 0.5, 0.5, 1, 9),
}


@dataclass(frozen=True)
class Room:
    """A room from `near` to `far` along z. `entry` and `exit` are the x of its two doorways."""

    kind: str
    near: float
    far: float
    entry: float
    exit: float
    left: float
    right: float
    height: float

    def corners(self) -> list[tuple[float, float]]:
        """The course's corners: it runs from the entry to the room's middle, then sideways."""
        middle = (self.near + self.far) / 2
        return [(self.entry, self.near), (self.entry, middle), (self.exit, middle)]

    def walls(self) -> Iterator[tuple[float, float, float, float]]:
        """The centre x and z, inward heading and length of each of the six pieces of wall."""
        for x, heading in ((self.left, np.pi / 2), (self.right, -np.pi / 2)):
            yield x, (self.near + self.far) / 2, heading, self.far - self.near
        for door, z, heading in self.doorways():
            half = _DOORWAY[0] / 2
            for start, end in ((self.left, door - half), (door + half, self.right)):
                yield (start + end) / 2, z, heading, end - start

    def doorways(self) -> list[tuple[float, float, float]]:
        """The centre x and z, and the inward heading, of both doorways."""
        return [(self.entry, self.near + _WALL, 0.0), (self.exit, self.far - _WALL, np.pi)]


@dataclass(frozen=True)
class Building:
    """Densities are 1 in an ordinary building."""

    rooms: list[Room]
    clutter: float
    people: float

    @cached_property
    def course(self) -> Course:
        corners = [corner for room in self.rooms for corner in room.corners()]
        return Course([*corners, (self.rooms[-1].exit, self.rooms[-1].far)], rounding=0.45)

    def bodies(self, rng: np.random.Generator) -> Iterator[Body]:
        for room in self.rooms:
            yield _floor_and_ceiling(rng, room)
            yield from _walls(rng, room)
            yield from self._furniture(rng, room)
        # People keep to the robot's left, and walk towards it or overtake it.
        for distance in spots(rng, 0, self.course.lap, 1.5, 0.07 * self.people):
            kind = traffic.pedestrian if rng.random() < 0.7 else traffic.porter
            yield kind(rng, -0.6, distance, np.pi * (rng.random() < 0.7), rng.uniform(0.5, 1.4))

    def _furniture(self, rng: np.random.Generator, room: Room) -> Iterator[Body]:
        """Random pieces at random places. A piece that would be in the way is left out."""
        low, high = np.array([room.left, room.near]), np.array([room.right, room.far])
        area, mix = np.prod(high - low), np.array(_MIXES[room.kind])
        for _ in range(rng.poisson(0.04 * area)):
            x, z = rng.uniform(low + 0.9, high - 0.9)
            yield furniture.rug(rng).put(x, z, 0.0)
        taken: list[tuple[float, float, float]] = []
        for index in rng.choice(len(mix), round(1.6 * self.clutter * area), p=mix / mix.sum()):
            build, radius = list(_RADII.items())[index]
            x, z = rng.uniform(low + radius + _WALL, high - radius - _WALL)
            if self.course.clearance(x, z) > _AISLE + radius and all(
                np.hypot(x - other_x, z - other_z) > radius + other_radius
                for other_x, other_z, other_radius in taken
            ):
                taken.append((x, z, radius))
                # Large pieces stand square to the walls.
                turns = rng.integers(4) if radius > 0.5 else rng.uniform(0, 4)
                yield build(rng).put(x, z, turns * np.pi / 2)


def any_building(rng: np.random.Generator) -> Building:
    """Mostly corridors, mostly offices or mostly warehouse halls."""
    shares = ((0.75, 0.25, 0), (0.3, 0.7, 0), (0.15, 0.1, 0.75))[rng.integers(3)]
    rooms, x, z = [], 0.0, 0.0
    while z < _LENGTH:
        rooms.append(_any_room(rng, rng.choice(list(_MIXES), p=shares), x, z))
        x, z = rooms[-1].exit, rooms[-1].far
    # The last room leads back to the first doorway, since the building repeats.
    last = rooms.pop()
    rooms.append(replace(last, exit=0.0, left=min(last.left, -1.2), right=max(last.right, 1.2)))
    return Building(rooms, clutter=log_uniform(rng, 0.5, 2), people=log_uniform(rng, 0.5, 2.5))


def _any_room(rng: np.random.Generator, kind: str, entry: float, near: float) -> Room:
    exit, height = rng.uniform(-3, 3), rng.uniform(2.4, 3.2)
    if kind == "office":
        length, margins = rng.uniform(5, 9), rng.uniform(2, 4, 2)
    elif kind == "warehouse":
        length, margins, height = rng.uniform(9, 15), rng.uniform(2.5, 4, 2), rng.uniform(4.5, 7)
    elif rng.random() < 0.5:  # a corridor that runs straight on
        length, margins, exit = rng.uniform(6, 14), rng.uniform(1.15, 1.9, 2), entry
    else:  # a corridor that runs across
        length, margins, exit = rng.uniform(2.5, 3.6), rng.uniform(1.15, 4, 2), exit * 2
    left, right = min(entry, exit) - margins[0], max(entry, exit) + margins[1]
    return Room(kind, near, near + length, entry, exit, left, right, height)


def _floor_and_ceiling(rng: np.random.Generator, room: Room) -> Body:
    width, length = room.right - room.left, room.far - room.near
    body = Body("sky", (room.left + room.right) / 2, (room.near + room.far) / 2)
    slab, colour = (width + 0.1, 0.1, length + 0.002), 0.6 * paint(rng, 0.5) + (0.15, 0.17, 0.19)
    texture, tile = rng.choice(_FLOORS), rng.uniform(1.5, 4)
    body.add(BOX, (0, -0.05, 0), slab, colour, texture, (tile, tile), label="road")
    # A ceiling gets no direct light, so its colour is brighter than white.
    colour, texture = jitter(rng, (1.25, 1.25, 1.25), 0.15, 0.02), rng.choice(_FLOORS[::2])
    body.add(BOX, (0, room.height + 0.05, 0), slab, colour, texture, (5, 5))
    lamp = (rng.uniform(0.15, 0.6), 0.06, rng.uniform(0.6, 1.2))
    for x, z in product(*(np.arange(1.2, side - 0.8, 2.6) - side / 2 for side in (width, length))):
        body.add(BOX, (x, room.height, z), lamp, (3, 3, 3))
    return body


def _walls(rng: np.random.Generator, room: Room) -> Iterator[Body]:
    """The walls, with their doors, pictures and windows."""
    colour = np.add(rng.uniform(0.1, 0.5) * paint(rng), rng.uniform(0.45, 0.75))
    texture = Texture.PLAIN if rng.random() < 0.8 else Texture.BRICKS
    skirting = paint(rng, 0.3)
    fittings = (furniture.door, furniture.picture, furniture.window)
    for x, z, heading, length in room.walls():
        wall = Body("building", x, z, heading)
        middle, size = (0, room.height / 2, -_WALL / 2), (length, room.height, _WALL)
        wall.add(BOX, middle, size, colour, texture)
        wall.add(BOX, (0, 0.05, 0), (length, 0.1, 0.03), skirting)
        yield wall
        for along in spots(rng, 0.6 - length / 2, length / 2 - 0.6, 1.2, 0.6):
            fitting = fittings[rng.choice(3, p=(0.4, 0.45, 0.15))](rng)
            yield fitting.put(x + along * np.cos(heading), z - along * np.sin(heading), heading)
    for doorway in room.doorways():
        lintel, size = Body("building", *doorway), (_DOORWAY[0], room.height - _DOORWAY[1], _WALL)
        lintel.add(BOX, (0, room.height - size[1] / 2, -_WALL / 2), size, colour, texture)
        lintel.add(BOX, (0, _DOORWAY[1] + 0.12, 0), (0.35, 0.15, 0.06), (0.4, 1, 0.2), label="sign")
        yield lintel
