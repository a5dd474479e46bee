"""A camera, a classifier and a reader around one running smoother node."""

import time
from functools import cache

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from ros.graph import DECODER
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from temporal_smoothing import Smoother
from temporal_smoothing.messages.pixels import ImageFields, pixels_of
from temporal_smoothing.messages.stamps import seconds_of
from temporal_smoothing.ros.common.images import image_message
from temporal_smoothing.ros.common.parameters import DIAGNOSTICS_PERIOD
from temporal_smoothing.settings import NodeSettings, Settings

DEFAULTS = {**vars(Settings()), **vars(NodeSettings(decoder=DECODER)), "classes": []}


@cache
def _scenery(seed):
    noise = np.random.default_rng(seed).integers(0, 256, (80, 160, 3), np.uint8)
    return cv2.resize(noise, None, fx=8, fy=8, interpolation=cv2.INTER_CUBIC)


def picture(index, size=(96, 64), seed=0):
    """A view that pans by two pixels a frame."""
    return _scenery(seed)[: size[1], 2 * index : 2 * index + size[0]].copy()


def scores_of(image, index):
    """A noisy classifier of three classes, at stride 4."""
    small = cv2.resize(image, [-(-side // 4) for side in image.shape[1::-1]])
    logits = small / 60 + np.random.default_rng(index).normal(0, 0.8, small.shape)
    return (np.exp(logits) / np.exp(logits).sum(axis=2, keepdims=True)).astype(np.float32)


def clip(stamps, first=0, **view):
    """An image, its scores and its stamp for each of the stamps."""
    images = [picture(first + index, **view) for index in range(len(stamps))]
    return [(image, scores_of(image, n), stamps[n]) for n, image in enumerate(images)]


def library_labels(frames, **settings):
    """With each stamp rounded as in a message, since a nanosecond can tip a tie between classes."""
    smoother = Smoother(**settings)
    return [
        smoother.update(image, scores, stamp=seconds_of(header(stamp).stamp)).labels
        for image, scores, stamp in frames
    ]


def same(arrays, others):
    return len(arrays) == len(others) and all(map(np.array_equal, arrays, others))


def header(stamp):
    made = Header(frame_id="camera")
    made.stamp.sec, made.stamp.nanosec = divmod(round(stamp * 1e9), 10**9)
    return made


def message(array, stamp, encoding="", **damage):
    made = image_message(header(stamp), ImageFields.of(array, encoding))
    for name, value in damage.items():
        setattr(made, name, value)
    return made


class Rig:
    def __init__(self, graph, *ros_arguments, environment=None, **parameters):
        self.graph, self.name = graph, f"{graph.namespace}/temporal_smoothing"
        parameters |= {"decoder": DECODER, DIAGNOSTICS_PERIOD: 0.05}  # or each status takes 1 s
        self.process = graph.start(
            "smoother", *ros_arguments, environment=environment, **parameters
        )
        self.outputs = graph.collect(Image, "smoothed/labels")
        self.reports = graph.collect(DiagnosticArray, "/diagnostics")
        self.camera = self.classifier = None
        self.replugged = False

    def connect(
        self, camera=Image, classifier=Image, image_topic="image", overridden=False, **camera_qos
    ):
        self.disconnect()
        self.replugged = (camera, classifier, image_topic, camera_qos) != (
            Image,
            Image,
            "image",
            {},
        )
        self.camera = self.graph.publisher(camera, image_topic, **camera_qos)
        self.classifier = self.graph.publisher(classifier, "probabilities")
        reliability = self.camera.qos_profile.reliability
        self.graph.wait_for(lambda: overridden or self.reliabilities(image_topic) == [reliability])
        self.graph.wait_for(self.camera.get_subscription_count)
        self.graph.wait_for(self.classifier.get_subscription_count)
        self.wait_until_heard()
        return self

    def reliabilities(self, topic):
        infos = self.graph.node.get_subscriptions_info_by_topic(f"{self.graph.namespace}/{topic}")
        return [info.qos_profile.reliability for info in infos]

    def disconnect(self):
        for publisher in filter(None, (self.camera, self.classifier)):
            self.graph.node.destroy_publisher(publisher)
        self.camera = self.classifier = None

    def wait_until_heard(self):
        """Discovery keeps its order, so once the node answers a new client it knows of us."""
        assert self.reset().success

    def wait_until_received(self):
        """The node takes a message from each topic before it answers a later request."""
        assert self.set().successful

    def collect(self, name, kind=Image):
        messages = self.graph.collect(kind, f"smoothed/{name}")
        self.wait_until_heard()
        return messages

    def reset(self):
        return self.graph.call(Trigger, "temporal_smoothing/reset", Trigger.Request())

    def set(self, **values):
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in values.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        service = "temporal_smoothing/set_parameters_atomically"
        return self.graph.call(SetParametersAtomically, service, request).result

    def restore(self):
        assert self.set(**DEFAULTS).successful
        self.reset()

    def flush(self):
        """Each topic keeps its order, so no earlier message trails a last frame and its labels."""
        stamp = time.time()
        self.send(picture(0), scores_of(picture(0), 0), stamp)
        self.graph.wait_for(
            lambda: any(
                output.header == header(stamp) and output.data[0] != 255 for output in self.outputs
            )
        )
        self.reset()
        self.outputs.clear()

    def show(self, image, stamp):
        is_array = isinstance(image, np.ndarray)
        self.camera.publish(message(image, stamp, "bgr8") if is_array else image)

    def classify(self, scores, stamp):
        is_array = isinstance(scores, np.ndarray)
        self.classifier.publish(message(scores, stamp) if is_array else scores)

    def send(self, image, scores, stamp):
        """Arrays or ready messages."""
        self.show(image, stamp)
        if scores is not None:
            self.classify(scores, stamp)

    def play(self, frames):
        """Waits for each frame's labels, and returns them."""
        first = len(self.outputs)
        for count, frame in enumerate(frames, first + 1):
            self.send(*frame)
            self.labels(count)
        return self.labels(0)[first:]

    def labels(self, count):
        """All labels so far, once there are `count`."""
        self.graph.wait_for(lambda: len(self.outputs) >= count)
        return [pixels_of(output) for output in self.outputs]

    def statuses(self):
        """All of this node's so far, from when it subscribed."""
        return [s for each in self.reports for s in each.status if s.name == self.name and s.values]

    def status(self, condition=lambda status: True, meanwhile=lambda: None):
        """The node's next diagnostic status that meets the condition."""
        asked = time.time()  # older reports may still wait in the subscription's queue
        known = len(self.reports)

        def found():
            # A stamp in simulated time is far in the past, and says nothing about its age.
            fresh = (
                r for r in self.reports[known:] if not 1e9 < seconds_of(r.header.stamp) < asked
            )
            ours = (s for report in fresh for s in report.status if s.name == self.name)
            return next((status for status in ours if status.values and condition(status)), None)

        return self.graph.repeat_until(meanwhile, found)

    def complaints(self):
        return [line for line in self.process.log.splitlines() if not line.startswith("[INFO]")]

    def logged(self, text):
        """The first line of the node's log with this text, once there is one."""
        self.graph.wait_for(lambda: text in self.process.log)
        return next(line for line in self.process.log.splitlines() if text in line)


def values(status):
    return {entry.key: float(entry.value) for entry in status.values}
