"""How to add a missing module without replacing NumPy, which a robot's cv_bridge is built for."""

import re
import shlex
from importlib.metadata import version

# The `offline` extra. A colcon install has no extras, so the advice names each package.
OFFLINE = (
    "av>=14.1,<20",
    "jinja2>=3",
    "joblib>=1.4",
    "lz4",
    "matplotlib>=3.5",
    "mcap>=1.2",
    "rich>=13",
    "rosbags>=0.11,<0.12",
    "rosbags-image>=0.10.4",
    "threadpoolctl",
    "zstandard",
)
NUMBA = "pip install --break-system-packages numba==0.60.0"  # Ubuntu 24.04 has no package of it


def describe_missing(error: ModuleNotFoundError) -> str:
    module = (error.name or str(error)).partition(".")[0]
    return f"This needs the module {module}: {remedy(module)}"


def remedy(module: str) -> str:
    if module in (re.split("[<>]", requirement)[0] for requirement in OFFLINE):
        return shlex.join(["pip", "install", *OFFLINE, f"numpy=={version('numpy')}"])
    if module == "numba":
        return f"run rosdep on Humble, or on later releases: {NUMBA}"
    if module == "rclpy":
        return "source ROS 2, or install this package's ros extra in a virtual environment."
    return "install it, without replacing NumPy."
