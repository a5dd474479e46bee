"""Pixels as coordinates and packed bits, between which d / σ² of Eq. 1 is cheap to measure.

That exponent is the squared distance between coordinates, plus a price for each differing bit.
"""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.kernels.compute import kernel
from temporal_smoothing.kernels.lanes import converted, load, store, zeros
from temporal_smoothing.paper.features import (
    FEATURES,
    PATTERN,
    RESPONSES,
    write_pattern,
    write_responses,
)
from temporal_smoothing.paper.metric import Metric
from temporal_smoothing.paper.rows import BLOCK, MARGIN
from temporal_smoothing.paper.scale_space import ScaleSpace

_SPREAD = 0.05  # of the mean bit weight: how far apart the weights that share a byte may be
_PRICE_OF_ALL_BITS = 2**16 - 1 - len(PATTERN)  # rounded prices still add up within 16 bits
_NEGLIGIBLE = 1e-7  # of the largest eigenvalue


class Embedding(NamedTuple):
    gains: np.ndarray  # float32, one for each response
    offsets: np.ndarray  # bytes x bits x (y, x): which bits of the pattern each byte holds
    prices: np.ndarray  # uint16, of one differing bit in each byte; none for a full metric
    price_unit: np.float32
    axes: np.ndarray  # float32, coordinates x 140, for a full metric; else empty
    coordinates: int

    @classmethod
    def of(cls, metric: Metric, sigma: float) -> "Embedding":
        weights = metric.weights / sigma**2
        return cls._diagonal(weights) if weights.ndim == 1 else cls._full(weights)

    @classmethod
    def _diagonal(cls, weights: np.ndarray) -> "Embedding":
        """Bits of like weight share a byte and their mean weight, so one popcount prices eight."""
        bit_weights = weights[RESPONSES:]
        groups = _like_weights(bit_weights)
        offsets = np.zeros((len(groups), 8, 2), PATTERN.dtype)  # no pixel is lighter than itself
        for byte, group in zip(offsets, groups, strict=True):
            byte[: len(group)] = PATTERN[group]
        total = bit_weights.sum()
        prices = [bit_weights[group].mean() / total * _PRICE_OF_ALL_BITS for group in groups]
        return cls(
            gains=np.sqrt(weights[:RESPONSES]).astype(np.float32),
            offsets=offsets,
            prices=np.rint(prices).astype(np.uint16),
            price_unit=np.float32(total / _PRICE_OF_ALL_BITS),
            axes=np.empty((0, FEATURES), np.float32),
            coordinates=RESPONSES,
        )

    @classmethod
    def _full(cls, weights: np.ndarray) -> "Embedding":
        """Coordinates along M's eigenvectors, as many as its rank, rounded up to a pair."""
        values, vectors = np.linalg.eigh(weights)
        rank = int((values >= _NEGLIGIBLE * values[-1]).sum())
        rank += rank % 2
        axes = (vectors * np.sqrt(values.clip(0))).T[-rank:]
        return cls(
            gains=np.ones(RESPONSES, np.float32),
            offsets=PATTERN.reshape(-1, 1, 2),
            prices=np.empty(0, np.uint16),
            price_unit=np.float32(0),
            axes=np.ascontiguousarray(axes, np.float32),
            coordinates=rank,
        )


def _like_weights(weights: np.ndarray) -> list[list[int]]:
    groups: list[list[int]] = []
    spread = _SPREAD * weights.mean()
    for bit in np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]:
        if not groups or len(groups[-1]) == 8 or weights[groups[-1][0]] - weights[bit] > spread:
            groups.append([])
        groups[-1].append(bit)
    return groups


@kernel
def embed(
    space: ScaleSpace, y: int, embedding: Embedding, coordinates: np.ndarray, bits: np.ndarray
) -> None:
    """Row y, into padded rows: one for each coordinate (20 at least), and one for each byte."""
    write_responses(space, y, embedding.gains, coordinates)
    write_pattern(space, y, embedding.offsets, bits)
    if len(embedding.axes):
        _project(embedding.axes, bits, coordinates)


@kernel
def _project(axes: np.ndarray, bits: np.ndarray, coordinates: np.ndarray) -> None:
    """Replace the responses in `coordinates` by the projection of all the features."""
    features = np.empty((FEATURES, BLOCK), np.float32)
    for x in range(MARGIN, bits.shape[1] - MARGIN, BLOCK):
        for feature in range(RESPONSES):
            store(features, (feature, 0), load(coordinates, (feature, x), BLOCK))
        for bit in range(FEATURES - RESPONSES):
            store(
                features, (RESPONSES + bit, 0), converted(load(bits, (bit, x), BLOCK), np.float32)
            )
        for axis in range(0, len(axes), 2):  # two sums share each load
            first = second = zeros(np.float32, BLOCK)
            for feature in range(FEATURES):
                values = load(features, (feature, 0), BLOCK)
                first = first + values * axes[axis, feature]
                second = second + values * axes[axis + 1, feature]
            store(coordinates, (axis, x), first)
            store(coordinates, (axis + 1, x), second)
