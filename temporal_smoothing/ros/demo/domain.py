"""A ROS domain for the demo that stays on this machine and out of any robot's graph."""

import os
import random
import socket

from temporal_smoothing.errors import InputError
from temporal_smoothing.ros.common.dds import HUMBLE, rclpy_release

_DOMAINS = range(215, 232)  # the highest that Linux allows, which robots seldom use
# Any of these can name another machine, or a middleware or keys that only the robot has.
_ROBOTS_OWN = (
    *("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_SUPER_CLIENT", "ROS_LOCALHOST_ONLY"),
    *("ROS2_EASY_MODE", "ROS_SECURITY_", "RMW_", "FASTDDS_", "FASTRTPS_", "CYCLONEDDS_"),
)


def private_environment() -> dict[str, str]:
    """This process's environment, changed to an unused domain with discovery on localhost."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_ROBOTS_OWN)
    }
    environment["ROS_DOMAIN_ID"] = str(_unused_domain())
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    environment["SKIP_DEFAULT_XML_FILE"] = "1"  # ignore a DDS profile in the working folder
    if rclpy_release() <= HUMBLE:
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment


def _unused_domain() -> int:
    for domain in random.sample(_DOMAINS, len(_DOMAINS)):
        first = 7400 + 250 * domain  # RTPS gives each domain 250 ports
        if str(domain) != os.environ.get("ROS_DOMAIN_ID") and all(
            map(_is_free, range(first, first + 250))
        ):
            return domain
    raise InputError(f"ROS domains {_DOMAINS[0]} to {_DOMAINS[-1]} are all in use: free one.")


def _is_free(port: int) -> bool:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError:
            return False
    return True
