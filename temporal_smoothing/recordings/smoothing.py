"""A recording through the smoother, with reading and smoothing each on a thread of its own."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from functools import partial
from math import inf

import numpy as np

from temporal_smoothing.classes import Classes, load_classes
from temporal_smoothing.messages.scores import read_scores
from temporal_smoothing.overlay import overlay, side_by_side
from temporal_smoothing.recordings.background import in_background
from temporal_smoothing.recordings.recording import RecordedFrame, Recording, naming
from temporal_smoothing.result import Result
from temporal_smoothing.smoother import Smoother
from temporal_smoothing.stream.pipeline import Pipeline


@dataclass(frozen=True)
class Smoothed:
    shot: RecordedFrame  # its scores are the newest so far, which may be an earlier frame's
    result: Result
    classes: Classes
    unsmoothed: Result | None = None  # of those scores, if a comparison was asked for

    def picture(self) -> np.ndarray:
        image, labels = self.shot.image, self.result.labels
        if self.unsmoothed is None:
            return overlay(image, labels, self.classes)
        return side_by_side(image, self.unsmoothed.labels, labels, self.classes)


def smoothed(
    recording: Recording, smoother: Smoother, *, compare: bool = False
) -> Generator[Smoothed, None, None]:
    """One for each frame; or with a scores topic, one for each output of the live node."""
    has_scores_topic = recording.topics and recording.topics.scores_topic
    frames = (_as_live if has_scores_topic else _each_frame)(recording, smoother)
    return in_background((_compared(frame, smoother) for frame in frames) if compare else frames)


def _each_frame(recording: Recording, smoother: Smoother) -> Iterator[Smoothed]:
    newest = None
    for shot in in_background(recording.frames()):
        with naming(f"{recording.path}, frame {shot.name}"):
            result = smoother.update(shot.image, shot.scores, stamp=shot.stamp)
        newest = newest if shot.scores is None else shot.scores
        yield Smoothed(replace(shot, scores=newest), result, smoother.classes)


def _as_live(recording: Recording, smoother: Smoother) -> Iterator[Smoothed]:
    topics, classes = recording.topics, smoother.classes
    assert topics
    read = partial(read_scores, tensor_name=topics.node.tensor_name)
    pipeline = Pipeline(smoother, topics.node.publish_on, lambda shot: shot.image, read)
    for step in in_background(topics.steps()):
        with naming(f"{recording.path}, {topics.scores_topic} at {step.image.stamp:.3f} s"):
            result = pipeline.run(step)
            if step.scores and not smoother.classes:
                classes = load_classes(tuple(getattr(step.scores.content, "class_names", ())))
        if result:
            yield Smoothed(replace(step.image.content, scores=pipeline.scores), result, classes)


def _compared(frame: Smoothed, smoother: Smoother) -> Smoothed:
    if frame.shot.scores is None or frame.result.age == inf:  # both sides are unlabelled
        return replace(frame, unsmoothed=frame.result)
    return replace(frame, unsmoothed=smoother.unsmoothed(frame.shot.image, frame.shot.scores))
