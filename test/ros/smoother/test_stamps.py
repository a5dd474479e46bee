"""Stamps that are missing, come from another clock, or tick more slowly than the camera."""

import itertools

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from ros.rig import clip, header, library_labels, message, picture, same, scores_of, values

SURE = np.float32([[0.95, 0.05], [0.05, 0.95]])
FLOOR = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (96, 192, 3), "u1"), (0, 0), 2)


def passing_obstacle(speed, first_stamp=5.0):
    """Frames of a 30 Hz camera on a 10 Hz clock, and where the obstacle is in each."""
    frames, boxes = [], []
    for index in range(12):
        image, mask = FLOOR.copy(), np.zeros(FLOOR.shape[:2], np.uint8)
        boxes.append(np.s_[24:72, 8 + speed * index : 40 + speed * index])
        image[boxes[-1]], mask[boxes[-1]] = picture(0, size=(32, 48)), 1
        frames.append((image, SURE[mask[2::4, 2::4]], first_stamp + index // 3 / 10))
    return frames, boxes


@pytest.mark.parametrize(
    ("image_stamp", "scores_stamp", "cause", "setting"),
    [
        (lambda at: 0, lambda at: 0, "The images' stamps are zero", "arrival"),
        (lambda at: at, lambda at: 0, "The scores' stamps are zero", "arrival"),
        (lambda at: at, lambda at: at + 500.01, "s ahead of the camera's", "arrival"),
        (lambda at: at, lambda at: at + 0.006, "ms of one", "approximate"),
    ],
    ids=["unstamped", "unstamped scores", "another clock", "near"],
)
def test_a_mismatch_is_refused_until_the_named_setting_is_set(
    rig, image_stamp, scores_stamp, cause, setting
):
    assert rig.set(max_age=0.5).successful
    stamps, scores = (10 + index / 20 for index in itertools.count()), scores_of(picture(0), 0)

    def send():
        at = next(stamps)
        rig.send(picture(0), message(scores, scores_stamp(at)), image_stamp(at))

    status = rig.status(lambda status: cause in status.message, meanwhile=send)
    assert status.level == DiagnosticStatus.ERROR
    assert f"{rig.graph.namespace}/probabilities" in rig.logged(cause)
    assert rig.logged(cause).endswith(f"set sync to {setting}.")
    assert rig.outputs == []

    assert rig.set(sync=setting).successful
    rig.graph.repeat_until(send, lambda: rig.outputs)
    assert (rig.labels(1)[0] != 255).all()


def test_under_arrival_time_is_the_time_of_arrival(rig):
    """Whatever the stamps say, a pause of more than max_age leaves nothing of the old labels."""
    assert rig.set(sync="arrival", max_age=0.2).successful
    old, new = (np.tile(np.float32(each), (16, 24, 1)) for each in ([0.99, 0.01], [0.49, 0.51]))
    rig.play([(picture(0), old, 0.0)] * 3)
    rig.graph.spin(0.5)
    rig.send(picture(0), new, 0.0)
    rig.graph.wait_for(lambda: (rig.labels(0)[-1] == 1).all())
    assert rig.outputs[-1].header == header(0.0)


def test_a_simulation_may_start_at_zero(rig):
    frames, _ = passing_obstacle(4, first_stamp=0.0)
    for frame in frames[:3]:
        rig.send(*frame)
    rig.status(lambda status: values(status)["scores waiting"] == 3)
    rig.send(*frames[3])
    rig.labels(4)
    rig.play(frames[4:])
    assert same(rig.labels(12), library_labels(frames))


def test_the_same_frame_twice_counts_once(rig):
    frames = clip([10.0, 10.1, 10.2, 10.3])
    labels = rig.play([*frames[:2], frames[1], frames[1], *frames[2:]])
    assert same(labels[:2] + labels[4:], library_labels(frames))


@pytest.mark.parametrize(("every", "lag"), [(1, 0), (1, 4), (2, 0), (4, 2)])
def test_a_coarse_clock_gives_each_scores_message_its_labels(rig, every, lag):
    frames, boxes = passing_obstacle(12)
    for index in range(len(frames) + lag):
        if index < len(frames):
            rig.show(frames[index][0], frames[index][2])
            rig.wait_until_received()
        if index >= lag and (index - lag) % every == 0:
            rig.classify(*frames[index - lag][1:])
            rig.labels((index - lag) // every + 1)
    labels = rig.labels(len(frames) // every)
    assert [each.header for each in rig.outputs] == [header(at) for *_, at in frames[::every]]
    assert min(each[box].mean() for each, box in zip(labels, boxes[::every], strict=True)) > 0.8
    assert every > 1 or same(labels, library_labels(frames))


@pytest.mark.parametrize(("every", "lag"), [(1, 0), (1, 2), (2, 1), (4, 2)])
def test_a_coarse_clock_gives_each_camera_frame_its_labels(rig, every, lag):
    assert rig.set(publish_on="image").successful
    before = values(rig.status())
    frames, boxes = passing_obstacle(4)
    for index, (image, _, stamp) in enumerate(frames):
        rig.play([(image, None, stamp)])
        if index >= lag and (index - lag) % every == 0:
            rig.classify(*frames[index - lag][1:])
            rig.wait_until_received()
    found = [(each[box] == 1).mean() for each, box in zip(rig.labels(12), boxes, strict=True)]
    assert min(found[lag + 1 :]) > (0.8 if every == 1 else 0.6)
    after = values(rig.status())
    assert after["scores used"] - before["scores used"] == len(range(lag, len(frames), every))
