"""The classifier node's own parameters."""

from dataclasses import dataclass

from temporal_smoothing.settings import (
    SettingGroup,
    decoder_setting,
    image_transport_setting,
    setting,
)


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
