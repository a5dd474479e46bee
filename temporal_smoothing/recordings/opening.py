"""Opens whichever kind of recording a path holds."""

from math import inf
from pathlib import Path

from temporal_smoothing.errors import InputError
from temporal_smoothing.recordings.bags.parts import is_bag
from temporal_smoothing.recordings.folder import open_folder
from temporal_smoothing.recordings.recording import Recording
from temporal_smoothing.settings import NodeSettings, Settings

_VIDEO_SUFFIXES = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".wmv"),
    *(".flv", ".ogv", ".h264", ".h265", ".hevc", ".mjpeg", ".mjpg", ".y4m", ".gif"),
)


def open_recording(
    path: Path,
    *,
    rate: float | None = None,
    image_topic: str | None = None,
    scores_topic: str | None = None,
    node: NodeSettings | None = None,
    max_age: float = Settings.max_age,
) -> Recording:
    """Open a bag, a video or a folder of images. Only the libraries for that kind are imported.

    `node` and `max_age` say how a bag's scores are paired with its images.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist: name a bag, a video or a folder of images.")
    if rate is not None and not 0 < rate < inf:
        raise InputError(f"The rate cannot be {rate:g}: give frames a second, above 0.")
    if is_bag(path):
        from temporal_smoothing.recordings.bags.camera import open_bag

        if rate:
            raise InputError(f"{path} is a bag, whose frames have stamps: leave out the rate.")
        return open_bag(path, image_topic, scores_topic, node or NodeSettings(), max_age)
    if topic := image_topic or scores_topic:
        raise InputError(f"{path} is no bag, so it has no topic {topic}: leave the topic out.")
    if path.is_dir():
        return open_folder(path, rate)
    if path.suffix.lower() not in _VIDEO_SUFFIXES:
        raise InputError(
            f"{path} is no recording: name a bag (.mcap, .db3, .bag or its folder), "
            "a video (.mp4, .mkv, .avi and the like) or a folder of images."
        )
    try:
        from temporal_smoothing.recordings.video import open_video
    except ModuleNotFoundError as error:
        raise InputError("Reading a video needs PyAV: pip install av.") from error
    return open_video(path, rate)
