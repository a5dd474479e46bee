"""A message's stamp and size, which is all that pairing needs of it."""

import time
from typing import Any

from temporal_smoothing.stream.arrivals import Arrival


def seconds_of(stamp: Any) -> float:
    return stamp.sec + stamp.nanosec * 1e-9


def arrival_of(message: Any, received: float | None = None) -> Arrival:
    """Wrap an image or any form of scores for pairing."""
    parts = getattr(message, "tensors", [getattr(message, "scores", message)])
    return Arrival(
        seconds_of(message.header.stamp),
        message,
        sum(len(part.data) for part in parts),
        time.monotonic() if received is None else received,
    )
