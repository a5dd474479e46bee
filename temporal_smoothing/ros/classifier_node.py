"""Any ONNX segmenter as a node. When it falls behind, it takes the newest frame."""

import time

import numpy as np
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CompressedImage, Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.camera import ImageReader
from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.models.segmenter import Segmenter
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.ros.classifier_settings import ClassifierSettings
from temporal_smoothing.ros.images import image_message
from temporal_smoothing.ros.parameters import Parameters
from temporal_smoothing.ros.subscription import MatchedSubscription
from temporal_smoothing.ros.wall_time import CoarseClockNode

_REFUSAL_PERIOD = 5.0  # seconds between two log lines


class ClassifierNode(CoarseClockNode):
    def __init__(self, decoder: str) -> None:
        super().__init__("classifier")
        parameters = Parameters(self, SegmenterSettings(), ClassifierSettings(decoder=decoder))
        self._settings = parameters[ClassifierSettings]
        self._read = ImageReader(self._settings.decoder)
        self._segment = Segmenter(parameters[SegmenterSettings])
        self._scores = self.create_publisher(
            Image,
            "probabilities",
            10,
            qos_overriding_options=QoSOverridingOptions.with_default_policies(),
        )
        kind = CompressedImage if self._settings.image_transport == "compressed" else Image
        # In a queue of one, each frame replaces the one that still waits.
        self._camera = MatchedSubscription(self, kind, "image", self._classify, depth=1)
        self.get_logger().info(f"Classifying {self._camera.topic} onto {self._scores.topic_name}.")

    def _classify(self, message: Image | CompressedImage) -> None:
        if not self._scores.get_subscription_count():
            return
        due = time.monotonic() + self._settings.min_latency
        try:
            scores = self._segment(self._read(message))
        except InputError as error:
            refusal = f"Refused a frame on {self._camera.topic}. {error}"
            self.get_logger().warning(refusal, throttle_duration_sec=_REFUSAL_PERIOD)
            return
        encoding = "mono8" if scores.ndim == 2 and scores.dtype == np.uint8 else ""
        time.sleep(max(due - time.monotonic(), 0))
        self._scores.publish(image_message(message.header, ImageFields.of(scores, encoding)))
