"""The core's kernels against their naive versions, at odd sizes and with wild flow."""

import naive_core as naive
import numpy as np
import pytest
from scattered import Scattered

from temporal_smoothing.kernels.resample import resized
from temporal_smoothing.kernels.upsample import upsampled_labels
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion.motion import OUT_OF_VIEW, Motion
from temporal_smoothing.motion.warp import Warp
from temporal_smoothing.scores.probabilities import from_logits, from_probabilities, labels_of

WORKERS = Workers(3)

every_size = pytest.mark.parametrize(
    ("shape", "classes"), [((1, 1), 2), ((2, 9), 8), ((13, 1), 3), ((17, 27), 11), ((5, 20), 150)]
)
whole_or_subset = pytest.mark.parametrize("mass", [1.0, 0.6])


@every_size
def test_softmax(shape, classes):
    logits = np.random.default_rng(0).normal(0, 15, (*shape, classes)).astype(np.float32)
    evidence = from_logits(logits, WORKERS)
    np.testing.assert_allclose(evidence.probabilities, naive.softmax(logits), atol=1e-5)
    np.testing.assert_array_equal(evidence.labels, logits.argmax(axis=2))


@every_size
@whole_or_subset
def test_labels(shape, classes, mass):
    probabilities = naive.random_probabilities(shape, classes, mass=mass)
    expected = naive.labels(probabilities)
    np.testing.assert_array_equal(labels_of(probabilities, WORKERS), expected)
    np.testing.assert_array_equal(from_probabilities(probabilities, WORKERS).labels, expected)


@every_size
def test_bytes_are_scaled_to_sum_to_one(shape, classes):
    levels = np.rint(255 * naive.random_probabilities(shape, classes)).astype(np.uint8)
    expected = levels / levels.sum(axis=2, keepdims=True)
    np.testing.assert_allclose(from_probabilities(levels, WORKERS).probabilities, expected, 1e-5)


@every_size
@pytest.mark.parametrize("target", [(1, 1), (7, 5), (51, 81), (41, 203)])
@whole_or_subset
def test_resizing_and_its_labels(shape, classes, target, mass):
    probabilities = naive.random_probabilities(shape, classes, mass=mass)
    expected = naive.resized(probabilities, target)
    np.testing.assert_allclose(resized(probabilities, target, WORKERS), expected, atol=1e-4)
    clear = naive.clear_winner(expected)
    for dtype in (np.uint8, np.uint16):
        labels = upsampled_labels(
            probabilities, naive.labels(probabilities), target, dtype, WORKERS
        )
        np.testing.assert_array_equal(labels[clear], naive.labels(expected)[clear].astype(dtype))


@pytest.mark.parametrize("stride", [3, 5, 7])
def test_blocks_leave_no_pixel_between_them(stride):
    for columns in range(60, 160):
        certain, shape = np.ones((1, columns, 1), np.float32), (1, stride * columns)
        labels = upsampled_labels(certain, naive.labels(certain), shape, np.uint8, Scattered())
        assert not np.asarray(labels).any()


@every_size
@pytest.mark.parametrize("run", [1, 8])
@pytest.mark.parametrize("reach", [2, 1e9])
@whole_or_subset
def test_warp(shape, classes, run, reach, mass):
    probabilities = naive.random_probabilities(shape, classes, mass=mass)
    runs = -(-shape[1] // run)
    offsets = np.random.default_rng(1).normal(0, reach, (shape[0], runs, 2)).astype(np.float32)
    if reach > 1e6:
        offsets[0, 0] = np.nan, -np.inf
    y, x = np.indices(shape)
    each = offsets.repeat(run, axis=1)[:, : shape[1]]
    weight = naive.keys if run == 1 else naive.tent
    expected = naive.legal(naive.sampled(probabilities, x + each[..., 0], y + each[..., 1], weight))
    np.testing.assert_allclose(Warp(offsets, run)(probabilities, WORKERS), expected, atol=2e-5)


@every_size
@pytest.mark.parametrize("step", [(1.3, -0.4), (1e9, -1e9)])
def test_warp_onto_another_grid(shape, classes, step):
    probabilities = naive.random_probabilities(shape, classes)
    warp = Warp(np.full((shape[0], -(-shape[1] // 8), 2), step, np.float32), 8)
    y, x = (np.indices((3, 4)).T + 0.5).T * np.divide(shape, (3, 4))[:, None, None] - 0.5
    expected = naive.sampled(probabilities, x + step[0], y + step[1])
    np.testing.assert_allclose(warp.onto((3, 4), probabilities, WORKERS), expected, atol=1e-4)


@pytest.mark.parametrize("reach", [3, 1e9])
def test_chained_motion(reach):
    rng, cell, shape = np.random.default_rng(0), 8, (9, 13)
    first, second = (
        Motion(
            rng.normal(0, reach, (*shape, 2)).astype(np.float32),
            np.full(shape, round_trip, np.float32),
            (cell * shape[0], cell * shape[1]),
        )
        for round_trip in (1, 2)
    )
    y, x = np.indices(shape) + np.moveaxis(first.flow[..., ::-1], 2, 0) / cell
    chained = first.then(second)
    expected = first.flow + naive.sampled(second.flow, x, y)
    np.testing.assert_allclose(chained.flow, expected, atol=1e-4 * reach)
    in_view = (abs(x - 6) <= 6.5) & (abs(y - 4) <= 4.5)
    np.testing.assert_array_equal(chained.round_trip, np.where(in_view, 2, OUT_OF_VIEW))
