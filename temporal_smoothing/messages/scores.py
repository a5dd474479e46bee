"""A classifier's messages as the scores that the smoother takes."""

from typing import Any

import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.pixels import pixels_of
from temporal_smoothing.messages.tensors import array_of, tensor_named
from temporal_smoothing.scores.reader import Scores

_KINDS = ("probabilities", "logits", "labels")


def read_scores(message: Any, tensor_name: str = "") -> Scores:
    """From an Image, a ClassProbabilities or a TensorList. The values may be a view of it."""
    if hasattr(message, "tensors"):
        return Scores(array_of(tensor_named(message.tensors, tensor_name)))
    if not hasattr(message, "class_names"):
        return Scores(_values_of(message))

    if message.kind not in ("", *_KINDS):
        raise InputError(
            f"kind cannot be {message.kind[:40]!r}: make it one of {', '.join(_KINDS)}, or empty."
        )
    values = _values_of(message.scores)
    left, top, width, height = map(float, message.region)
    region = (left, top, width, height) if np.any(message.region) else None
    return Scores(values, message.kind or "auto", region)


def _values_of(message: Any) -> np.ndarray:
    if hasattr(message, "format"):
        raise InputError("The scores are a CompressedImage: publish them as a raw Image.")
    values = pixels_of(message)
    if message.encoding[0].isdigit() or message.encoding.startswith("mono"):
        return values
    # A picture's colours would pass for the probabilities of three classes.
    coloured = message.encoding.startswith(("rgb", "bgr"))
    if not coloured or (values[..., 1:3] != values[..., :1]).any():
        raise InputError(
            f"The scores are a picture in {message.encoding}: remap probabilities to the topic "
            "with class ids or scores, not to a coloured mask or the camera."
        )
    return values[..., 0]
