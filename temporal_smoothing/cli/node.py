"""Start one ROS 2 node, as `ros2 run` does in a workspace.

Here the decoder is rosbags by default, since pip has no cv_bridge.
"""

import argparse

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
    from temporal_smoothing.errors import InputError
    from temporal_smoothing.ros import classifier, player, smoother

    given = arguments.ros_arguments
    if given and given[0] != "--ros-args":  # ROS would ignore them without a word
        raise InputError(f"{given[0]} is no argument of a node: write --ros-args -p NAME:=VALUE.")
    if arguments.node == "player":
        return player.main(given)
    return {"smoother": smoother, "classifier": classifier}[arguments.node].main(given, "rosbags")
