"""Plays a video, a folder or the synthetic drive as a camera, or replays a bag with /clock."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import inf
from pathlib import Path

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from temporal_smoothing.errors import InputError
from temporal_smoothing.recordings.opening import is_bag
from temporal_smoothing.ros.parameters import Parameters
from temporal_smoothing.ros.player_feeds import BagFeed, CameraFeed, Cue
from temporal_smoothing.ros.wall_time import create_wall_timer
from temporal_smoothing.settings import SettingGroup, setting

# All in seconds.
_CLOCK_PERIOD = 0.025
_POLL_PERIOD = 0.1
_MOST_BEHIND = 0.1  # seconds; making up for a longer stall would flood the readers
_SETTLING = 0.5  # discovery reaches the two ends of a topic at different times
_REANNOUNCING = 3.0  # Fast DDS's period, after which a reader that missed us hears of us again
_RESEND_PERIOD = 2.0
_LAST_DELIVERY = 3.0

Pauses = Iterator[float]  # seconds for which the node spins before the playing goes on


@dataclass(frozen=True)
class PlayerSettings(SettingGroup):
    input: str = setting("", "A video, a folder of images or a bag. Empty is the synthetic drive.")
    rate: float = setting(
        0.0, "The camera's frames a second. 0 takes a video's own, or 15.", between=(0.0, 1000.0)
    )
    speed: float = setting(
        1.0, "Plays faster or slower. The stamps keep their spacing.", between=(0.001, 1000.0)
    )
    loop: bool = setting(False, "Start again at the end, where it would exit.")
    frame_id: str = setting("camera", "For the camera's headers.")
    topics: str | tuple[str, ...] = setting(
        "", "Which of a bag's topics to play. Empty is its images and scores."
    )
    readers: str | tuple[str, ...] = setting("", "Nodes that must subscribe before it starts.")
    wait_for: str = setting(
        "",
        "An Image topic, such as smoothed/labels. Each frame goes out as soon as the one before "
        "is answered there with its own stamp, so none is dropped. Not for bags.",
    )


class PlayerNode(Node):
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

        self._awaited: Image | None = None
        self._answered_once = False
        if settings.wait_for:
            self.create_subscription(Image, settings.wait_for, self._on_answer, 10)
        self._pauses = self._play()
        self._timer = create_wall_timer(self, _POLL_PERIOD, self._go_on)

    def _go_on(self) -> None:
        pause = next(self._pauses, None)
        if pause is None:
            raise SystemExit(0)
        self._timer.timer_period_ns = max(round(pause * 1e9), 1000)
        self._timer.reset()

    def _play(self) -> Pauses:
        yield from self._await_readers()
        self.get_logger().info(f"Playing {self._settings.input or 'the synthetic drive'}.")
        play = self._in_step if self._settings.wait_for else self._in_time
        yield from play(self._cues())

    def _cues(self) -> Iterator[Cue]:
        yield from self._feed.lap()
        while self._settings.loop:
            yield from self._feed.lap()

    def _await_readers(self) -> Pauses:
        while missing := set(_names(self._settings.readers)) - self._readers():
            waiting = f"Waiting for {' and '.join(sorted(missing))} to subscribe."
            self.get_logger().info(waiting, throttle_duration_sec=10)
            yield _POLL_PERIOD
        starts_once = self._settings.readers and not self._settings.wait_for
        yield _SETTLING + (_REANNOUNCING if starts_once else 0)

    def _readers(self) -> set[str]:
        """Each by its own name and by its full one."""
        return {
            name
            for publisher in self._feed.publishers
            for info in self.get_subscriptions_info_by_topic(publisher.topic_name)
            for name in (info.node_name, f"{info.node_namespace.rstrip('/')}/{info.node_name}")
        }

    def _in_time(self, cues: Iterable[Cue]) -> Pauses:
        pace = self._settings.speed * 1e9  # the recording's ns in each of our seconds
        due, last = 0.0, None
        for cue in cues:
            if last is None:
                due = time.monotonic()
            else:
                due = max(due + max(cue.time - last, 0) / pace, time.monotonic() - _MOST_BEHIND)
            yield 0
            while (left := due - time.monotonic()) > 0:
                self._tell_time(max(cue.time - round(left * pace), min(last or 0, cue.time)))
                yield min(left, _CLOCK_PERIOD if self._clock_publisher else inf)
            self._tell_time(cue.time)
            cue.publisher.publish(cue.message)
            last = cue.time
        for publisher in self._feed.publishers:
            publisher.wait_for_all_acked(Duration(seconds=_LAST_DELIVERY))

    def _tell_time(self, nanoseconds: int) -> None:
        if self._clock_publisher:
            self._clock_publisher.publish(Clock(clock=Time(nanoseconds=nanoseconds).to_msg()))

    def _in_step(self, cues: Iterable[Cue]) -> Pauses:
        for cue in cues:
            self._awaited = cue.message
            cue.publisher.publish(cue.message)
            yield _RESEND_PERIOD
            while self._awaited:
                # Only an answer proves that each link on the way to it is connected.
                if not self._answered_once:
                    cue.publisher.publish(cue.message)
                waiting = f"Waiting for an answer on {self._settings.wait_for}."
                self.get_logger().info(waiting, throttle_duration_sec=10)
                yield _RESEND_PERIOD

    def _on_answer(self, answer: Image) -> None:
        if self._awaited and answer.header.stamp == self._awaited.header.stamp:
            self._awaited, self._answered_once = None, True
            self._go_on()


def _names(given: str | tuple[str, ...]) -> tuple[str, ...]:
    return given if isinstance(given, tuple) else tuple(str(given).replace(",", " ").split())
