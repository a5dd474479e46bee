"""A video file, read with OpenCV alone so that a robot can play it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import check_size
from temporal_smoothing.recordings.recording import RecordedFrame, Recording, numbered

VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".wmv"),
    *(".flv", ".ogv", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg", ".y4m", ".gif"),
)
_COUNT_TOLERANCE = 0.05  # some containers only estimate their frame count

log = logging.getLogger(__name__)


def open_video(path: Path, rate: float | None = None) -> Recording:
    """Frames carry the file's own times, unless `rate` replaces them."""
    with _capture(path) as capture:
        rows, columns = map(capture.get, (cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH))
        check_size(f"video {path}", int(rows), int(columns))
        hertz = rate or capture.get(cv2.CAP_PROP_FPS)
        claimed = max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        if not capture.grab():
            raise InputError(f"{path} is damaged or no video: check that a player shows it.")
    if not hertz > 0:
        raise InputError(f"{path} states no frame rate: give --rate.")

    def shots() -> Iterator[RecordedFrame]:
        count, stamp = 0, -1 / hertz
        with _capture(path) as capture:
            while (image := capture.read()[1]) is not None:
                stated = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
                # Raw streams have no times, and OpenCV 4 gives 0 for the last few frames.
                stamp = stated if stated > stamp and not rate else stamp + 1 / hertz
                yield RecordedFrame(image, stamp, numbered(count))
                count += 1
        if max(count, stamp * hertz + 1) < claimed * (1 - _COUNT_TOLERANCE):
            log.warning("%s is cut off: %d of its %d frames could be read.", path, count, claimed)

    return Recording(path, hertz, claimed, shots)


@contextmanager
def _capture(path: Path) -> Iterator[cv2.VideoCapture]:
    # FFmpeg would take a relative name with a colon, such as 12:30.mp4, for a URL.
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    try:
        yield capture
    finally:
        capture.release()
