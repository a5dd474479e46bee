"""Eq. 1: how alike a pixel and each of its 25 neighbours in the warped frame look."""

from typing import Any

import numpy as np

from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.kernels.lanes import (
    converted,
    even_and_odd,
    interleaved,
    load,
    set_bits,
    store,
    where,
    zeros,
)
from temporal_smoothing.paper.embedding import Embedding
from temporal_smoothing.paper.rows import BLOCK, MARGIN, REACH, SIDE

# A block's weights are 5 x 5 x BLOCK, kept flat so that their strides are constants.
DOWN, ACROSS = SIDE * BLOCK, BLOCK
_HALF_BLOCK = BLOCK // 2  # five running sums of this many floats fit in the registers
_LARGEST_EXPONENT = 24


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
def weigh(
    y: int, embedding: Embedding, coordinates: np.ndarray, bits: np.ndarray, weights: np.ndarray
) -> None:
    """Row y's weights. Slot `v % 5` holds the warped frame's row v, and slot 5 this row."""
    prices, price_unit = embedding.prices, embedding.price_unit
    for block in range(len(weights)):
        x = MARGIN + block * BLOCK
        for down in range(SIDE):
            slot = (y + down - REACH) % SIDE
            for across in range(SIDE):
                even_price = odd_price = zeros(np.uint16, _HALF_BLOCK)
                for byte in range(len(prices)):
                    theirs = load(bits, (slot, byte, x + across - REACH), BLOCK)
                    even, odd = even_and_odd(set_bits(load(bits, (SIDE, byte, x), BLOCK) ^ theirs))
                    even_price = even_price + even * prices[byte]
                    odd_price = odd_price + odd * prices[byte]
                price = converted(interleaved(even_price, odd_price), np.float32) * price_unit
                store(weights, (block, down * DOWN + across * ACROSS), price)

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
                    at = block, down * DOWN + across * ACROSS + half
                    store(weights, at, distance + load(weights, at, _HALF_BLOCK))

        for i in range(0, weights.shape[1], BLOCK):
            store(weights, (block, i), _decay(load(weights, (block, i), BLOCK)))
