"""The adaptive filter's kernels against their naive versions."""

import cv2
import naive_core as naive
import numpy as np
import pytest

from temporal_smoothing.adaptive.blend import blend
from temporal_smoothing.adaptive.decisions import Decisions, Pace
from temporal_smoothing.adaptive.gate import CELLS, CUES, OUTPUTS, decided, evaluate, shipped_gate
from temporal_smoothing.adaptive.image_cues import LEVELS, Comparison
from temporal_smoothing.adaptive.neighbours import COLOUR_SCALE, LEAST_SHIFT, Shifts
from temporal_smoothing.adaptive.opinions import SURE, Opinions
from temporal_smoothing.adaptive.persistence import Deadline
from temporal_smoothing.adaptive.plan import Plan
from temporal_smoothing.adaptive.score_cues import SCORE_CUES, fill_score_cues
from temporal_smoothing.adaptive.streaks import PATIENCE, Streaks
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion
from temporal_smoothing.motion.warp import Warp

WORKERS = Workers(3)
DONE = Warp(None, 1)  # a coarse history comes to the blend warped

every_size = pytest.mark.parametrize(
    ("shape", "classes"), [((1, 1), 2), ((2, 9), 8), ((13, 1), 3), ((17, 27), 19)]
)
whole_or_subset = pytest.mark.parametrize("mass", [1.0, 0.6])


def uniform(*shape, seed=0):
    return np.random.default_rng(seed).random(shape, np.float32)


def new_and_old(shape, classes, mass=1.0):
    return [naive.random_probabilities(shape, classes, seed, mass) for seed in (1, 2)]


@every_size
@whole_or_subset
def test_contested_cells(shape, classes, mass):
    new, other = new_and_old(shape, classes, mass)
    old = 0.8 * new + 0.2 * other
    expected = naive.contested(new, old, SURE)
    np.testing.assert_array_equal(
        Opinions.of(new, old, WORKERS).contested, np.flatnonzero(expected)
    )


@every_size
@whole_or_subset
def test_score_cues(shape, classes, mass):
    new, old = new_and_old(shape, classes, mass)
    cells = np.arange(0, new[..., 0].size, 2, dtype=np.uint32)
    cues = np.empty((len(SCORE_CUES), len(cells)), np.float32)
    fill_score_cues(Opinions.of(new, old, WORKERS), cells, cues)
    expected = naive.score_cues(new, old).reshape(len(cues), -1)[:, cells]
    np.testing.assert_allclose(cues, expected, atol=1e-3)


def naive_gate(cues):
    for layer in shipped_gate().layers:
        outputs = layer[:, :-1] @ cues + layer[:, -1:]
        cues = outputs.clip(0)
    return outputs


def test_gate():
    units = uniform(shipped_gate().units, CELLS)
    expected = naive_gate(units[: len(CUES)])
    evaluate(shipped_gate().layers, units)
    np.testing.assert_allclose(units[-OUTPUTS:], expected, atol=1e-4)


def test_cues_of_motion():
    frame, grid = Frame.of(np.zeros((20, 28, 3), np.uint8), 0), (5, 7)
    flow, round_trip = 80 * uniform(*grid, 2) ** 4, 12 * uniform(*grid)
    comparison = Comparison.of(frame, frame, Motion(flow, round_trip, frame.shape), grid, 6.0)
    edge = np.linalg.norm(cv2.morphologyEx(flow, cv2.MORPH_GRADIENT, np.ones((3, 3))), axis=2)
    expected = np.dstack([2 * round_trip, np.linalg.norm(flow, axis=2), 2 * edge])
    np.testing.assert_allclose(comparison.distances, expected.clip(0, [16, 64, 64]), rtol=1e-5)
    np.testing.assert_array_equal(comparison.tracked, round_trip < 6)


@every_size
def test_decisions(shape, classes):
    (new, old), gate = new_and_old(shape, classes), shipped_gate()
    levels, distances = (30 * uniform(5, *shape)).astype(np.uint8), 9 * uniform(*shape, 3)
    tracked, streaks = (uniform(*shape, seed=1) > 0.2).view(np.uint8), uniform(*shape).round(1)
    comparison = Comparison(np.zeros((*shape, 3), np.uint8), tracked, levels, distances, (3.0, 7.0))
    opinions = Opinions.of(new, old, WORKERS)
    keep, trust, pulls = Decisions.of(
        gate, comparison, opinions, streaks, Pace(6.0, 0.1, 0.5), WORKERS
    )

    ones, contested = np.ones(shape), naive.contested(new, old, SURE).ravel()
    of_image = np.sqrt(
        np.array([*levels, *np.moveaxis(distances, 2, 0), 3 * ones, 7 * ones]) / LEVELS
    )
    of_streaks = np.minimum(streaks / PATIENCE, 1), 2 * np.sqrt((streaks == 0).mean()) * ones
    cues = np.array([*of_image, *naive.score_cues(new, old), *of_streaks]).reshape(len(CUES), -1)
    decision = decided(
        np.where(contested, naive_gate(cues), gate.resting[:, None]), cues * contested
    )
    loss = 6 * levels[0].ravel() ** 2.0 * decision.weight + 0.1 * decision.forgetting
    expected = np.exp(-loss) * tracked.ravel()
    np.testing.assert_allclose(keep.ravel(), expected, atol=1e-3)
    np.testing.assert_allclose(trust.ravel(), decision.trust, atol=1e-3)
    both = 0.5 * np.sqrt(expected) * [decision.pull, decision.pull_of_alike]
    np.testing.assert_allclose(pulls, both.T[contested], atol=1e-3)


@every_size
def test_shifts(shape, classes):
    new, old = new_and_old(shape, classes)
    opinions, colours = Opinions.of(new, old, WORKERS), (40 * uniform(*shape, 3)).astype(np.uint8)
    keep, *pulls = uniform(3, *shape) - np.float32([0, 0.5, 0])[:, None, None]
    given = np.stack([pull.take(opinions.contested) for pull in pulls], axis=1)
    shifts = Shifts.of(opinions, keep, colours, given, WORKERS)

    expected = naive.neighbour_shifts(new, old, keep, colours.astype(int), *pulls, COLOUR_SCALE)
    counts = naive.contested(new, old, SURE) & (abs(expected).max(axis=2) > LEAST_SHIFT)
    got = np.where(shifts.slots[..., None], shifts.values[shifts.slots, :classes], 0)
    np.testing.assert_allclose(got, expected * counts[..., None], atol=1e-5)


@pytest.mark.parametrize("shape", [(1, 1), (13, 1), (17, 27)])
@pytest.mark.parametrize("reach", [2, 1e9])
def test_streaks(shape, reach):
    before, now = (3 * uniform(2, *shape)).astype(np.uint16)
    seconds, offsets = uniform(*shape, seed=1), reach * (uniform(*shape, 2, seed=2) - 0.5)
    at = np.rint(np.indices(shape) + np.moveaxis(offsets[..., ::-1], 2, 0))
    source = tuple(axis.clip(0, side - 1).astype(int) for axis, side in zip(at, shape, strict=True))
    expected = np.maximum(
        (before[source] == now) * (seconds[source] + 0.1), (before == now) * (seconds + 0.1)
    )
    streaks = Streaks(before, seconds).extended(now, Warp(offsets, 1), 0.1, WORKERS)
    np.testing.assert_allclose(streaks.seconds, expected, atol=1e-6)


def test_no_streak_comes_from_beyond_the_border():
    before = Streaks(np.ones((1, 8), np.uint16), np.ones((1, 8), np.float32))
    warp = Warp(np.float32([[[5, 0]]]), 8)
    assert not before.extended(np.zeros((1, 8), np.uint16), warp, 0.1, WORKERS).seconds.any()


@every_size
@whole_or_subset
@pytest.mark.parametrize("finer", [1, 3])
@pytest.mark.parametrize("strength", [0, 0.3])
def test_blend(shape, classes, mass, finer, strength):
    pixels = finer * shape[0], finer * shape[1]
    new, old = new_and_old(pixels, classes, mass)
    keep = uniform(*shape)
    shifts = strength * np.subtract(*new_and_old(shape, classes))
    streaks = Streaks(naive.labels(new), uniform(*pixels, seed=3))

    expected = new + naive.resized(keep[..., None], pixels) * (old - new)
    expected = naive.legal(expected + naive.resized(shifts, pixels))
    overruled = (streaks.seconds >= 0.7) & (naive.labels(expected) != streaks.labels)
    areas = uniform(classes + 1, seed=4)
    overruled &= ~naive.rim_of_rarer(naive.labels(expected), streaks.labels, areas, finer)
    expected[overruled] = new[overruled]

    values = np.pad(shifts.reshape(-1, classes), ((1, 0), (0, -classes % 8)))
    slots = np.arange(1, len(values), dtype=np.int32).reshape(shape) * bool(strength)
    plan = Plan.of(keep, Shifts(values, slots), pixels[1], classes, WORKERS)
    fused, labels = blend(new, old, DONE, plan, streaks, Deadline(0.7, areas, finer), WORKERS)
    np.testing.assert_allclose(fused, expected, atol=1e-5)
    np.testing.assert_array_equal(labels, naive.labels(expected))


@pytest.mark.parametrize(("shape", "classes"), [((3, 5), 2), ((9, 150), 11)])
def test_blending_while_warping_equals_warping_first(shape, classes):
    new, old = new_and_old(shape, classes)
    warp = Warp(9 * (uniform(shape[0], -(-shape[1] // 8), 2) - 0.5), 8)
    no_shifts = Shifts(np.zeros((1, 16), np.float32), np.zeros(shape, np.int32))
    plan = Plan.of(uniform(*shape), no_shifts, shape[1], classes, WORKERS)
    rest = plan, Streaks(naive.labels(new), uniform(*shape)), Deadline(2.0, uniform(12), 1), WORKERS
    expected = blend(new, warp(old, WORKERS), DONE, *rest)[0]
    np.testing.assert_allclose(blend(new, old, warp, *rest)[0], expected, atol=1e-6)
