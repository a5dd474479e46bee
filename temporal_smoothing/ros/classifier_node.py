"""Any ONNX segmenter as a node. When it falls behind, it takes the newest frame."""

import time

import numpy as np
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import CompressedImage, Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.messages.camera import ImageReader
from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.ros.classifier_settings import ClassifierSettings
from temporal_smoothing.ros.images import image_message
from temporal_smoothing.ros.parameters import Parameters
from temporal_smoothing.ros.subscription import MatchedSubscription
from temporal_smoothing.ros.wall_time import CoarseClockNode
from temporal_smoothing.segmenter import Segmenter, regridded
from temporal_smoothing.segmenter_settings import SegmenterSettings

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
            scores = self._shrunk_to_fit(self._segment(self._read(message)))
        except InputError as error:
            refusal = f"Refused a frame on {self._camera.topic}. {error}"
            self.get_logger().warning(refusal, throttle_duration_sec=_REFUSAL_PERIOD)
            return
        encoding = "mono8" if scores.ndim == 2 and scores.dtype == np.uint8 else ""
        time.sleep(max(due - time.monotonic(), 0))
        self._scores.publish(image_message(message.header, ImageFields.of(scores, encoding)))

    def _shrunk_to_fit(self, scores: np.ndarray) -> np.ndarray:
        own = scores.shape
        while scores.nbytes > self._settings.max_megabytes * 1e6 and min(scores.shape[:2]) > 1:
            scores = regridded(scores, (scores.shape[0] // 2, scores.shape[1] // 2))
        if scores.shape != own:
            self.get_logger().info(
                f"Sending the {own[1]}x{own[0]} scores as {scores.shape[1]}x{scores.shape[0]}. "
                "For the whole grid, use the DDS profile large_images.xml and raise max_megabytes.",
                once=True,
            )
        return scores
