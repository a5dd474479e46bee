"""The smoother node's two subscriptions, and the pairing of what they receive."""

from collections import Counter
from importlib.util import find_spec

from temporal_smoothing.ros.common.interfaces import IMAGE_TYPES, SCORES_TYPES, message_class
from temporal_smoothing.ros.common.subscription import MatchedSubscription
from temporal_smoothing.ros.smoother.synchronized import SynchronizedPairing
from temporal_smoothing.settings import NodeSettings
from temporal_smoothing.stream.arrivals import Tally
from temporal_smoothing.stream.pairing import Pairing


class Inputs:
    """Its dictionaries have the keys "image" and "scores"."""

    def __init__(self, image: MatchedSubscription, scores: MatchedSubscription) -> None:
        self.subscriptions = {"image": image, "scores": scores}
        self.tallies = {"image": Tally(), "scores": Tally()}
        self.pairing = Pairing()
        self.is_subscribed = False
        self._earlier_pairs: Counter[str] = Counter()  # made before the pairing was replaced

    def configure(self, settings: NodeSettings, max_age: float) -> None:
        types, old = input_types(settings), self.pairing
        retyped = any(each.kind is not types[name] for name, each in self.subscriptions.items())
        if retyped or (settings.publish_on, settings.sync) != (old.publish_on, old.sync):
            old.clear()
            self._earlier_pairs = self._pair_counts()
            kind = _pairing_class(settings.sync)
            self.pairing = kind(settings.publish_on, settings.sync, max_age)
            self.pairing.image_tally, self.pairing.scores_tally = self.tallies.values()
        self.pairing.max_age = max_age
        for name, subscription in self.subscriptions.items():
            subscription.subscribe(types[name])
        self.is_subscribed = True

    def counts(self) -> Counter[str]:
        """Since the start, under names such as "image received" and "scores lost"."""
        counts = self._pair_counts()
        for name, tally in self.tallies.items():
            counts.update({f"{name} {outcome}": n for outcome, n in tally.counts().items()})
            counts[f"{name} lost"] = self.subscriptions[name].losses.count
        return counts

    def _pair_counts(self) -> Counter[str]:
        pairs = Counter(pairs=self.pairing.pairs, ambiguous=self.pairing.ambiguous_pairs)
        return self._earlier_pairs + pairs


def input_types(settings: NodeSettings) -> dict[str, type]:
    """Raises InputError if a message type is not installed."""
    return {
        "image": message_class(IMAGE_TYPES[settings.image_transport]),
        "scores": message_class(SCORES_TYPES[settings.scores_type]),
    }


def _pairing_class(sync: str) -> type[Pairing]:
    # pip has no message_filters. There, as in a bag, our own pairing matches the same stamps.
    synchronized = sync in ("exact", "approximate") and find_spec("message_filters")
    return SynchronizedPairing if synchronized else Pairing
