"""The messages are decoded by mcap-ros2-support, which shares no code with their encoder."""

import sqlite3
from contextlib import closing
from dataclasses import astuple

import numpy as np
import pytest
import yaml
from bags import (
    ROS1,
    ROS2,
    START,
    drive,
    drive_messages,
    header,
    write_bag,
    write_folders,
    write_mcap,
    write_ros1_bag,
)
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from rosbags import rosbag2

from temporal_smoothing import Smoother
from temporal_smoothing.cli.main import main
from temporal_smoothing.recordings.bags.message_type import CLASS_PROBABILITIES

FRAMES = list(drive(8))
OURS = ["/smoothed/confidence", "/smoothed/labels", "/smoothed/overlay"]


def smooth(source, out, *flags):
    flags = flags if "--scores" in flags else ("--scores-topic", "/probabilities", *flags)
    return main(["smooth", *map(str, (source, "--out", out, *flags))])


def decoded(path):
    """Each topic's messages, decoded by the definitions in the file."""
    topics, times = {}, []
    with path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        for _, channel, raw, message in reader.iter_decoded_messages(log_time_order=False):
            topics.setdefault(channel.topic, []).append(message)
            times.append(raw.log_time)
        assert reader.get_summary().statistics.message_count == len(times)
    assert times == sorted(times)
    return topics


def raw(path):
    with path.open("rb") as file:
        return [
            (channel.topic, schema.name, message.log_time, message.data)
            for schema, channel, message in make_reader(file).iter_messages()
        ]


def test_the_input_is_kept_and_our_topics_join_it(tmp_path):
    bag = write_bag(tmp_path / "bag", drive_messages(FRAMES, lag=2))
    assert smooth(bag, tmp_path / "out.mcap", "--probabilities") == 0
    kept = [entry for entry in raw(tmp_path / "out.mcap") if "smoothed" not in entry[0]]
    assert kept == raw(bag / "bag.mcap")

    topics, smoother = decoded(tmp_path / "out.mcap"), Smoother()
    encodings = [topics[name][0].encoding for name in (*OURS, "/smoothed/probabilities")]
    assert encodings == ["mono8", "mono8", "rgb8", "32FC3"]
    for frame, image, labels in zip(FRAMES, topics["/image"], topics[OURS[1]], strict=True):
        assert str(labels.header) == str(image.header)
        stamp = image.header.stamp.sec + image.header.stamp.nanosec * 1e-9
        assert labels.data == smoother.update(*frame, stamp=stamp).labels.tobytes()


def test_a_ros1_bag_becomes_a_ros2_one_and_stays_latched(tmp_path):
    pose = ROS1.types["geometry_msgs/msg/Point"](1.0, 2.0, 3.0)
    static = ROS1.types["geometry_msgs/msg/PointStamped"](header(START, ROS1), pose)
    messages = [("/tf_static", START, static), *drive_messages(FRAMES, ROS1)]
    assert smooth(write_ros1_bag(tmp_path / "a.bag", messages), tmp_path / "out.mcap") == 0
    topics = decoded(tmp_path / "out.mcap")
    assert (topics["/tf_static"][0].point.z, topics["/status"][-1].data) == (3, "at 7")
    with (tmp_path / "out.mcap").open("rb") as file:
        channels = make_reader(file).get_summary().channels.values()
    (offers,) = [each.metadata["offered_qos_profiles"] for each in channels if "tf" in each.topic]
    assert yaml.safe_load(offers)[0]["durability"] == 1  # transient local


def test_its_metadata_is_of_the_form_that_rosbag2_reads(tmp_path):
    assert smooth(write_bag(tmp_path / "bag", drive_messages(FRAMES)), tmp_path / "out.mcap") == 0
    with (tmp_path / "out.mcap").open("rb") as file:
        (record,) = make_reader(file).iter_metadata()
    metadata = yaml.safe_load(record.metadata["serialized_metadata"])
    assert metadata["version"] == 8
    with rosbag2.Reader(tmp_path / "out.mcap") as reader:
        assert len(list(reader.messages())) == 6 * len(FRAMES)


def test_a_copy_keeps_publish_times_and_channels_that_are_not_ros(tmp_path):
    bag = write_mcap(tmp_path / "a.mcap", drive_messages(FRAMES), foreign=True)
    assert smooth(bag, tmp_path / "out.mcap") == 0

    def content(path):
        with path.open("rb") as file:
            found = list(make_reader(file).iter_messages())
        return [
            (channel.topic, channel.message_encoding, schema and schema.data, astuple(each)[1:])
            for schema, channel, each in found
            if "smoothed" not in channel.topic
        ]

    assert content(tmp_path / "out.mcap") == content(bag)
    assert len(content(bag)) == 3 * len(FRAMES) + 2


def test_an_old_bags_unknown_type_is_kept(tmp_path):
    bag = write_bag(tmp_path / "bag", drive_messages(FRAMES), "SQLITE3")
    with closing(sqlite3.connect(bag / "bag.db3")) as database:
        database.executescript(
            "DELETE FROM message_definitions;"
            "UPDATE topics SET type = 'robot/msg/Own' WHERE name = '/status';"
        )
    assert smooth(bag, tmp_path / "out.mcap") == 0
    assert [entry[1] for entry in raw(tmp_path / "out.mcap")].count("robot/msg/Own") == 8


def test_a_folder_brings_its_images_along(tmp_path):
    images, scores = write_folders(tmp_path, FRAMES)
    assert smooth(images, tmp_path / "out.mcap", "--scores", scores) == 0
    topics = decoded(tmp_path / "out.mcap")
    assert {name: len(each) for name, each in topics.items()} == dict.fromkeys(["/image", *OURS], 8)
    assert topics["/image"][3].data == FRAMES[3][0].tobytes()


@pytest.mark.parametrize("again", ["", "second"])
def test_topics_of_an_earlier_run_are_never_mixed_with_ours(tmp_path, again, capsys):
    assert smooth(write_bag(tmp_path / "bag", drive_messages(FRAMES)), tmp_path / "a.mcap") == 0
    flags = "--image-topic", "/image", "--namespace", again
    if again:
        assert smooth(tmp_path / "a.mcap", tmp_path / "b.mcap", *flags) == 0
        assert {"/smoothed/labels", "/second/smoothed/labels"} < set(decoded(tmp_path / "b.mcap"))
    else:
        assert smooth(tmp_path / "a.mcap", tmp_path / "b.mcap", *flags) == 1
        assert "give --namespace" in capsys.readouterr().err


def test_class_probabilities_are_answered_in_kind(tmp_path):
    names, kind = ["sky", "tree", "road"], ROS2.types[CLASS_PROBABILITIES]
    messages = [
        (topic, time, kind(message.header, message, "", names, np.zeros(4, "f4")))
        if topic == "/probabilities"
        else (topic, time, message)
        for topic, time, message in drive_messages(FRAMES)
    ]
    bag = write_bag(tmp_path / "bag", messages)
    assert smooth(bag, tmp_path / "out.mcap", "--probabilities") == 0
    last = decoded(tmp_path / "out.mcap")["/smoothed/probabilities"][-1]
    assert (last.kind, last.class_names, last.scores.encoding) == ("probabilities", names, "32FC3")
