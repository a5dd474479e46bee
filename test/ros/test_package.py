"""What colcon installs, and the manual's tables."""

import re
import shutil
import subprocess
from configparser import ConfigParser
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.ros.common.settings import ClassifierSettings, PlayerSettings

ROOT = Path(__file__).parents[2]


def test_pip_and_colcon_build_the_same_version():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    manifest = ElementTree.parse(ROOT / "package.xml")
    assert manifest.findtext("version") == setup["metadata"]["version"]


@pytest.mark.parametrize("executable", ["smoother", "classifier", "player"])
def test_colcon_installs_each_executable(ros_domain, executable):
    pytest.importorskip("temporal_smoothing.msg", reason="needs a sourced colcon build")
    from ament_index_python import get_package_prefix

    path = Path(get_package_prefix("temporal_smoothing"), "lib/temporal_smoothing", executable)
    refused = {"smoother": "sigma:=0", "classifier": "mean:=red", "player": "speed:=0"}[executable]
    node = subprocess.run([path, "--ros-args", "-p", refused], capture_output=True, text=True)
    assert node.returncode == 2
    assert f"{refused.partition(':')[0]} cannot be" in node.stderr


def test_colcon_installs_the_command_and_its_nodes_find_a_decoder(ros_domain):
    pytest.importorskip("temporal_smoothing.msg", reason="needs a sourced colcon build")
    from ament_index_python import get_package_prefix

    command = shutil.which("temporal-smoothing")
    assert command == f"{get_package_prefix('temporal_smoothing')}/bin/temporal-smoothing"
    node = subprocess.run([command, "node", "classifier"], capture_output=True, text=True)
    assert "No model is set" in node.stderr


@pytest.mark.parametrize(
    ("node", "groups"),
    [("classifier", [SegmenterSettings, ClassifierSettings]), ("player", [PlayerSettings])],
)
def test_the_manual_lists_each_parameter_with_its_default(node, groups):
    section = (
        (ROOT / "docs/launch.md").read_text().split(f"## The {node} node")[1].split("\n## ")[0]
    )
    rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \|", section.split("| parameter |")[1], re.MULTILINE)
    documented = {name: yaml.safe_load(default) for name, default in rows}
    declared = {each.name: each.default for group in groups for each in fields(group)}
    assert documented == {k: list(v) if isinstance(v, tuple) else v for k, v in declared.items()}


def test_the_rviz_layout_places_each_display_and_can_be_pointed_at_a_compressed_camera():
    text = (ROOT / "config/smoother.rviz").read_text()
    layout = yaml.safe_load(text)
    docks = bytes.fromhex(layout["Window Geometry"]["QMainWindow State"])
    for display in layout["Visualization Manager"]["Displays"]:
        if display["Class"].endswith("/Image"):
            assert display["Name"].encode("utf-16-be") in docks  # Qt finds a panel by its name
    assert text.count("Value: image\n") == 1  # which camera.launch.py replaces
