"""Times each algorithm on a VGA pair: `python -m temporal_smoothing.robustness.speed`."""

from collections.abc import Callable
from statistics import median
from timeit import repeat
from typing import Any

import cv2

from temporal_smoothing.robustness.algorithms import built_in
from temporal_smoothing.robustness.pairs import grey_pair
from temporal_smoothing.robustness.stereo.opencv import eight_path_matcher
from temporal_smoothing.synthetic import Drive

_DISPARITIES = 64
_REPEATS = 5


def main() -> None:
    drive = Drive(size=(640, 480))
    now = drive[39]
    moving, stereo = grey_pair(now.left, drive[40].left), grey_pair(now.left, now.right)
    arguments = {"flow": moving, "stereo": (*stereo, _DISPARITIES - 1)}
    references: dict[str, tuple[str, Callable[..., Any], tuple[Any, ...]]] = {
        "flow": ("DeepFlow", cv2.optflow.createOptFlow_DeepFlow().calc, (*moving, None)),
        "stereo": ("SGBM, 8 paths", eight_path_matcher(_DISPARITIES).compute, stereo),
    }
    cores = cv2.getNumThreads()
    print(f"640x480, grey, {_DISPARITIES} disparities; median of {_REPEATS}, on one thread")
    for task, (name, function, given) in references.items():
        cv2.setNumThreads(cores)
        threaded = _seconds(function, *given)
        cv2.setNumThreads(1)
        reference = _seconds(function, *given)
        print(f"\n{name:14}{reference:7.3f} s  ({threaded:.3f} s on {cores} threads)")
        for algorithm in built_in():
            if algorithm.task == task:
                seconds = _seconds(algorithm.start(), *arguments[task])
                print(f"{algorithm.name:14}{seconds:7.3f} s  x{seconds / reference:.2f}")


def _seconds(function: Callable[..., Any], *arguments: Any) -> float:
    function(*arguments)  # compiles
    return median(repeat(lambda: function(*arguments), number=1, repeat=_REPEATS))


if __name__ == "__main__":
    main()
