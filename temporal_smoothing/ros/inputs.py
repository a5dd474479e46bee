"""The smoother node's two subscriptions, and the pairing of what they receive."""

from collections import Counter
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from rclpy.node import Node

from temporal_smoothing.messages.stamps import arrival_of
from temporal_smoothing.ros.interfaces import IMAGE_TYPES, SCORES_TYPES, message_class
from temporal_smoothing.ros.subscription import MatchedSubscription
from temporal_smoothing.ros.synchronized import SynchronizedPairing
from temporal_smoothing.settings import NodeSettings
from temporal_smoothing.stream.arrivals import Tally
from temporal_smoothing.stream.pairing import Pair, Pairing


class Inputs:
    """Subscriptions and tallies go by the topics' names before remapping."""

    def __init__(self, node: Node, submit: Callable[[Pair], None]) -> None:
        self._node, self._submit = node, submit
        self.tallies = {"image": Tally(), "probabilities": Tally()}
        self.subscriptions: dict[str, MatchedSubscription] = {}
        self.pairing = Pairing()
        self._events: Counter[str] = Counter()

    def check(self, settings: NodeSettings) -> None:
        """Raises InputError if something that the settings need is not installed."""
        _types(settings)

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
            self._events.update(pairs=self.pairing.pairs, ambiguous=self.pairing.ambiguous_pairs)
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
        pairing = self.pairing
        counts = self._events + Counter(pairs=pairing.pairs, ambiguous=pairing.ambiguous_pairs)
        for name, tally in self.tallies.items():
            counts.update({f"{name} {outcome}": n for outcome, n in tally.counts().items()})
        counts.update(
            {f"{name} lost": each.losses.count for name, each in self.subscriptions.items()}
        )
        return counts

    def _on_image(self, message: Any) -> None:
        for pair in self.pairing.add_image(arrival_of(message)):
            self._submit(pair)

    def _on_scores(self, message: Any) -> None:
        for pair in self.pairing.add_scores(arrival_of(message)):
            self._submit(pair)


def _types(settings: NodeSettings) -> dict[str, type]:
    return {
        "image": message_class(IMAGE_TYPES[settings.image_transport]),
        "probabilities": message_class(SCORES_TYPES[settings.scores_type]),
    }


def _pairing(settings: NodeSettings, max_age: float) -> Pairing:
    # pip has no message_filters. There, as in a bag, our own pairing matches the same stamps.
    synchronized = settings.sync in ("exact", "approximate") and find_spec("message_filters")
    kind = SynchronizedPairing if synchronized else Pairing
    return kind(settings.publish_on, settings.sync, max_age)
