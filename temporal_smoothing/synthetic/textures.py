"""Procedural textures that tile, and their filtered look-up.

A texel has two channels: a gain on the part's own colour, and how much sky it mirrors.
Each texture is stored as a rip-map: copies that are halved along u and v independently. A road
seen at a low angle can then be blurred along its length and stay sharp across its width.
"""

import math
from enum import IntEnum

import cv2
import numpy as np

from temporal_smoothing.kernels.compute import inlined, kernel

SIDE = 256
_LEVELS = 8


class Texture(IntEnum):
    PLAIN = 0
    ASPHALT = 1
    PAVING = 2
    LEAVES = 3
    CLOUDS = 4
    CLOTH = 5
    BRICKS = 6
    GLAZING = 7
    SHOP = 8
    FACADE_A = 9
    FACADE_B = 10
    FACADE_C = 11


FACADES = (Texture.FACADE_A, Texture.FACADE_B, Texture.FACADE_C)


def make_textures(rng: np.random.Generator, grain: float) -> np.ndarray:
    """The rip-maps of every `Texture`; `grain` scales the contrast of their noise."""
    cracks = np.exp(-((12 * _noise(rng, 1.8)) ** 2)) * (_noise(rng, 2.0) > 0.5)
    stripes = np.sin(np.arange(SIDE) * 2 * np.pi * rng.integers(2, 12) / SIDE)[:, None]
    gains = {
        Texture.PLAIN: 1 + 0.05 * grain * _noise(rng, 1.3),
        Texture.ASPHALT: 1 + grain * (0.09 * _noise(rng, rng.uniform(0.5, 0.9)) - 0.2 * cracks),
        Texture.PAVING: _masonry(rng, 8, 8, 0.7) + 0.07 * grain * _noise(rng, 0.9),
        Texture.LEAVES: np.exp(0.33 * _noise(rng, 0.7, blur=1.5)),
        Texture.CLOUDS: np.clip(0.45 * _noise(rng, 1.7) + rng.uniform(-0.1, 0.4), 0, 1),
        Texture.CLOTH: 1 + 0.15 * grain * _noise(rng, 1.5) + rng.uniform(0, 0.2) * stripes,
        Texture.BRICKS: _masonry(rng, 16, 8, 0.75) + 0.08 * grain * _noise(rng, 1.0),
    }
    textures = {name: np.dstack([gain, np.zeros_like(gain)]) for name, gain in gains.items()}
    textures[Texture.GLAZING] = _windows(rng, gains[Texture.PLAIN], 1, (0.9, 0.86), frames=False)
    textures[Texture.SHOP] = _windows(rng, gains[Texture.PLAIN], 2, (0.82, 0.7), floors=1)
    walls = (_masonry(rng, 64, 16, 0.85), np.ones((SIDE, SIDE)), _masonry(rng, 8, 4, 0.8))
    for name, wall in zip(FACADES, walls, strict=True):
        weathered = wall + 0.06 * grain * _noise(rng, 1.0)
        textures[name] = _windows(rng, weathered, 2, tuple(rng.uniform(0.36, 0.66, 2)), floors=2)
    return np.stack([_rip_map(textures[name].astype(np.float32)) for name in Texture])


def _noise(rng: np.random.Generator, slope: float, blur: float = 0.5) -> np.ndarray:
    """Noise with a standard deviation of 1, and a spectrum that falls as 1 / frequency ** slope."""
    frequency = np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE))
    amplitude = (frequency + 1 / SIDE) ** -slope * np.exp(-2 * (np.pi * blur * frequency) ** 2)
    amplitude[0, 0] = 0
    noise = np.fft.irfft2(amplitude * np.exp(2j * np.pi * rng.random(amplitude.shape)))
    return noise / noise.std()


def _masonry(rng: np.random.Generator, courses: int, stones: int, mortar: float) -> np.ndarray:
    v, u = np.mgrid[:SIDE, :SIDE]
    course, height = np.divmod(v, SIDE // courses)
    stone, length = np.divmod((u + course % 2 * SIDE // stones // 2) % SIDE, SIDE // stones)
    shades = rng.normal(1, 0.05, (courses, stones))[course, stone]
    return np.where((height == 0) | (length == 0), mortar, shades)


def _windows(
    rng: np.random.Generator,
    wall: np.ndarray,
    bays: int,
    opening: tuple[float, float],
    floors: int = 1,
    frames: bool = True,
) -> np.ndarray:
    """A wall with a grid of windows. `opening` is a window's share of its bay and its floor."""
    texture = np.dstack([wall, np.zeros_like(wall)])
    reflections = np.clip(0.3 + 0.08 * _noise(rng, 1.8), 0.05, 1)
    bay, floor = SIDE // bays, SIDE // floors
    width, height = int(bay * opening[0]), int(floor * opening[1])
    for bottom in range((floor - height) // 2, SIDE, floor):
        for left in range((bay - width) // 2, SIDE, bay):
            top, right = bottom + height, left + width
            if frames:
                texture[bottom - 8 : bottom - 4, left - 5 : right + 5] = 0.55, 0
                texture[bottom - 4 : top + 4, left - 4 : right + 4] = 0.5, 0.55
            pane = texture[bottom:top, left:right]
            pane[..., 0] = 0.04
            pane[..., 1] = reflections[bottom:top, left:right] * rng.uniform(0.5, 1.2)
            if frames:
                pane[height - int(height * rng.uniform(0, 0.5)) :] = 0.3, 0.3  # a blind
                pane[:, width // 2 - 1 : width // 2 + 2] = 0.5, 0.5
                pane[-3:] = 0.05, 0.05
    return texture


def _rip_map(texture: np.ndarray) -> np.ndarray:
    """All the reduced copies in one array. Along each axis, the copy n texels long is at n..2n."""
    rip_map = np.zeros((2 * SIDE, 2 * SIDE, 2), np.float32)
    sides = [SIDE >> level for level in range(_LEVELS + 1)]
    for rows in sides:
        strip = cv2.resize(texture, (SIDE, rows), interpolation=cv2.INTER_AREA)
        for columns in sides:
            strip = cv2.resize(strip, (columns, rows), interpolation=cv2.INTER_AREA)
            rip_map[rows : 2 * rows, columns : 2 * columns] = strip
    return rip_map


@kernel
def _taps(position: float, footprint: float) -> tuple[tuple, tuple]:
    """The four texels to blend along one axis, and their weights.

    They are the two neighbours of `position` in each of the two levels that best fit `footprint`.
    """
    fine, texels = SIDE, footprint * SIDE
    while texels >= 2 and fine > 2:
        fine, texels = fine >> 1, texels * 0.5
    blend = min(max(texels - 1, 0.0), 1.0)
    first, second, past = _neighbours(position, fine)
    third, fourth, coarse_past = _neighbours(position, fine >> 1)
    near, far = (1 - blend) * past, blend * coarse_past
    return (first, second, third, fourth), (1 - blend - near, near, blend - far, far)


@kernel
def _neighbours(position: float, side: int) -> tuple[np.uint32, np.uint32, float]:
    texel = position * side - 0.5
    before = math.floor(texel)
    first, second = side + (before & (side - 1)), side + ((before + 1) & (side - 1))
    return np.uint32(first), np.uint32(second), texel - before


@inlined
def look_up(
    textures: np.ndarray, texture: int, u: float, v: float, width: float, height: float
) -> tuple[float, float]:
    """Both channels, averaged over `width` by `height` around (u, v). The unit is one tile."""
    columns, across = _taps(u, width)
    rows, up = _taps(v, height)
    gain = mirror = np.float32(0)
    for row in range(4):
        for column in range(4):
            weight = np.float32(up[row]) * np.float32(across[column])
            gain += weight * textures[texture, rows[row], columns[column], 0]
            mirror += weight * textures[texture, rows[row], columns[column], 1]
    return float(gain), float(mirror)
