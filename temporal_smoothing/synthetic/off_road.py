"""The plan of a winding trail: its surface, what grows and lies beside it, and who uses it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from temporal_smoothing.synthetic import scenery, traffic
from temporal_smoothing.synthetic.chance import jitter, log_uniform, paint, spots
from temporal_smoothing.synthetic.course import Course
from temporal_smoothing.synthetic.parts import BALL, BOX, CYLINDER, FOLIAGE, Body
from temporal_smoothing.synthetic.textures import Texture
from temporal_smoothing.synthetic.vectors import Vector

_LENGTH = 240.0  # along z, after which the trail repeats
_WIDE = 2.0  # the least half-width of a trail that cars use
_BARK = (0.2, 0.27, 0.33)


@dataclass(frozen=True)
class Trail:
    """Colours are BGR in 0..1. Densities are 1 on an ordinary trail."""

    course: Course
    half_width: float
    verge: float  # the width of the short grass on each side
    earth: Vector
    grass: Vector
    leaves: Vector
    stone: Vector
    trees: float
    bushes: float
    rocks: float
    people: float

    def bodies(self, rng: np.random.Generator) -> Iterator[Body]:
        yield from self._land(rng)
        yield from self._surface(rng)
        yield from self._traffic(rng)
        # What to build, how many per metre of trail, and the range of distances from its edge.
        for build, density, nearest, farthest in (
            (self._tree, 0.35 * self.trees, 1.2, 25),
            (self._sapling, 0.2 * self.trees, 0.5, 10),
            (self._bush, 0.6 * self.bushes, 1.2, 14),
            (self._tuft, 1.2 * self.bushes, 0.2, 5),
            (self._rock, 0.3 * self.rocks, 0.9, 9),
            (self._stone, 0.25 * self.rocks, -1, 1),
            (_log, 0.08, 1.2, 5),
            (_post, 0.1, 0.3, 1.5),
            (_rails, 0.03, 1.5, 4),
            (_hut, 0.015, 7, 18),
            (_parked_car, 0.008, 2.5, 6),
        ):
            for distance in spots(rng, 0, self.course.lap, 0, density):
                offset = self.half_width + nearest + (farthest - nearest) * rng.random() ** 2
                x, z, heading = self.course.place(rng.choice([-1, 1]) * offset, distance)
                # On the inside of a bend, the place may be near another stretch of the trail.
                if self.course.clearance(x, z % _LENGTH) > self.half_width + 0.9 * nearest:
                    yield build(rng).put(x, z, heading + rng.normal(0, 0.2))

    def _land(self, rng: np.random.Generator) -> Iterator[Body]:
        """Flat grassland, with hills far to the sides."""
        for z in np.arange(0, _LENGTH, 20):
            land = Body("vegetation", 0, z)
            land.add(BOX, (0, -0.1, 0), (400, 0.1, 20.01), self.grass, Texture.LEAVES)
            # The hill lies beyond its body's z, so it is still in the haze when it first appears.
            x, size = (
                rng.choice([-1, 1]) * rng.uniform(40, 70),
                rng.uniform((30, 3, 30), (55, 22, 40)),
            )
            land.add(BALL, (x, -1, size[2] / 2), tuple(size), self.grass, Texture.LEAVES, (12, 12))
            yield land

    def _surface(self, rng: np.random.Generator) -> Iterator[Body]:
        """The verge and the trail on top of it, as chains of overlapping ellipses, and puddles."""
        dry_grass = tuple(np.add(self.grass, self.earth) * 0.55)
        for label, y, half_width, step, colour, texture in (
            ("sidewalk", -0.035, self.half_width + self.verge, 5.0, dry_grass, Texture.LEAVES),
            ("road", -0.015, self.half_width, 3.0, self.earth, Texture.ASPHALT),
        ):
            for index, distance in enumerate(np.arange(0, self.course.lap, step)):
                patch = Body(label, *self.course.place(rng.normal(0, 0.1), distance))
                # Neighbours differ in height, so that one lies clearly on top.
                middle = (0, y + 0.003 * (index % 3), 0)
                size = (2 * half_width * rng.uniform(0.9, 1.15), 0.01, 1.9 * step)
                patch.add(CYLINDER, middle, size, jitter(rng, colour, 0.03, 0.005), texture, (3, 3))
                yield patch
        for distance in spots(rng, 0, self.course.lap, 3, rng.uniform(0, 0.2)):
            puddle = Body("road", *self.course.place(rng.normal(0, self.half_width / 3), distance))
            for x, z, width in rng.uniform((-0.3, -0.6, 0.3), (0.3, 0.6, 1.0), (3, 3)):
                puddle.add(CYLINDER, (x, 0, z), (width, width / 100, 1.6 * width), _BARK, gloss=0.6)
            yield puddle

    def _traffic(self, rng: np.random.Generator) -> Iterator[Body]:
        """Everyone keeps to the robot's left, and comes towards it or overtakes it."""
        for distance in spots(rng, 0, self.course.lap, 2, 0.035 * self.people):
            kind, pace = (traffic.pedestrian, 1) if rng.random() < 0.65 else (traffic.cyclist, 3)
            offset, heading = -rng.uniform(0.6, self.half_width), np.pi * rng.integers(2)
            yield kind(rng, offset, distance, heading, pace * rng.uniform(0.8, 1.6))
        if self.half_width > _WIDE:
            speed = rng.uniform(2, 6)
            for distance in spots(rng, 0, self.course.lap - 8, 8, 0.012):
                yield traffic.car(rng, -1.5, distance, np.pi, speed)

    def _tree(self, rng: np.random.Generator) -> Body:
        return scenery.tree(rng, 0, 0, np.array(self.leaves), trunk_label="pole")

    def _sapling(self, rng: np.random.Generator) -> Body:
        """A thin, leaning trunk under a small crown."""
        body, height, girth = Body("vegetation"), rng.uniform(3, 7), rng.uniform(0.05, 0.2)
        bark, lean = jitter(rng, _BARK, 0.4, 0.05), rng.normal(0, 0.08)
        trunk, crown = (girth, height, girth), (height / 3, height / 4, height / 3)
        pose: dict[str, Any] = {"hang": -height / 2, "pitch": lean}
        body.add(CYLINDER, (0, -0.1, 0), trunk, bark, Texture.LEAVES, label="pole", **pose)
        for x, y, z in rng.uniform(-0.1, 0.1, (4, 3)) * height:
            middle = (x, 0.85 * height + 2 * y, z + lean * height)
            body.add(FOLIAGE, middle, crown, self.leaves, Texture.LEAVES)
        return body

    def _bush(self, rng: np.random.Generator) -> Body:
        body, colour = Body("vegetation"), np.array(jitter(rng, self.leaves, 0.15, 0.08))
        size = rng.uniform(0.6, 1.8) * rng.uniform(0.7, 1.2, 3)
        body.add(BALL, (0, size[1] / 4, 0), tuple(size * 0.7), colour * 0.7, Texture.LEAVES)
        body.add(FOLIAGE, (0, size[1] / 4, 0), tuple(size), colour, Texture.LEAVES)
        return body

    def _tuft(self, rng: np.random.Generator) -> Body:
        """Tall grass, which sways in the wind."""
        body, height = Body("vegetation", stride=2.0), rng.uniform(0.25, 0.8)
        blade, colour = (0.035, height, 0.02), jitter(rng, self.grass, 0.25, 0.08)
        for x, z in rng.normal(0, 0.06, (5, 2)):
            pose = {"hang": -height / 2, "pitch": 4 * z, "roll": -4 * x, "swing": 0.08}
            body.add(BOX, (x, -0.05, z), blade, colour, taper=(0.9, 0.9), **pose)
        return body

    def _rock(self, rng: np.random.Generator, width: float = 0.0) -> Body:
        body, width = Body("car"), width or log_uniform(rng, 0.3, 1.2)
        for shape in (BOX, BOX, BALL):
            size, (pitch, roll) = width * rng.uniform(0.6, 1, 3), rng.normal(0, 0.35, 2)
            middle, colour = rng.uniform(-0.1, 0.2, 3) * width, jitter(rng, self.stone, 0.1, 0.01)
            form = {"taper": (0.4, 0.4), "pitch": pitch, "roll": roll}
            body.add(shape, tuple(middle), tuple(size), colour, Texture.ASPHALT, (1, 1), **form)
        return body

    def _stone(self, rng: np.random.Generator) -> Body:
        """A rock that is small enough to drive over."""
        return self._rock(rng, rng.uniform(0.1, 0.25))


def any_trail(rng: np.random.Generator) -> Trail:
    """From a footpath to a track for cars, through open meadow or dense forest."""
    z = np.linspace(0, _LENGTH, 16)
    x = np.append(rng.uniform(-1, 1, len(z) - 2) * rng.uniform(2, 8), 0)
    return Trail(
        course=Course(np.column_stack([np.append(0, x), z]), rounding=3.0),
        half_width=rng.uniform(0.9, 2.6),
        verge=rng.uniform(0.3, 1.5),
        earth=jitter(rng, (0.34, 0.44, 0.52), 0.22, 0.06),
        grass=jitter(rng, (0.2, 0.43, 0.36), 0.2, 0.14),
        leaves=jitter(rng, (0.17, 0.37, 0.27), 0.2, 0.14),
        stone=jitter(rng, (0.48, 0.5, 0.52), 0.25, 0.04),
        trees=log_uniform(rng, 0.15, 2),
        bushes=log_uniform(rng, 0.6, 3),
        rocks=log_uniform(rng, 0.4, 2.5),
        people=log_uniform(rng, 0.6, 2.5),
    )


def _log(rng: np.random.Generator) -> Body:
    body, girth = Body("fence"), rng.uniform(0.15, 0.5)
    size, bark = (girth, rng.uniform(1.5, 3.5), girth), jitter(rng, _BARK, 0.3, 0.05)
    body.add(CYLINDER, (0, girth / 3, 0), size, bark, Texture.LEAVES, pitch=np.pi / 2)
    return body


def _post(rng: np.random.Generator) -> Body:
    """Half of the posts carry a waymark."""
    body, height, girth = Body("pole"), rng.uniform(0.7, 1.8), rng.uniform(0.05, 0.13)
    body.add(BOX, (0, height / 2 - 0.05, 0), (girth, height, girth), jitter(rng, _BARK, 0.5, 0.1))
    if rng.random() < 0.5:
        board = (rng.uniform(0.25, 0.55), rng.uniform(0.15, 0.4), girth + 0.02)
        body.add(BOX, (0, height - 0.15, 0), board, paint(rng, 1.0) * 1.3, label="sign")
    return body


def _rails(rng: np.random.Generator) -> Body:
    """A stretch of post-and-rail fence."""
    body, colour = Body("fence"), jitter(rng, _BARK, 0.5, 0.05)
    for along in (-3, -1, 1, 3):
        body.add(BOX, (0, 0.55, along), (0.1, 1.2, 0.1), colour)
    for height in (0.5, 1.0):
        body.add(BOX, (0, height, 0), (0.05, 0.12, 6.2), colour)
    return body


def _hut(rng: np.random.Generator) -> Body:
    body, (width, length) = Body("building"), rng.uniform(3, 6, 2)
    walls, roof = (width, 2.8, length), (width + 0.5, 1.6, length + 0.5)
    body.add(BOX, (0, 1.3, 0), walls, paint(rng, 0.5), Texture.FACADE_A, (width, 5.6))
    body.add(BOX, (0, 3.5, 0), roof, paint(rng, 0.5) * 0.6, Texture.BRICKS, taper=(0.98, 0))
    return body


def _parked_car(rng: np.random.Generator) -> Body:
    return traffic.car(rng, 0, 0, 0, 0)
