import pytest
from rclpy.qos import ReliabilityPolicy
from sensor_msgs.msg import Image

from temporal_smoothing.ros.common import subscription

pytest.importorskip("rclpy.event_handler", reason="Humble has no event for a new publisher")


def test_a_new_camera_is_followed_without_waiting_for_a_poll(graph, new_graph, monkeypatch):
    monkeypatch.setattr(subscription, "_POLL_PERIOD", 3600)
    frames = []
    reader = subscription.MatchedSubscription(graph.node, "image", frames.append)
    reader.subscribe(Image)
    for width, name in enumerate(["BEST_EFFORT", "RELIABLE", "BEST_EFFORT"]):
        with new_graph() as driver:
            reliability = ReliabilityPolicy[name]
            camera = driver.publisher(Image, reader.topic, reliability=reliability)
            graph.wait_for(lambda offered=reliability: reader.reliability == offered)
            graph.wait_for(camera.get_subscription_count)
            camera.publish(Image(width=width))
            graph.wait_for(lambda count=width + 1: len(frames) == count)
    assert [frame.width for frame in frames] == [0, 1, 2]
