"""The launch files through the real `ros2 launch`, in a built and sourced workspace."""

import os
import re
import shutil
import signal
import subprocess
import sys

import bags
import numpy as np
import pytest
import yaml
from diagnostic_msgs.msg import DiagnosticArray
from onnx_models import echo_model, labelling_model
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python
from ros.graph import Process
from ros.rig import library_labels, message, picture, same, values
from sensor_msgs.msg import Image

from temporal_smoothing.messages.pixels import pixels_of
from temporal_smoothing.ros.common.dds import shared_memory_of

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
        sigam=1,
    )
    camera = graph.publisher(Image, "front/image_raw")
    labels = graph.collect(Image, "smoothed/labels")

    def answered():
        camera.publish(message(np.full_like(picture(0), (0, 200, 0)), 1.0, "bgr8"))
        graph.spin(0.3)
        return labels

    assert (pixels_of(graph.wait_for(answered)[0]) == 1).all()
    assert "There is no setting" not in launched.log
    assert "There is no argument sigam. Did you mean sigma?" in launched.log
    assert launched.stop() == 0
    assert "Traceback" not in launched.log


def test_every_kind_of_setting_reaches_its_node(graph, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "robot.yaml").write_text("/**: {ros__parameters: {sigma: 0.1, kappa: 7.0}}")
    settings = {"sigma": 0.9, "fit": "letterbox", "threads": 1, "mean": "[0.1,0.2,1]"}
    paths = {"model": f"~/{echo_model(tmp_path).name}", "config": "~/robot.yaml"}
    topics = {"namespace": graph.namespace, "probabilities": "unet/scores"}
    launch(graph, tmp_path, "camera", **settings, **paths, **topics)

    def values_of(node, *names):
        request = GetParameters.Request(names=names)
        answer = graph.call(GetParameters, f"{node}/get_parameters", request)
        return list(map(parameter_value_to_python, answer.values))

    smoother = values_of("temporal_smoothing", "sigma", "fit", "threads", "kappa")
    assert smoother == [0.9, "letterbox", 1, 7.0]
    assert list(*values_of("classifier", "mean")) == [0.1, 0.2, 1.0]
    graph.wait_for(lambda: graph.node.count_subscribers(f"{graph.namespace}/unet/scores"))


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("camera", {"sigma": 0}, "sigma cannot be 0"),
        ("camera", {"model": "absent.onnx"}, "The classifier failed with status 2"),
        ("camera", {"classes": "absent.txt", "respawn": "true"}, "The smoother failed"),
        ("replay", {"bag": "absent.mcap"}, "The player failed with status 2"),
    ],
)
def test_a_launch_that_fails_says_so_in_its_status(graph, tmp_path, name, arguments, cause):
    launched = launch(graph, tmp_path, name, namespace=graph.namespace, **arguments)
    assert launched.popen.wait(120) == 1
    assert cause in launched.log


@pytest.mark.parametrize("respawn", [False, True])
def test_a_node_that_dies_fails_the_launch_or_is_started_again(graph, tmp_path, respawn):
    launched = launch(graph, tmp_path, "camera", namespace=graph.namespace, respawn=respawn)
    graph.wait_for(lambda: "Subscribed" in launched.log)
    smoother = int(re.search(r"started with pid \[(\d+)\]", launched.log)[1])
    leftovers = shared_memory_of(smoother)
    os.kill(smoother, signal.SIGKILL)
    for file in leftovers:
        file.unlink(missing_ok=True)
    if respawn:
        graph.wait_for(lambda: launched.log.count("Subscribed") == 2)
    assert (launched.stop() if respawn else launched.popen.wait(120)) == int(not respawn)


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
    assert launched.popen.returncode == 0
    assert not re.search("WARN|ERROR", launched.log)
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
