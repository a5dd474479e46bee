import pytest
from sensor_msgs.msg import Image

from temporal_smoothing.ros.common.publisher import LazyPublisher


def test_a_message_is_made_only_while_someone_reads_it(graph):
    publisher = LazyPublisher(graph.node, Image, "output")
    publisher.publish(lambda: pytest.fail("nobody reads it"))
    received = graph.collect(Image, "output")
    graph.repeat_until(lambda: publisher.publish(lambda: Image(width=3)), lambda: received)
    assert received[0].width == 3
