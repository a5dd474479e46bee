import cv2
import numpy as np
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def picture(rng):
    """Makes a BGR image with both smooth shading and fine grain."""

    def make(rows, columns):
        coarse = rng.uniform(40, 215, (rows // 12 + 2, columns // 12 + 2, 3))
        grain = rng.normal(0, 2, (rows, columns, 3))
        return (cv2.resize(coarse, (columns, rows)) + grain).astype(np.uint8)

    return make
