"""Brightness, noise and blur on the schedules of the paper's Table 1, for t from 1 to 100."""

import cv2
import numpy as np

from temporal_smoothing.robustness.names import CORRUPTIONS

_STEPS = 100
_LONE_STEP = 25  # for a single pair: every corruption is then at half strength
_LEFT, _RIGHT, _MOVING = range(3)


def step_of(frame: int, frames: int) -> int:
    """The schedule's t for a frame, counted from 1. The schedule is stretched to the length."""
    if frames <= 2:
        return _LONE_STEP + frame - 1
    return 1 + round((frame - 1) * (_STEPS - 1) / (frames - 1))


def corrupt_stereo(
    left: np.ndarray, right: np.ndarray, corruption: str, frame: int, frames: int = _STEPS
) -> tuple[np.ndarray, np.ndarray]:
    t = step_of(frame, frames)
    left_amounts = (0, t - 50, t, 2 * t - 1) if t <= 50 else (0, t - 50, 0, 1)
    return (
        _corrupt(left, corruption, left_amounts, seed=(frame, _LEFT)),
        _corrupt(right, corruption, (0, 50 - t, *_right_noise_and_blur(t)), seed=(frame, _RIGHT)),
    )


def corrupt_moving(
    image: np.ndarray, corruption: str, frame: int, frames: int = _STEPS
) -> np.ndarray:
    """The variant for flow: the right image's schedule, and brightness that jumps at each frame."""
    t = step_of(frame, frames)
    brightness = 51 - t if frame % 2 else t - 52
    return _corrupt(image, corruption, (0, brightness, *_right_noise_and_blur(t)), (frame, _MOVING))


def _right_noise_and_blur(t: int) -> tuple[int, int]:
    return (t, 2 * t - 1) if t <= 50 else (101 - t, 203 - 2 * t)


def _corrupt(
    image: np.ndarray, corruption: str, amounts: tuple[int, ...], seed: tuple[int, int]
) -> np.ndarray:
    amount = dict(zip(CORRUPTIONS, amounts, strict=True))[corruption]
    if corruption == "blur":
        return cv2.GaussianBlur(image, (amount, amount), 0)
    change: np.ndarray | np.float32 = np.float32(amount)
    if corruption == "noise":
        # All channels get the same noise, so that the grey image has the scheduled deviation.
        shape = image.shape[:2] + (1,) * (image.ndim - 2)
        change = amount * np.random.default_rng(seed).standard_normal(shape, np.float32)
    return np.rint(image.astype(np.float32) + change).clip(0, 255).astype(np.uint8)
