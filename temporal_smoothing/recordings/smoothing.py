"""A recording through the smoother, with reading and smoothing each on a thread of its own."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from temporal_smoothing.classes import Classes
from temporal_smoothing.overlay import overlay, side_by_side
from temporal_smoothing.pipeline import Pipeline
from temporal_smoothing.recordings.background import in_background
from temporal_smoothing.recordings.recording import Recording, Shot, naming
from temporal_smoothing.result import Result
from temporal_smoothing.smoother import Smoother


@dataclass(frozen=True)
class Smoothed:
    shot: Shot  # its scores are the newest so far, which may be an earlier frame's
    result: Result
    unsmoothed: Result | None = None  # of those scores, if a comparison was asked for

    def picture(self, classes: Classes) -> np.ndarray:
        image, labels = self.shot.image, self.result.labels
        if self.unsmoothed is None:
            return overlay(image, labels, classes)
        return side_by_side(image, self.unsmoothed.labels, labels, classes)


def smoothed(
    recording: Recording, smoother: Smoother, *, compare: bool = False
) -> Generator[Smoothed, None, None]:
    """One for each frame; or with a scores topic, one for each output of the live node."""

    def frames() -> Iterator[Smoothed]:
        recorded_scores = recording.topics and recording.topics.scores_topic
        for shot, result in (_as_live if recorded_scores else _each_frame)(recording, smoother):
            if not compare:
                yield Smoothed(shot, result)
            elif shot.scores is None or result.age == inf:  # both sides are unlabelled
                yield Smoothed(shot, result, result)
            else:
                yield Smoothed(shot, result, smoother.unsmoothed(shot.image, shot.scores))

    return in_background(frames())


def _each_frame(recording: Recording, smoother: Smoother) -> Iterator[tuple[Shot, Result]]:
    newest = None
    for shot in in_background(recording.shots()):
        with naming(f"{recording.path}, frame {shot.name}"):
            result = smoother.update(shot.image, shot.scores, stamp=shot.stamp)
        newest = newest if shot.scores is None else shot.scores
        yield replace(shot, scores=newest), result


def _as_live(recording: Recording, smoother: Smoother) -> Iterator[tuple[Shot, Result]]:
    topics = recording.topics
    assert topics
    pipeline = Pipeline(smoother, topics.node.publish_on, lambda shot: shot.image)
    for step in in_background(topics.steps()):
        with naming(f"{recording.path}, {topics.scores_topic} at {step.image.stamp:.3f} s"):
            result = pipeline.run(step)
        if result:
            yield replace(step.image.content, scores=pipeline.scores), result
