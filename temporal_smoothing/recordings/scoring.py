"""Gives a recording's frames their scores, from a model or from files.

`only` holds the indices of the frames that need scores. By default all do.
"""

import logging
from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from temporal_smoothing.recordings.background import in_background
from temporal_smoothing.recordings.frame_files import FrameFiles
from temporal_smoothing.recordings.recording import RecordedFrame, Recording, errors_at

log = logging.getLogger(__name__)


def classified(
    recording: Recording,
    classify: Callable[[np.ndarray], np.ndarray],
    only: Container[int] | None = None,
) -> Recording:
    def scores_of(frame: RecordedFrame) -> np.ndarray:
        with errors_at(f"{recording.path}, frame {frame.name}"):
            return classify(frame.image)

    return _scored(recording, scores_of, only)


def with_stored_scores(
    recording: Recording, folder: Path, only: Container[int] | None = None
) -> Recording:
    files = FrameFiles(folder, recording)
    if len(files.by_index) < recording.frame_count:
        notice = "%s has scores for %d of the %d frames."
        log.warning(notice, folder, len(files.by_index), recording.frame_count)
    return _scored(recording, lambda frame: files.read(frame.index), only)


def _scored(
    recording: Recording,
    scores_of: Callable[[RecordedFrame], np.ndarray | None],
    only: Container[int] | None,
) -> Recording:
    def frames() -> Iterator[RecordedFrame]:
        for frame in in_background(recording.frames()):
            wanted = only is None or frame.index in only
            yield replace(frame, scores=scores_of(frame)) if wanted else frame

    return replace(recording, frames=frames)
