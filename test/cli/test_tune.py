import json

import cv2
import numpy as np
import pytest
import yaml
from onnx_models import two_output_model
from scenes import write_scene

from temporal_smoothing.cli.main import main
from temporal_smoothing.cli.parameter_file import read_parameters
from temporal_smoothing.models.segmenter import Segmenter
from temporal_smoothing.synthetic import CLASSIFIER


def run(*arguments):
    return main(list(map(str, arguments)))


def figures(images, *given, out):
    assert run("evaluate", images, *given, "--beside", "--out", out) == 0
    return json.loads((out / "report.json").read_text())["methods"]["adaptive"]


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    return write_scene(tmp_path_factory.mktemp("scene"), 24)


def test_with_truth_it_mends_bad_settings_and_evaluate_agrees(scene, tmp_path, capsys):
    images, scores, truth = scene
    given, out = ("--scores", scores, "--truth", truth), tmp_path / "tuned.yaml"
    assert run("tune", images, *given, "--c", 1000, "--out", out) == 0
    printed = capsys.readouterr().out
    before = figures(images, *given, "--c", 1000, out=tmp_path / "before")["miou"]
    after = figures(images, *given, "--config", out, out=tmp_path / "after")["miou"]
    assert after > before + 3
    assert f"from {before:.2f} to {after:.2f}" in printed
    assert cv2.imread(str(tmp_path / "tuned.png")).std() > 0
    assert len(list(tmp_path.iterdir())) == 4


def test_without_truth_too_and_ros_reads_the_file(scene, tmp_path, monkeypatch):
    images, scores, truth = scene
    config, out = tmp_path / "robot.yaml", tmp_path / "tuned.yaml"
    own = {"c": 1000.0, "publish_on": "image", "max_age": 1.0, "classes": ["y", "1e3", "Straße"]}
    config.write_text(yaml.safe_dump({"/**": {"ros__parameters": own}}))
    assert run("tune", images, "--scores", scores, "--config", config, "--out", out) == 0

    tuned = read_parameters(out)
    assert tuned["c"] < 10
    assert (tuned["publish_on"], tuned["max_age"]) == ("image", 1.0)
    given = "--scores", scores, "--truth", truth
    defaults = figures(images, *given, out=tmp_path / "defaults")
    assert (
        figures(images, *given, "--config", out, out=tmp_path / "new")["miou"] >= defaults["miou"]
    )

    rclpy = pytest.importorskip("rclpy")
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")  # Humble
    context = rclpy.Context()
    rclpy.init(args=["--ros-args", "--params-file", str(out)], context=context, domain_id=43)
    try:
        node = rclpy.create_node(
            "temporal_smoothing",
            context=context,
            automatically_declare_parameters_from_overrides=True,
        )
        assert node.get_parameter("classes").value == own["classes"]
        assert node.get_parameter("kappa").value == tuned["kappa"]
        node.destroy_node()
    finally:
        rclpy.shutdown(context=context)


def test_the_file_alone_repeats_the_run_from_any_folder(scene, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "robot.yaml").write_text("classifier: {ros__parameters: {input_width: 48}}")
    given = f"--model {two_output_model(tmp_path).name} --model-output negative --mean 0.1,0.5,0.9"
    given += " --deviation 0.2 --channel-order bgr --score-kind logits --config robot.yaml"
    assert run("tune", scene[0], *given.split(), "--frames", 20, "--out", "tuned.yaml") == 0
    tuned = read_parameters(tmp_path / "tuned.yaml")
    chosen = [f"--{name}={tuned[name]}" for name in ("c", "sigma", "kappa")]
    by_flags = figures(scene[0], *given.split(), *chosen, out=tmp_path / "flags")
    monkeypatch.chdir(tmp_path / "flags")
    assert figures(scene[0], "--config", "../tuned.yaml", out=tmp_path / "file") == by_flags


def test_the_classifier_sees_only_the_chosen_frames_and_each_once(tmp_path, monkeypatch):
    images, _, _ = write_scene(tmp_path, 50)
    seen, classify = [], Segmenter.__call__
    monkeypatch.setattr(Segmenter, "__call__", lambda *call: seen.append(1) or classify(*call))
    assert (
        run("tune", images, "--model", CLASSIFIER, "--frames", 20, "--out", tmp_path / "a.yml") == 0
    )
    assert len(seen) == 20


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "a.png"], ".yaml"),
        (["--out", "a.yaml", "--frames", 0], "--frames"),
        (["--out", "a.yaml", "--max-delay", "nan"], "--max-delay"),
        (["--out", "a.yaml", "--ignore", "0"], "--truth"),
        (["--out", "a.yaml"], "too few frames"),
        (["--out", "taken.yaml"], "taken.png already exists"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(
    tmp_path, monkeypatch, capsys, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    write_scene(tmp_path, 3)
    cv2.imwrite("taken.png", np.zeros((1, 1), np.uint8))
    before = set(tmp_path.iterdir())
    assert run("tune", "images", "--scores", "scores", *arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert set(tmp_path.iterdir()) == before
