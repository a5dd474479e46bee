import shlex
from configparser import ConfigParser
from pathlib import Path

import numpy as np

from temporal_smoothing.missing_module import NUMBA, remedy

ROOT = Path(__file__).parents[1]


def test_one_command_adds_the_whole_offline_extra_and_holds_numpy():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg")
    offline = setup["options.extras_require"]["offline"].strip().splitlines()
    command = ["pip", "install", *offline, f"numpy=={np.__version__}"]
    assert shlex.split(remedy("matplotlib")) == command


def test_a_module_that_is_not_ours_is_never_sent_to_pip():
    assert "pip" not in remedy("cv_bridge")


def test_the_advice_for_numba_is_the_manuals():
    assert all(NUMBA in (ROOT / page).read_text() for page in ("README.md", "docs/install.md"))
