"""The `smoother` executable."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from temporal_smoothing.ros.common.dds import SMALL_SEGMENT
from temporal_smoothing.ros.common.process import run

if TYPE_CHECKING:
    from rclpy.node import Node


def main(argv: Sequence[str] | None = None, decoder: str = "cv_bridge") -> int:
    """`decoder` is the default for the parameter of that name."""

    def make_node() -> "Node":
        from temporal_smoothing.ros.smoother.node import SmootherNode

        return SmootherNode(decoder)

    return run(make_node, argv, shared_memory=SMALL_SEGMENT)


if __name__ == "__main__":
    sys.exit(main())
