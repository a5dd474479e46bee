"""Cars and people, built from parts."""

from typing import Any

import numpy as np

from temporal_smoothing.synthetic.chance import paint
from temporal_smoothing.synthetic.parts import BALL, BOX, CYLINDER, Body, Colour
from temporal_smoothing.synthetic.textures import Texture

_RUBBER = (0.07, 0.07, 0.07)
_STEEL = (0.62, 0.6, 0.6)
_ON_ITS_SIDE = np.pi / 2


def car(rng: np.random.Generator, x: float, z: float, heading: float, speed: float) -> Body:
    """A saloon, a hatchback or a van."""
    body = Body("car", x, z, heading, speed)
    colour, width = paint(rng), rng.uniform(1.7, 1.9)
    # The length and height of the lower body; then the cabin's length, height, offset and taper.
    kinds = [
        (4.5, 0.92, 2.9, 0.5, -0.15, 0.48),
        (3.9, 0.95, 2.9, 0.55, -0.42, 0.36),
        (4.9, 1.2, 4.1, 0.8, -0.35, 0.14),
    ]
    length, waist, cabin, headroom, setback, rake = kinds[rng.choice(3, p=(0.45, 0.4, 0.15))]
    shadow = (width - 0.1, 0.02, length - 0.2)
    body.add(BOX, (0, 0.01, 0), shadow, (0.12, 0.12, 0.12), label="road")
    body.add(BOX, (0, 0.45, 0), (width, 0.42, length), colour * 0.9, gloss=0.1)
    upper = (width, waist - 0.62, length - 0.06)
    body.add(BOX, (0, (waist + 0.62) / 2, 0), upper, colour, gloss=0.3, taper=(0.06, 0.05))
    glazed, panes = (width * 0.93, headroom, cabin), (width * 0.93, headroom)
    middle = (0, waist + headroom / 2, setback)
    body.add(BOX, middle, glazed, colour, Texture.GLAZING, panes, taper=(0.2, rake))
    roof = (width * 0.75, 0.06, cabin * (1 - rake) + 0.04)
    body.add(BOX, (0, waist + headroom + 0.02, setback), roof, colour, gloss=0.25, taper=(0.1, 0.1))
    for end, lamp in ((1, (1.3, 1.4, 1.4)), (-1, (0.1, 0.1, 1.0))):
        nose = end * length / 2
        body.add(BOX, (0, 0.3, nose), (width * 0.92, 0.15, 0.08), _RUBBER)
        body.add(BOX, (0, 0.5, nose), (0.5, 0.11, 0.05), (0.95, 1.0, 1.0))
        for side in (-1, 1):
            corner = (side * width * 0.35, waist - 0.18, nose - end * 0.08)
            body.add(BOX, corner, (0.36, 0.13, 0.12), lamp)
            hub = (side * (width / 2 - 0.09), 0.32, nose * 0.62)
            body.add(CYLINDER, hub, (0.64, 0.22, 0.64), _RUBBER, roll=_ON_ITS_SIDE)
            body.add(CYLINDER, hub, (0.38, 0.24, 0.38), _STEEL, roll=_ON_ITS_SIDE)
    body.add(BOX, (0, waist - 0.2, length / 2 - 0.07), (0.7, 0.13, 0.1), _RUBBER)
    for side in (-1, 1):
        mirror = (side * width * 0.53, waist + 0.08, setback + cabin * 0.36)
        body.add(BALL, mirror, (0.22, 0.13, 0.12), colour)
    return body


def pedestrian(rng: np.random.Generator, x: float, z: float, heading: float, speed: float) -> Body:
    body = Body("pedestrian", x, z, heading, speed, stride=3.5 + 1.5 * speed)
    swing = min(0.3 * speed, 0.75)
    _person(rng, body, hip=rng.uniform(0.85, 1.05), lean=0.04 * speed, legs=swing, arms=swing)
    return body


def cyclist(rng: np.random.Generator, x: float, z: float, heading: float, speed: float) -> Body:
    body = Body("cyclist", x, z, heading, speed, stride=7.0)
    _person(rng, body, hip=1.05, lean=0.45, legs=0.3, arms=0.0, reach=0.7)
    segments = 12
    for axle in (-0.4, 0.68):
        for angle in np.arange(segments) * 2 * np.pi / segments:
            body.add(BOX, (0, 0.36, axle), (0.06, 0.06, 0.19), _RUBBER, hang=0.33, pitch=angle)
    colour = paint(rng)
    for y, z, length, pitch in (
        (0.68, -0.2, 0.75, 0.55),
        (0.7, 0.6, 0.75, -0.25),
        (0.6, 0.32, 0.7, 0.6),
        (0.88, 0.25, 0.6, 1.5),
    ):
        body.add(CYLINDER, (0, y, z), (0.05, length, 0.05), colour, pitch=pitch)
    body.add(BOX, (0, 1.06, 0.55), (0.56, 0.04, 0.04), _STEEL)
    return body


def porter(rng: np.random.Generator, x: float, z: float, heading: float, speed: float) -> Body:
    """Someone who pushes a trolley. Indoors they take the place of a cyclist."""
    body, colour = Body("cyclist", x, z, heading, speed, stride=3.5 + 1.5 * speed), paint(rng)
    _person(rng, body, hip=0.92, lean=0.1, legs=0.3 * speed, arms=0.0, reach=0.5)
    body.add(BOX, (0, 0.55, 0.52), (0.42, 0.6, 0.3), colour)
    for side in (-1, 1):
        body.add(CYLINDER, (side * 0.22, 0.55, 0.4), (0.03, 0.9, 0.03), _STEEL, pitch=-0.15)
        body.add(CYLINDER, (side * 0.22, 0.12, 0.5), (0.24, 0.05, 0.24), _RUBBER, roll=_ON_ITS_SIDE)
    return body


def _person(
    rng: np.random.Generator,
    body: Body,
    hip: float,
    lean: float,
    legs: float,
    arms: float,
    reach: float = 0.0,
) -> None:
    """Add a human figure to `body`.

    `legs` and `arms` are how many radians those swing, and `reach` raises the arms forward.
    """
    skin = np.array([0.58, 0.68, 0.88]) * rng.uniform(0.4, 1)
    coat, trousers = paint(rng, 0.9), paint(rng, 0.5) * 0.6
    hair = np.array([0.14, 0.22, 0.3]) * rng.uniform(0.2, 1.8)
    girth = rng.uniform(0.9, 1.25)

    def spine(height: float, x: float = 0.0, z: float = 0.0) -> tuple[float, float, float]:
        return x, hip + height * np.cos(lean), z + height * np.sin(lean)

    def clothe(shape: int, joint: tuple, size: tuple, colour: Colour, **pose: Any) -> None:
        stout = (size[0] * girth, size[1], size[2] * girth)
        body.add(shape, joint, stout, colour, Texture.CLOTH, (0.8, 0.8), **pose)

    clothe(CYLINDER, spine(0.2), (0.36, 0.52, 0.24), coat, pitch=lean)
    clothe(BALL, spine(0.45), (0.47, 0.26, 0.25), coat, pitch=lean)
    body.add(BALL, spine(0.68, z=0.02), (0.17, 0.25, 0.2), skin)
    body.add(BALL, spine(0.73, z=-0.01), (0.19, 0.19, 0.21), hair)
    if rng.random() < 0.3:
        clothe(BALL, spine(0.3, z=-0.18), (0.3, 0.44, 0.22), paint(rng), pitch=lean)
    leg = min(hip - 0.1, 0.8) if reach else hip - 0.1
    for side in (-1, 1):
        joint, shoulder = spine(0, side * 0.09 * girth), spine(0.5, side * 0.22 * girth)
        step = {"swing": side * legs, "pitch": -0.4 * reach}
        wave = {"swing": -side * arms, "pitch": -reach}
        clothe(BALL, joint, (0.19, 0.62, 0.21), trousers, hang=0.22, **step)
        clothe(CYLINDER, joint, (0.125, leg, 0.135), trousers, hang=leg / 2, **step)
        clothe(BALL, joint, (0.11, 0.1, 0.25), hair, hang=leg + 0.03, **step)
        clothe(BALL, shoulder, (0.12, 0.68, 0.13), coat, hang=0.27, **wave)
        clothe(BALL, shoulder, (0.07, 0.14, 0.08), skin, hang=0.61, **wave)
