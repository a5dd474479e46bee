import subprocess
import sys

import pytest

from temporal_smoothing.cli.main import main

pytest.importorskip("rclpy")


def test_a_parameter_without_ros_args_is_refused(capsys):
    assert main(["node", "smoother", "sigma:=1"]) == 1
    assert "--ros-args -p" in capsys.readouterr().err


def test_ros_arguments_reach_the_node_and_its_status_comes_back(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "OFF")
    command = [sys.executable, "-m", "temporal_smoothing", "node", "classifier", "--ros-args"]
    node = subprocess.run([*command, "-p", "model:=absent.onnx"], capture_output=True, text=True)
    assert node.returncode == 2
    assert "no model file absent.onnx" in node.stderr
