"""Gives a recording's shots their scores, from a model or from files."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from temporal_smoothing.recordings.background import in_background
from temporal_smoothing.recordings.frame_files import FrameFiles
from temporal_smoothing.recordings.recording import Recording, Shot, naming
from temporal_smoothing.scores import Scores

log = logging.getLogger(__name__)


def classified(
    recording: Recording, classify: Callable[[np.ndarray], np.ndarray | Scores]
) -> Recording:
    def shots() -> Iterator[Shot]:
        for shot in in_background(recording.shots()):
            with naming(f"{recording.path}, frame {shot.name}"):
                scores = classify(shot.image)
            yield replace(shot, scores=scores)

    return replace(recording, shots=shots)


def with_stored_scores(recording: Recording, folder: Path) -> Recording:
    files = FrameFiles(folder, recording)
    if len(files.by_index) < recording.frame_count:
        notice = "%s has scores for %d of the %d frames."
        log.warning(notice, folder, len(files.by_index), recording.frame_count)

    def shots() -> Iterator[Shot]:
        for index, shot in enumerate(in_background(recording.shots())):
            yield replace(shot, scores=files.read(index))

    return replace(recording, shots=shots)
