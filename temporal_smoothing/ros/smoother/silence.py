"""Why nothing arrives on a topic, as far as the graph can tell."""

from difflib import get_close_matches

from rclpy.node import Node
from rclpy.qos import QoSCompatibility, qos_check_compatible
from rclpy.utilities import get_rmw_implementation_identifier

from temporal_smoothing.ros.common.dds import large_message_remedy
from temporal_smoothing.ros.common.interfaces import IMAGE_TYPES, SCORES_TYPES
from temporal_smoothing.ros.common.subscription import MatchedSubscription

LARGE_MESSAGES = large_message_remedy(get_rmw_implementation_identifier())
SMALLER = {
    "image": "send compressed images",
    "scores": "send uint8 scores on the network's own grid",
}
_SOURCE = {"image": "camera", "scores": "classifier"}
_TYPE_SETTING = {
    "image": ("image_transport", IMAGE_TYPES),
    "scores": ("scores_type", SCORES_TYPES),
}


def why_silent(node: Node, name: str, subscription: MatchedSubscription) -> str:
    """`name` is "image" or "scores"."""
    publishers = subscription.publishers()
    if not publishers:
        return (
            f"Nothing publishes it. Is the {_SOURCE[name]} running? If so, remap "
            f"{subscription.name} to its topic{_candidates(node, name, subscription)}."
        )

    of_our_type = [info for info in publishers if info.topic_type == subscription.type_name]
    if not of_our_type:
        found = publishers[0].topic_type
        setting, types = _TYPE_SETTING[name]
        remedies = [f"set {setting} to {value}" for value in types if types[value] == found]
        remedy = remedies[0] if remedies else f"remap {subscription.name} to another topic"
        return f"It carries {found}, not {subscription.type_name}: {remedy}."

    verdicts = [qos_check_compatible(info.qos_profile, subscription.qos) for info in of_our_type]
    if all(verdict == QoSCompatibility.ERROR for verdict, _ in verdicts):
        reason = verdicts[0][1].removeprefix("ERROR: ").partition(";")[0]
        return (
            f"The QoS is incompatible ({reason}): remove the override under "
            f"qos_overrides.{subscription.topic}.subscription, or change the publisher's QoS."
        )
    return (
        f"Its publisher is connected. Has the {_SOURCE[name]} stalled? If not, its messages are "
        f"too large for the transport: {SMALLER[name]}, or {LARGE_MESSAGES}."
    )


def _candidates(node: Node, name: str, subscription: MatchedSubscription) -> str:
    usable = set(_TYPE_SETTING[name][1].values())
    taken = {each.topic_name for each in node.subscriptions}
    topics = [
        topic
        for topic, types in node.get_topic_names_and_types()
        if usable.intersection(types) and node.count_publishers(topic)
        if topic not in taken and "/smoothed/" not in topic
    ]
    nearest = get_close_matches(subscription.topic, topics, n=3, cutoff=0)
    if name == "image" and f"{subscription.topic}/compressed" in topics:
        return f", or set image_transport to compressed for {subscription.topic}/compressed"
    return f", such as {' or '.join(nearest)}" if nearest else ""
