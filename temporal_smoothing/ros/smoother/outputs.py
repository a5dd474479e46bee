"""A smoothed frame as ROS messages. Each is computed only when it is asked for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from temporal_smoothing.classes import Classes
from temporal_smoothing.messages.outputs import (
    confidence_image,
    labels_image,
    overlay_image,
    probabilities_image,
)
from temporal_smoothing.overlay import overlay
from temporal_smoothing.result import Result
from temporal_smoothing.ros.common.images import image_message
from temporal_smoothing.ros.common.interfaces import SCORES_TYPES, message_class
from temporal_smoothing.scores.reader import Scores
from temporal_smoothing.settings import NodeSettings


@dataclass(frozen=True)
class SmoothedFrame:
    header: Header  # the camera's
    image: np.ndarray
    result: Result
    scores: Scores | None  # the newest that were accepted, whose form the probabilities take
    classes: Classes

    @property
    def has_probabilities(self) -> bool:
        return bool(self.scores and self.result.class_count)

    def labels(self) -> Image:
        return image_message(self.header, labels_image(self.result))

    def confidence(self) -> Image:
        return image_message(self.header, confidence_image(self.result))

    def overlay(self) -> Image:
        picture = overlay(self.image, self.result.labels, self.classes)
        return image_message(self.header, overlay_image(picture))

    def probabilities(self, kind: type) -> Any:
        """As an Image, or as a ClassProbabilities around one."""
        assert self.scores
        image = image_message(self.header, probabilities_image(self.result, self.scores))
        if kind is Image:
            return image
        return kind(
            header=self.header,
            scores=image,
            kind="probabilities",
            class_names=list(self.classes.names),
            region=np.array(self.scores.region or (0, 0, 0, 0), np.float32),
        )


def probabilities_type(settings: NodeSettings) -> type:
    """ClassProbabilities if that is what comes in, and otherwise Image."""
    wrapped = settings.scores_type == "class_probabilities"
    return message_class(SCORES_TYPES[settings.scores_type]) if wrapped else Image
