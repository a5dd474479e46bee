"""The 140 features of a pixel: 3 colours, 17 filter responses and an 11x11 binary pattern."""

from collections.abc import Iterable, Iterator

import numpy as np

from temporal_smoothing.kernels.compute import kernel
from temporal_smoothing.kernels.lanes import converted, load, store, where, zeros
from temporal_smoothing.paper.rows import BLOCK, MARGIN
from temporal_smoothing.paper.scale_space import WIDEST, ScaleSpace

# Each bit says whether the pixel at this (y, x) offset is lighter than the middle one.
PATTERN = np.array([(y, x) for y in range(-5, 6) for x in range(-5, 6) if y or x])
RESPONSES = 20  # the features that are not bits
FEATURES = RESPONSES + len(PATTERN)

_GAUSSIANS, _LAPLACIANS, _DERIVATIVES = 3, 12, 16  # where each kind starts


def feature_rows(image: np.ndarray, rows: Iterable[int]) -> Iterator[np.ndarray]:
    """Columns x 140 float32, for each of these rows of a BGR image."""
    space = ScaleSpace.blank(image.shape[:2]).fill(image)
    width, pixels = space.lab.shape[2], slice(MARGIN, MARGIN + image.shape[1])
    responses = np.zeros((RESPONSES, width), np.float32)
    bits = np.zeros((len(PATTERN), width), np.uint8)
    for y in rows:
        write_responses(space, int(y), np.ones(RESPONSES, np.float32), responses)
        write_pattern(space, int(y), PATTERN.reshape(-1, 1, 2), bits)
        yield np.vstack([responses[:, pixels], bits[:, pixels]]).T


def features_at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points x 140 float32, for whole (x, y) positions inside a BGR image."""
    features = np.empty((len(points), FEATURES), np.float32)
    rows = np.unique(points[:, 1])
    for y, row in zip(rows, feature_rows(image, rows), strict=True):
        here = points[:, 1] == y
        features[here] = row[points[here, 0]]
    return features


@kernel
def write_responses(space: ScaleSpace, y: int, gains: np.ndarray, out: np.ndarray) -> None:
    """Row y's colours and filter responses, each times its gain, into 20 padded rows."""
    colours, blurred = space.colour, space.blurred
    above, below = space.mirror_y[MARGIN + y - 1], space.mirror_y[MARGIN + y + 1]
    blocks = range(MARGIN, out.shape[1] - MARGIN, BLOCK)
    for channel in range(3):
        gain = gains[channel] / 255
        for x in blocks:
            colour = converted(load(colours, (channel, y, x), BLOCK), np.float32)
            store(out, (channel, x), colour * gain)
    for plane in range(WIDEST):
        feature = _GAUSSIANS + plane
        for x in blocks:
            store(out, (feature, x), load(blurred, (plane, y, x), BLOCK) * gains[feature])
    for level in range(4):
        # Derivatives are scaled by the width, so that an edge answers alike at every width.
        plane, width = 3 * level, 1 << level
        for x in blocks:
            left = load(blurred, (plane, y, x - 1), BLOCK)
            right = load(blurred, (plane, y, x + 1), BLOCK)
            up = load(blurred, (plane, above, x), BLOCK)
            down = load(blurred, (plane, below, x), BLOCK)
            laplacian = left + right + up + down - load(blurred, (plane, y, x), BLOCK) * 4
            feature = _LAPLACIANS + level
            store(out, (feature, x), laplacian * (gains[feature] * width * width))
            if width in (2, 4):
                feature = _DERIVATIVES + width - 2
                store(out, (feature, x), (right - left) * (gains[feature] * width))
                store(out, (feature + 1, x), (down - up) * (gains[feature + 1] * width))


@kernel
def write_pattern(space: ScaleSpace, y: int, offsets: np.ndarray, out: np.ndarray) -> None:
    """Row y's pattern, into a padded row of bytes for each group of up to 8 (y, x) offsets."""
    lab = space.lab
    for group in range(offsets.shape[0]):
        for x in range(MARGIN, out.shape[1] - MARGIN, BLOCK):
            store(out, (group, x), zeros(np.uint8, BLOCK))
        for bit in range(offsets.shape[1]):
            v, across = space.mirror_y[MARGIN + y + offsets[group, bit, 0]], offsets[group, bit, 1]
            for x in range(MARGIN, out.shape[1] - MARGIN, BLOCK):
                lighter = load(lab, (0, v, x + across), BLOCK) > load(lab, (0, y, x), BLOCK)
                mark = where(lighter, 1 << bit, zeros(np.uint8, BLOCK))
                store(out, (group, x), load(out, (group, x), BLOCK) | mark)
