"""Random colours, amounts and places, for building worlds."""

import colorsys
from collections.abc import Iterator

import numpy as np

from temporal_smoothing.synthetic.vectors import Vector


def paint(rng: np.random.Generator, saturation: float = 0.8) -> np.ndarray:
    """Any BGR colour up to that saturation. A third of them are nearly grey."""
    strength = saturation * (rng.uniform(0.4, 1) if rng.random() < 0.67 else 0.1)
    hue = rng.choice([0.0, 0.6, rng.random()])
    return np.array(colorsys.hsv_to_rgb(hue, strength, rng.uniform(0.2, 0.9))[::-1])


def jitter(rng: np.random.Generator, colour: Vector, brightness: float, hue: float) -> Vector:
    """A similar colour. `brightness` and `hue` are relative standard deviations."""
    gains = np.exp(rng.normal(0, brightness) + rng.normal(0, hue, 3))
    return tuple(np.multiply(colour, gains).tolist())


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def spots(
    rng: np.random.Generator, start: float, end: float, gap: float, density: float
) -> Iterator[float]:
    """Random places on a line. The space between two is `gap`, plus 1 / `density` on average."""
    while density > 0 and (start := start + rng.exponential(1 / density)) < end:
        yield start
        start += gap
