"""The `classifier` executable."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from temporal_smoothing.ros.process import run

if TYPE_CHECKING:
    from rclpy.node import Node


def main(argv: Sequence[str] | None = None, decoder: str = "cv_bridge") -> int:
    def make_node() -> "Node":
        from temporal_smoothing.ros.classifier_node import ClassifierNode

        return ClassifierNode(decoder)

    return run(make_node, argv, sends_large=True)


if __name__ == "__main__":
    sys.exit(main())
