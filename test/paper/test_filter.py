import cv2
import naive_paper
import numpy as np
import pytest
from pictures import panning, picture

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.history.belief import Belief, Evidence, Past
from temporal_smoothing.kernels.distributions import NO_EVIDENCE
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion
from temporal_smoothing.paper.features import feature_rows
from temporal_smoothing.paper.filter import PaperFilter
from temporal_smoothing.paper.metric import Metric
from temporal_smoothing.paper.rows import MARGIN, REACH
from temporal_smoothing.paper.warp import Warped
from temporal_smoothing.settings import Settings


def scores(shape, classes, seed):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.full(classes + 1, 0.3), shape)[..., 1:].astype(np.float32)


def evidence(probabilities, known=True):
    known = np.broadcast_to(known, probabilities.shape[:2])
    uniform = np.float32(1 / probabilities.shape[2])
    labels = np.where(known, probabilities.argmax(axis=2), NO_EVIDENCE).astype(np.uint16)
    return Evidence(np.where(known[..., None], probabilities, uniform), labels, uniform)


def past(image, history, flow=0, round_trip=0, trust=1):
    shape = image.shape[:2]
    flow, round_trip, trust = (
        np.full(size, values, np.float32)
        for size, values in (((*shape, 2), flow), (shape, round_trip), (shape, trust))
    )
    return Past(Frame.of(image, 0), Belief(history, trust), Motion(flow, round_trip, shape), 0.1)


def fuse(image, evidence, past, threads=1, **settings):
    made = PaperFilter(Settings(**settings), Workers(threads))
    return made.fuse(Frame.of(image, 1), evidence, past)


def moving(shape, classes, wildness=0.6):
    """A frame, its scores, and a past with ragged flow that fails the κ check here and there."""
    rng = np.random.default_rng(1)
    image = picture(*shape)
    round_trip = rng.choice([0, 12.9, 13], shape)
    round_trip[3:11, 4:12] = 1e6
    flow = rng.normal(0, wildness, (*shape, 2))
    before = past(picture(*shape, grain=3), scores(shape, classes, 2), flow, round_trip)
    return image, scores(shape, classes, 3), before


def naive_warp(before):
    values = np.dstack([before.frame.image, before.belief.probabilities])
    mean, landed = naive_paper.warp(values, before.motion.flow, before.motion.round_trip < 13)
    return mean[..., :3], mean[..., 3:], landed


def tuned_warp(image, before):
    warped = Warped.blank(*before.belief.probabilities.shape)
    warped.fill(image, before, 13.0, Workers(2))
    return warped


def tuned_features(image):
    return np.stack(list(feature_rows(image, range(len(image))))).astype(float)


def naive_fuse(image, probabilities, before, metric, features=tuned_features, sigma=0.4, c=0.25):
    _, history, landed = naive_warp(before)
    # A mean that ends in a half may round either way, so both sides use the tuned colours.
    now, warped = features(image), features(tuned_warp(image, before).image)
    matrix = np.diag(metric.weights) if metric.weights.ndim == 1 else metric.weights
    return naive_paper.fuse(now, warped, history, landed, probabilities, matrix, sigma, c)


def saved(weights, folder):
    path = folder / "metric.json"
    path.write_text(Metric(weights).to_json())
    return path


@pytest.mark.parametrize("wildness", [0, 0.6, 20])
@pytest.mark.parametrize(("shape", "classes"), [((1, 1), 1), ((2, 7), 17), ((19, 37), 3)])
def test_warp_equals_scattered_patches(shape, classes, wildness):
    image, _, before = moving(shape, classes, wildness)
    colours, history, landed = naive_warp(before)
    warped = tuned_warp(image, before)
    inner = warped.history[REACH:-REACH, REACH * classes : (REACH + shape[1]) * classes]
    np.testing.assert_allclose(inner.reshape(history.shape), history, atol=1e-6)
    assert warped.history.sum() == pytest.approx(history.sum(), rel=1e-4)
    np.testing.assert_allclose(warped.support[REACH:-REACH, MARGIN:][:, : shape[1]], landed, 1e-6)
    assert abs(warped.image - np.where(landed[..., None], colours, image)).max() < 0.501


@pytest.mark.parametrize(
    ("shape", "classes"),
    [((1, 1), 2), ((1, 40), 1), ((9, 1), 16), ((20, 32), 11), ((14, 67), 19), ((6, 7), 300)],
)
def test_fusion_equals_eq_11(shape, classes):
    image, probabilities, before = moving(shape, classes)
    fused = fuse(image, evidence(probabilities), before, sigma=0.6, c=0.1)
    expected = naive_fuse(image, probabilities, before, Metric.load(), sigma=0.6, c=0.1)
    np.testing.assert_allclose(fused.probabilities, expected, atol=1e-3)
    assert (fused.trust == 1).all()


def test_the_whole_filter_is_close_to_the_naive_algorithm():
    image, probabilities, before = moving((40, 50), 4)
    expected = naive_fuse(image, probabilities, before, Metric.load(), naive_paper.features)
    assert abs(expected - probabilities).mean() > 0.05
    fused = fuse(image, evidence(probabilities), before)
    np.testing.assert_allclose(fused.probabilities, expected, atol=0.005)


def random_metric(kind):
    rng = np.random.default_rng(4)
    uneven = np.r_[rng.uniform(0, 9, 20), rng.uniform(0, 0.03, 120)]
    if kind in ("uneven bits", "no bits", "only bits"):
        is_bit = np.arange(140) >= 20
        return uneven * {"uneven bits": 1, "no bits": ~is_bit, "only bits": is_bit}[kind]
    axes = rng.normal(size=(kind, 140)) * np.sqrt(uneven / kind)
    return axes.T @ axes


@pytest.mark.parametrize("kind", ["uneven bits", "no bits", "only bits", 1, 33, 200])
def test_any_diagonal_or_full_metric_is_followed(kind, tmp_path):
    image, probabilities, before = moving((16, 35), 3)
    weights = random_metric(kind)
    fused = fuse(image, evidence(probabilities), before, metric=saved(weights, tmp_path))
    expected = naive_fuse(image, probabilities, before, Metric(weights))
    bits_share_weights = kind in ("uneven bits", "only bits")
    np.testing.assert_allclose(
        fused.probabilities, expected, atol=0.01 if bits_share_weights else 1e-4
    )


@pytest.mark.parametrize("threads", [2, 3, 40])
def test_threads_do_not_change_one_bit(threads):
    image, probabilities, before = moving((23, 45), 19)
    one, many = (fuse(image, evidence(probabilities), before, count) for count in (1, threads))
    np.testing.assert_array_equal(one.probabilities, many.probabilities)


def test_kept_buffers_leak_nothing_and_old_beliefs_stay():
    reused, beliefs = PaperFilter(Settings(), Workers(2)), []
    cases = [moving((20, 40), 5, 0), moving((20, 40), 5, 9), moving((8, 9), 2)]
    for image, probabilities, before in cases:
        beliefs.append(reused.fuse(Frame.of(image, 1), evidence(probabilities), before))
    for belief, (image, probabilities, before) in zip(beliefs, cases, strict=True):
        fresh = fuse(image, evidence(probabilities), before)
        np.testing.assert_array_equal(belief.probabilities, fresh.probabilities)


@pytest.mark.parametrize("flow", [np.nan, np.inf, -1e30, 32767.6, -32768, 65536, 500])
def test_flow_that_leads_nowhere_leaves_the_scores_alone(flow):
    image, probabilities = picture(12, 20), scores((12, 20), 3, 0)
    fused = fuse(image, evidence(probabilities), past(image, scores((12, 20), 3, 1), (flow, 0)))
    np.testing.assert_allclose(fused.probabilities, probabilities, atol=1e-6)


@pytest.mark.parametrize(("sigma", "c"), [(0.01, 0.001), (100, 1000)])
def test_extreme_settings_and_weights_stay_finite(sigma, c, tmp_path):
    image, probabilities, before = moving((16, 20), 3)
    metric = saved(np.full(140, 1e6), tmp_path)
    fused = fuse(image, evidence(probabilities), before, sigma=sigma, c=c, metric=metric)
    assert 0 <= fused.probabilities.min() <= fused.probabilities.sum(axis=2).max() < 1.00001


def test_a_sum_under_one_is_not_normalised():
    image, faint = picture(12, 20), np.full((12, 20, 2), (0.02, 0.01), np.float32)
    fused = fuse(image, evidence(faint), past(image, faint))
    np.testing.assert_allclose(fused.probabilities, faint, rtol=1e-5)


def test_a_pixel_without_evidence_takes_its_history_until_that_fades():
    image, history = picture(12, 20), np.full((12, 20, 2), (0.9, 0.1), np.float32)
    belief, trusts = Belief(history, np.ones((12, 20), np.float32)), []
    while belief.trust.any() and len(trusts) < 500:
        np.testing.assert_allclose(belief.probabilities[belief.trust > 0, 0], 0.9, rtol=1e-4)
        trusts.append(belief.trust.max())
        before = past(image, belief.probabilities, trust=belief.trust)
        belief = fuse(image, evidence(history, known=False), before, c=2)
    assert 2 < len(trusts) < 500
    assert (np.diff(trusts) < 0).all()
    assert (belief.probabilities == 0.5).all()


def test_history_without_trust_counts_for_nothing():
    image, sure = picture(12, 20), np.full((12, 20, 2), (1, 0), np.float32)
    known = np.random.default_rng(0).random((12, 20)) < 0.5
    history = evidence(sure, known).probabilities
    fused = fuse(image, evidence(sure), past(image, history, trust=known))
    np.testing.assert_allclose(fused.probabilities, sure, atol=1e-6)


@pytest.mark.parametrize("grid", [(4, 5), (16, 20), (32, 40)])
def test_a_fresh_start_is_a_copy_of_the_scores_on_the_images_grid(grid):
    given = evidence(scores(grid, 150, 0))
    belief = fuse(picture(16, 20), given, None)
    expected = cv2.resize(given.probabilities[..., -1], (20, 16))
    np.testing.assert_allclose(belief.probabilities[..., -1], expected, atol=1e-5)
    assert not np.shares_memory(belief.probabilities, given.probabilities)


def test_unknown_cells_of_a_coarse_grid_do_not_dilute_their_neighbours():
    known = np.ones((4, 5), bool)
    known[1, 2] = False
    belief = fuse(picture(16, 20), evidence(np.full((4, 5, 2), (1, 0), np.float32), known), None)
    assert belief.trust[5:7, 9:11].max() == 0
    assert belief.trust.mean() > 0.9
    np.testing.assert_allclose(belief.probabilities[belief.trust > 0, 0], 1, atol=1e-5)
    assert (belief.probabilities[belief.trust == 0] == 0.5).all()


def test_scores_too_many_for_the_images_grid_are_refused():
    with pytest.raises(InputError, match="scale the image down"):
        fuse(np.zeros((1000, 1000, 3), np.uint8), evidence(scores((2, 2), 600, 0)), None)


def test_the_smoother_outvotes_a_glitch_on_a_moving_scene():
    smoother = Smoother(method="paper")
    for t, image in enumerate(panning(6)):
        probabilities = np.full((120, 160, 2), (0.8, 0.2), np.float32)
        if t == 5:
            probabilities[40:80, 60:100] = 0.3, 0.7
        labels = smoother.update(image, probabilities, stamp=1 + t / 15).labels
    assert labels[40:80, 60:100].mean() < 0.1
