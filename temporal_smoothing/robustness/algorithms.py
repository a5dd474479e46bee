"""The algorithms that the study ranks: ours, and a user's own."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.workers import ALONE, Workers
from temporal_smoothing.motion.flow import MotionEstimator
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion
from temporal_smoothing.robustness.flow.variational import bbpw, clg, hs
from temporal_smoothing.robustness.names import UNSMOOTHED
from temporal_smoothing.robustness.pairs import checked_images
from temporal_smoothing.robustness.stereo.belief_propagation import bp
from temporal_smoothing.robustness.stereo.dynamic import dp
from temporal_smoothing.robustness.stereo.holes import filled
from temporal_smoothing.robustness.stereo.opencv import sgbm
from temporal_smoothing.robustness.stereo.semi_global import sgm_bt, sgm_mi
from temporal_smoothing.smoother import Smoother

Function = Callable[..., np.ndarray]

_SMOOTHER_FLOWS = ("dis", "tvl1")


@dataclass(frozen=True)
class Algorithm:
    task: str
    name: str
    start: Callable[[], Function]  # gives the function for one run through one sequence
    remembers: bool = False  # whether a frame's result depends on the frames before it
    source: str = ""  # for a user's function, a text that changes when its file does


def dis(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smoother's own DIS, preprocessing included, enlarged from its coarse grid."""
    return _as_the_smoother("dis", first, second)


def tvl1(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smoother's own TV-L1, preprocessing included, enlarged from its coarse grid."""
    return _as_the_smoother("tvl1", first, second)


def _as_the_smoother(name: str, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    source, target = (Frame.of(image, 0.0) for image in checked_images(first, second))
    return cv2.resize(MotionEstimator(name)(source, target, ALONE).flow, source.shape[::-1])


def built_in() -> list[Algorithm]:
    dps = partial(dp, spatial=True)
    return [
        *(_forgetful("flow", flow.__name__, flow) for flow in (hs, clg, bbpw, dis, tvl1)),
        _forgetful("stereo", "dp", dp),
        _temporal("dpt", dp),
        _forgetful("stereo", "dps", dps),
        _temporal("dpts", dps),
        *(_forgetful("stereo", match.__name__, match) for match in (bp, sgm_bt, sgm_mi, sgbm)),
    ]


def own(task: str, functions: Mapping[str, Function]) -> list[Algorithm]:
    """A user's function. If it is for stereo and takes `previous`, it gets its last result."""
    algorithms = []
    for name, function in functions.items():
        if not callable(function):
            raise InputError(f"{name} is no function: pass one that returns an array.")
        guarded, source = _guarded(task, name, function), _source_of(function)
        if task == "stereo" and "previous" in _parameters(function):
            algorithms.append(_temporal(name, guarded, source))
        else:
            algorithms.append(_forgetful(task, name, guarded, source))
    return algorithms


def smoothers(flows: list[Algorithm]) -> list[Algorithm]:
    """The classifier alone, then the default smoother on each of these flows."""

    def unsmoothed() -> Function:
        smoother = Smoother(threads=1)
        return lambda image, scores, _: smoother.unsmoothed(image, scores).labels

    def smoothed(flow: Algorithm) -> Function:
        if flow.name in _SMOOTHER_FLOWS:
            smoother = Smoother(flow=flow.name, threads=1)
        else:
            smoother = Smoother(threads=1)
            estimate: Any = partial(_both_ways, flow.start(), bool(flow.source))
            smoother.estimate_motion = estimate
        return lambda image, scores, stamp: smoother.update(image, scores, stamp).labels

    # The classifier alone also has to see every frame, because flicker compares neighbours.
    return [
        Algorithm("labels", UNSMOOTHED, unsmoothed, True),
        *(Algorithm("labels", f.name, partial(smoothed, f), True, f.source) for f in flows),
    ]


def _both_ways(flow: Function, full_size: bool, now: Frame, before: Frame, _: Workers) -> Motion:
    """Forward and backward flow. Ours run on the smoother's grid, and a user's at full size."""
    newer, older = (now.image, before.image) if full_size else (now.small, before.small)
    return Motion.from_flows(flow(newer, older), flow(older, newer), now.shape)


def _forgetful(task: str, name: str, function: Function, source: str = "") -> Algorithm:
    return Algorithm(task, name, lambda: function, False, source)


def _temporal(name: str, function: Function, source: str = "") -> Algorithm:
    def start() -> Function:
        previous = None

        def match(*pair: Any) -> np.ndarray:
            nonlocal previous
            previous = function(*pair, previous=previous)
            return previous

        return match

    return Algorithm("stereo", name, start, True, source)


def _guarded(task: str, name: str, function: Function) -> Function:
    """Wrap a user's function: one thread at a time, on copies, with its holes filled."""
    lock = Lock()

    def call(first: np.ndarray, second: np.ndarray, *others: Any, **named: Any) -> np.ndarray:
        try:
            with lock:
                returned = function(first.copy(), second.copy(), *others, **named)
                result = np.array(returned, np.float32, order="C")
        except Exception as error:
            raise InputError(f"{name} failed: {explained(error)}") from error
        shape = first.shape[:2] + ((2,) if task == "flow" else ())
        if result.shape != shape:
            raise InputError(f"{name} returned shape {result.shape}: return {task} as {shape}.")
        return np.where(np.isfinite(result), result, 0) if task == "flow" else filled(result)

    return call


def explained(error: Exception) -> str:
    """What went wrong in a user's code, and where."""
    last = traceback.extract_tb(error.__traceback__)[-1]
    place = f" in {Path(last.filename).name}, line {last.lineno}"
    ours = Path(__file__).parents[1] in Path(last.filename).parents or last.filename[0] == "<"
    return f"{type(error).__name__}{'' if ours else place}: {str(error).strip().rstrip('.')}."


def _parameters(function: Function) -> Mapping[str, Any]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # compiled functions have no signature
        return {}


def _source_of(function: Function) -> str:
    try:
        return sha256(Path(inspect.getfile(function)).read_bytes()).hexdigest()[:16]
    except (TypeError, OSError):
        return repr(function)
