"""The launch files through the real `ros2 launch`, in a built and sourced workspace."""

import re
import shutil
import subprocess
import sys

import bags
import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from onnx_models import echo_model, labelling_model
from ros.graph import Process
from ros.rig import library_labels, message, picture, same, values
from sensor_msgs.msg import Image

from temporal_smoothing.messages.pixels import pixels_of

pytestmark = pytest.mark.skipif(
    not shutil.which("ros2"), reason="needs ros2 launch: no wheel has it"
)

FRAMES = list(bags.drive(12))


def launch(graph, folder, name, **arguments):
    command = ["env", "--default-signal=INT"]  # a shell's background job ignores Ctrl-C
    command += ["ros2", "launch", "temporal_smoothing", f"{name}.launch.py"]
    command += [f"{key}:={value}" for key, value in arguments.items()]
    graph.processes.append(Process(command, folder / "launch.log", {}))
    return graph.processes[-1]


def test_camera_with_a_model_whose_arguments_outrank_the_file(graph, tmp_path):
    config = tmp_path / "robot.yaml"
    settings = {"classes": ["too", "few"], "score_kind": "logits"}
    sections = {f"{graph.namespace}/temporal_smoothing": settings, "/**": {"c": 0.3, "mean": 0.5}}
    config.write_text(yaml.safe_dump({k: {"ros__parameters": v} for k, v in sections.items()}))
    launched = launch(
        graph,
        tmp_path,
        "camera",
        namespace=graph.namespace,
        image="front/image_raw",
        model=echo_model(tmp_path),
        config=config,
        classes="1,no,blue sky",
        large_images="true",
    )
    camera = graph.publisher(Image, "front/image_raw")
    labels = graph.collect(Image, "smoothed/labels")

    def answered():
        camera.publish(message(np.full_like(picture(0), (0, 200, 0)), 1.0, "bgr8"))
        graph.spin(0.3)
        return labels

    assert (pixels_of(graph.wait_for(answered)[0]) == 1).all()
    assert "There is no setting" not in launched.log
    assert launched.stop() == 0
    assert "Traceback" not in launched.log


@pytest.mark.parametrize("with_model", [False, True])
def test_replay_labels_every_frame_plays_nothing_else_and_ends(graph, tmp_path, with_model):
    bag = bags.write_bag(tmp_path / "bag", bags.drive_messages(FRAMES))
    model = {"model": labelling_model(tmp_path)} if with_model else {}
    labels = graph.collect(Image, "smoothed/labels")
    reports = graph.collect(DiagnosticArray, "/diagnostics")
    launched = launch(
        graph, tmp_path, "replay", bag=bag, speed=0.2, namespace=graph.namespace, **model
    )
    graph.wait_for(lambda: labels)
    graph.wait_for(lambda: graph.node.count_subscribers("/clock") == 1 + with_model)
    assert not graph.node.count_publishers("/status")
    graph.wait_for(lambda: launched.popen.poll() is not None)
    # The player does not wait for this test's reader, which discovery may find seconds late.
    ours = [s for report in reports for s in report.status if f"{graph.namespace}/" in s.name]
    assert values(ours[-1])["frames published"] == len(FRAMES)
    if not with_model:
        expected = library_labels([(*frame, 1 + n / 10) for n, frame in enumerate(FRAMES)])
        assert same([pixels_of(each) for each in labels], expected[-len(labels) :])


def test_demo_publishes_in_its_own_domain_only(graph, tmp_path, monkeypatch):
    launched = launch(graph, tmp_path, "demo")
    domain = graph.wait_for(lambda: re.search(r"ROS_DOMAIN_ID=(\d+)", launched.log))[1]
    listen = """
import os, rclpy
from sensor_msgs.msg import Image
rclpy.init()
node = rclpy.create_node("listener")
node.create_subscription(Image, "smoothed/overlay", lambda image: os._exit(0), 1)
rclpy.spin(node)
"""
    monkeypatch.setenv("ROS_DOMAIN_ID", domain)
    subprocess.run([sys.executable, "-c", listen], check=True, timeout=600)
    assert not graph.node.count_publishers("/image")
