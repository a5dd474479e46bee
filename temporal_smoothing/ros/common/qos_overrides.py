"""Checks QoS override parameters, since rclpy answers a bad one with a traceback."""

from difflib import get_close_matches
from typing import Any

from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSPolicyKind, ReliabilityPolicy

from temporal_smoothing.errors import InputError

PREFIX = "qos_overrides."
MATCHING = "best_available"  # Humble's rclpy lacks this policy, so MatchedSubscription provides it

_MOST_DEPTH = 2**31 - 1  # rclpy passes it on as a C int
_ENDS = ("publisher", "subscription")
_POLICIES = [kind.name.lower() for kind in QoSPolicyKind]
_CHOICES = {
    policy: [name.lower() for name in values.__members__ if name != "UNKNOWN"]
    for policy, values in (
        ("history", HistoryPolicy),
        ("reliability", ReliabilityPolicy),
        ("durability", DurabilityPolicy),
    )
}


def check_override(name: str, value: Any) -> None:
    """Raises InputError for a name or a value that no node could take.

    The topic need not be ours, since other nodes may share the parameter file.
    """
    parts = name.removeprefix(PREFIX).split(".")
    if len(parts) != 3 or not parts[0].startswith("/") or parts[1].partition("_")[0] not in _ENDS:
        raise InputError(
            f"{name} is no QoS override: write {PREFIX}/TOPIC.publisher.POLICY or "
            f"{PREFIX}/TOPIC.subscription.POLICY, with the topic's full name."
        )
    _, end, policy = parts
    if policy not in _POLICIES:
        nearest = get_close_matches(policy, _POLICIES, n=1, cutoff=0)[0]
        raise InputError(f"{name} names no QoS policy. Did you mean {nearest!r}?")
    if policy == "depth" and not (type(value) is int and 0 <= value <= _MOST_DEPTH):
        raise InputError(
            f"{name} cannot be {value!r}: make it a whole number from 0 to {_MOST_DEPTH}."
        )
    if choices := _CHOICES.get(policy):
        matches = (end, policy, value) == ("subscription", "reliability", MATCHING)
        if not (matches or str(value).lower() in choices):
            raise InputError(f"{name} cannot be {value!r}: make it one of {', '.join(choices)}.")
