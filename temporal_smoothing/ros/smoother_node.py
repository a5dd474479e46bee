"""The smoother node: inputs feed a worker, which feeds the outputs, while health looks on."""

import time

from std_srvs.srv import Trigger

from temporal_smoothing.ros.health import Health
from temporal_smoothing.ros.inputs import Inputs
from temporal_smoothing.ros.outputs import Outputs
from temporal_smoothing.ros.parameters import Parameters
from temporal_smoothing.ros.wall_time import CoarseClockNode
from temporal_smoothing.ros.worker import Worker
from temporal_smoothing.settings import NodeSettings, Settings

_LAST_FRAME = 0.5  # seconds that the worker gets to finish


class SmootherNode(CoarseClockNode):
    def __init__(self, decoder: str = "cv_bridge") -> None:
        # Undeclared names reach our own check this way, which names the nearest one.
        super().__init__("temporal_smoothing", allow_undeclared_parameters=True)
        self._settings = Parameters(
            self, Settings(), NodeSettings(decoder=decoder), on_change=self._change
        )
        settings, node_settings = self._settings[Settings], self._settings[NodeSettings]
        self._inputs = Inputs(self, lambda step: self._worker.submit(step))
        self._inputs.check(node_settings)
        self._outputs = Outputs(self, node_settings.scores_type)
        self._health = Health(self, self._inputs)
        self._worker = Worker(self._outputs, self._inputs.tallies, self._health.fault)
        self._worker.configure(settings, node_settings)
        self.create_service(Trigger, "~/reset", self._reset)

        self._started = time.monotonic()
        self._compile()
        self._worker.submit(self.create_guard_condition(self._subscribe).trigger)
        self._worker.start()

    def destroy_node(self) -> None:
        self._worker.close(_LAST_FRAME)
        super().destroy_node()

    def _compile(self) -> None:
        self.get_logger().info("Compiling kernels, or loading them if compiled before.")
        self._worker.warm_up()

    def _subscribe(self) -> None:
        self._inputs.configure(self._settings[NodeSettings], self._settings[Settings].max_age)
        self._health.watch(self._worker.effort)
        topics = " and ".join(each.topic for each in self._inputs.subscriptions.values())
        seconds = time.monotonic() - self._started
        self.get_logger().info(f"Compiling ended after {seconds:.1f} s. Subscribed to {topics}.")

    def _change(self, settings: Settings, node_settings: NodeSettings) -> None:
        self._inputs.check(node_settings)
        self._worker.configure(settings, node_settings)
        old = self._settings[Settings]
        if (settings.method, settings.metric) != (old.method, old.metric):
            self._compile()
        self._outputs.answer_in_kind(node_settings.scores_type)
        if self._inputs.subscriptions:
            self._inputs.configure(node_settings, settings.max_age)

    def _reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._inputs.pairing.clear()
        self._worker.reset()
        response.success, response.message = True, "The next frame starts afresh."
        return response
