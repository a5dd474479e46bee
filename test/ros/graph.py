"""A test's own node, and the executables that it starts in its namespace."""

import os
import signal
import subprocess
import sys
import time

import pytest
import rclpy
import yaml
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile

DECODER = os.environ.get("TEMPORAL_SMOOTHING_TEST_DECODER", "rosbags")
PATIENCE = 60  # seconds, for a loaded machine
_ANSWER = 5  # seconds before a request is repeated
only_on_fast_dds = pytest.mark.skipif(
    "fastrtps" not in rclpy.get_rmw_implementation_identifier(), reason="needs Fast DDS"
)


class Process:
    def __init__(self, command, log_file, environment):
        self._log_file = log_file
        with log_file.open("w") as log:
            self.popen = subprocess.Popen(
                command, stdout=log, stderr=log, env={**os.environ, **environment}
            )

    @property
    def log(self):
        return self._log_file.read_text()

    def stop(self, number=signal.SIGINT):
        """Returns the exit status."""
        self.popen.send_signal(number)
        try:
            return self.popen.wait(30)
        finally:
            self.popen.kill()


class Graph:
    def __init__(self, namespace, folder):
        self.namespace, self._folder = namespace, folder
        self.node = rclpy.create_node("test", namespace=namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.processes = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.stop()
        self._executor.shutdown()
        self.node.destroy_node()

    def start(self, executable, *ros_arguments, environment=None, **parameters):
        """Runs `python -m temporal_smoothing.ros.<executable>`."""
        stem = self._folder / f"{executable}_{len(self.processes)}"
        command = [sys.executable, "-m", f"temporal_smoothing.ros.{executable}", "--ros-args"]
        command += [*ros_arguments, "-r", f"__ns:={self.namespace}"]
        if parameters:
            file = stem.with_suffix(".yaml")
            file.write_text(yaml.safe_dump({"/**": {"ros__parameters": parameters}}))
            command += ["--params-file", str(file)]
        self.processes.append(Process(command, stem.with_suffix(".log"), environment or {}))
        return self.processes[-1]

    def publisher(self, kind, topic, **qos):
        return self.node.create_publisher(kind, topic, QoSProfile(depth=200, **qos))

    def collect(self, kind, topic, **qos):
        """A list that grows with each message, while the test waits."""
        messages = []
        self.node.create_subscription(kind, topic, messages.append, QoSProfile(depth=200, **qos))
        return messages

    def call(self, kind, service, request):
        """Asks again if need be: Fast DDS drops the answer to a client that it discovers late."""
        client = self.node.create_client(kind, service)
        self.wait_for(client.service_is_ready)

        def answered():
            future, due = client.call_async(request), time.monotonic() + _ANSWER
            self.wait_for(lambda: future.done() or time.monotonic() > due)
            return future.done() and future

        future = self.wait_for(answered)
        self.node.destroy_client(client)
        return future.result()

    def wait_for(self, condition, seconds=PATIENCE):
        """Spins until `condition()` is true, and returns it."""
        deadline = time.monotonic() + seconds
        while not (outcome := condition()):
            crashed = any(process.popen.poll() for process in self.processes)
            if (crashed or time.monotonic() > deadline) and not condition():
                logs = "\n".join(process.log[-2000:] for process in self.processes)
                raise AssertionError(f"The condition never held. The nodes said:\n{logs}")
            self._executor.spin_once(timeout_sec=0.02)
        return outcome

    def repeat_until(self, action, condition, period=0.03):
        """For what needs a flowing stream, or may be lost while discovery goes on."""

        def holds():
            action()
            self.spin(period)
            return condition()

        return self.wait_for(holds)

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self._executor.spin_once(timeout_sec=left)
