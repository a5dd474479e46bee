"""Each start is a new process, on a small package that holds the real cache and one kernel."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from temporal_smoothing import kernels

KERNEL = """
from temporal_smoothing.helper import scaled
from temporal_smoothing.kernels.compute import kernel

@kernel
def answer(x):
    return scaled(x)
"""
HELPER = """
from temporal_smoothing import constants
from temporal_smoothing.kernels.compute import inlined

@inlined
def scaled(x):
    return x * constants.FACTOR
"""
PROGRAM = """
from temporal_smoothing.job import answer
print(answer(1), "loaded" if answer.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    root = tmp_path / "temporal_smoothing"
    skipped = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(kernels.__file__).parent, root / "kernels", ignore=skipped)
    sources = {"__init__": "", "job": KERNEL, "helper": HELPER, "constants": "FACTOR = 2"}
    for name, text in sources.items():
        (root / f"{name}.py").write_text(text)
    return root


def start(package, **options):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(package.parent / "cache")}
    command = [sys.executable, "-B", "-c", PROGRAM]
    run = subprocess.run(
        command, cwd=package.parent, env=environment, capture_output=True, text=True, **options
    )
    return (run.stdout + run.stderr).strip()


def cached_files(package):
    return [file for file in (package.parent / "cache").rglob("*") if file.is_file()]


def test_only_a_change_to_what_a_kernel_imports_compiles_it_again(package):
    assert start(package) == "2 compiled"
    (package / "unrelated.py").write_text("FACTOR = 5")
    assert start(package) == "2 loaded"
    (package / "constants.py").write_text("FACTOR = 3")
    assert start(package) == "3 compiled"
    assert len(cached_files(package)) == 1


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:500] + bytes(64) + data[564:]],
    ids=["emptied", "hole"],
)
def test_a_damaged_file_is_replaced(package, damage):
    start(package)
    for file in cached_files(package):
        file.write_bytes(damage(file.read_bytes()))
    assert start(package) == "2 compiled"
    assert start(package) == "2 loaded"


def test_an_update_on_a_full_disk_runs_the_new_code_and_leaves_no_half_file(package):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))

    start(package)
    (package / "constants.py").write_text("FACTOR = 3")
    assert start(package, preexec_fn=fill_disk) == "3 compiled"
    assert cached_files(package) == []
