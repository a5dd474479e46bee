"""The usual mistakes in setting up, and what the node says about each."""

import itertools
import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy
from ros.rig import Rig, message, picture
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from temporal_smoothing.ros.smoother.silence import LARGE_MESSAGES


def stream_until(rig, text, send):
    stamps = (10 + index / 30 for index in itertools.count())
    rig.graph.repeat_until(lambda: send(next(stamps)), lambda: text in rig.process.log)
    return rig.logged(text)


def test_a_wrong_topic_and_a_wrong_type(graph):
    graph.publisher(CompressedImage, "image")
    graph.publisher(Image, "unet/probabilities")
    rig = Rig(graph)
    wrong_type = rig.logged("carries sensor_msgs/msg/CompressedImage")
    wrong_topic = rig.logged("No scores on")
    assert "No images on" in wrong_type
    assert "set image_transport to compressed" in wrong_type
    assert "remap probabilities to its topic, such as" in wrong_topic
    assert f"{graph.namespace}/unet/probabilities" in wrong_topic
    assert rig.status().level == DiagnosticStatus.ERROR


def test_incompatible_qos_and_a_foreign_type(graph):
    graph.publisher(Image, "image", reliability=ReliabilityPolicy.BEST_EFFORT)
    graph.publisher(String, "probabilities")
    override = f"qos_overrides.{graph.namespace}/image.subscription"
    rig = Rig(graph, **{f"{override}.reliability": "reliable"})
    line = rig.logged("The QoS is incompatible")
    assert "Best effort publisher and reliable subscription" in line
    assert override in line
    assert "remap probabilities to another topic" in rig.logged("carries std_msgs/msg/String")


def test_tensors_too_large_for_the_transport(graph):
    rig = Rig(graph)
    rig.camera = graph.publisher(Image, "image")
    rig.classifier = graph.publisher(
        Image, "probabilities", reliability=ReliabilityPolicy.BEST_EFFORT
    )
    tensor, last_sent = message(np.zeros((480, 640, 19), np.float32), 10.0), [0.0]

    def send(stamp):
        rig.show(picture(0), stamp)
        if time.monotonic() > last_sent[0] + 0.5:
            rig.classifier.publish(tensor)
            last_sent[0] = time.monotonic()

    line = stream_until(rig, LARGE_MESSAGES, send)
    assert "send uint8 scores on the network's own grid" in line
