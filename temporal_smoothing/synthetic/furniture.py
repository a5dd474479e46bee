"""What stands in a room or hangs on its walls, built from parts.

Each is built around the origin with its back to -z. `indoor.py` then moves it to its place.
"""

from itertools import product

import numpy as np

from temporal_smoothing.synthetic import traffic
from temporal_smoothing.synthetic.chance import jitter, paint
from temporal_smoothing.synthetic.parts import BALL, BOX, CYLINDER, FOLIAGE, Body
from temporal_smoothing.synthetic.textures import Texture

_WOOD = (0.3, 0.48, 0.66)
_CARDBOARD = (0.36, 0.53, 0.68)
_STEEL = (0.62, 0.6, 0.6)


def table(rng: np.random.Generator) -> Body:
    """Half of the tables carry a screen."""
    body = Body("car")
    width, depth, height = rng.uniform((0.8, 0.55, 0.65), (1.4, 0.75, 0.8))
    body.add(BOX, (0, height, 0), (width, 0.05, depth), _finish(rng), gloss=0.05)
    _legs(rng, body, width, depth, height)
    if rng.random() < 0.5:
        body.add(BOX, (0, height + 0.3, -0.1), (0.55, 0.33, 0.04), (0.1, 0.1, 0.1))
        body.add(BOX, (0, height + 0.1, -0.13), (0.08, 0.2, 0.03), _STEEL)
    return body


def chair(rng: np.random.Generator) -> Body:
    body, colour, back = Body("car"), paint(rng, 0.9), rng.uniform(0.2, 0.42)
    body.add(BOX, (0, 0.45, 0), (0.44, 0.06, 0.44), colour, Texture.CLOTH)
    body.add(BOX, (0, 0.9 - back / 2, -0.21), (0.44, back, 0.05), colour, Texture.CLOTH)
    _legs(rng, body, 0.44, 0.44, 0.45, rear_height=0.8)
    return body


def boxes(rng: np.random.Generator) -> Body:
    """A stack of one to three."""
    body, floor = Body("car"), 0.0
    for width in sorted(rng.uniform(0.2, 0.65, rng.integers(1, 4)), reverse=True):
        floor += _box(rng, body, (rng.normal(0, 0.02), floor, 0), width)
    return body


def plant(rng: np.random.Generator) -> Body:
    body, leaves = Body("vegetation"), jitter(rng, (0.17, 0.42, 0.22), 0.25, 0.15)
    pot, height = rng.uniform(0.22, 0.38), rng.uniform(0.5, 1.2)
    body.add(CYLINDER, (0, pot / 2, 0), (pot, pot, pot), paint(rng, 0.5))
    body.add(FOLIAGE, (0, pot + height / 2, 0), (0.55, height, 0.55), leaves, Texture.LEAVES)
    for pitch, roll in rng.uniform(-0.3, 0.3, (7, 2)):
        leaf, shade = (0.08, height * 1.1, 0.08), jitter(rng, leaves, 0.2, 0.03)
        body.add(BALL, (0, pot, 0), leaf, shade, hang=-height / 2, pitch=pitch, roll=roll)
    return body


def person(rng: np.random.Generator) -> Body:
    return traffic.pedestrian(rng, 0, 0, 0, 0)


def stand(rng: np.random.Generator) -> Body:
    """A thin post on a foot. Half of them hold a notice."""
    body, height, colour = Body("pole"), rng.uniform(0.8, 1.6), paint(rng, 0.3)
    body.add(CYLINDER, (0, 0.02, 0), (0.32, 0.04, 0.32), colour)
    body.add(CYLINDER, (0, height / 2, 0), (0.045, height, 0.045), colour)
    if rng.random() < 0.5:
        _notice(rng, body, height, rng.uniform(0.25, 0.4), 0.06)
    return body


def rug(rng: np.random.Generator) -> Body:
    body, (width, length) = Body("sidewalk"), rng.uniform(0.8, 1.7, 2)
    # Rugs differ in thickness, so that one lies clearly on top where two overlap.
    size = (width, rng.uniform(0.01, 0.03), length)
    body.add(BOX, (0, 0, 0), size, paint(rng) * 0.8, Texture.CLOTH, (0.9, 0.9))
    return body


def shelves(rng: np.random.Generator, height: float = 1.9) -> Body:
    body, colour, spacing = Body("fence"), paint(rng), height / rng.integers(3, 6)
    for x, z in product((-0.7, 0.7), (-0.2, 0.2)):
        body.add(BOX, (x, height / 2, z), (0.05, height, 0.05), colour * 0.8)
    for y in np.arange(0.1, height - 0.3, spacing):
        body.add(BOX, (0, y, 0), (1.4, 0.06, 0.44), colour)
        for x in (-0.44, 0, 0.44):
            if rng.random() < 0.6:
                _box(rng, body, (x, y + 0.03, 0), rng.uniform(0.2, min(0.4, spacing - 0.1)))
    return body


def rack(rng: np.random.Generator) -> Body:
    """A warehouse's tall shelves."""
    return shelves(rng, rng.uniform(2.6, 3.8))


def door(rng: np.random.Generator) -> Body:
    body = Body("fence")
    body.add(BOX, (0, 1.05, 0), (1.04, 2.1, 0.06), paint(rng, 0.2))
    body.add(BOX, (0, 1.01, 0), (0.88, 2.02, 0.08), _finish(rng))
    body.add(BOX, (0.32, 1.0, 0.07), (0.14, 0.03, 0.04), _STEEL)
    if rng.random() < 0.4:
        body.add(BOX, (0, 1.5, 0), (0.4, 0.6, 0.09), _STEEL, Texture.GLAZING, (0.4, 0.6))
    return body


def picture(rng: np.random.Generator) -> Body:
    body = Body("sign")
    _notice(rng, body, rng.uniform(1.0, 1.8), rng.uniform(0.25, 0.8), 0.04)
    return body


def window(rng: np.random.Generator) -> Body:
    body, size = Body("building"), (1.1, rng.uniform(0.8, 1.3))
    body.add(BOX, (0, 1.6, 0), (*size, 0.05), paint(rng, 0.1), Texture.GLAZING, size)
    return body


def _finish(rng: np.random.Generator) -> np.ndarray:
    """Wood or paint."""
    return np.array(jitter(rng, _WOOD, 0.3, 0.05)) if rng.random() < 0.5 else paint(rng, 0.5)


def _legs(
    rng: np.random.Generator,
    body: Body,
    width: float,
    depth: float,
    height: float,
    rear_height: float = 0.0,
) -> None:
    girth, colour = rng.uniform(0.02, 0.05), _finish(rng) * 0.7
    for side, (end, top) in product((-1, 1), ((1, height), (-1, rear_height or height))):
        middle = (side * (width / 2 - 0.03), top / 2, end * (depth / 2 - 0.03))
        body.add(CYLINDER, middle, (girth, top, girth), colour, label="pole")


def _box(rng: np.random.Generator, body: Body, base: tuple, width: float) -> float:
    """Add a taped box that stands on `base`, and return its height."""
    height, depth = width * rng.uniform(0.6, 1, 2)
    colour = jitter(rng, _CARDBOARD, 0.15, 0.03) if rng.random() < 0.7 else paint(rng)
    middle = (base[0], base[1] + height / 2, base[2])
    body.add(BOX, middle, (width, height, depth), colour, label="car")
    tape = (0.05, height + 0.004, depth + 0.004)
    body.add(BOX, middle, tape, np.multiply(colour, 0.75), label="car")
    return height


def _notice(rng: np.random.Generator, body: Body, y: float, width: float, thickness: float) -> None:
    """Add a frame with a patterned sheet in it."""
    height = width * rng.uniform(0.6, 1.3)
    body.add(BOX, (0, y, 0), (width, height, thickness), paint(rng), label="sign")
    sheet = (width * 0.8, height * 0.8, thickness + 0.01)
    body.add(BOX, (0, y, 0), sheet, paint(rng, 1.0) * 1.3, Texture.LEAVES, label="sign")
