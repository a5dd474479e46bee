import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bags import PERIOD, ROS2, START, drive, drive_messages, header, image_message, write_bag
from rosbags.typesys import get_types_from_msg

from temporal_smoothing import InputError
from temporal_smoothing.recordings.bags.message_type import CLASS_PROBABILITIES, TENSOR_LIST
from temporal_smoothing.recordings.opening import open_recording
from temporal_smoothing.settings import NodeSettings

FRAMES = list(drive(20))


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "bag", drive_messages(FRAMES))


@pytest.mark.parametrize(
    ("topics", "complaint"),
    [
        ({}, "several image topics: give --image-topic, one of /image, /probabilities"),
        ({"image_topic": "/imgae"}, "no image messages on /imgae: .* /image, /probabilities"),
        ({"image_topic": "/status"}, "no image messages on /status"),
        ({"scores_topic": "/scores"}, "no scores messages on /scores: .* /probabilities"),
    ],
)
def test_an_unclear_topic_is_refused_with_the_list(bag, topics, complaint):
    with pytest.raises(InputError, match=complaint):
        open_recording(bag, **topics)


def test_the_camera_is_the_image_topic_that_is_left(bag):
    assert open_recording(bag, scores_topic="probabilities").camera.image_topic == "/image"


def test_a_bag_without_images_lists_what_it_has(tmp_path):
    messages = [entry for entry in drive_messages(FRAMES) if entry[0] == "/status"]
    with pytest.raises(InputError, match=r"/status \(20 std_msgs/msg/String\)"):
        open_recording(write_bag(tmp_path / "bag", messages))


@pytest.mark.parametrize(("every", "lag"), [(1, 12), (1, -1), (3, 2)])
def test_every_frame_comes_in_order_with_its_own_scores(tmp_path, every, lag):
    bag = write_bag(tmp_path / "bag", drive_messages(FRAMES, every=every, lag=lag))
    recorded = open_recording(bag, scores_topic="/probabilities").frames()
    for index, (frame, (_, scores)) in enumerate(zip(recorded, FRAMES, strict=True)):
        assert (frame.name, frame.log_time) == (f"{index:06d}", START + index * PERIOD)
        assert frame.scores is None if index % every else (frame.scores.values == scores).all()


def test_a_classifiers_own_clock_is_refused_with_the_setting_that_helps(tmp_path):
    messages = restamped(drive_messages(FRAMES[1:]), lambda time: time % 10**12)
    bag = write_bag(tmp_path / "bag", messages[3:])
    with pytest.raises(InputError, match="set sync to arrival"):
        list(open_recording(bag, scores_topic="/probabilities").frames())
    by_arrival = open_recording(
        bag, scores_topic="/probabilities", node=NodeSettings(sync="arrival")
    )
    assert all(frame.scores for frame in by_arrival.frames())


def restamped(messages, stamp_of):
    return [
        (topic, time, replace(message, header=header(stamp_of(time))))
        if topic == "/probabilities"
        else (topic, time, message)
        for topic, time, message in messages
    ]


def warnings_from(tmp_path, caplog, messages):
    bag = write_bag(tmp_path / "bag", messages)
    list(open_recording(bag, scores_topic="/probabilities").frames())
    return caplog.messages


def test_scores_whose_images_were_not_recorded_get_a_remedy(tmp_path, caplog):
    (warning,) = warnings_from(tmp_path, caplog, drive_messages(FRAMES)[1:])
    assert "1 of 20 messages match no image. Record every frame" in warning


def test_stamps_that_seldom_match_are_refused(tmp_path, caplog):
    messages = drive_messages(FRAMES)
    messages[3:] = restamped(messages[3:], lambda time: time + PERIOD // 2)
    with pytest.raises(InputError, match="set sync to arrival"):
        warnings_from(tmp_path, caplog, messages)


def test_a_bad_image_is_named(tmp_path):
    good = image_message(FRAMES[0][0], START, "bgr8")
    bag = write_bag(tmp_path / "bag", [("/image", 1, good), ("/image", 2, replace(good, step=5))])
    with pytest.raises(InputError, match="/image, message 1: step is 5"):
        list(open_recording(bag).frames())


def as_class_probabilities(scores):
    message = image_message(scores, START)
    return ROS2.types[CLASS_PROBABILITIES](message.header, message, "", [], np.zeros(4, "f4"))


def as_tensor_list(scores):
    package = TENSOR_LIST.rpartition("/")[0]
    shape = ROS2.types[f"{package}/TensorShape"](4, np.array([1, *scores.shape], "u4"))
    data = scores.reshape(-1).view(np.uint8)
    tensor = ROS2.types[f"{package}/Tensor"]("output", shape, 9, np.zeros(0, "u8"), data)
    return ROS2.types[TENSOR_LIST](header(START), [tensor])


@pytest.mark.parametrize("definitions", [True, False])
@pytest.mark.parametrize("wrap", [as_class_probabilities, as_tensor_list])
def test_other_scores_messages_are_read(tmp_path, wrap, definitions):
    image, scores = FRAMES[0]
    messages = [("/image", 1, image_message(image, START, "bgr8")), ("/scores", 2, wrap(scores))]
    bag = write_bag(tmp_path / "bag", messages, "SQLITE3")
    if not definitions:
        with closing(sqlite3.connect(bag / "bag.db3")) as database:
            database.executescript("DELETE FROM message_definitions")
    (frame,) = open_recording(bag, scores_topic="/scores").frames()
    np.testing.assert_array_equal(frame.scores.values.squeeze(), scores)


def test_the_built_in_definition_is_that_of_the_message_file():
    text = (Path(__file__).parents[3] / "msg" / "ClassProbabilities.msg").read_text()
    _constants, fields = get_types_from_msg(text, CLASS_PROBABILITIES)[CLASS_PROBABILITIES]
    assert fields == ROS2.fielddefs[CLASS_PROBABILITIES][1]
