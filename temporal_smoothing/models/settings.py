"""How to run a model: what its ONNX file does not say."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import MAX_SIDE
from temporal_smoothing.settings import SettingGroup, setting


@dataclass(frozen=True)
class SegmenterSettings(SettingGroup):
    """What `Segmenter` and the classifier node take."""

    model: str = setting("", "An ONNX segmenter.")
    model_output: str = setting(
        "", "The name of the model's output with the scores or labels. Empty takes the first."
    )
    input_width: int = setting(
        0,
        "The width that images are resized to. 0 takes the model's own, or else the image's.",
        between=(0, MAX_SIDE),
    )
    input_height: int = setting(
        0,
        "The height that images are resized to. One side alone keeps the aspect ratio.",
        between=(0, MAX_SIDE),
    )
    mean: tuple = setting(
        (0.0, 0.0, 0.0), "Subtracted from pixels in 0..1, in the model's channel order."
    )
    deviation: tuple = setting(
        (1.0, 1.0, 1.0), "Divides the pixels after that. 0.003922 gives a model pixels in 0..255."
    )
    channel_order: str = setting("rgb", "The order the model expects.", choices=("rgb", "bgr"))
    model_threads: int = setting(
        0, "Threads that run the model. 0 means one for each core.", between=(0, 256)
    )

    def __post_init__(self) -> None:
        for name in ("mean", "deviation"):
            object.__setattr__(self, name, _for_each_channel(name, getattr(self, name)))
        if min(self.deviation) <= 0:
            raise InputError(f"deviation cannot be {self.deviation}: make each number positive.")
        super().__post_init__()


def _for_each_channel(name: str, given: Any) -> tuple[float, ...]:
    try:
        numbers = tuple(map(float, [given] if isinstance(given, str | int | float) else given))
    except (TypeError, ValueError):
        numbers = ()
    if len(numbers) not in (1, 3) or not all(map(isfinite, numbers)):
        raise InputError(f"{name} cannot be {given!r}: give one number, or one for each channel.")
    return numbers * (3 // len(numbers))
