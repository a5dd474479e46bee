"""How Fast DDS is steered from outside. Launch files import this too."""

import os
import random
import re
import shutil
import socket
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from temporal_smoothing.errors import InputError

LARGE_IMAGES = Path(__file__).with_name("large_images.xml")
_PROFILE_BYTES = 6 * 128 * 2**20  # of shared memory: one segment for each process, and one spare
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_HUMBLE, _JAZZY = 3, 7  # rclpy's major versions
_DOMAINS = range(215, 232)  # the highest that Linux allows, which robots seldom use
# Any of these can name another machine, or a middleware or keys that only the robot has.
_ROBOTS_OWN = (
    *("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_SUPER_CLIENT", "ROS_LOCALHOST_ONLY"),
    *("ROS2_EASY_MODE", "ROS_SECURITY_", "RMW_", "FASTDDS_", "FASTRTPS_", "CYCLONEDDS_"),
)


def profile_variable() -> str:
    """Fast DDS 3 renamed it. Given both names, it reads the file twice and logs errors."""
    return _PROFILE_VARIABLES[_release() > _JAZZY]


def has_own_profile() -> bool:
    return any(map(os.environ.get, _PROFILE_VARIABLES))


def large_image_profile() -> dict[str, str]:
    """The variable that turns our profile on, unless the robot has set a profile of its own."""
    return {} if has_own_profile() else {profile_variable(): str(LARGE_IMAGES)}


def private_environment() -> dict[str, str]:
    """This process's environment, changed to an unused domain that stays on this machine."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_ROBOTS_OWN)
    }
    environment["ROS_DOMAIN_ID"] = str(_unused_domain())
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    environment["SKIP_DEFAULT_XML_FILE"] = "1"  # a profile in the working folder
    if _release() <= _HUMBLE:  # where the profile's UDP would reach past localhost
        environment["ROS_LOCALHOST_ONLY"] = "1"
    elif shutil.disk_usage("/dev/shm").free > _PROFILE_BYTES:  # Docker gives 64 MB by default
        environment[profile_variable()] = str(LARGE_IMAGES)
    return environment


def shared_memory_of(pid: int) -> list[Path]:
    """The files of the Fast DDS segments that a running process owns: it holds their locks."""
    files = []
    with suppress(OSError):  # it may exit meanwhile
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            lock = os.path.realpath(descriptor)
            if re.fullmatch(r"/dev/shm/fast(dds|rtps)_[0-9a-f]+_el", lock):
                files += [Path(lock.removesuffix("_el")), Path(lock)]
    return files


def _release() -> int:
    return int(version("rclpy").partition(".")[0])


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
