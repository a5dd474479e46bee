"""Start one ROS 2 node, as `ros2 run` does in a workspace.

The default decoder is rosbags where that is installed, since pip has no cv_bridge.
"""

import argparse
from importlib import import_module
from importlib.util import find_spec

from temporal_smoothing.errors import InputError

EXAMPLE = "temporal-smoothing node smoother --ros-args -r image:=/camera/image_raw -p c:=0.3"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("node", choices=("smoother", "classifier", "player"))
    parser.add_argument(
        "ros_arguments",
        nargs=argparse.REMAINDER,
        metavar="--ros-args ...",
        help="Remappings and parameters.",
    )


def run(arguments: argparse.Namespace) -> int:
    given = arguments.ros_arguments
    if given and given[0] != "--ros-args":  # ROS would silently ignore them
        raise InputError(f"{given[0]} is no argument of a node: write --ros-args -p NAME:=VALUE.")
    if not find_spec("rclpy"):
        raise ModuleNotFoundError(name="rclpy")
    main = import_module(f"temporal_smoothing.ros.{arguments.node}.__main__").main
    if arguments.node == "player":
        return main(given)
    has_rosbags = find_spec("rosbags") and find_spec("rosbags.image")
    return main(given, "rosbags" if has_rosbags else "cv_bridge")
