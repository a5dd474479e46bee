"""Turns the node's counts into problems, each with its cause and its remedy."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

from temporal_smoothing.ros.smoother.activity import WINDOW, Activity
from temporal_smoothing.ros.smoother.inputs import Inputs
from temporal_smoothing.ros.smoother.silence import LARGE_MESSAGES, SMALLER, why_silent

# All in seconds.
_FIRST_WAIT = 3.0  # for any message at all, which includes discovery
_SECOND_WAIT = 2.0  # from one stream's first message to the other's
_SHORTEST_SILENCE = 1.0  # however short max_age is

_NOUNS = {"image": "images", "scores": "scores"}
_BLANK = (
    "although scores arrive. Either they hold only NaN or unlabelled pixels, or they come so late "
    "that they expire: check the classifier's output, or raise max_age"
)
# By the count that shows each cause. The first that applies is named.
_CAUSES = {
    "failures": "because the node fails on each frame",
    "image refused": "because the input is refused",
    "scores refused": "because the input is refused",
    "blank": _BLANK,
    "pairs": "because the smoother is still busy",
}


@dataclass(frozen=True)
class Problem:
    text: str
    is_error: bool = False  # an error means that there are no fresh labels


class Watchdog:
    def __init__(self, node: Node, inputs: Inputs, activity: Activity) -> None:
        self._node, self._inputs, self._activity = node, inputs, activity
        self._first_message_at = inf
        self._flowing_since = inf  # both streams, without a silence

    def problems(self) -> list[Problem]:
        """The errors come first."""
        errors = [Problem(text, is_error=True) for text in self._errors()]
        warnings = [*self._ambiguity(), *self._losses(), *self._overload()]
        return [*errors, *map(Problem, warnings)]

    @property
    def _patience(self) -> float:
        return max(self._inputs.pairing.max_age, _SHORTEST_SILENCE)

    def _errors(self) -> list[str]:
        now = self._activity.stream_time
        started = [self._activity.total[f"{name} received"] > 0 for name in _NOUNS]
        if any(started):
            self._first_message_at = min(self._first_message_at, now)
        silent = list(filter(self._is_silent, _NOUNS))
        if silent or not all(started):
            self._flowing_since = inf
            return [self._silence(name, silent) for name in silent]
        self._flowing_since = min(self._flowing_since, now)
        return list(filter(None, [self._unpaired() or self._unlabelled()]))

    def _is_silent(self, name: str) -> bool:
        seconds = self._activity.quiet_for(f"{name} received")
        if self._activity.total[f"{name} received"]:
            return seconds >= self._patience
        since_other = seconds - self._first_message_at
        return seconds >= _FIRST_WAIT and not 0 <= since_other < _SECOND_WAIT

    def _silence(self, name: str, silent: list[str]) -> str:
        subscription = self._inputs.subscriptions[name]
        seconds = self._activity.quiet_for(f"{name} received")
        text = f"No {_NOUNS[name]} on {subscription.topic} for {seconds:.0f} s"
        for other in _NOUNS.keys() - silent:
            text += f"; {_NOUNS[other]} arrive at {self._activity.rate(f'{other} received'):.0f} Hz"
        return f"{text}. {why_silent(self._node, name, subscription)}"

    def _has_stopped(self, count: str, patience: float) -> bool:
        """Whether both streams went on for `patience` seconds after this count last rose."""
        activity = self._activity
        quiet = min(activity.quiet_for(count), activity.stream_time - self._flowing_since)
        went_on = all(activity.quiet_for(f"{name} received") < quiet for name in _NOUNS)
        return went_on and quiet >= patience

    def _unpaired(self) -> str:
        recent = self._activity.recent
        # Stamps from another clock pair now and then by chance. Lost images leave scores without
        # a partner too, but have a message of their own.
        seldom = 2 * recent("pairs") + 4 < recent("scores unpaired") <= recent("image received")
        seldom = seldom and self._activity.quiet_for("scores unpaired") < _SHORTEST_SILENCE
        if not (seldom or self._has_stopped("pairs", min(self._patience, _SECOND_WAIT))):
            return ""
        images, scores = (each.topic for each in self._inputs.subscriptions.values())
        return f"Cannot pair {scores} with {images}. {self._inputs.pairing.why_unpaired()}"

    def _unlabelled(self) -> str:
        activity = self._activity
        causes = [name for name in _CAUSES if activity.quiet_for(name) < self._patience]
        if causes and self._has_stopped("labelled", self._patience):
            seconds = activity.quiet_for("labelled")
            return f"No fresh labels for {seconds:.0f} s, {_CAUSES[causes[0]]}."
        if "blank" in causes and activity.recent("blank") > activity.recent("labelled") + 4:
            return f"Most frames are unlabelled, {_BLANK}."
        return ""

    def _ambiguity(self) -> Iterator[str]:
        if 4 * self._activity.recent("ambiguous") > self._activity.recent("pairs") + 8:
            yield (
                f"Several images on {self._inputs.subscriptions['image'].topic} share each stamp "
                "while the classifier skips some, so its scores cannot be aligned exactly. Give "
                "each image a stamp of its own, as with a faster /clock."
            )

    def _losses(self) -> Iterator[str]:
        for name, subscription in self._inputs.subscriptions.items():
            if lost := self._activity.recent(f"{name} lost"):
                remedies = [SMALLER[name], f"or {LARGE_MESSAGES}"]
                if subscription.reliability == ReliabilityPolicy.BEST_EFFORT:
                    remedies.insert(0, "make the connection reliable")
                yield (
                    f"The transport lost {lost} {_NOUNS[name]} on {subscription.topic} in "
                    f"{WINDOW:.0f} s: {', '.join(remedies)}."
                )

    def _overload(self) -> Iterator[str]:
        if skipped := self._activity.recent("image skipped"):
            yield (
                f"Dropped {skipped} frames in {WINDOW:.0f} s to stay current: a frame takes "
                f"{self._activity.ratio('busy_us', 'outputs') / 1000:.0f} ms. Lower the camera's "
                "rate or size, send scores on the network's own grid, or read fewer outputs."
            )
