"""The weights of Eq. 1 and the weighted mean of Eq. 11, a row at a time.

Features exist only for the rows in use: one of this frame, and a ring of five of the warped one.
"""

from typing import Any

import numpy as np

from temporal_smoothing.compute import inlined, kernel
from temporal_smoothing.lanes import (
    load,
    load_within,
    set_bits,
    store,
    store_within,
    where,
    widened,
    zeros,
)
from temporal_smoothing.paper.embedding import Embedding, embed
from temporal_smoothing.paper.features import RESPONSES
from temporal_smoothing.paper.rows import BLOCK, CLASS_LANES, MARGIN, REACH, SIDE
from temporal_smoothing.paper.scale_space import ScaleSpace
from temporal_smoothing.paper.warp import Warped

_HALF_BLOCK = BLOCK // 2  # five running sums of this many floats fit in the registers
_LARGEST_EXPONENT = 24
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
    weights = np.empty(((width - 2 * MARGIN) // BLOCK, SIDE * SIDE * BLOCK), np.float32)
    for y in range(top - 2 * REACH, bottom):
        if 0 <= y + REACH < rows:
            slot = (y + REACH) % SIDE
            embed(past, y + REACH, embedding, coordinates[slot], bits[slot])
        if y >= top:
            embed(now, y, embedding, coordinates[SIDE], bits[SIDE])
            _weigh(y, embedding, coordinates, bits, weights)
            _blend(y, weights, warped, np.float32(c), scores[y], known[y], fused[y], trust[y])


@inlined
def _decay(exponent: Any) -> Any:
    """exp(-x), as a short series for exp(-x / 32) squared five times. Off by under 1e-5."""
    x = where(exponent > _LARGEST_EXPONENT, _LARGEST_EXPONENT, exponent) * (-1 / 32)
    power = (((x * (1 / 24) + 1 / 6) * x + 1 / 2) * x + 1) * x + 1
    for _ in range(5):
        power = power * power
    return power


@inlined
def _squared(gap: Any) -> Any:
    return gap * gap


@kernel
def _weigh(
    y: int, embedding: Embedding, coordinates: np.ndarray, bits: np.ndarray, weights: np.ndarray
) -> None:
    """Eq. 1, between each pixel of row y and its 25 neighbours in the warped frame."""
    prices, price_unit = embedding.prices, embedding.price_unit
    for block in range(len(weights)):
        x = MARGIN + block * BLOCK
        for down in range(SIDE):
            slot = (y + down - REACH) % SIDE
            for across in range(SIDE):
                price = zeros(np.uint16, BLOCK)
                for byte in range(len(prices)):
                    theirs = load(bits, (slot, byte, x + across - REACH), BLOCK)
                    differing = set_bits(load(bits, (SIDE, byte, x), BLOCK) ^ theirs)
                    price = price + widened(differing, np.uint16) * prices[byte]
                at = block, _neighbour(down, across)
                store(weights, at, widened(price, np.float32) * price_unit)

            for half in (0, _HALF_BLOCK):
                u = x + half
                d0 = d1 = d2 = d3 = d4 = zeros(np.float32, _HALF_BLOCK)  # left to right
                for i in range(embedding.coordinates):
                    ours = load(coordinates, (SIDE, i, u), _HALF_BLOCK)
                    d0 = d0 + _squared(ours - load(coordinates, (slot, i, u - 2), _HALF_BLOCK))
                    d1 = d1 + _squared(ours - load(coordinates, (slot, i, u - 1), _HALF_BLOCK))
                    d2 = d2 + _squared(ours - load(coordinates, (slot, i, u), _HALF_BLOCK))
                    d3 = d3 + _squared(ours - load(coordinates, (slot, i, u + 1), _HALF_BLOCK))
                    d4 = d4 + _squared(ours - load(coordinates, (slot, i, u + 2), _HALF_BLOCK))
                for across, distance in enumerate((d0, d1, d2, d3, d4)):
                    at = block, _neighbour(down, across) + half
                    store(weights, at, distance + load(weights, at, _HALF_BLOCK))

        for i in range(0, weights.shape[1], BLOCK):
            store(weights, (block, i), _decay(load(weights, (block, i), BLOCK)))


@inlined
def _neighbour(down: int, across: int) -> int:
    """Where a neighbour's weights start in a block. Constant strides keep addresses cheap."""
    return (SIDE * down + across) * BLOCK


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
    history, support = warped.history, warped.support
    flat_scores, flat_fused = scores.reshape(-1), fused.reshape(-1)
    offered, supported = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.float32)
    for block in range(len(weights)):
        left = block * BLOCK
        pixels = min(BLOCK, columns - left)
        plain_sum = supported_sum = zeros(np.float32, BLOCK)
        for down in range(SIDE):
            for across in range(SIDE):
                weight = load(weights, (block, _neighbour(down, across)), BLOCK)
                theirs = load(support, (y + down, MARGIN + left + across - REACH), BLOCK)
                plain_sum, supported_sum = plain_sum + weight, supported_sum + weight * theirs
        store(offered, (0,), plain_sum)
        store(supported, (0,), supported_sum)

        for i in range(pixels):
            trust[left + i] = 1 if known[left + i] else supported[i] / (offered[i] + c)

        # Lanes past the last class spill into the next pixel, so its first classes come later.
        for first in range((classes - 1) // CLASS_LANES * CLASS_LANES, -1, -CLASS_LANES):
            for i in range(pixels):
                start, own = (left + i) * classes + first, c * np.float32(known[left + i])
                total = load_within(flat_scores, start, CLASS_LANES) * own
                for down in range(SIDE):
                    line = zeros(np.float32, CLASS_LANES)
                    for across in range(SIDE):
                        past = load(history, (y + down, start + across * classes), CLASS_LANES)
                        line = line + past * weights[block, _neighbour(down, across) + i]
                    total = total + line
                total = where(total > _LEAST_PROBABILITY, total, zeros(np.float32, CLASS_LANES))
                store_within(flat_fused, start, total * (np.float32(1) / (supported[i] + own)))
