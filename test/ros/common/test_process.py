import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from ros.graph import DECODER
from ros.rig import Rig, clip

import temporal_smoothing
from temporal_smoothing.missing_module import remedy

SIGNALS = [signal.SIGINT, signal.SIGTERM]


def assert_quiet_exit(process, number):
    children = Path(f"/proc/{process.popen.pid}/task/{process.popen.pid}/children")
    assert not children.exists() or children.read_text() == ""
    assert process.stop(number) == 0
    assert "Traceback" not in process.log


def handles_sigterm(process):
    status = Path(f"/proc/{process.popen.pid}/status").read_text()
    return int(status.partition("SigCgt:")[2].split()[0], 16) >> (signal.SIGTERM - 1) & 1


@pytest.mark.parametrize("number", SIGNALS)
def test_a_signal_while_importing(graph, number):
    process = graph.start("smoother", decoder=DECODER)
    graph.wait_for(lambda: handles_sigterm(process))
    assert_quiet_exit(process, number)


def test_a_first_start_compiles_before_it_subscribes_and_still_heeds_a_signal(graph, tmp_path):
    rig = Rig(graph, environment={"NUMBA_CACHE_DIR": str(tmp_path)}, method="paper")
    rig.logged("Compiling")
    graph.wait_for(lambda: any("Compiling" in r.status[0].message for r in rig.reports))
    assert graph.node.count_subscribers(f"{graph.namespace}/image") == 0
    assert_quiet_exit(rig.process, signal.SIGINT)
    assert "Compiling ended" not in rig.process.log


def test_a_signal_at_work(graph):
    rig = Rig(graph).connect()
    assert "Compiling ended" in rig.process.log
    for frame in clip([1 + index / 30 for index in range(20)], size=(320, 240)):
        rig.send(*frame)
    rig.labels(1)
    assert_quiet_exit(rig.process, signal.SIGTERM)


def test_a_read_only_install_and_home(graph, tmp_path):
    # Files where the folders should be stop even root from writing.
    package = tmp_path / "temporal_smoothing"
    source = Path(temporal_smoothing.__file__).parent
    shutil.copytree(source, package, ignore=shutil.ignore_patterns("__pycache__"))
    for folder in [package, *filter(Path.is_dir, package.rglob("*"))]:
        (folder / "__pycache__").touch()
    (tmp_path / "home").touch()
    unset = ("ROS_HOME", "ROS_LOG_DIR", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    environment = {name: value for name, value in os.environ.items() if name not in unset}
    command = [sys.executable, "-m", "temporal_smoothing.ros.smoother", "--ros-args"]
    with subprocess.Popen(
        [*command, "-p", f"decoder:={DECODER}", "-r", f"__ns:={graph.namespace}"],
        cwd=tmp_path,
        env={**environment, "HOME": str(tmp_path / "home")},
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        last = next((line for line in process.stderr if "Subscribed" in line), "")
        process.terminate()
    assert "Compiling ended" in last


def test_bad_ros_arguments_are_one_line(graph):
    process = graph.start("smoother", "--params-file", "/no/such.yaml")
    assert process.popen.wait(120) == 2
    assert "/no/such.yaml" in process.log
    assert "Traceback" not in process.log


def test_without_numba_it_says_how_to_install_it(graph, tmp_path):
    (tmp_path / "numba.py").write_text("raise ModuleNotFoundError(name='numba')")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    process = graph.start("smoother", environment={"PYTHONPATH": path})
    assert process.popen.wait(120) == 2
    assert process.log == f"This needs the module numba: {remedy('numba')}\n"
