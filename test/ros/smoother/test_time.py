import itertools

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from ros.rig import clip, header, library_labels, message, picture, same, values

from temporal_smoothing import Smoother


def stamps(count, first=10.0, rate=10):
    return [first + index / rate for index in range(count)]


def one_class(label):
    return np.tile(np.eye(3, dtype=np.float32)[label] * 0.4 + 0.2, (16, 24, 1))


def test_a_rewind_starts_afresh_at_once(rig):
    frames = clip([10.0, 10.1, 10.2, 3.0, 3.1])
    assert same(rig.play(frames)[3:], library_labels(frames[3:]))


@pytest.mark.parametrize("length", [2, 5])
def test_each_lap_of_a_loop_equals_the_first(rig, length):
    lap = clip(stamps(length))
    assert same(rig.play(lap * 3), library_labels(lap) * 3)


def test_laps_are_paired_when_scores_trail_across_the_rewind(rig):
    lap = clip(stamps(4))
    laps = lap * 3
    for index in range(len(laps) + 3):
        if index < len(laps):
            rig.show(laps[index][0], laps[index][2])
        if index >= 3:
            rig.classify(*laps[index - 3][1:])
            rig.labels(index - 2)
    assert same(rig.labels(12), library_labels(lap) * 3)


@pytest.mark.parametrize("stray", [1.0, 2e9])
def test_a_stray_stamp_costs_no_history(rig, stray):
    frames = clip([10.0, 10.1, stray, 10.2, 10.3])
    labels = rig.play(frames)
    assert same(labels[2:3], library_labels(frames[2:3]))
    assert same(labels[:2] + labels[3:], library_labels(frames[:2] + frames[3:]))


@pytest.mark.parametrize(("image", "stamp"), [(picture(0), 15.4), (picture(0, seed=7), 10.4)])
def test_nothing_of_the_old_scene_follows_a_gap_or_a_cut(rig, image, stamp):
    rig.play([(picture(0), one_class(0), each) for each in stamps(4)])
    (labels,) = rig.play([(image, one_class(1), stamp)])
    assert (labels == 1).all()


@pytest.mark.parametrize("lag", [-3, 12])
def test_early_or_late_scores_with_rounded_stamps_are_paired(rig, lag):
    frames = clip(stamps(16, first=10.00049, rate=5))
    for index in range(-3, 28):
        if 0 <= index - lag < len(frames):
            _, scores, stamp = frames[index - lag]
            rig.classify(scores, round(stamp, 3))
        if 0 <= index < len(frames):
            rig.show(frames[index][0], frames[index][2])
        if index == lag - 1:  # or the first scores could overtake this burst of images
            rig.status(lambda status: values(status)["frames waiting"] == lag)
        rig.labels(min(index + 1 - max(lag, 0), len(frames)))
    assert same(rig.labels(16), library_labels(frames))


@pytest.mark.parametrize("publish_on", ["scores", "image"])
def test_labels_expire_when_the_classifier_stops(rig, publish_on):
    assert rig.set(publish_on=publish_on).successful
    confidence = rig.collect("confidence")
    rig.classify(one_class(1), 10.0)
    rig.play([(picture(0), None, 10.0)])
    for stamp in stamps(6, first=10.4, rate=2.5):
        rig.show(picture(0), stamp)
    rig.graph.wait_for(lambda: confidence and confidence[-1].header == header(12.4))
    rig.graph.wait_for(lambda: rig.outputs[-1].header == header(12.4))
    assert (rig.labels(0)[-1] == 255).all()
    assert not any(confidence[-1].data)
    status = rig.status(lambda status: "No scores on" in status.message)
    assert status.level == DiagnosticStatus.ERROR

    resumed = (12.5 + index / 100 for index in itertools.count())
    rig.graph.wait_for(
        lambda: (rig.play([(picture(0), one_class(2), next(resumed))])[0] == 2).all()
    )
    rig.status(lambda status: values(status)["scores waiting"] == 0)


def test_labels_expire_when_all_scores_are_refused(rig):
    rig.play([(picture(0), one_class(1), 10.0)])
    for stamp in stamps(6, first=10.4, rate=2.5):
        rig.send(picture(0), message(one_class(1), stamp, step=1), stamp)
    assert (rig.labels(2)[1] == 255).all()


def test_old_labels_are_not_painted_over_scores_that_are_refused(rig):
    assert rig.set(publish_on="image").successful
    for stamp in stamps(4):
        scores = one_class(1) if stamp == 10.0 else message(one_class(2), stamp, step=1)
        rig.play([(picture(0), None, stamp)])
        rig.classify(scores, stamp)
        rig.wait_until_received()
    assert [np.unique(each).tolist() for each in rig.labels(4)] == [[255], [1], [1], [255]]


def test_memory_is_the_same_in_seconds_at_any_rate(rig):
    def seconds_to_change(rate):
        rig.reset()
        at = stamps(2 * rate, rate=rate)
        frames = [(picture(0), one_class(int(stamp > 10.999)), stamp) for stamp in at]
        labels = rig.play(frames)[rate:]
        # Since the last frame of the old class: each frame stands for the period before it.
        return next(n for n, each in enumerate(labels, 1) if (each == 1).mean() > 0.5) / rate

    assert abs(seconds_to_change(5) - seconds_to_change(60)) <= 0.15


def test_image_mode_answers_each_frame_and_corrects_with_late_scores(rig):
    assert rig.set(publish_on="image").successful
    used = values(rig.status())["scores used"]
    frames, smoother, expected = clip(stamps(12)), Smoother(), []
    for index, (image, _, stamp) in enumerate(frames):
        rig.play([(image, None, stamp)])
        expected.append(smoother.update(image, stamp=stamp).labels)
        if index in (3, 8):
            _, scores, earlier = frames[index - 3]
            rig.classify(scores, earlier)
            used += 1
            rig.status(lambda status, used=used: values(status)["scores used"] == used)
            smoother.correct(scores, stamp=earlier)
    labels = rig.labels(12)
    assert same(labels, expected)
    assert (labels[3] == 255).all()
    assert (labels[4] != 255).mean() > 0.8
