"""The core's and the adaptive filter's kernels, as plain NumPy."""

import cv2
import numpy as np

from temporal_smoothing.kernels.distributions import NO_CLASS

RING = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1) if down or across]


def random_probabilities(shape, classes, seed=0, mass=1.0):
    """With smooth regions and boundaries between them."""
    rng = np.random.default_rng(seed)
    logits = resized(rng.normal(0, 4, (shape[0] // 4 + 1, shape[1] // 4 + 1, classes)), shape)
    return (mass * softmax(logits)).astype(np.float32)


def softmax(logits):
    powers = np.exp(logits - logits.max(axis=2, keepdims=True))
    return powers / powers.sum(axis=2, keepdims=True)


def with_none(probabilities):
    return np.dstack([probabilities, 1 - probabilities.sum(axis=2)])


def labels(probabilities):
    best = with_none(probabilities).argmax(axis=2)
    return np.where(best == probabilities.shape[2], NO_CLASS, best).astype(np.uint16)


def clear_winner(probabilities):
    """Where rounding cannot change the label."""
    ranked = np.sort(with_none(probabilities), axis=2)
    return ranked[..., -1] - ranked[..., -2] > 1e-4


def legal(values):
    clipped = with_none(values).clip(0)
    return clipped[..., :-1] / clipped.sum(axis=2, keepdims=True)


def tent(distance):
    return max(1 - distance, 0)


def keys(distance, a=-0.75):
    if distance <= 1:
        return (a + 2) * distance**3 - (a + 3) * distance**2 + 1
    return a * (distance**3 - 5 * distance**2 + 8 * distance - 4) if distance < 2 else 0


def sampled(array, x, y, weight=tent):
    rows, columns = array.shape[:2]
    x, y = np.nan_to_num(x).clip(0, columns - 1), np.nan_to_num(y).clip(0, rows - 1)
    weight, out = np.vectorize(weight, otypes=[float]), 0
    for i in np.floor(y) + np.arange(-1, 3)[:, None, None]:
        for j in np.floor(x) + np.arange(-1, 3)[:, None, None]:
            cells = array[i.clip(0, rows - 1).astype(int), j.clip(0, columns - 1).astype(int)]
            out = out + (cells.T * (weight(abs(i - y)) * weight(abs(j - x))).T).T
    return out


def resized(array, shape):
    planes = [cv2.resize(plane, shape[::-1]) for plane in np.moveaxis(array, 2, 0)]
    return np.dstack(planes)


def shifted(array, down, across):
    rows, columns = np.indices(array.shape[:2])
    return array[
        (rows + down).clip(0, len(rows) - 1), (columns + across).clip(0, rows.shape[1] - 1)
    ]


def neighbour_shifts(new, old, keep, colours, pull, pull_of_alike, colour_scale):
    blend, total = new + keep[..., None] * (old - new), 0
    for step in RING:
        gap = abs(shifted(colours, *step) - colours).sum(axis=2) / colour_scale
        weight = pull + pull_of_alike / (1 + gap**2)
        total = total + weight[..., None] * (shifted(blend, *step) - blend)
    return total / len(RING)


def rim_of_rarer(labels, said, areas, cell):
    rim = False
    for down, across in ((0, cell), (0, -cell), (cell, 0), (-cell, 0)):
        behind = [shifted(said, n * down, n * across) for n in (-1, -2)]
        ahead = [shifted(said, down + n * across, across + n * down) for n in (-1, 0, 1)]
        rim |= (behind == said).all(axis=0) & (ahead == labels).any(axis=0)
    return rim & (areas.take(labels, mode="clip") < areas.take(said, mode="clip"))


def contested(new, old, sure):
    least = np.minimum(with_none(new), with_none(old))
    agreed = np.where(least.max(axis=2) > sure, least.argmax(axis=2), -1)
    beside = [shifted(agreed, *step) for step in ((0, 1), (0, -1), (1, 0), (-1, 0))]
    return (agreed < 0) | (beside != agreed).any(axis=0)


def score_cues(new, old):
    new, old = with_none(new), with_none(old)
    both = np.dstack([new.argmax(axis=2), old.argmax(axis=2)])
    supports = [
        sum(shifted(each, *step) for step in ((0, far), (0, -far), (far, 0), (-far, 0))) / 4
        for far in (1, 3)
        for each in (new, old)
    ]
    areas = np.log(new[::2, ::4].mean(axis=(0, 1)).clip(0) + 1e-3) / 3 + 1
    paired = [np.take_along_axis(each, both, axis=2) for each in (new, old, *supports)]
    cues = [*paired, areas[both], (new * old).sum(axis=2), both[..., 0] != both[..., 1]]
    return np.moveaxis(np.dstack(cues), 2, 0)
