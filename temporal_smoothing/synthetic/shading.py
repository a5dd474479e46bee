"""The colour of each pixel, from texture, sun, shadow, sky and haze.

Apart from haze, a point has the same colour from every viewpoint, as flow and stereo assume.
"""

import math
from typing import NamedTuple

import numpy as np

from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.synthetic.camera import Camera
from temporal_smoothing.synthetic.parts import CLASSES, CYLINDER
from temporal_smoothing.synthetic.raster import CURVED, FACES, SKY, rasterise
from temporal_smoothing.synthetic.textures import Texture, look_up
from temporal_smoothing.synthetic.vectors import (
    Vector,
    as_tuples,
    dot,
    mix,
    plus,
    rotate,
    times,
    unrotate,
)

_SHADOW_SIDE = 640
_SHADOW_TEXELS_A_METRE = 8.0
_SHADOW_LIFT = 0.14  # shadows are looked up this far off a surface, or it would shade itself
_GROUND_LEVEL = 0.05  # parts whose centre is lower than this cast no shadow
_CEILING = CLASSES.index("sky")  # casts no shadow, so that the sun can stand in for its lamps
_CLOUDS = int(Texture.CLOUDS)


class Light(NamedTuple):
    """Colours are BGR in 0..1."""

    azimuth: float
    elevation: float
    sun: Vector
    ambient: Vector
    zenith: Vector
    horizon: Vector
    visibility: float  # metres at which haze takes half of the contrast


def render(
    parts: np.ndarray,
    poses: np.ndarray,
    textures: np.ndarray,
    light: Light,
    camera: Camera,
    sight: float,
) -> np.ndarray:
    """Float BGR in 0..1, from four samples a pixel. Haze hides everything beyond `sight` metres."""
    sun = _sun_camera(light, camera)
    casters = np.flatnonzero((poses[:, 1, 3] > _GROUND_LEVEL) & (parts["label"] != _CEILING))
    shadows, _ = rasterise(
        parts.take(casters), sun.sees(poses[casters]), sun.size, sun.focal, perspective=False
    )
    width, height = camera.size
    seen = camera.sees(poses)
    depth, surfaces = rasterise(parts, seen, (2 * width, 2 * height), 2 * camera.focal)
    image = np.zeros((height, width, 3), np.float32)
    view = (camera.focal, as_tuples(camera.pose), as_tuples(sun.sees(camera.pose)), sight)
    _shade(parts, seen, textures, light, view, shadows, depth, surfaces, image)
    return image


def _sun_camera(light: Light, camera: Camera) -> Camera:
    """The view from the sun, for a shadow map of the area ahead of `camera`.

    It moves by whole texels, so that the edges of shadows do not flicker.
    """
    size = (_SHADOW_SIDE, _SHADOW_SIDE)
    angles = (light.azimuth + np.pi, -light.elevation, 0.0)
    sun = Camera.at((0, 0, 0), angles, size, _SHADOW_TEXELS_A_METRE)
    centre = sun.pose[:, :3].T @ (camera.pose @ (0, 0, 30, 1)) - (0, 0, 150)
    return sun.moved(np.round(centre * sun.focal) / sun.focal)


@kernel
def _normal(part: np.record, face: int, point: Vector) -> Vector:
    """The unit normal, in the part's coordinates. A glossy part is shaded as if it were convex."""
    half_x, half_y, half_z = part.half[0], part.half[1], part.half[2]
    side = -1.0 if face & 1 else 1.0
    if face == CURVED:
        y = 0.0 if part.shape == CYLINDER else point[1] / half_y**2
        normal = (point[0] / half_x**2, y, point[2] / half_z**2)
    elif face < 2:
        normal = (side, part.taper[0] * half_x / (2 * half_y), 0.0)
    elif face < 4:
        normal = (0.0, side, 0.0)
    else:
        normal = (0.0, part.taper[1] * half_z / (2 * half_y), side)
    if part.gloss:
        bulge = ((point[0] / half_x) ** 5, (point[1] / half_y) ** 3, (point[2] / half_z) ** 5)
        normal = plus(normal, bulge, 0.8)
    return times(normal, 1 / math.sqrt(dot(normal, normal)))


@kernel
def _flatten(vector: Vector, normal: Vector) -> tuple[float, float]:
    """Project a vector onto the two axes that lie most nearly in the surface."""
    if abs(normal[1]) > 0.85:
        return vector[0], vector[2]
    return (vector[2] if abs(normal[0]) > abs(normal[2]) else vector[0]), vector[1]


@inlined
def _sunlit(shadows: np.ndarray, point: Vector) -> float:
    """The share of sunlight that reaches a point, which is given in the sun's coordinates.

    Shadows fade out towards the edge of the shadow map.
    """
    x, y = point[0] * _SHADOW_TEXELS_A_METRE, -point[1] * _SHADOW_TEXELS_A_METRE
    centre = (_SHADOW_SIDE - 1) / 2
    margin = centre - 1 - max(abs(x), abs(y))
    if not margin > 0:
        return 1.0
    column, row = int(x + centre), int(y + centre)
    across, down = x + centre - column, y + centre - row
    shade = (
        (shadows[row, column] < point[2]) * (1 - down) * (1 - across)
        + (shadows[row, column + 1] < point[2]) * (1 - down) * across
        + (shadows[row + 1, column] < point[2]) * down * (1 - across)
        + (shadows[row + 1, column + 1] < point[2]) * down * across
    )
    return 1 - shade * min(margin / 80, 1.0)


@inlined
def _sky(textures: np.ndarray, light: Light, direction: Vector) -> Vector:
    x, y, z = times(direction, 1 / math.sqrt(dot(direction, direction)))
    y = max(y, 0.0)
    cloud, _ = look_up(textures, _CLOUDS, 0.2 * x / (y + 0.2), 0.2 * z / (y + 0.2), 0.0, 0.0)
    clear = mix(light.horizon, light.zenith, min(2.5 * y, 1.0))
    white = 1.05 * max(light.horizon)
    return mix(clear, (white, white, white), cloud * min(8 * y, 1.0))


@inlined
def _surface(
    part: np.record,
    face: int,
    axes: tuple,
    ray: Vector,
    depth: float,
    textures: np.ndarray,
    light: Light,
    view: tuple,
    shadows: np.ndarray,
) -> Vector:
    focal, to_world, to_sun, sight = view
    point = times(ray, depth)
    own_point, own_ray = unrotate(axes, plus(point, axes[3], -1.0)), unrotate(axes, ray)
    own_normal = _normal(part, face, own_point)
    normal = rotate(axes, own_normal)

    # The texture is averaged over the pixel's footprint on the surface. These are its two sides.
    slant = -1 / min(dot(normal, ray), -0.01)
    right = plus(unrotate(axes, (1.0, 0.0, 0.0)), own_ray, normal[0] * slant)
    up = plus(unrotate(axes, (0.0, 1.0, 0.0)), own_ray, normal[1] * slant)
    (right_u, right_v), (up_u, up_v) = _flatten(right, own_normal), _flatten(up, own_normal)
    u, v = _flatten(plus(own_point, (part.half[0], part.half[1], part.half[2]), 1.0), own_normal)
    gain, mirror = look_up(
        textures,
        part.texture,
        u / part.tile[0],
        v / part.tile[1],
        max(abs(right_u), abs(up_u)) * depth / focal / part.tile[0],
        max(abs(right_v), abs(up_v)) * depth / focal / part.tile[1],
    )

    sun = -rotate(to_sun, normal)[2]
    if sun > 0:
        lifted = plus(point, normal, _SHADOW_LIFT)
        sun *= _sunlit(shadows, plus(rotate(to_sun, lifted), to_sun[3], 1.0))
    facing_x, upward, _ = rotate(to_world, normal)
    skylight = 0.82 + 0.2 * upward + 0.07 * facing_x
    lit = plus(times(light.ambient, skylight), light.sun, max(sun, 0.0))
    colour = (part.colour[0] * lit[0], part.colour[1] * lit[1], part.colour[2] * lit[2])
    sheen = mirror + part.gloss * max(upward, 0.0) ** 2
    colour = plus(times(colour, gain), light.horizon, sheen * 0.8)

    distance = depth * math.sqrt(dot(ray, ray))
    haze = distance / (distance + light.visibility) + (distance / sight) ** 4
    return mix(colour, light.horizon, min(haze, 1.0))


@kernel
def _shade(
    parts: np.ndarray,
    poses: np.ndarray,
    textures: np.ndarray,
    light: Light,
    view: tuple,
    shadows: np.ndarray,
    depth: np.ndarray,
    surfaces: np.ndarray,
    image: np.ndarray,
) -> None:
    """Shade each surface in a pixel once, at the middle of the samples that see it."""
    rows, columns = image.shape[:2]
    focal, to_world = view[:2]
    for row in range(rows):
        for column in range(columns):
            done = 0
            for first in range(4):
                if done >> first & 1:
                    continue
                surface = surfaces[2 * row + (first >> 1), 2 * column + (first & 1)]
                count = x = y = inverse_depth = 0.0
                for sample in range(first, 4):
                    fine_y, fine_x = 2 * row + (sample >> 1), 2 * column + (sample & 1)
                    if surfaces[fine_y, fine_x] == surface:
                        done |= 1 << sample
                        count, x, y = count + 1, x + fine_x, y + fine_y
                        inverse_depth += 1 / depth[fine_y, fine_x]
                ray = (
                    (x / count + 0.5 - columns) / (2 * focal),
                    (rows - 0.5 - y / count) / (2 * focal),
                    1.0,
                )
                if surface == SKY:
                    colour = _sky(textures, light, rotate(to_world, ray))
                else:
                    at, face = divmod(surface, FACES)
                    axes = (
                        (poses[at, 0, 0], poses[at, 1, 0], poses[at, 2, 0]),
                        (poses[at, 0, 1], poses[at, 1, 1], poses[at, 2, 1]),
                        (poses[at, 0, 2], poses[at, 1, 2], poses[at, 2, 2]),
                        (poses[at, 0, 3], poses[at, 1, 3], poses[at, 2, 3]),
                    )
                    distance = count / inverse_depth
                    colour = _surface(
                        parts[at], face, axes, ray, distance, textures, light, view, shadows
                    )
                for channel in range(3):
                    image[row, column, channel] += colour[channel] * count / 4
