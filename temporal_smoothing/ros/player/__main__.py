"""The `player` executable."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from temporal_smoothing.ros.common.process import run

if TYPE_CHECKING:
    from rclpy.node import Node


def main(argv: Sequence[str] | None = None) -> int:
    def make_node() -> "Node":
        from temporal_smoothing.ros.player.node import PlayerNode

        return PlayerNode()

    return run(make_node, argv)


if __name__ == "__main__":
    sys.exit(main())
