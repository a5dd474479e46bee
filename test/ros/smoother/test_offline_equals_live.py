"""A recording smoothed offline gives what the node gives, from one parameter file."""

from collections import Counter

import cv2
import pytest
import rclpy
from bags import drive, drive_messages, write_bag
from rclpy.serialization import deserialize_message
from ros.graph import DECODER
from ros.rig import Rig, values
from sensor_msgs.msg import Image

from temporal_smoothing.cli.main import main
from temporal_smoothing.cli.parameter_file import read_parameters
from temporal_smoothing.recordings.bags.bag import Bag

PARAMETERS = "/**: {ros__parameters: {c: 0.4, max_age: 1, decoder: %s, publish_on: %s}}"


@pytest.mark.parametrize(
    ("publish_on", "every", "lag"), [("scores", 1, 0), ("scores", 2, 3), ("image", 3, 2)]
)
def test_a_slow_replay_gives_the_offline_labels(graph, tmp_path, publish_on, every, lag):
    bag = write_bag(tmp_path / "bag", drive_messages(drive(15), every=every, lag=lag))
    (config := tmp_path / "node.yaml").write_text(PARAMETERS % (DECODER, publish_on))
    words = [bag, "--scores-topic", "/probabilities", "--config", config, "--out", tmp_path / "out"]
    assert main(["smooth", *map(str, words)]) == 0
    files = sorted(tmp_path.glob("out/labels/*.png"))
    offline = [cv2.imread(str(file), cv2.IMREAD_UNCHANGED).tobytes() for file in files]

    rig = Rig(graph, "--params-file", str(config)).connect()
    publishers = {"/image": rig.camera, "/probabilities": rig.classifier}
    answered, sent = "/image" if publish_on == "image" else "/probabilities", Counter()
    for message in Bag(bag).messages(publishers):
        publishers[message.topic].publish(deserialize_message(message.data, Image))
        sent[message.topic] += 1
        rig.labels(sent[answered])
        if publish_on == "image" and message.topic != answered:
            # Late scores get no answer, and two topics keep no order between them.
            rig.status(lambda status: values(status)["scores used"] == sent["/probabilities"])

    assert len(set(offline)) >= 8
    assert [bytes(message.data) for message in rig.outputs] == offline


@pytest.mark.parametrize(
    "text",
    [
        "/**: {ros__parameters: {c: 1, sigma: 1e-1}}\n/a/steady: {ros__parameters: {c: 2}}",
        "/a/steady: {ros__parameters: {c: 2}}\n/**: {ros__parameters: {c: 1}}",
        "a: {steady: {ros__parameters: {c: 2}}}\n/*: {ros__parameters: {kappa: 3}}",
        "/*/steady: {ros__parameters: {c: 2}}\n/**/steady: {ros__parameters: {sigma: 3}}",
        "/a/**: {ros__parameters: {c: 2}}\nsteady: {ros__parameters: {sigma: 3}}",
        "/**: {ros__parameters: {c: 1, sigma: 2}}\n/**: {ros__parameters: {c: 3}}",
        "/**: {ros__parameters: {c: 1}}\n/a/steady: {ros__parameters: {c: 2}}\n"
        "/**: {ros__parameters: {c: 3}}",
    ],
)
def test_a_parameter_file_means_what_it_means_to_ros(ros_domain, tmp_path, text):
    (file := tmp_path / "node.yaml").write_text(text)
    node = rclpy.create_node(
        "steady",
        namespace="/a",
        cli_args=["--ros-args", "--params-file", str(file)],
        automatically_declare_parameters_from_overrides=True,
    )
    given = {name: node.get_parameter_or(name).value for name in ("c", "sigma", "kappa")}
    node.destroy_node()
    assert read_parameters(file, "/a/steady") == {
        name: given[name] for name in given if given[name]
    }
