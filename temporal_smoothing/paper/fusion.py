"""The weighted mean of Eq. 11, a row at a time.

Features exist only for the rows in use: one of this frame, and a ring of five of the warped one.
"""

import numpy as np

from temporal_smoothing.kernels.compute import kernel
from temporal_smoothing.kernels.lanes import (
    load,
    load_within,
    store,
    store_within,
    where,
    zeros,
)
from temporal_smoothing.paper.embedding import Embedding, embed
from temporal_smoothing.paper.features import RESPONSES
from temporal_smoothing.paper.rows import BLOCK, CLASS_LANES, MARGIN, REACH, SIDE
from temporal_smoothing.paper.scale_space import ScaleSpace
from temporal_smoothing.paper.warp import Warped
from temporal_smoothing.paper.weights import ACROSS, DOWN, weigh

_LEAST_PROBABILITY = 1e-20  # a fading class would go denormal, which is slow on many CPUs


@kernel
def fuse_rows(
    top: int,
    bottom: int,
    embedding: Embedding,
    now: ScaleSpace,
    past: ScaleSpace,
    warped: Warped,
    c: float,
    scores: np.ndarray,
    known: np.ndarray,
    fused: np.ndarray,
    trust: np.ndarray,
) -> None:
    rows, width = now.lab.shape[1:]
    # Slots 0 to 4 are the ring, and the last is this frame's row.
    coordinates = np.zeros((SIDE + 1, max(embedding.coordinates, RESPONSES), width), np.float32)
    bits = np.zeros((SIDE + 1, len(embedding.offsets), width), np.uint8)
    weights = np.empty(((width - 2 * MARGIN) // BLOCK, SIDE * DOWN), np.float32)
    for y in range(top - 2 * REACH, bottom):
        if 0 <= y + REACH < rows:
            slot = (y + REACH) % SIDE
            embed(past, y + REACH, embedding, coordinates[slot], bits[slot])
        if y >= top:
            embed(now, y, embedding, coordinates[SIDE], bits[SIDE])
            weigh(y, embedding, coordinates, bits, weights)
            _blend(y, weights, warped, c, scores[y], known[y], fused[y], trust[y])


@kernel
def _blend(
    y: int,
    weights: np.ndarray,
    warped: Warped,
    c: float,
    scores: np.ndarray,
    known: np.ndarray,
    fused: np.ndarray,
    trust: np.ndarray,
) -> None:
    """Eq. 11 for row y. History counts by its support, and the scores only where known."""
    columns, classes = scores.shape
    history, support = warped.history[y : y + SIDE], warped.support
    flat_scores, flat_fused = scores.reshape(-1), fused.reshape(-1)
    offered, supported = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.float32)
    sums = np.empty((BLOCK + 2 * REACH, CLASS_LANES), np.float32)
    for block in range(len(weights)):
        left = block * BLOCK
        pixels = min(BLOCK, columns - left)
        plain_sum = supported_sum = zeros(np.float32, BLOCK)
        for down in range(SIDE):
            for across in range(SIDE):
                weight = load(weights, (block, down * DOWN + across * ACROSS), BLOCK)
                theirs = load(support, (y + down, MARGIN + left + across - REACH), BLOCK)
                plain_sum, supported_sum = plain_sum + weight, supported_sum + weight * theirs
        store(offered, (0,), plain_sum)
        store(supported, (0,), supported_sum)

        for x in range(left, left + pixels):
            trust[x] = 1 if known[x] else supported[x - left] / (offered[x - left] + c)

        # Lanes past the last class spill into the next pixel, so its first classes come later.
        for first in range((classes - 1) // CLASS_LANES * CLASS_LANES, -1, -CLASS_LANES):
            _sum_history(history, left * classes + first, classes, weights[block], pixels, sums)
            for i in range(pixels):
                start = (left + i) * classes + first
                own = np.float32(c) * np.float32(known[left + i])
                total = load(sums, (2 * REACH + i, 0), CLASS_LANES)
                total = total + load_within(flat_scores, start, CLASS_LANES) * own
                mean = total * (np.float32(1) / (supported[i] + own))
                mean = where(mean > _LEAST_PROBABILITY, mean, zeros(np.float32, CLASS_LANES))
                store_within(flat_fused, start, where(mean > 1, 1, mean))


@kernel
def _sum_history(
    history: np.ndarray, start: int, classes: int, weights: np.ndarray, pixels: int, out: np.ndarray
) -> None:
    """Pixel i's weighted sum goes to `out[i + 4]`. Each column is read once, for five pixels."""
    nothing = s0 = s1 = s2 = s3 = zeros(np.float32, CLASS_LANES)
    for i in range(pixels + 2 * REACH):
        s0, s1, s2, s3, s4 = nothing, s0, s1, s2, s3  # of pixels i, i - 1, ... i - 4
        for down in range(SIDE):
            past, at = load(history, (down, start + i * classes), CLASS_LANES), down * DOWN + i
            s0 = s0 + past * weights[at]
            s1 = s1 + past * weights[at + ACROSS - 1]
            s2 = s2 + past * weights[at + 2 * ACROSS - 2]
            s3 = s3 + past * weights[at + 3 * ACROSS - 3]
            s4 = s4 + past * weights[at + 4 * ACROSS - 4]
        store(out, (i, 0), s4)
