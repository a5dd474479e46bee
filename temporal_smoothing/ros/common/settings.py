"""The classifier's and the player's own parameters. Launch files read them without rclpy."""

from dataclasses import dataclass

from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.settings import (
    NodeSettings,
    SettingGroup,
    Settings,
    decoder_setting,
    image_transport_setting,
    setting,
)

PATH_SETTINGS = ("classes", "input", "metric", "model")  # those that may name a file


@dataclass(frozen=True)
class ClassifierSettings(SettingGroup):
    """What the classifier node takes besides `SegmenterSettings`."""

    image_transport: str = image_transport_setting()
    decoder: str = decoder_setting()
    min_latency: float = setting(
        0.0,
        "Seconds that each frame takes at least, to try out a slower computer or model.",
        between=(0.0, 60.0),
    )


@dataclass(frozen=True)
class PlayerSettings(SettingGroup):
    input: str = setting("", "A video, a folder of images or a bag. Empty is the synthetic drive.")
    rate: float = setting(
        0.0, "The camera's frames a second. 0 takes a video's own, or 15.", between=(0.0, 1000.0)
    )
    speed: float = setting(
        1.0, "Plays faster or slower. The stamps keep their spacing.", between=(0.001, 1000.0)
    )
    loop: bool = setting(False, "Start again at the end instead of exiting.")
    frame_id: str = setting("camera", "The frame_id in the camera's headers.")
    topics: str | tuple[str, ...] = setting(
        "", "Which of a bag's topics to play. Empty is its images and scores."
    )
    readers: str | tuple[str, ...] = setting("", "Nodes that must subscribe before it starts.")
    wait_for: str = setting(
        "",
        "An Image topic, such as smoothed/labels. Each frame waits until the one before has been "
        "answered there, so none is dropped. Not for bags.",
    )


SMOOTHER_GROUPS = (Settings, NodeSettings)
CLASSIFIER_GROUPS = (SegmenterSettings, ClassifierSettings)
