import numpy as np

from temporal_smoothing.paper.embedding import Embedding
from temporal_smoothing.paper.metric import EUCLIDEAN
from temporal_smoothing.paper.rows import BLOCK, MARGIN, padded_width
from temporal_smoothing.paper.weights import weigh


def test_weights_are_within_the_stated_bound_of_the_exponential():
    blocks, embedding = 50, Embedding.of(EUCLIDEAN, sigma=1)
    exponents = np.r_[0, np.geomspace(1e-4, 1e4, blocks * BLOCK - 1)]
    coordinates = np.zeros((6, 20, padded_width(len(exponents))), np.float32)
    coordinates[5, 0, MARGIN:-MARGIN] = np.sqrt(exponents)
    bits = np.zeros((6, len(embedding.prices), coordinates.shape[2]), np.uint8)
    weights = np.empty((blocks, 25 * BLOCK), np.float32)
    weigh(0, embedding, coordinates, bits, weights)
    assert weights.min() >= 0
    expected = np.exp(-exponents).reshape(blocks, 1, BLOCK)
    assert abs(weights.reshape(blocks, 25, BLOCK) - expected).max() < 1e-5
