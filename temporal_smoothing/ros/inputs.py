"""The smoother node's two subscriptions, and the pairing of what they receive."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from temporal_smoothing.messages.stamps import arrival_of
from temporal_smoothing.ros.interfaces import IMAGE_TYPES, SCORES_TYPES, message_class
from temporal_smoothing.ros.subscription import MatchedSubscription
from temporal_smoothing.ros.synchronized import SynchronizedPairing
from temporal_smoothing.settings import NodeSettings
from temporal_smoothing.stream.arrivals import Tally
from temporal_smoothing.stream.pairing import Pairing, Step


class Inputs:
    """Subscriptions and tallies go by the topics' names before remapping."""

    def __init__(self, node: Node, submit: Callable[[Step], None]) -> None:
        self._node, self._submit = node, submit
        self.tallies = {"image": Tally(), "probabilities": Tally()}
        self.subscriptions: dict[str, MatchedSubscription] = {}
        self.pairing = Pairing()
        self._events: Counter[str] = Counter()

    def check(self, settings: NodeSettings) -> None:
        """Raises InputError if something that the settings need is not installed."""
        _types(settings), _pairing(settings, 0.0)

    def configure(self, settings: NodeSettings, max_age: float) -> None:
        types = _types(settings)
        retyped = [
            name
            for name, kind in types.items()
            if name not in self.subscriptions or self.subscriptions[name].kind is not kind
        ]
        repaired = (settings.publish_on, settings.sync) != (
            self.pairing.publish_on,
            self.pairing.sync,
        )
        if retyped or repaired:
            self.pairing.clear()
            self._events.update(self._pairing_counts())
            self.pairing = _pairing(settings, max_age)
            self.pairing.image_tally, self.pairing.scores_tally = self.tallies.values()
        self.pairing.max_age = max_age

        callbacks = {"image": self._on_image, "probabilities": self._on_scores}
        for name in retyped:
            if old := self.subscriptions.get(name):
                self._events[f"{name} lost"] += old.losses.count
                old.destroy()
            self.subscriptions[name] = MatchedSubscription(
                self._node, types[name], name, callbacks[name]
            )

    def counts(self) -> Counter[str]:
        """Since the start, under names such as "image received" and "probabilities lost"."""
        counts = self._events + self._pairing_counts()
        for name, tally in self.tallies.items():
            counts.update({f"{name} {outcome}": n for outcome, n in tally.counts().items()})
        counts.update(
            {f"{name} lost": each.losses.count for name, each in self.subscriptions.items()}
        )
        return counts

    def _pairing_counts(self) -> Counter[str]:
        pairing = self.pairing
        return Counter(pairs=pairing.pairs, by_order=pairing.pairs_by_order, doubts=pairing.doubts)

    def _on_image(self, message: Any) -> None:
        for step in self.pairing.add_image(arrival_of(message)):
            self._submit(step)

    def _on_scores(self, message: Any) -> None:
        for step in self.pairing.add_scores(arrival_of(message)):
            self._submit(step)


def _types(settings: NodeSettings) -> dict[str, type]:
    return {
        "image": message_class(IMAGE_TYPES[settings.image_transport]),
        "probabilities": message_class(SCORES_TYPES[settings.scores_type]),
    }


def _pairing(settings: NodeSettings, max_age: float) -> Pairing:
    kind = SynchronizedPairing if settings.sync in ("exact", "approximate") else Pairing
    return kind(settings.publish_on, settings.sync, max_age)
