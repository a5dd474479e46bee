"""Plays a video, a folder or the synthetic drive as a camera, or replays a bag with /clock."""

from collections.abc import Iterator
from pathlib import Path

from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.recordings.opening import is_bag
from temporal_smoothing.ros.common.parameters import Parameters
from temporal_smoothing.ros.common.settings import PlayerSettings
from temporal_smoothing.ros.common.wall_time import create_wall_timer
from temporal_smoothing.ros.player.feeds import BagFeed, CameraFeed, TimedMessage
from temporal_smoothing.ros.player.pacing import LockStep, Pauses, in_real_time
from temporal_smoothing.ros.player.readers import POLL_PERIOD, await_readers


class PlayerNode(Node):
    """Playing is a generator that yields how long to pause, and a timer resumes it."""

    def __init__(self) -> None:
        super().__init__("player")
        self._settings = settings = Parameters(self, PlayerSettings())[PlayerSettings]
        self._feed: BagFeed | CameraFeed
        self._clock_publisher = None
        if settings.input and Path(settings.input).exists() and is_bag(Path(settings.input)):
            if settings.rate or settings.wait_for:
                raise InputError("A bag keeps its own pace: set speed, not rate or wait_for.")
            self._feed = BagFeed(self, Path(settings.input), _names(settings.topics))
            self._clock_publisher = self.create_publisher(Clock, "/clock", 10)
        else:
            self._feed = CameraFeed(self, settings.input, settings.rate, settings.frame_id)
        self._lock_step = LockStep(self, settings.wait_for)
        if settings.wait_for:
            self.create_subscription(Image, settings.wait_for, self._on_answer, 10)
        self._pauses = self._play()
        self._timer = create_wall_timer(self, POLL_PERIOD, self._resume)

    def _play(self) -> Pauses:
        settings, readers = self._settings, _names(self._settings.readers)
        yield from await_readers(self, self._feed.publishers, readers)
        self.get_logger().info(f"Playing {settings.input or 'the synthetic drive'}.")
        if settings.wait_for:
            yield from self._lock_step.play(self._messages())
        else:
            clock = self._clock_publisher
            yield from in_real_time(self._messages(), settings.speed, clock, confirm=bool(readers))

    def _messages(self) -> Iterator[TimedMessage]:
        yield from self._feed.lap()
        while self._settings.loop:
            yield from self._feed.lap()

    def _on_answer(self, answer: Image) -> None:
        if self._lock_step.accept(answer):
            self._resume()

    def _resume(self) -> None:
        pause = next(self._pauses, None)
        if pause is None:
            raise SystemExit(0)
        self._timer.timer_period_ns = max(round(pause * 1e9), 1000)
        self._timer.reset()


def _names(given: str | tuple[str, ...]) -> tuple[str, ...]:
    return given if isinstance(given, tuple) else tuple(str(given).replace(",", " ").split())
