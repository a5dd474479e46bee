"""One scene under each corruption and algorithm, frame by frame."""

from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from math import isfinite
from time import perf_counter
from typing import Any

import numpy as np

from temporal_smoothing.evaluation.flicker import Flicker
from temporal_smoothing.evaluation.page import jpeg
from temporal_smoothing.evaluation.tracks import measuring_grid
from temporal_smoothing.models.segmenter import Segmenter
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.recordings.background import in_background
from temporal_smoothing.recordings.recording import errors_at
from temporal_smoothing.robustness.algorithms import Algorithm
from temporal_smoothing.robustness.corruptions import corrupt_moving, corrupt_stereo, step_of
from temporal_smoothing.robustness.journal import Key, Outcome, package_version
from temporal_smoothing.robustness.metrics import flow_errors, stereo_errors
from temporal_smoothing.robustness.pictures import picture
from temporal_smoothing.robustness.scene import Sample, Scene
from temporal_smoothing.robustness.stereo.costs import MAX_CELLS
from temporal_smoothing.synthetic import CLASSIFIER

_SHOWN_STEP = 40  # as in the paper's figures
_FLOW_CELLS = 32  # a pixel of flow needs as much memory as this many disparities of stereo


@dataclass(frozen=True)
class Experiment:
    scene: Scene
    frames: Sequence[int]  # consecutive; those without truth are run only to build up history
    algorithms: Sequence[Algorithm]
    corruptions: Sequence[str]
    illustrated: bool = True

    @cached_property
    def scored_frames(self) -> list[int]:
        return [frame for frame in self.frames if frame in self.scene.with_truth]

    @cached_property
    def shown_frame(self) -> int | None:
        def distance(frame: int) -> int:
            return abs(step_of(frame, self.scene.length) - _SHOWN_STEP)

        return min(self.scored_frames, key=distance) if self.illustrated else None

    def key(self, algorithm: Algorithm, corruption: str, frame: int) -> Key:
        scene, since = self.scene, self.frames[0] if algorithm.remembers else ""
        origin = f"{scene.origin}/{algorithm.source}/{since}/{package_version()}"
        return Key(scene.task, scene.name, algorithm.name, corruption, frame, origin)

    @cached_property
    def planned(self) -> list[Key]:
        return [
            self.key(algorithm, corruption, frame)
            for algorithm in self.algorithms
            for corruption in self.corruptions
            for frame in self.scored_frames
        ]

    def missing(self, done: Mapping[Key, Outcome]) -> set[Key]:
        return {
            key
            for key in self.planned
            if key not in done or (key.frame == self.shown_frame and not done[key].picture)
        }

    def run(self, missing: set[Key], threads: int) -> Generator[tuple[Key, Outcome], None, None]:
        """Compute these results. A frame's runs are parallel, since kernels release the GIL."""
        runs = [
            run
            for corruption in self.corruptions
            for algorithm in self.algorithms
            if (run := _Run(self, algorithm, corruption, missing)).frames
        ]
        frames = sorted({frame for run in runs for frame in run.frames})
        cells = self.scene.pixels * max(self.scene.max_disparity, _FLOW_CELLS)
        pool = ThreadPoolExecutor(max(min(threads, MAX_CELLS // cells), 1), "robustness")
        with pool, closing(in_background(self.scene.read(frames), ahead=1)) as samples:
            for frame, sample in zip(frames, samples, strict=True):
                due = [run for run in runs if frame in run.frames]
                corruptions = list({run.corruption for run in due})
                made = pool.map(partial(self._arguments, sample, frame), corruptions)
                arguments = dict(zip(corruptions, made, strict=True))
                step = partial(_Run.step, frame=frame, sample=sample, arguments=arguments)
                # Closing cancels the steps that have not begun, so Ctrl-C stops promptly.
                with closing(pool.map(step, due)) as results:  # type: ignore[type-var]
                    yield from (result for result in results if result[0] in missing)

    def images(self, sample: Sample, frame: int, corruption: str) -> tuple[np.ndarray, ...]:
        if self.scene.task == "stereo":
            left, right = sample.images
            return corrupt_stereo(left, right, corruption, frame, self.scene.length)
        return tuple(
            corrupt_moving(image, corruption, number, self.scene.length)
            for number, image in enumerate(sample.images, frame)
        )

    def _arguments(self, sample: Sample, frame: int, corruption: str) -> tuple[Any, ...]:
        images = self.images(sample, frame, corruption)
        if self.scene.task == "labels":
            return images[0], self._classifier(images[0]), sample.stamp
        return images if self.scene.task == "flow" else (*images, self.scene.max_disparity)

    @cached_property
    def _classifier(self) -> Segmenter:
        return Segmenter(SegmenterSettings(model=str(CLASSIFIER), model_threads=1))


class _Run:
    """One algorithm's progress through one corrupted sequence."""

    def __init__(
        self, experiment: Experiment, algorithm: Algorithm, corruption: str, missing: set[Key]
    ) -> None:
        self._key = partial(experiment.key, algorithm, corruption)
        self.corruption = corruption
        self.frames = {frame for frame in experiment.frames if self._key(frame) in missing}
        if self.frames and algorithm.remembers:  # it must see the sequence from the start
            self.frames = set(range(experiment.frames[0], max(self.frames) + 1))
        self._experiment, self._function, self._flicker = experiment, algorithm.start(), Flicker()

    def step(
        self, frame: int, sample: Sample, arguments: Mapping[str, tuple[Any, ...]]
    ) -> tuple[Key, Outcome]:
        scene, began = self._experiment.scene, perf_counter()
        with errors_at(f"{scene.name}, frame {frame}"):
            result = self._function(*arguments[self.corruption])
        seconds = perf_counter() - began
        errors = self._errors(result, sample)
        shown = errors and frame == self._experiment.shown_frame
        return self._key(frame), Outcome(
            errors, seconds, jpeg(picture(scene, sample, result)) if shown else ""
        )

    def _errors(self, result: np.ndarray, sample: Sample) -> dict[str, float]:
        if sample.truth is None or not np.any(sample.scored):
            return {}
        task, scored = (
            self._experiment.scene.task,
            (result[sample.scored], sample.truth[sample.scored]),
        )
        if task != "labels":
            return flow_errors(*scored) if task == "flow" else stereo_errors(*scored)
        errors = {
            "mislabelled": 100 * float(np.not_equal(*scored).mean()),
            "flicker": self._flicker.add(measuring_grid(result), sample.tracks),
        }
        return {metric: value for metric, value in errors.items() if isfinite(value)}
