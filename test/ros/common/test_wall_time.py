import itertools
import time

from rclpy.executors import SingleThreadedExecutor
from ros.rig import header
from rosgraph_msgs.msg import Clock

from temporal_smoothing.ros.common.wall_time import ThrottledClockNode


def test_a_fast_clock_wakes_the_node_ten_times_a_second_at_most(graph):
    node, woken = ThrottledClockNode("slow_reader", namespace=graph.namespace), []
    node.create_subscription(Clock, "/clock", lambda _: woken.append(time.monotonic()), 1)
    executor, clock = SingleThreadedExecutor(), graph.publisher(Clock, "/clock")
    executor.add_node(node)

    def tick():
        clock.publish(Clock(clock=header(100).stamp))
        executor.spin_once(timeout_sec=0)

    graph.repeat_until(tick, lambda: len(woken) == 4, period=0.001)
    node.destroy_node()
    assert min(after - before for before, after in itertools.pairwise(woken)) >= 0.1
