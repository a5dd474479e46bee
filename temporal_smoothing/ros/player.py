"""The `player` executable."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from temporal_smoothing.ros.process import run

if TYPE_CHECKING:
    from rclpy.node import Node


def main(argv: Sequence[str] | None = None) -> int:
    return run(_make_node, argv, sends_large=True)


def _make_node() -> "Node":
    from temporal_smoothing.ros.player_node import PlayerNode

    return PlayerNode()


if __name__ == "__main__":
    sys.exit(main())
