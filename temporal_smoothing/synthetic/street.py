"""The plan of a street: blocks of road, sidewalks and plots, and the traffic on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from temporal_smoothing.synthetic import scenery, traffic
from temporal_smoothing.synthetic.chance import spots
from temporal_smoothing.synthetic.parts import BOX, STREET_LENGTH, Body
from temporal_smoothing.synthetic.textures import Texture
from temporal_smoothing.synthetic.vectors import Vector

LANE = 1.6  # from the centre line to the middle of a lane
CYCLE_LANE = 3.7
_BLOCK = 80.0
_SIDE_STREET = 9.0  # the width of the side street at the end of each block
_LAND = 200.0  # metres of ground to either side
_KERB_HEIGHT = 0.12


@dataclass(frozen=True)
class Street:
    """Colours are BGR in 0..1. Densities are 1 on an ordinary street."""

    asphalt: Vector = (0.42, 0.41, 0.41)
    paving: Vector = (0.55, 0.58, 0.61)
    leaves: Vector = (0.19, 0.41, 0.31)
    tint: float = 0.1
    sidewalk: float = 3.2
    parking: tuple[bool, bool] = (True, False)  # left and right
    built: float = 0.72  # the share of plots with a building at the front
    floors: int = 3
    trees: float = 1.0
    people: float = 1.0
    cars: float = 1.0
    crossing: float = 0.0  # the density of traffic that crosses the road
    first_junction: float = 58.0

    def kerb(self, side: int) -> float:
        """How far that side's kerb is from the centre line."""
        return 4.3 + 2.1 * self.parking[side > 0]

    def bodies(self, rng: np.random.Generator, speed: float, headway: float) -> Iterator[Body]:
        """Everything on the street.

        Cars in the camera's lane drive at `speed`, and the first is `headway` metres ahead.
        """
        for start in np.arange(0, STREET_LENGTH, _BLOCK) + self.first_junction + _SIDE_STREET:
            yield from self._road(rng, start)
            for side in (-1, 1):
                yield self._ground(start, side)
                yield from self._plots(rng, start, side)
                yield from self._kerbside(rng, start, side)
        yield from self._traffic(rng, speed, headway)

    def _road(self, rng: np.random.Generator, start: float) -> Iterator[Body]:
        road = Body("road", 0, start + _BLOCK / 2)
        slab = (2 * _LAND, 0.1, _BLOCK + 0.01)
        road.add(BOX, (0, -0.05, 0), slab, self.asphalt, Texture.ASPHALT, (5, 8))
        end = _BLOCK / 2 - _SIDE_STREET

        def mark(x: float, z: float, width: float, length: float) -> None:
            road.add(BOX, (x, 0, z), (width, 0.006, length), (0.85, 0.87, 0.87), Texture.ASPHALT)

        for z in np.arange(2 - _BLOCK / 2, end - 6, 6):
            mark(0, z, 0.14, 2.6)
            for side in (-1, 1):
                mark(side * (CYCLE_LANE - 0.55), z + 1, 0.1, 6.01)
        for x in np.arange(0.6 - self.kerb(-1), self.kerb(1) - 0.3, 1.0):
            mark(x, end - 2.5, 0.5, 3.2)
        yield road

        junction = start + _BLOCK - _SIDE_STREET / 2
        for side in (-1, 1):
            speed = rng.uniform(4, 14)
            for x in spots(rng, -55, 55, 7, 0.03 * self.crossing):
                yield traffic.car(rng, x, junction - side * 2, side * np.pi / 2, speed)

    def _ground(self, start: float, side: int) -> Body:
        length, kerb, height = _BLOCK - _SIDE_STREET, self.kerb(side), 2 * _KERB_HEIGHT
        ground = Body("sidewalk", side * kerb, start + length / 2)
        stone, edge = np.add(self.paving, 0.1), (0.2, height + 0.02, length + 0.02)
        ground.add(BOX, (side * 0.09, 0, 0), edge, stone, Texture.PAVING, (8, 8))
        walk = (self.sidewalk, height, length)
        ground.add(BOX, (side * walk[0] / 2, 0, 0), walk, self.paving, Texture.PAVING, (4, 4))
        middle, lawn = (side * (walk[0] + _LAND / 2), 0, 0), (_LAND, height, length)
        ground.add(BOX, middle, lawn, self.leaves, Texture.LEAVES, label="vegetation")
        return ground

    def _plots(self, rng: np.random.Generator, start: float, side: int) -> Iterator[Body]:
        front, leaves = side * (self.kerb(side) + self.sidewalk), np.array(self.leaves)
        lengths = rng.uniform(1, 1.8, 6)
        lengths *= (_BLOCK - _SIDE_STREET) / lengths.sum()
        for z, length in zip(start + np.cumsum(lengths) - lengths, lengths, strict=True):
            floors = max(self.floors + int(rng.integers(-1, 2)), 1)
            if rng.random() < self.built:
                x = front + side * rng.uniform(0, 0.15)
                yield scenery.building(rng, x, z, side, length, floors, self.tint)
                continue
            if rng.random() < 0.7:
                yield scenery.fence(rng, front, z, length)
            else:
                yield scenery.hedge(rng, front + side * 0.6, z, length, leaves)
            for along in spots(rng, z + 1, z + length, 3, 0.25 * self.trees):
                yield scenery.tree(rng, front + side * rng.uniform(1.5, 6), along, leaves)
            if rng.random() < self.built + 0.2:
                x = front + side * rng.uniform(7, 20)
                yield scenery.building(rng, x, z, side, length, floors, self.tint)

    def _kerbside(self, rng: np.random.Generator, start: float, side: int) -> Iterator[Body]:
        end, kerb = start + _BLOCK - _SIDE_STREET, side * self.kerb(side)
        for z in spots(rng, start + 1, end, 3, 0.3):
            kind = rng.uniform(0, 2 + self.trees)
            if kind < 1:
                yield scenery.lamp(rng, kerb + side * 0.4, z, side)
            elif kind < 2:
                yield scenery.sign(rng, kerb + side * 0.5, z)
            else:
                yield scenery.tree(rng, kerb + side * 0.6, z, np.array(self.leaves))
        if self.parking[side > 0]:
            for z in spots(rng, start + 3, end - 7, 5.5, 0.2 * self.cars):
                yield traffic.car(rng, kerb - side * 1.1, z, np.pi * (side < 0), 0.0)

    def _traffic(self, rng: np.random.Generator, speed: float, headway: float) -> Iterator[Body]:
        for z in [headway, *spots(rng, headway + 9, STREET_LENGTH - 15, 9, 0.02 * self.cars)]:
            yield traffic.car(rng, LANE + rng.normal(0, 0.1), z, 0.0, speed)
        oncoming = rng.uniform(5, 9) + speed / 3
        for z in spots(rng, 0, STREET_LENGTH - 8, 8, 0.04 * self.cars):
            yield traffic.car(rng, -LANE + rng.normal(0, 0.1), z, np.pi, oncoming)
        for side in (-1, 1):
            pace = rng.uniform(3, 5.5)
            for z in spots(rng, 8, STREET_LENGTH - 4, 4, 0.025 * self.people):
                yield traffic.cyclist(rng, side * CYCLE_LANE, z, np.pi * (side < 0), pace)
            for z in spots(rng, 0, STREET_LENGTH, 1, 0.13 * self.people):
                x = side * (self.kerb(side) + rng.uniform(1.1, self.sidewalk - 0.5))
                yield traffic.pedestrian(rng, x, z, np.pi * rng.integers(2), rng.uniform(0.8, 1.7))
            for z in spots(rng, 4, STREET_LENGTH, 1, 0.03 * self.crossing):
                kind, pace = (traffic.pedestrian, 1) if rng.random() < 0.7 else (traffic.cyclist, 3)
                x = -side * pace * rng.uniform(-2, 9)
                yield kind(rng, x, z, side * np.pi / 2, pace * rng.uniform(1, 2))
