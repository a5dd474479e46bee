"""A video file, read with PyAV. Damage costs only the frames that it touches, and is reported."""

import logging
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import av
import av.logging
import numpy as np
from av.video.reformatter import VideoReformatter

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import check_size
from temporal_smoothing.recordings.recording import RecordedFrame, Recording

_MOST_FAILED_READS = 1000  # in a row, before the rest of a file is given up
_MOST_LATE_FRAMES = 16  # that H.264 may reorder
_ABOUT_METADATA = re.compile(r"\b(APP|SEI|EOI)\b")  # errors that intact files of many cameras cause

log = logging.getLogger(__name__)

# FFmpeg skips over damage in some containers, Matroska among them, and says so only in its log.
av.logging.set_level(av.logging.ERROR)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").addHandler(logging.NullHandler())

_PYAV = int(av.__version__.partition(".")[0])
# Before PyAV 19, which dropped this argument, a tag that is not UTF-8 would raise.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if _PYAV < 19 else {}


def open_video(path: Path, rate: float | None = None) -> Recording:
    """Frames have the file's own times, unless `rate` replaces them."""
    with _opened(path) as video:
        codec = video.stream.codec_context
        check_size(f"video {path}", codec.height, codec.width)
        if next(video.frames(), None) is None:
            raise _no_video(path)
    with _opened(path) as video:
        frame_count = video.stream.frames or sum(1 for _ in video.packets())
        hertz = rate or video.rate
    if not hertz:
        raise InputError(f"{path} states no frame rate: give --rate.")

    def frames() -> Iterator[RecordedFrame]:
        count, converter = 0, VideoReformatter()
        with _opened(path) as video:
            for index, seconds, frame in video.numbered_frames(video.rate or hertz):
                image = converter.reformat(frame, format="bgr24").to_ndarray()
                upright = np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
                yield RecordedFrame(upright, index / rate if rate else seconds, index)
                count += 1
        if video.damaged:
            notice = "%s is damaged or cut off. Its %d frames that could be decoded were used."
            log.warning(notice, path, count)

    return Recording(path, hertz, frame_count, frames)


class _Video:
    """One pass over a file's main video stream."""

    def __init__(self, container: av.container.InputContainer, stream: av.VideoStream) -> None:
        self._container, self.stream = container, stream
        is_raw = stream.start_time is None  # FFmpeg gives any stream without times an average of 25
        self.rate = float((not is_raw and stream.average_rate) or stream.guessed_rate or 0)
        self.damaged = False
        stream.codec_context.thread_count = 1  # so that its errors are logged on this thread

    def numbered_frames(self, rate: float) -> Iterator[tuple[int, float, av.VideoFrame]]:
        """Each frame with its number and its seconds since the first.

        Lost frames keep their numbers, so that later frames still find their scores and truth.
        """
        index, seconds = -1, -1 / rate
        skipped: set[int] = set()
        for frame in self.frames():
            # Raw streams have no times.
            step = 1 / rate if frame.pts is None else self._seconds(frame.pts) - seconds
            place = index + round(step * rate)
            if place in skipped:  # after damage, a decoder may give a few frames too late
                skipped.remove(place)
                yield place, seconds + step, frame
                continue
            if self.damaged and place > index + 1:
                skipped.update(range(index + 1, place)[-_MOST_LATE_FRAMES:])
                index = place - 1
            index, seconds = index + 1, seconds + (step if step > 0 else 1 / rate)
            yield index, seconds, frame

    def frames(self) -> Iterator[av.VideoFrame]:
        for packet in self.packets():
            yield from self._decoded(packet)
        yield from self._decoded(None)  # the frames that the decoder still holds

    def packets(self) -> Iterator[av.Packet]:
        demuxer, failures, last_time = self._container.demux(self.stream), 0, 0
        while failures < _MOST_FAILED_READS:
            with av.logging.Capture() as errors:
                try:
                    packet = next(demuxer, None)
                except av.FFmpegError:
                    demuxer = self._container.demux(self.stream)  # goes on from where it failed
                    self.damaged, failures = True, failures + 1
                    continue
            self.damaged |= bool(errors) or bool(packet is not None and packet.is_corrupt)
            if packet is None:
                break
            if packet.size:
                failures, last_time = 0, packet.dts or 0
                yield packet
        # An AVI can end early without an error, but it states how many frames it should have.
        if self._container.format.name == "avi" and last_time + 1 < self.stream.frames:
            self.damaged = True

    def _seconds(self, pts: int) -> float:
        return float((pts - (self.stream.start_time or 0)) * (self.stream.time_base or 0))

    def _decoded(self, packet: av.Packet | None) -> list[av.VideoFrame]:
        with av.logging.Capture() as errors:
            try:
                frames = self.stream.codec_context.decode(packet)
            except av.FFmpegError:
                self.damaged = True
                return []
        self.damaged |= any(not _ABOUT_METADATA.search(text) for _, _, text in errors)
        self.damaged |= any(frame.is_corrupt for frame in frames)
        return frames


@contextmanager
def _opened(path: Path) -> Iterator[_Video]:
    # This reads an AVI by its index, so that the frames after any damage keep their times.
    options = {"fflags": "+sortdts"} if path.suffix.lower() == ".avi" else {}
    try:
        with av.logging.Capture() as errors:
            # FFmpeg would take a relative name with a colon, such as 12:30.mp4, for a URL.
            container = av.open(str(path.absolute()), options=options, **_ANY_TAGS)
    except (PermissionError, MemoryError):
        raise
    except av.FFmpegError:
        raise _no_video(path) from None
    with closing(container):
        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
            raise _no_video(path)
        video = _Video(container, stream)
        # Opening reads ahead. What it decodes is decoded again, but not what it demuxes.
        video.damaged = any(source == container.format.name for _, source, _ in errors)
        yield video


def _no_video(path: Path) -> InputError:
    return InputError(f"{path} is damaged or no video: check that a player shows it.")
