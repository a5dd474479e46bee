"""What stands beside the road, built from parts. `side` is -1 on the left and 1 on the right."""

import numpy as np

from temporal_smoothing.synthetic.chance import paint
from temporal_smoothing.synthetic.parts import BALL, BOX, CYLINDER, FOLIAGE, Body
from temporal_smoothing.synthetic.textures import FACADES, Texture

_WALLS = np.array(
    [
        (0.33, 0.42, 0.66),
        (0.66, 0.8, 0.88),
        (0.8, 0.82, 0.83),
        (0.45, 0.62, 0.78),
        (0.36, 0.42, 0.52),
        (0.68, 0.64, 0.58),
    ]
)
_WHITE = (0.95, 0.95, 0.95)


def building(
    rng: np.random.Generator, x: float, z: float, side: int, length: float, floors: int, tint: float
) -> Body:
    """Its front is at `x` and starts at `z`. `tint` mixes paint into the colour of masonry."""
    bay = length / max(round(length / rng.uniform(2.4, 3.2)), 1)
    storey, depth = rng.uniform(2.8, 3.3), 4 * bay
    height, tile = floors * storey, (2 * bay, 2 * storey)
    colour = (1 - tint) * rng.choice(_WALLS) + tint * paint(rng)
    body = Body("building", x + side * depth / 2, z + length / 2)
    body.add(BOX, (0, height / 2, 0), (depth, height, length), colour, rng.choice(FACADES), tile)
    body.add(BOX, (0, height, 0), (depth + 0.5, 0.3, length + 0.3), colour * 0.5 + 0.4)
    front = -side * depth / 2
    if rng.random() < 0.6:
        roof, tiles = (depth + 0.4, 3.0, length + 0.2), rng.choice(_WALLS) * 0.55
        hips = (0.98, rng.choice([0.0, 0.4]))
        body.add(BOX, (0, height + 1.6, 0), roof, tiles, Texture.BRICKS, (4, 4), taper=hips)
        chimney = (front / 2, height + 2.2, length * 0.25)
        body.add(BOX, chimney, (0.7, 2.2, 1.0), colour * 0.8, Texture.BRICKS)
    if rng.random() < 0.5:
        trim, shop = paint(rng, 0.7), (0.3, storey, length - 0.1)
        body.add(BOX, (front, storey / 2, 0), shop, trim, Texture.SHOP, (2 * bay, storey))
        awning = (rng.choice([0.5, 2.2]), 0.5, length * 0.8)
        body.add(BOX, (front, storey, 0), awning, trim, Texture.CLOTH, taper=(0.7, 0))
    else:
        body.add(BOX, (front, 0.35, 0), (0.12, 0.7, length - 0.1), colour * 0.65, Texture.BRICKS)
        body.add(BOX, (front, 1.15, bay / 2 - length / 2), (0.2, 2.3, bay * 0.7), paint(rng) * 0.6)
    return body


def tree(
    rng: np.random.Generator, x: float, z: float, leaves: np.ndarray, trunk_label: str = ""
) -> Body:
    body = Body("vegetation", x, z, heading=rng.uniform(0, 2 * np.pi))
    trunk, crown, girth = rng.uniform(2.6, 3.6), rng.uniform(1.3, 2.3), rng.uniform(0.2, 0.42)
    bark, colour = (0.2, 0.27, 0.33), leaves * rng.uniform(0.88, 1.12, 3)
    stem = (girth, trunk * 1.2, girth)
    body.add(CYLINDER, (0, trunk * 0.6, 0), stem, bark, Texture.LEAVES, label=trunk_label)
    centre = np.array([0, trunk + crown, 0])
    body.add(BALL, tuple(centre), (1.15 * crown,) * 3, colour * 0.7, Texture.LEAVES, (4, 4))
    for direction in rng.normal(size=(14, 3)):
        place = centre + direction / np.linalg.norm(direction) * crown * (0.6, 0.7, 0.6)
        size, shade = crown * rng.uniform(0.8, 1.2), colour * rng.uniform(0.85, 1.2)
        body.add(FOLIAGE, tuple(place), (size, size * 0.8, size), shade, Texture.LEAVES, (4, 4))
    return body


def hedge(rng: np.random.Generator, x: float, z: float, length: float, leaves: np.ndarray) -> Body:
    body = Body("vegetation", x, z)
    for along in np.arange(0.8, length - 0.5, 1.3):
        height = rng.uniform(1.6, 2.6)
        for shape, scale in ((BALL, 0.85), (FOLIAGE, 1.0)):
            size = (1.4 * scale, height * scale, 2.2 * scale)
            body.add(shape, (0, 0.6, along), size, leaves * scale, Texture.LEAVES, (3, 3))
    return body


def fence(rng: np.random.Generator, x: float, z: float, length: float) -> Body:
    body = Body("fence", x, z)
    colour = np.array([_WHITE, (0.25, 0.38, 0.52), (0.16, 0.17, 0.15)][rng.integers(3)])
    height, spacing, cover = rng.uniform(1.1, 1.8), rng.uniform(0.25, 0.35), rng.uniform(0.3, 0.9)
    for along in np.arange(0, length, spacing):
        picket = (0.05, height, spacing * cover)
        body.add(BOX, (0, height / 2, along), picket, colour * rng.uniform(0.85, 1))
    for share in (0.3, 0.85):
        body.add(BOX, (0, height * share, length / 2), (0.07, 0.08, length), colour * 0.8)
    return body


def lamp(rng: np.random.Generator, x: float, z: float, side: int) -> Body:
    body = Body("pole", x, z)
    height, girth, colour = rng.uniform(5.5, 7), rng.uniform(0.11, 0.18), paint(rng, 0.15) * 0.6
    body.add(CYLINDER, (0, height / 2, 0), (girth, height, girth), colour)
    body.add(CYLINDER, (0, 0.55, 0), (girth * 1.5, 1.1, girth * 1.5), colour)
    body.add(CYLINDER, (0, height, 0), (0.08, 1.5, 0.08), colour, hang=-0.72, roll=side * 1.35)
    body.add(BALL, (-side * 1.6, height + 0.3, 0), (0.75, 0.2, 0.32), (0.8, 0.8, 0.8))
    return body


def sign(rng: np.random.Generator, x: float, z: float) -> Body:
    """A round, triangular or square sign on a pole."""
    body = Body("sign", x, z, heading=rng.normal(0, 0.15))
    height, size = rng.uniform(2.3, 3.0), rng.uniform(0.7, 1.0)
    body.add(CYLINDER, (0, height / 2, 0), (0.08, height, 0.08), (0.5, 0.5, 0.5), label="pole")
    colour = [(0.12, 0.1, 0.9), (0.85, 0.4, 0.08), (0.1, 0.8, 1.0)][rng.integers(3)]
    kind = rng.integers(3)
    for scale, thickness, shade in ((1, 0.09, colour), (0.62, 0.1, _WHITE), (0.25, 0.11, colour)):
        width = size * scale
        if kind == 0:
            body.add(CYLINDER, (0, height, 0), (width, thickness, width), shade, pitch=np.pi / 2)
        elif kind == 1:
            centre = (0, height + width / 6, 0)
            body.add(BOX, centre, (width * 1.15, width, thickness), shade, taper=(1, 0))
        else:
            body.add(BOX, (0, height, 0), (width, width, thickness), shade)
    return body
