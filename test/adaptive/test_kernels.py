"""The adaptive filter's kernels against their naive versions."""

import naive_core as naive
import numpy as np
import pytest

from temporal_smoothing.adaptive.blend import Plan, blend
from temporal_smoothing.adaptive.gate import CUES, shipped_gate
from temporal_smoothing.adaptive.neighbours import COLOUR_SCALE, LEAST_SHIFT, Shifts
from temporal_smoothing.adaptive.opinions import SURE, Opinions
from temporal_smoothing.adaptive.score_cues import SCORE_CUES, fill_score_cues
from temporal_smoothing.adaptive.streaks import Streaks
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.warp import Warp

WORKERS = Workers(3)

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
    np.testing.assert_array_equal(Opinions.of(new, old).contested, np.flatnonzero(expected))


@every_size
@whole_or_subset
def test_score_cues(shape, classes, mass):
    new, old = new_and_old(shape, classes, mass)
    cells = np.arange(0, new[..., 0].size, 2)
    cues = np.empty((len(SCORE_CUES), len(cells)), np.float32)
    fill_score_cues(Opinions.of(new, old), cells, cues)
    expected = naive.score_cues(new, old).reshape(len(cues), -1)[:, cells]
    np.testing.assert_allclose(cues, expected, atol=1e-3)


@pytest.mark.parametrize("cells", [0, 1, 32, 77])
def test_gate(cells):
    gate = shipped_gate()
    values = cues = uniform(len(CUES), cells)
    for layer in gate.layers:
        outputs = layer[:, :-1] @ values + layer[:, -1:]
        values = outputs.clip(0)
    np.testing.assert_allclose(gate(cues), outputs, atol=1e-4)


@every_size
def test_shifts(shape, classes):
    new, old = new_and_old(shape, classes)
    opinions, colours = Opinions.of(new, old), (40 * uniform(*shape, 3)).astype(np.uint8)
    keep, *pulls = uniform(3, *shape) - np.float32([0, 0.5, 0])[:, None, None]
    given = np.stack([pull.take(opinions.contested) for pull in pulls])
    shifts = Shifts.of(opinions, keep, colours, given)

    expected = naive.neighbour_shifts(new, old, keep, colours.astype(int), *pulls, COLOUR_SCALE)
    counts = naive.contested(new, old, SURE) & (abs(expected).max(axis=2) > LEAST_SHIFT)
    got = shifts.values[shifts.slots, :classes]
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
    streaks = Streaks(before, seconds).extended(now, Warp(offsets, 1), 0.1)
    np.testing.assert_allclose(streaks.seconds, expected, atol=1e-6)


@every_size
@whole_or_subset
@pytest.mark.parametrize("finer", [1, 3])
@pytest.mark.parametrize("strength", [0, 0.3])
def test_blend(shape, classes, mass, finer, strength):
    pixels = finer * shape[0], finer * shape[1]
    new, old = new_and_old(pixels, classes, mass)
    # With no shift, the pixels between two cells share their mean `keep`.
    keep = uniform(*shape) if strength or finer == 1 else uniform(shape[0], 1).repeat(shape[1], 1)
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
    fused, labels = blend(
        new, old, None, Plan(keep, Shifts(values, slots), areas, 0.7), streaks, WORKERS
    )
    np.testing.assert_allclose(fused, expected, atol=1e-5)
    np.testing.assert_array_equal(labels, naive.labels(expected))
