"""The classifier node's own parameters."""

from dataclasses import dataclass

from temporal_smoothing.settings import SettingGroup, setting


@dataclass(frozen=True)
class ClassifierSettings(SettingGroup):
    """What the classifier node takes besides `SegmenterSettings`."""

    image_transport: str = setting(
        "raw", "The form of the camera's images.", choices=("raw", "compressed")
    )
    decoder: str = setting(
        "cv_bridge", "The library that decodes images.", choices=("cv_bridge", "rosbags")
    )
    max_megabytes: float = setting(
        4.0,
        "The scores' grid is halved until a message fits, since DDS by default loses larger ones.",
        between=(0.001, 2048.0),
    )
    min_latency: float = setting(
        0.0,
        "Seconds that each frame takes at least, to try out a slower computer or model.",
        between=(0.0, 60.0),
    )
