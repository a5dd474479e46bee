"""How Fast DDS is steered from outside. Launch files import this too."""

import os
import random
import re
import shutil
import socket
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from temporal_smoothing.errors import InputError

LARGE_IMAGES = Path(__file__).with_name("large_images.xml")
_SHARED_MEMORY = Path("/dev/shm")
_PROFILE_BYTES = 6 * 128 * 2**20  # of shared memory: one segment for each process, and one spare
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
# The profile would override each: on Humble its UDP reaches past localhost.
_TRANSPORT_VARIABLES = (
    *_PROFILE_VARIABLES,
    *("FASTDDS_BUILTIN_TRANSPORTS", "ROS2_EASY_MODE", "ROS_LOCALHOST_ONLY"),
)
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


def prompt_repair_profile() -> dict[str, str]:
    """The variable that turns this profile on, unless the robot has set a profile of its own."""
    if any(map(os.environ.get, _PROFILE_VARIABLES)):
        return {}
    library = profile_variable().partition("_")[0].lower()
    return {profile_variable(): str(LARGE_IMAGES.with_name(f"prompt_repair_{library}.xml"))}


def large_image_profile(environment: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Likewise, unless the robot has chosen its transports, or the segment would not fit."""
    chosen = any(environment.get(name, "0") not in ("", "0") for name in _TRANSPORT_VARIABLES)
    # Docker gives 64 MB by default.
    room = _SHARED_MEMORY.is_dir() and shutil.disk_usage(_SHARED_MEMORY).free > _PROFILE_BYTES
    return {profile_variable(): str(LARGE_IMAGES)} if room and not chosen else {}


def private_environment() -> dict[str, str]:
    """This process's environment, changed to an unused domain that stays on this machine."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_ROBOTS_OWN)
    }
    environment["ROS_DOMAIN_ID"] = str(_unused_domain())
    environment["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    environment["SKIP_DEFAULT_XML_FILE"] = "1"  # a profile in the working folder
    if _release() <= _HUMBLE:
        environment["ROS_LOCALHOST_ONLY"] = "1"
    return environment | large_image_profile(environment)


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
