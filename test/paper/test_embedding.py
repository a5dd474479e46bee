import numpy as np
import pytest

from temporal_smoothing.paper.embedding import Embedding
from temporal_smoothing.paper.features import PATTERN, RESPONSES
from temporal_smoothing.paper.metric import Metric


def weights_in_use(embedding):
    prices = {
        tuple(offset): price * embedding.price_unit
        for byte, price in zip(embedding.offsets, embedding.prices, strict=True)
        for offset in byte
    }
    return np.array([prices.get(tuple(offset), 0) for offset in PATTERN])


@pytest.mark.parametrize("skew", [1, 3, 30])
def test_no_bit_weight_moves_by_more_than_the_stated_bound(skew):
    weights = np.random.default_rng(skew).random(140) ** skew
    embedding, bits = Embedding.of(Metric(weights), sigma=1), weights[RESPONSES:]
    assert abs(weights_in_use(embedding) - bits).max() <= 0.051 * bits.mean()
    assert np.rint(weights_in_use(embedding) / embedding.price_unit).sum() < 2**16


def test_the_shipped_bits_fill_the_fewest_bytes_and_are_only_rounded():
    metric = Metric.load()
    embedding, bits = Embedding.of(metric, sigma=1), metric.weights[RESPONSES:]
    assert len(embedding.prices) == 15
    assert abs(weights_in_use(embedding) - bits).max() <= 0.001 * bits.mean()
