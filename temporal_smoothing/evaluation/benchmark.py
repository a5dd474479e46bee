"""The jobs that `benchmark` times."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from temporal_smoothing.evaluation.flow_average import FlowAverage, top_labels
from temporal_smoothing.evaluation.stopwatch import Stopwatch, TimedJob
from temporal_smoothing.evaluation.workload import RATE, LoopedClip
from temporal_smoothing.overlay import overlay
from temporal_smoothing.result import Result
from temporal_smoothing.settings import Settings
from temporal_smoothing.smoother import Smoother

SMOOTHER, FLOW_AVERAGE, COPY = "smoother", "flow average", "copy"

_SCORES_PERIOD = 6  # frames, for `carry`: a classifier at 5 Hz
_SHORT_LAG, _LONG_LAG = 2, 30  # frames
_OTHER_SETTINGS = {"tvl1": {"flow": "tvl1"}, "paper": {"method": "paper", "device": "cpu"}}


def jobs_for(clip: LoopedClip, settings: Settings, features: Sequence[str]) -> dict[str, TimedJob]:
    """The smoother, the flow average, a copy of the scores, and each of the features."""
    jobs: dict[str, TimedJob] = {
        SMOOTHER: partial(_every_frame, clip, settings),
        FLOW_AVERAGE: partial(_flow_average, clip),
        COPY: partial(_copy, clip),
    }
    for feature in features:
        if feature == "carry":
            jobs[feature] = partial(_carry, clip, settings)
        elif feature == "correct":
            for lag in (_SHORT_LAG, _LONG_LAG):
                jobs[f"correct, {lag} frames late"] = partial(_correct, clip, settings, lag)
        elif feature == "labels":
            labelled = LoopedClip(replace(clip.workload, form="labels"))
            jobs["label input"] = partial(_every_frame, labelled, settings)
        elif feature in _OTHER_SETTINGS:
            changed = settings.changed(**_OTHER_SETTINGS[feature])
            jobs[feature] = partial(_every_frame, clip, changed)
        else:
            jobs[f"{feature}, extra"] = partial(_extra_output, clip, settings, feature)
    return jobs


def _smoother(clip: LoopedClip, settings: Settings, **changes: Any) -> Smoother:
    form, classes = clip.workload.form, clip.workload.classes
    kind = form if form in ("logits", "labels") else "probabilities"
    changes |= {"classes": classes, "score_kind": kind, "unlabelled_id": -1}
    return Smoother(**asdict(settings.changed(**changes)))


def _update(
    watch: Stopwatch, smoother: Smoother, image: np.ndarray, scores: np.ndarray | None, frame: int
) -> Result:
    with watch.stage("update"):
        result = smoother.update(image, scores, stamp=frame / RATE)
    watch.split("update", smoother.timings)
    with watch.stage("labels"):
        _ = result.labels
    return result


def _every_frame(clip: LoopedClip, settings: Settings) -> Iterator[Stopwatch]:
    smoother = _smoother(clip, settings)
    for frame in count():
        watch, (image, scores) = Stopwatch(), clip[frame]
        result = _update(watch, smoother, image, scores, frame)
        if scores.shape[:-1] == image.shape[:2]:  # full-size input implies full-size output
            with watch.stage("probabilities"):
                _ = result.probabilities
        yield watch


def _carry(clip: LoopedClip, settings: Settings) -> Iterator[Stopwatch]:
    smoother = _smoother(clip, settings)
    for frame in count():
        watch, (image, scores) = Stopwatch(), clip[frame]
        _update(watch, smoother, image, None if frame % _SCORES_PERIOD else scores, frame)
        if frame % _SCORES_PERIOD:
            yield watch


def _correct(clip: LoopedClip, settings: Settings, lag: int) -> Iterator[Stopwatch]:
    """Late scores and the next frame together, since `correct` may defer work to that frame."""
    smoother = _smoother(clip, settings, max_age=max(settings.max_age, 2 * lag / RATE))
    for frame in range(lag):
        smoother.update(clip[frame][0], stamp=frame / RATE)
    for frame in count(lag):
        watch = Stopwatch()
        with watch.stage("correct"):
            smoother.correct(clip[frame - lag][1], stamp=(frame - lag) / RATE)
        _update(watch, smoother, clip[frame][0], None, frame)
        yield watch


def _extra_output(clip: LoopedClip, settings: Settings, output: str) -> Iterator[Stopwatch]:
    """The extra time for this output, once the labels have been computed."""
    smoother = _smoother(clip, settings)
    for frame in count():
        watch, (image, scores) = Stopwatch(), clip[frame]
        result = _update(Stopwatch(), smoother, image, scores, frame)
        with watch.stage(output):
            if output == "overlay":
                overlay(image, result.labels, smoother.classes)
            else:
                getattr(result, output)
        yield watch


def _flow_average(clip: LoopedClip) -> Iterator[Stopwatch]:
    average, one_hot = FlowAverage(), 255 * np.eye(clip.workload.classes, dtype=np.uint8)
    for frame in count():
        watch, (image, scores) = Stopwatch(), clip[frame]
        with watch.stage(FLOW_AVERAGE):
            scores = one_hot.take(scores, axis=0) if scores.ndim == 2 else scores
            top_labels(average.update(image, scores))
        yield watch


def _copy(clip: LoopedClip) -> Iterator[Stopwatch]:
    target = clip[0][1].copy()
    for frame in count():
        watch = Stopwatch()
        with watch.stage(COPY):
            np.copyto(target, clip[frame][1])
        yield watch
