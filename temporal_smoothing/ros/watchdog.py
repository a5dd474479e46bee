"""Turns what the node sees into problems, each with its remedy."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

from temporal_smoothing.ros.activity import WINDOW, Activity
from temporal_smoothing.ros.inputs import Inputs
from temporal_smoothing.ros.silence import LARGE_MESSAGES, SMALLER, why_silent

_FIRST_WAIT = 2.0  # seconds for a first message or pair, which includes discovery
_SHORTEST_SILENCE = 1.0  # seconds that count as silence, however short max_age is
_NOUNS = {"image": "images", "probabilities": "scores"}
_STALL_CAUSES = {
    "image refused": "because the input is refused",
    "probabilities refused": "because the input is refused",
    "probabilities skipped": "because the smoother is still busy",
}


@dataclass(frozen=True)
class Problem:
    kind: str  # problems of one kind are logged once in a while
    text: str
    is_error: bool = False  # there are no fresh labels


class Watchdog:
    def __init__(self, node: Node, inputs: Inputs, now: float) -> None:
        self._node, self._inputs = node, inputs
        self.activity = Activity(now)
        self._at_last_pair: Counter[str] = Counter()
        self._unpaired_since = now

    def problems(self, now: float, counts: Counter[str]) -> list[Problem]:
        """Errors come first."""
        self.activity.sample(now, counts)
        errors = [*self._unpaired(now), *self._silences(), *self._stall()]
        return [*errors, *self._ambiguity(), *self._losses(), *self._overload()]

    @property
    def _patience(self) -> float:
        return max(self._inputs.pairing.max_age, _SHORTEST_SILENCE)

    def _silences(self) -> Iterator[Problem]:
        silent = [
            name
            for name in _NOUNS
            if self.activity.quiet_for(f"{name} received")
            >= (self._patience if self.activity.total[f"{name} received"] else _FIRST_WAIT)
        ]
        for name in silent:
            subscription = self._inputs.subscriptions[name]
            seconds = self.activity.quiet_for(f"{name} received")
            seen = f"No {_NOUNS[name]} on {subscription.topic} for {seconds:.0f} s"
            for other in _NOUNS.keys() - silent:
                rate = self.activity.rate(f"{other} received")
                seen += f"; {_NOUNS[other]} arrive at {rate:.0f} Hz"
            why = why_silent(self._node, name, subscription)
            yield Problem(f"{name} {why[:12]}", f"{seen}. {why}", is_error=True)

    def _stall(self) -> Iterator[Problem]:
        seconds = self.activity.quiet_for("probabilities used")
        for count, cause in _STALL_CAUSES.items():
            if (
                self.activity.recent(count)
                and self.activity.quiet_for(count) < self._patience <= seconds
            ):
                text = f"No fresh labels for {seconds:.0f} s, {cause}."
                yield Problem(cause, text, is_error=True)
                return

    def _unpaired(self, now: float) -> Iterator[Problem]:
        total, streams = self.activity.total, [f"{name} received" for name in _NOUNS]
        if total["pairs"] != self._at_last_pair["pairs"]:
            self._at_last_pair = total
        if not all(total[n] > self._at_last_pair[n] and self.activity.recent(n) for n in streams):
            self._unpaired_since = now
        stuck = now - self._unpaired_since >= min(self._inputs.pairing.max_age, _FIRST_WAIT)
        recent = self.activity.recent
        # Lost images leave scores without a partner too, and have their own message.
        mostly = 2 * recent("pairs") + 4 < recent("probabilities unpaired") <= recent(streams[0])
        if stuck or mostly:
            images, scores = (each.topic for each in self._inputs.subscriptions.values())
            why = self._inputs.pairing.why_unpaired()
            text = f"Cannot pair {scores} with {images}. {why}"
            yield Problem(f"unpaired {why[:20]} {why[-12:]}", text, is_error=True)

    def _ambiguity(self) -> Iterator[Problem]:
        if 4 * self.activity.recent("ambiguous") > self.activity.recent("pairs") + 8:
            yield Problem(
                "ambiguous",
                f"Several images on {self._inputs.subscriptions['image'].topic} share each stamp "
                "while the classifier skips some, so its scores cannot be aligned exactly. Give "
                "each image a stamp of its own, as with a faster /clock.",
            )

    def _losses(self) -> Iterator[Problem]:
        for name, subscription in self._inputs.subscriptions.items():
            if lost := self.activity.recent(f"{name} lost"):
                remedies = [SMALLER[name], f"or {LARGE_MESSAGES}"]
                if subscription.reliability == ReliabilityPolicy.BEST_EFFORT:
                    remedies.insert(0, "make the connection reliable")
                yield Problem(
                    f"{name} lost",
                    f"The transport lost {lost} {_NOUNS[name]} on {subscription.topic} in "
                    f"{WINDOW:.0f} s: {', '.join(remedies)}.",
                )

    def _overload(self) -> Iterator[Problem]:
        if skipped := self.activity.recent("image skipped"):
            yield Problem(
                "overload",
                f"Dropped {skipped} frames in {WINDOW:.0f} s to stay current: a frame takes "
                f"{self.activity.ratio('busy_us', 'outputs') / 1000:.0f} ms. Lower the camera's "
                "rate or size, send scores on the network's own grid, or read fewer outputs.",
            )
