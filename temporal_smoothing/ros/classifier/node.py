"""Any ONNX segmenter as a node. When it falls behind, it takes the newest frame."""

import time

import numpy as np
from sensor_msgs.msg import CompressedImage, Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.camera import ImageReader
from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.models.segmenter import Segmenter
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.ros.common.images import image_message
from temporal_smoothing.ros.common.interfaces import IMAGE_TYPES, message_class
from temporal_smoothing.ros.common.parameters import Parameters
from temporal_smoothing.ros.common.publisher import LazyPublisher
from temporal_smoothing.ros.common.settings import ClassifierSettings
from temporal_smoothing.ros.common.subscription import MatchedSubscription
from temporal_smoothing.ros.common.wall_time import ThrottledClockNode

_REFUSAL_PERIOD = 5.0  # seconds between two log lines


class ClassifierNode(ThrottledClockNode):
    def __init__(self, decoder: str) -> None:
        super().__init__("classifier")
        parameters = Parameters(self, SegmenterSettings(), ClassifierSettings(decoder=decoder))
        self._settings = parameters[ClassifierSettings]
        self._read = ImageReader(self._settings.decoder)
        self._segment = Segmenter(parameters[SegmenterSettings])

        self._scores = LazyPublisher(self, Image, "probabilities")
        # In a queue of one, each frame replaces the one that still waits.
        self._camera = MatchedSubscription(self, "image", self._on_image, depth=1)
        self._camera.subscribe(message_class(IMAGE_TYPES[self._settings.image_transport]))
        self.get_logger().info(f"Classifying {self._camera.topic} onto {self._scores.topic}.")

    def _on_image(self, message: Image | CompressedImage) -> None:
        try:
            self._scores.publish(lambda: self._classify(message))
        except InputError as error:
            refusal = f"Refused a frame on {self._camera.topic}. {error}"
            self.get_logger().warning(refusal, throttle_duration_sec=_REFUSAL_PERIOD)

    def _classify(self, message: Image | CompressedImage) -> Image:
        due = time.monotonic() + self._settings.min_latency
        scores = self._segment(self._read(message))
        encoding = "mono8" if scores.ndim == 2 and scores.dtype == np.uint8 else ""
        time.sleep(max(due - time.monotonic(), 0))
        return image_message(message.header, ImageFields.of(scores, encoding))
