import time

import bags
import cv2
import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy
from ros.rig import same
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from std_msgs.msg import String

from temporal_smoothing.messages.pixels import pixels_of
from temporal_smoothing.messages.stamps import seconds_of

FRAMES = list(bags.drive(8))
IMAGES = [image for image, _ in FRAMES]


@pytest.fixture
def folder(tmp_path):
    return str(bags.write_folders(tmp_path, FRAMES)[0])


def stamps(messages):
    return [seconds_of(message.header.stamp) for message in messages]


def finish(graph, player):
    graph.wait_for(lambda: player.popen.poll() is not None)
    assert player.popen.returncode == 0, player.log


def replay(graph, bag, **parameters):
    """The bag's topics are moved into the test's namespace."""
    topics = ("image", "probabilities", "status", "tf_static", "clock")
    remappings = [word for topic in topics for word in ("-r", f"/{topic}:={topic}")]
    return graph.start("player", *remappings, input=str(bag), **parameters)


def test_a_folder_plays_as_a_camera_once_its_reader_is_there(graph, folder):
    player = graph.start("player", input=folder, rate=20, frame_id="front", readers=["test"])
    graph.wait_for(lambda: "Waiting for test to subscribe" in player.log)
    began, images = time.time(), graph.collect(Image, "image")
    finish(graph, player)
    graph.wait_for(lambda: len(images) == len(IMAGES))
    assert same([pixels_of(image) for image in images], IMAGES)
    assert {(image.encoding, image.header.frame_id) for image in images} == {("bgr8", "front")}
    np.testing.assert_allclose(np.diff(stamps(images)), 0.05, atol=1e-5)
    assert began < stamps(images)[0] < time.time()


def test_a_looping_video_never_stamps_backwards(graph, tmp_path):
    path = str(tmp_path / "clip.avi")
    video = cv2.VideoWriter(path, cv2.VideoWriter_fourcc(*"MJPG"), 10, IMAGES[0].shape[1::-1])
    for image in IMAGES:
        video.write(image)
    video.release()
    images = graph.collect(Image, "image")
    player = graph.start("player", input=path, loop=True, speed=4, readers="test")
    graph.wait_for(lambda: len(images) > 2 * len(IMAGES))
    assert player.stop() == 0
    np.testing.assert_allclose(np.diff(stamps(images)), 0.1, atol=1e-5)
    assert images[0].data == images[len(IMAGES)].data != images[1].data


def test_in_lock_step_each_frame_waits_for_its_own_answer(graph, folder):
    images, answers = graph.collect(Image, "image"), graph.publisher(Image, "answers")
    player = graph.start("player", input=folder, wait_for="answers", readers="test")
    graph.wait_for(lambda: len(images) == 2)
    assert images[0] == images[1]  # until the first answer, a frame may have been lost
    graph.wait_for(lambda: answers.publish(images[0]) or images[-1] != images[0])
    answers.publish(images[0])
    graph.spin(0.2)  # an old answer must not release a frame
    assert len(set(stamps(images))) == 2
    graph.wait_for(lambda: answers.publish(images[-1]) or player.popen.poll() is not None)
    finish(graph, player)
    assert same([pixels_of(image) for image in images[1 - len(IMAGES) :]], IMAGES[1:])


def test_a_bag_keeps_its_messages_and_drives_the_clock(graph, tmp_path):
    bag = bags.write_bag(tmp_path / "bag", bags.drive_messages(FRAMES))
    images, texts = graph.collect(Image, "image"), graph.collect(String, "status")
    ticks = graph.collect(Clock, "clock")
    player = replay(graph, bag, topics="image status", readers="test")
    graph.wait_for(lambda: len(texts) == len(images) == len(FRAMES))
    finish(graph, player)
    assert same([pixels_of(image) for image in images], IMAGES)
    assert texts[-1].data == "at 7"
    graph.wait_for(lambda: ticks[-1].clock.nanosec == 7 * bags.PERIOD + 2)
    clock = [tick.clock.sec * 10**9 + tick.clock.nanosec for tick in ticks]
    assert clock == sorted(clock)
    assert clock[0] >= bags.START
    assert clock[-1] == bags.START + 7 * bags.PERIOD + 2
    assert any(tick % bags.PERIOD > 2 for tick in clock)  # it runs between messages too


def test_a_ros1_bag_keeps_latched_topics_and_plays_only_the_chosen(graph, tmp_path):
    latched = ("/tf_static", bags.START, bags.ROS1.types["std_msgs/msg/String"]("once"))
    messages = [latched, *bags.drive_messages(FRAMES, bags.ROS1)]
    bag = bags.write_ros1_bag(tmp_path / "old.bag", messages)
    images = graph.collect(Image, "image")
    replay(graph, bag, topics=["image", "/tf_static"], speed=0.01, readers="test")
    np.testing.assert_array_equal(pixels_of(graph.wait_for(lambda: images)[0]), IMAGES[0])
    late = graph.collect(String, "tf_static", durability=DurabilityPolicy.TRANSIENT_LOCAL)
    assert graph.wait_for(lambda: late)[0].data == "once"
    assert not graph.node.count_publishers(f"{graph.namespace}/status")


def test_unasked_it_plays_nothing_that_a_robot_would_act_on(graph, tmp_path):
    labels = bags.image_message(np.zeros((48, 64), np.uint8), bags.START, "mono8")
    messages = [("/smoothed/labels", bags.START, labels), *bags.drive_messages(FRAMES)]
    images, scores = graph.collect(Image, "image"), graph.collect(Image, "probabilities")
    replay(graph, bags.write_bag(tmp_path / "bag", messages), speed=0.01, readers="test")
    graph.wait_for(lambda: images and scores)
    assert not graph.node.count_publishers(f"{graph.namespace}/status")
    assert not graph.node.count_publishers("/smoothed/labels")


def test_a_type_that_is_not_installed_is_refused_and_never_imported(graph, tmp_path):
    store = get_typestore(Stores.ROS2_JAZZY)
    store.register(get_types_from_msg("string data", "this/msg/Note"))  # `import this` prints
    messages = [("/note", bags.START, store.types["this/msg/Note"]("a"))]
    player = replay(graph, bags.write_bag(tmp_path / "bag", messages, store=store), topics="note")
    assert player.popen.wait(120) == 2
    assert player.log == "/note is a this/msg/Note: install and source its package.\n"


@pytest.mark.parametrize(
    ("parameters", "cause"),
    [
        ({"topics": "/imgae"}, "nothing on /imgae: choose from /image, "),
        ({"rate": 5}, "set speed"),
        ({"input": "absent.mp4"}, "absent.mp4 does not exist"),
    ],
)
def test_a_bad_start_ends_with_one_line(graph, tmp_path, parameters, cause):
    bag = bags.write_bag(tmp_path / "bag", bags.drive_messages(FRAMES))
    player = graph.start("player", **{"input": str(bag), **parameters})
    assert player.popen.wait(120) == 2
    assert cause in player.log
    assert len(player.log.splitlines()) == 1
