"""The player, classifier and smoother as a private graph of three processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from temporal_smoothing.ros.demo.domain import private_environment
from temporal_smoothing.ros.demo.processes import NodeProcesses
from temporal_smoothing.ros.demo.run import Demo

if TYPE_CHECKING:
    from temporal_smoothing.ros.demo.recorder import Recorder


@contextmanager
def running(demo: Demo) -> Iterator["Recorder"]:
    """Start the graph. This process joins its private domain, and stays there afterwards."""
    namespace, lock_step = f"/demo_{os.getpid()}", not demo.slow_classifier
    with TemporaryDirectory() as scratch, NodeProcesses(Path(scratch), namespace) as nodes:
        environment = private_environment()
        os.environ.clear()
        os.environ.update(environment, ROS_LOG_DIR=scratch)
        import rclpy  # only now, since it reads the environment as it loads

        from temporal_smoothing.ros.demo.recorder import ANSWERS, NAME, Recorder

        smoother = _with_absolute_paths(asdict(demo.smoother), "classes", "metric")
        nodes.start("smoother", **smoother, publish_on="scores" if lock_step else "image")
        segmenter = _with_absolute_paths(asdict(demo.segmenter), "model")
        nodes.start("classifier", **segmenter, min_latency=demo.slow_classifier)
        nodes.start(
            "player",
            input=str(demo.source.absolute()) if demo.source else "",
            rate=demo.rate,
            readers=("temporal_smoothing", "classifier", NAME),
            wait_for=ANSWERS if lock_step else "",
        )

        rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
        try:
            yield Recorder(nodes, namespace, lock_step)
        finally:
            rclpy.try_shutdown()


def _with_absolute_paths(settings: dict, *names: str) -> dict:
    files = (name for name in names if settings[name] and isinstance(settings[name], str))
    return settings | {name: str(Path(settings[name]).absolute()) for name in files}
