import cv2
import naive_core as naive
import numpy as np
import pytest
from pictures import picture

from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion import inverse_search
from temporal_smoothing.motion.flow import MotionEstimator
from temporal_smoothing.motion.frame import Frame

each_flow = pytest.mark.parametrize("flow", ["dis", "tvl1"])


def motion(flow, now, before):
    return MotionEstimator(flow)(Frame.of(now, 1), Frame.of(before, 0), Workers(2))


def views(shape, step):
    scene = cv2.addWeighted(picture(*shape, cell=40), 0.6, picture(*shape, 1, cell=8), 0.4, 0)
    shift = np.column_stack([np.eye(2), step])
    return cv2.warpAffine(scene, shift, shape[::-1], borderMode=cv2.BORDER_REFLECT), scene


@each_flow
@pytest.mark.parametrize("shape", [(120, 160), (479, 641)])
@pytest.mark.parametrize("step", [(0.4, -0.7), (11.5, 6.0)])
@pytest.mark.parametrize(("gain", "offset"), [(1, 0), (1, 40), (0.6, 0)])
def test_it_finds_a_shift_whatever_the_exposure_does(flow, shape, step, gain, offset):
    now, before = views(shape, step)
    found = motion(flow, cv2.convertScaleAbs(now, None, gain, offset), before)
    assert (
        np.median(np.linalg.norm(found.flow + step, axis=2)) < {"dis": 0.3, "tvl1": 0.6}[flow]
    )  # it works at half the size
    assert np.median(found.round_trip) < 1


@each_flow
def test_what_has_just_come_into_view_fails_the_round_trip(flow):
    round_trip = motion(flow, *views((120, 160), (12, 0))).round_trip
    assert np.median(round_trip[:, :2]) > 13 > round_trip[2:-2, 12:-2].max()


@each_flow
@pytest.mark.parametrize("shape", [(1, 1), (1, 700), (31, 17), (3000, 50), (45, 8000)])
def test_any_size_and_any_noise_gives_finite_flow(flow, shape):
    now, before = np.random.default_rng(0).integers(0, 256, (2, *shape), np.uint8)
    found = motion(flow, now, before)
    assert np.isfinite(found.flow).all()
    assert np.isfinite(found.round_trip).all()


def test_it_is_as_accurate_as_opencvs_dis_on_true_flow(shared_data):
    folder = shared_data / "flow" / "Urban2"
    first, second = (cv2.imread(str(path), 0) for path in sorted(folder.glob("*.png"))[:2])
    truth = cv2.readOpticalFlow(str(folder / "flow10.flo"))
    theirs = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    theirs.setFinestScale(0)
    ours = inverse_search.search(
        *(inverse_search.Pyramid.of(image.astype(np.float32)) for image in (first, second))
    )
    our_error, their_error = (
        np.linalg.norm(cv2.resize(flow, truth.shape[1::-1]) - truth, axis=2).mean()
        for flow in (ours, theirs.calc(first, second, None))
    )
    assert our_error < 1.2 * their_error


def test_a_patchs_fit_against_a_naive_one():
    source, target = np.random.default_rng(0).normal(0, 30, (2, 30, 30)).astype(np.float32)
    y, x = np.mgrid[10:18, 12:20]
    residual = naive.sampled(target, x + 1.25, y - 2.5) - source[y, x]
    down, across = np.gradient(source)
    expected = 64 * residual.var(), *((residual * w).sum() for w in (1, across[y, x], down[y, x]))
    fit = inverse_search._fit(source, target, 10, 12, np.float32(1.25), np.float32(-2.5))
    np.testing.assert_allclose(fit, expected, rtol=1e-4)
