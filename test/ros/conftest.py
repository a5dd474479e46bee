"""Real nodes in their own processes, on a domain that nothing else uses."""

import itertools
import os
import socket

import pytest

pytest.importorskip("rclpy")

import rclpy
from ros.graph import Graph
from ros.rig import Rig

from temporal_smoothing import Smoother

_namespaces = itertools.count()


@pytest.fixture(scope="session")
def ros_domain():
    """Starts rclpy on a domain of this run's own. Child processes inherit it."""
    with socket.socket(socket.AF_UNIX) as claim, pytest.MonkeyPatch.context() as patch:
        for domain in range(60, 100):
            try:
                claim.bind(f"\0temporal_smoothing_test_domain_{domain}")
                break
            except OSError:
                continue
        patch.setenv("ROS_DOMAIN_ID", str(domain))
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        if os.environ.get("ROS_DISTRO") == "humble":
            patch.setenv("ROS_LOCALHOST_ONLY", "1")
        rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        yield domain
        rclpy.try_shutdown()


@pytest.fixture(scope="session")
def new_graph(ros_domain, tmp_path_factory):
    for method in ("adaptive", "paper"):  # so that no test waits for a node to compile
        Smoother(method=method).warm_up()
    return lambda: Graph(f"/test_{next(_namespaces)}", tmp_path_factory.mktemp("logs"))


@pytest.fixture
def graph(new_graph):
    with new_graph() as graph:
        yield graph


@pytest.fixture(scope="session")
def running_rig(new_graph):
    with new_graph() as graph:
        yield Rig(graph).connect()


@pytest.fixture
def rig(running_rig):
    """A smoother node that tests share, with default parameters and no history."""
    subscriptions = set(running_rig.graph.node.subscriptions)
    running_rig.restore()
    running_rig.flush()
    yield running_rig
    for subscription in set(running_rig.graph.node.subscriptions) - subscriptions:
        running_rig.graph.node.destroy_subscription(subscription)
    if running_rig.replugged:
        running_rig.disconnect()
        running_rig.restore()
        running_rig.connect()
    assert "Starting afresh" not in running_rig.process.log
