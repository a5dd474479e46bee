"""The `smoother` executable."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from temporal_smoothing.ros.process import run

if TYPE_CHECKING:
    from rclpy.node import Node


def main(argv: Sequence[str] | None = None, decoder: str = "cv_bridge") -> int:
    """`decoder` is the default of the parameter of that name."""

    def make_node() -> "Node":
        from temporal_smoothing.ros.smoother_node import SmootherNode

        return SmootherNode(decoder)

    return run(make_node, argv)


if __name__ == "__main__":
    sys.exit(main())
