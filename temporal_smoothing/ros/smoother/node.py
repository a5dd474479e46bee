"""The smoother node: messages are paired, smoothed on a thread of their own, and published."""

import time
from typing import Any

from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from temporal_smoothing.messages.stamps import arrival_of
from temporal_smoothing.ros.common.parameters import Parameters
from temporal_smoothing.ros.common.publisher import LazyPublisher
from temporal_smoothing.ros.common.subscription import MatchedSubscription
from temporal_smoothing.ros.common.wall_time import ThrottledClockNode
from temporal_smoothing.ros.smoother.diagnostics import Diagnostics
from temporal_smoothing.ros.smoother.inputs import Inputs, input_types
from temporal_smoothing.ros.smoother.label_info import LabelInfoPublisher
from temporal_smoothing.ros.smoother.outputs import SmoothedFrame, probabilities_type
from temporal_smoothing.ros.smoother.thread import SmoothingThread
from temporal_smoothing.settings import NodeSettings, Settings

_LAST_FRAME = 0.5  # seconds that the thread gets to finish


class SmootherNode(ThrottledClockNode):
    def __init__(self, decoder: str = "cv_bridge") -> None:
        # This lets a misspelt name reach our own check, which suggests the nearest one.
        super().__init__("temporal_smoothing", allow_undeclared_parameters=True)
        defaults = Settings(), NodeSettings(decoder=decoder)
        self._settings = Parameters(self, *defaults, on_change=self._configure)
        self._inputs = Inputs(
            image=MatchedSubscription(self, "image", self._on_image),
            scores=MatchedSubscription(self, "probabilities", self._on_scores),
        )
        kind = probabilities_type(self._settings[NodeSettings])
        self._labels = LazyPublisher(self, Image, "smoothed/labels")
        self._confidence = LazyPublisher(self, Image, "smoothed/confidence")
        self._probabilities = LazyPublisher(self, kind, "smoothed/probabilities")
        self._overlay = LazyPublisher(self, Image, "smoothed/overlay")
        self._label_info = LabelInfoPublisher(self, "smoothed/label_info")
        self._diagnostics = Diagnostics(self, self._inputs)
        self.create_service(Trigger, "~/reset", self._reset)
        self._thread = SmoothingThread(self._publish, self._inputs.tallies, self._diagnostics.fault)
        self._start()

    def _on_image(self, message: Any) -> None:
        self._thread.submit(*self._inputs.pairing.add_image(arrival_of(message)))

    def _on_scores(self, message: Any) -> None:
        self._thread.submit(*self._inputs.pairing.add_scores(arrival_of(message)))

    def _publish(self, frame: SmoothedFrame) -> None:
        """Runs on the smoothing thread. Labels go first, since a robot is waiting for them."""
        self._label_info.announce(frame.classes, frame.result.class_count)
        self._labels.publish(frame.labels)
        self._confidence.publish(frame.confidence)
        if frame.has_probabilities:
            self._probabilities.publish(lambda: frame.probabilities(self._probabilities.kind))
        self._overlay.publish(frame.overlay)

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._inputs.pairing.clear()
        self._thread.reset()
        response.success, response.message = True, "The next frame starts afresh."
        return response

    def _start(self) -> None:
        """Subscribe only after compiling, so that no frame has to wait for the compiler."""
        self._started = time.monotonic()
        self._configure(self._settings[Settings], self._settings[NodeSettings])
        self._compile()
        self._thread.submit(self.create_guard_condition(self._subscribe).trigger)
        self._thread.start()

    def _compile(self) -> None:
        self.get_logger().info("Compiling kernels, or loading them if compiled before.")
        self._thread.warm_up()

    def _subscribe(self) -> None:
        self._inputs.configure(self._settings[NodeSettings], self._settings[Settings].max_age)
        self._diagnostics.watch(self._thread.counts)
        topics = " and ".join(each.topic for each in self._inputs.subscriptions.values())
        seconds = time.monotonic() - self._started
        self.get_logger().info(f"Compiling ended after {seconds:.1f} s. Subscribed to {topics}.")

    def _configure(self, settings: Settings, node_settings: NodeSettings) -> None:
        """Whatever can raise InputError comes first, so that a refused change changes nothing."""
        input_types(node_settings)
        classes = self._thread.configure(settings, node_settings)
        self._thread.submit(lambda: self._label_info.announce(classes))
        old = self._settings[Settings]
        if (settings.method, settings.metric) != (old.method, old.metric):
            self._compile()
        self._probabilities.change_type(probabilities_type(node_settings))
        if self._inputs.is_subscribed:
            self._inputs.configure(node_settings, settings.max_age)

    def destroy_node(self) -> None:
        if hasattr(self, "_thread"):  # rclpy also destroys a node whose start was refused
            self._thread.close(_LAST_FRAME)
        super().destroy_node()
