"""Gives a recording's shots their scores, from a model or from files.

With `only`, the frames at other places in the recording come without scores.
"""

import logging
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from temporal_smoothing.recordings.background import in_background
from temporal_smoothing.recordings.frame_files import FrameFiles
from temporal_smoothing.recordings.recording import RecordedFrame, Recording, naming

log = logging.getLogger(__name__)


def classified(
    recording: Recording,
    classify: Callable[[np.ndarray], np.ndarray],
    only: Container[int] | None = None,
) -> Recording:
    def scores_of(_index: int, shot: RecordedFrame) -> np.ndarray:
        with naming(f"{recording.path}, frame {shot.name}"):
            return classify(shot.image)

    return _scored(recording, scores_of, only)


def with_stored_scores(
    recording: Recording, folder: Path, only: Container[int] | None = None
) -> Recording:
    files = FrameFiles(folder, recording)
    if len(files.by_index) < recording.frame_count:
        notice = "%s has scores for %d of the %d frames."
        log.warning(notice, folder, len(files.by_index), recording.frame_count)
    return _scored(recording, lambda index, _shot: files.read(index), only)


def _scored(
    recording: Recording,
    scores_of: Callable[[int, RecordedFrame], np.ndarray | None],
    only: Container[int] | None,
) -> Recording:
    def shots() -> Iterator[RecordedFrame]:
        for index, shot in enumerate(in_background(recording.frames())):
            wanted = only is None or index in only
            yield replace(shot, scores=scores_of(index, shot)) if wanted else shot

    return replace(recording, frames=shots)
