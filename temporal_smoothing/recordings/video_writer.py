"""An .mp4 that browsers play: H.264 in 4:2:0, with its index first."""

from fractions import Fraction
from math import inf
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

_LONGEST_PAUSE = 2.0  # seconds
_ENCODER_OPTIONS = {
    "preset": "superfast",
    "crf": "21",
    # OpenCV converts by BT.601. Without this tag, browsers assume BT.709 for large video.
    "colorspace": "smpte170m",
    "color_range": "tv",
}


class VideoWriter:
    """A context manager. The first image sets the size, and later ones are scaled to it."""

    def __init__(self, path: Path, rate: float) -> None:
        rate = min(max(rate, 0.01), 1000.0)  # a bag's stamps may imply anything
        self._container = av.open(str(path.absolute()), "w", "mp4", {"movflags": "faststart"})
        self._stream = self._container.add_stream(
            "libx264", Fraction(rate).limit_denominator(1001), dict(_ENCODER_OPTIONS)
        )
        self._stream.codec_context.thread_type = "FRAME"
        self._size: tuple[int, int] | None = None
        self._rate, self._tick, self._stamp = rate, -1, inf

    def __enter__(self) -> "VideoWriter":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: Any) -> None:
        with self._container:
            if self._size and error_type is None:
                self._container.mux(self._stream.encode())

    def write(self, image: np.ndarray, stamp: float = 0.0) -> None:
        """Add a BGR image. If the stamps show a gap, the image before it is shown for longer."""
        size = image.shape[1], image.shape[0]
        if self._size is None:
            self._size = size
            codec = self._stream.codec_context
            codec.width, codec.height = (side + side % 2 for side in size)
        elif size != self._size:
            image = cv2.resize(image, self._size)
        columns, rows = self._size
        if columns % 2 or rows % 2:  # 4:2:0 has no odd sizes
            image = cv2.copyMakeBorder(image, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        planes: Any = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_ndarray(planes, "yuv420p")
        self._tick += max(round(np.clip(stamp - self._stamp, 0, _LONGEST_PAUSE) * self._rate), 1)
        frame.pts, self._stamp = self._tick, stamp
        self._container.mux(self._stream.encode(frame))
