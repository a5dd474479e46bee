"""The jobs that `benchmark` times."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from typing import Any

import numpy as np

from temporal_smoothing.evaluation.flow_average import FlowAverage, top_labels
from temporal_smoothing.evaluation.stopwatch import Job, Lap
from temporal_smoothing.evaluation.workload import RATE, Footage
from temporal_smoothing.overlay import overlay
from temporal_smoothing.result import Result
from temporal_smoothing.settings import Settings
from temporal_smoothing.smoother import Smoother

SMOOTHER, RIVAL, COPY = "smoother", "flow average", "copy"

_SCORES_PERIOD = 6  # frames, for `carry`: a classifier at 5 Hz
_SHORT_LAG, _LONG_LAG = 2, 30  # frames


def jobs_for(footage: Footage, settings: Settings, features: Sequence[str]) -> dict[str, Job]:
    """The smoother, its rival, a copy of the scores, and each of the features."""
    jobs: dict[str, Job] = {
        SMOOTHER: partial(_every_frame, footage, settings),
        RIVAL: partial(_flow_average, footage),
        COPY: partial(_copy, footage),
    }
    for feature in features:
        if feature == "carry":
            jobs[feature] = partial(_carry, footage, settings)
        elif feature == "correct":
            for lag in (_SHORT_LAG, _LONG_LAG):
                jobs[f"correct, {lag} frames late"] = partial(_correct, footage, settings, lag)
        elif feature == "labels":
            labelled = Footage(replace(footage.workload, form="labels"))
            jobs["label input"] = partial(_every_frame, labelled, settings)
        elif feature in ("tvl1", "paper"):
            change = {"flow": "tvl1"} if feature == "tvl1" else {"method": "paper", "device": "cpu"}
            changed = settings.changed(**change)
            jobs[feature] = partial(_every_frame, footage, changed)
        else:
            jobs[f"{feature}, extra"] = partial(_extra_output, footage, settings, feature)
    return jobs


def _smoother(footage: Footage, settings: Settings, **changes: Any) -> Smoother:
    form, classes = footage.workload.form, footage.workload.classes
    kind = form if form in ("logits", "labels") else "probabilities"
    changes |= {"classes": classes, "score_kind": kind, "unlabelled_id": -1}
    return Smoother(**asdict(settings.changed(**changes)))


def _update(
    lap: Lap, smoother: Smoother, image: np.ndarray, scores: np.ndarray | None, frame: int
) -> Result:
    with lap.stage("update"):
        result = smoother.update(image, scores, stamp=frame / RATE)
    lap.split("update", smoother.timings)
    with lap.stage("labels"):
        _ = result.labels
    return result


def _every_frame(footage: Footage, settings: Settings) -> Iterator[Lap]:
    smoother = _smoother(footage, settings)
    for frame in count():
        lap, (image, scores) = Lap(), footage[frame]
        result = _update(lap, smoother, image, scores, frame)
        if scores.shape[:-1] == image.shape[:2]:  # who sends full probabilities wants them back
            with lap.stage("probabilities"):
                _ = result.probabilities
        yield lap


def _carry(footage: Footage, settings: Settings) -> Iterator[Lap]:
    smoother = _smoother(footage, settings)
    for frame in count():
        lap, (image, scores) = Lap(), footage[frame]
        _update(lap, smoother, image, None if frame % _SCORES_PERIOD else scores, frame)
        if frame % _SCORES_PERIOD:
            yield lap


def _correct(footage: Footage, settings: Settings, lag: int) -> Iterator[Lap]:
    """Late scores together with the next frame, which pays for whatever they put off."""
    smoother = _smoother(footage, settings, max_age=max(settings.max_age, 2 * lag / RATE))
    for frame in range(lag):
        smoother.update(footage[frame][0], stamp=frame / RATE)
    for frame in count(lag):
        lap = Lap()
        with lap.stage("correct"):
            smoother.correct(footage[frame - lag][1], stamp=(frame - lag) / RATE)
        _update(lap, smoother, footage[frame][0], None, frame)
        yield lap


def _extra_output(footage: Footage, settings: Settings, output: str) -> Iterator[Lap]:
    """What an output costs once the labels are there."""
    smoother = _smoother(footage, settings)
    for frame in count():
        lap, (image, scores) = Lap(), footage[frame]
        result = _update(Lap(), smoother, image, scores, frame)
        with lap.stage(output):
            if output == "overlay":
                overlay(image, result.labels, smoother.classes)
            else:
                getattr(result, output)
        yield lap


def _flow_average(footage: Footage) -> Iterator[Lap]:
    average, one_hot = FlowAverage(), 255 * np.eye(footage.workload.classes, dtype=np.uint8)
    for frame in count():
        lap, (image, scores) = Lap(), footage[frame]
        with lap.stage(RIVAL):
            scores = one_hot.take(scores, axis=0) if scores.ndim == 2 else scores
            top_labels(average.update(image, scores))
        yield lap


def _copy(footage: Footage) -> Iterator[Lap]:
    target = footage[0][1].copy()
    for frame in count():
        lap = Lap()
        with lap.stage(COPY):
            np.copyto(target, footage[frame][1])
        yield lap
