"""Runs a recording through the smoother. Reading and smoothing each have their own thread."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from temporal_smoothing.classes import Classes, load_classes
from temporal_smoothing.messages.scores import read_scores
from temporal_smoothing.overlay import overlay, side_by_side
from temporal_smoothing.recordings.background import in_background
from temporal_smoothing.recordings.bags.camera import BagCamera, BagRecording
from temporal_smoothing.recordings.recording import RecordedFrame, Recording, errors_at
from temporal_smoothing.result import Result
from temporal_smoothing.smoother import Smoother
from temporal_smoothing.stream.pipeline import Pipeline


@dataclass(frozen=True)
class Smoothed:
    frame: RecordedFrame  # with the newest scores so far, which may be an earlier frame's
    result: Result
    classes: Classes
    unsmoothed: Result | None = None  # of those scores, if a comparison was asked for

    def picture(self) -> np.ndarray:
        image, labels = self.frame.image, self.result.labels
        if self.unsmoothed is None:
            return overlay(image, labels, self.classes)
        return side_by_side(image, self.unsmoothed.labels, labels, self.classes)


def smooth_recording(
    recording: Recording, smoother: Smoother, *, compare: bool = False
) -> Generator[Smoothed, None, None]:
    """One result for each frame. With a scores topic, one for each output of the live node."""
    if isinstance(recording, BagRecording) and recording.camera.scores_topic:
        results = _as_the_node_would(recording.camera, smoother)
    else:
        results = _frame_by_frame(recording, smoother)
    if compare:
        results = (_with_unsmoothed(smoothed, smoother) for smoothed in results)
    return in_background(results)


def _frame_by_frame(recording: Recording, smoother: Smoother) -> Iterator[Smoothed]:
    newest_scores = None
    for frame in in_background(recording.frames()):
        with errors_at(f"{recording.path}, frame {frame.name}"):
            result = smoother.update(frame.image, frame.scores, stamp=frame.stamp)
        if frame.scores is not None:
            newest_scores = frame.scores
        yield Smoothed(replace(frame, scores=newest_scores), result, smoother.classes)


def _as_the_node_would(camera: BagCamera, smoother: Smoother) -> Iterator[Smoothed]:
    classes = smoother.classes
    read = partial(read_scores, tensor_name=camera.node.tensor_name)
    pipeline = Pipeline(smoother, camera.node.publish_on, lambda frame: frame.image, read)
    for pair in in_background(camera.live_pairs()):
        with errors_at(f"{camera.bag.path}, {camera.scores_topic} at {pair.stamp:.3f} s"):
            result = pipeline.run(pair)
            if pair.scores and not smoother.classes:
                classes = load_classes(tuple(getattr(pair.scores.content, "class_names", ())))
        if result:
            yield Smoothed(replace(pair.image.content, scores=pipeline.scores), result, classes)


def _with_unsmoothed(smoothed: Smoothed, smoother: Smoother) -> Smoothed:
    frame = smoothed.frame
    if frame.scores is None or smoothed.result.age == inf:  # both sides are unlabelled
        return replace(smoothed, unsmoothed=smoothed.result)
    return replace(smoothed, unsmoothed=smoother.unsmoothed(frame.image, frame.scores))
