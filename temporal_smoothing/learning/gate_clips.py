"""What the gate is fitted on: short synthetic clips behind real classifiers."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np

from temporal_smoothing.adaptive.image_cues import IMAGE_CUES, Comparison, fill_image_cues
from temporal_smoothing.kernels.workers import ALONE
from temporal_smoothing.models.segmenter import Segmenter
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.motion.flow import MotionEstimator
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.settings import Settings
from temporal_smoothing.synthetic import CLASSES, Drive

SIZE = 480, 360
STRIDE = 4
FRAMES = 14

_GRID = SIZE[1] // STRIDE, SIZE[0] // STRIDE
_RATES = 3, 5, 10, 15, 15, 15, 15, 24, 30, 60
_MOVERS = [CLASSES.index(name) for name in ("car", "pedestrian", "cyclist")]


@dataclass(frozen=True)
class Clip:
    """Each array has a leading axis of frames. What concerns two frames is void for the first."""

    period: np.ndarray  # seconds
    logits: np.ndarray  # classes x cells
    cues: np.ndarray  # image cues x cells
    colours: np.ndarray  # 3 x cells
    motion: np.ndarray  # (x, y, round trip) x the flow's cells
    truth: np.ndarray  # pixels
    tracks: np.ndarray  # pixels: the same point's flat index in the frame before, or -1
    urgent: np.ndarray  # pixels where an obstacle must show, or a glitch must not


def make_clip(seed: int, models: list[Path]) -> Clip:
    cv2.setNumThreads(1)
    rng = np.random.default_rng(seed)
    drive = Drive.varied(seed, SIZE, 60, float(rng.choice(_RATES)))
    start = int(rng.integers(len(drive) - FRAMES))
    frames = [drive[start + index] for index in range(FRAMES)]
    images = _troubled(np.stack([frame.left for frame in frames]), rng)
    truth = np.stack([frame.labels for frame in frames])
    tracks = _tracks(truth, [frame.backward_flow for frame in frames])

    classify = _segmenter(models[seed % len(models)])
    logits = np.stack([cv2.resize(classify(image), _GRID[::-1]) for image in images])
    logits = rng.uniform(0.8, 1.6) * (logits + max(rng.uniform(-1, 4), 0) * _hints(truth))
    if rng.random() < 0.3 and np.isin(truth, _MOVERS).mean() > 0.01:
        logits, truth = _as_foreground(logits), np.isin(truth, _MOVERS).astype(np.uint8)
    urgent = np.zeros(truth.shape, bool)
    for _ in range(rng.integers(5)):
        _add_surprise(images, logits, truth, urgent, drive.rate, rng)
    tracks[urgent | np.roll(urgent, 1, axis=0)] = -1

    cues, colours, motion = _seen_by_filter(images)
    logits = (logits - logits.max(axis=3, keepdims=True)).transpose(0, 3, 1, 2)
    period = np.full(FRAMES, 1 / drive.rate, np.float32)
    return Clip(period, logits.astype(np.float16), cues, colours, motion, truth, tracks, urgent)


@cache
def _segmenter(model: Path) -> Segmenter:
    return Segmenter(SegmenterSettings(model=str(model), model_threads=1))


def _troubled(images: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    trouble, strength = rng.choice(["none"] * 5 + ["exposure", "noise", "blur"]), rng.random()
    for image in images:
        if trouble == "exposure":
            gain, offset = (
                1 + 0.2 * strength * rng.uniform(-1, 1),
                50 * strength * rng.uniform(-1, 1),
            )
            image[:] = np.clip(gain * image + offset, 0, 255)
        elif trouble == "noise":
            noise = 35 * strength * rng.standard_normal(image.shape, np.float32)
            image[:] = np.clip(image + noise, 0, 255)
        elif trouble == "blur":
            image[:] = cv2.GaussianBlur(
                image, (0, 0), 0.5 + 7 * strength**2 * rng.uniform(0.9, 1.1)
            )
    return images


def _tracks(truth: np.ndarray, flows: list[np.ndarray]) -> np.ndarray:
    rows, columns = np.indices(truth.shape[1:])
    tracks = np.full(truth.shape, -1, np.int32)
    for t in range(1, len(truth)):
        x, y = np.rint(columns + flows[t][..., 0]), np.rint(rows + flows[t][..., 1])
        inside = (x >= 0) & (x < SIZE[0]) & (y >= 0) & (y < SIZE[1])
        source = np.where(inside, y * SIZE[0] + x, 0).astype(np.int32)
        tracks[t] = np.where(inside & (truth[t - 1].take(source) == truth[t]), source, -1)
    return tracks


def _hints(truth: np.ndarray) -> np.ndarray:
    """A blurred truth, which added to logits stands in for stronger networks than we can train."""
    classes = np.eye(len(CLASSES), dtype=np.float32)
    cells = classes[truth[:, STRIDE // 2 :: STRIDE, STRIDE // 2 :: STRIDE]]
    return np.stack([cv2.GaussianBlur(frame, (0, 0), 1.5) for frame in cells])


def _as_foreground(logits: np.ndarray) -> np.ndarray:
    """Two classes, the movers and the rest, padded with impossible ones."""
    merged = np.full_like(logits, -1e3)
    merged[..., 0] = np.logaddexp.reduce(np.delete(logits, _MOVERS, axis=3), axis=3)
    merged[..., 1] = np.logaddexp.reduce(logits[..., _MOVERS], axis=3)
    return merged


def _add_surprise(
    images: np.ndarray,
    logits: np.ndarray,
    truth: np.ndarray,
    urgent: np.ndarray,
    rate: float,
    rng: np.random.Generator,
) -> None:
    """The classifier suddenly reports a thing: a real one, which is drawn too, or a glitch."""
    real = rng.random() < 0.5
    frames = rng.integers(2, 5) if real else max(int(rate * rng.uniform(0.08, 0.16)), 1)
    start = rng.integers(3, FRAMES - frames)
    rows, columns = rng.integers(3, 16, 2)
    top, left = rng.integers(_GRID[0] - rows), rng.integers(_GRID[1] - columns)
    cells = np.s_[start : start + frames, top : top + rows, left : left + columns]
    pixels = (cells[0], *(slice(STRIDE * side.start, STRIDE * side.stop) for side in cells[1:]))
    label = rng.choice(np.flatnonzero(logits[start].max(axis=(0, 1)) > -500))
    if urgent[:, pixels[1], pixels[2]].any() or (truth[pixels] == label).any():
        return

    probabilities = np.exp(logits[cells] - np.logaddexp.reduce(logits[cells], axis=3)[..., None])
    if real:
        texture = images[0, ::-1, ::-1][pixels[1:]] // 2 + rng.integers(0, 128, 3)
        opacity = rng.uniform(0.5, 1)
        images[pixels] = opacity * texture + (1 - opacity) * images[pixels]
        truth[pixels], urgent[pixels] = label, True
    elif rate >= 10:  # slower than that, a glitch outlasts the filter's memory
        was_right = probabilities.repeat(STRIDE, 1).repeat(STRIDE, 2)
        urgent[pixels] = np.take_along_axis(was_right, truth[pixels][..., None], 3)[..., 0] > 0.8
    certainty = rng.uniform(0.7, 0.97)
    probabilities *= 1 - certainty
    probabilities[..., label] += certainty
    logits[cells] = np.log(
        probabilities, where=probabilities > 0, out=np.full_like(probabilities, -1e3)
    )


def _seen_by_filter(images: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    estimate, seen = MotionEstimator("dis"), []
    frames = [Frame.of(image, 0) for image in images]
    for before, now in pairwise([frames[0], *frames]):
        motion = estimate(now, before, ALONE)
        comparison = Comparison.of(now, before, motion, _GRID, Settings.kappa)
        cues = np.empty((len(IMAGE_CUES), *_GRID), np.float32)
        fill_image_cues(
            comparison, np.arange(cues[0].size, dtype=np.uint32), cues.reshape(len(cues), -1)
        )
        colours = comparison.colours.astype(np.float32)
        planes = np.stack([*cv2.split(motion.flow), motion.round_trip])
        seen.append((cues, colours.transpose(2, 0, 1), planes))
    cues, colours, planes = map(np.stack, zip(*seen, strict=True))
    return cues, colours, planes
