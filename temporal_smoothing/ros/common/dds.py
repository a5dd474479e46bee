"""The Fast DDS profile and the Cyclone DDS setting with which our nodes pass large messages."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from tempfile import NamedTemporaryFile

LARGE_IMAGES = Path(__file__).with_name("large_images.xml")  # for the user's own publishers
SMALL_SEGMENT, LARGE_SEGMENT = 32 * 2**20, 128 * 2**20  # bytes of shared memory for one process
LARGE_SEGMENT_VARIABLE = "TEMPORAL_SMOOTHING_LARGE_IMAGES"  # at 1, every node takes the large one
HUMBLE, JAZZY = 3, 7  # rclpy's major versions

_SHARED_MEMORY = Path("/dev/shm")
_SHARE_OF_FREE = 8  # a process takes at most an eighth, since Docker gives only 64 MB by default
_DEFAULT_SEGMENT = 2**19
_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_PROFILE_FILES = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")
_TRANSPORT_VARIABLES = ("FASTDDS_BUILTIN_TRANSPORTS", "ROS2_EASY_MODE")
_RECEIVE_BUFFER = 16 * 2**20  # bytes that Cyclone asks for; Linux grants up to net.core.rmem_max

# A reliable message that overflows the publisher's shared memory is completed in rounds of repair.
# By default a round starts with a heartbeat every 3 s, which the reader answers after 5 ms.
_REPAIR = """
  <data_writer profile_name="prompt_repair_writer" is_default_profile="true">
    <times><{period}><sec>0</sec><nanosec>100000000</nanosec></{period}></times>
  </data_writer>
  <data_reader profile_name="prompt_repair_reader" is_default_profile="true">
    <times><{delay}><sec>0</sec><nanosec>200000</nanosec></{delay}></times>
  </data_reader>"""
_TRANSPORTS = """
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>{segment}</segment_size>
      <port_queue_capacity>4096</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor><transport_id>udp</transport_id><type>UDPv4</type></transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_messages" is_default_profile="true">
    <rtps>
      <userTransports><transport_id>large_shared_memory</transport_id>{udp}</userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>"""


def rclpy_release() -> int:
    return int(version("rclpy").partition(".")[0])


def profile_variable() -> str:
    """Fast DDS 3 renamed it. Given both names, it reads the file twice and logs errors."""
    return _PROFILE_VARIABLES[rclpy_release() > JAZZY]


def _robot_has_profile() -> bool:
    """In a variable, or in a file that Fast DDS reads from the working folder."""
    reads_folder = os.environ.get("SKIP_DEFAULT_XML_FILE") != "1"
    in_folder = reads_folder and any(Path(name).is_file() for name in _PROFILE_FILES)
    return in_folder or any(map(os.environ.get, _PROFILE_VARIABLES))


def profile_text(segment: int) -> str:
    """The profile for a process that wants `segment` bytes of shared memory."""
    if rclpy_release() > JAZZY:
        sections = _REPAIR.format(period="heartbeat_period", delay="heartbeat_response_delay")
    else:
        sections = _REPAIR.format(period="heartbeatPeriod", delay="heartbeatResponseDelay")
    segment = min(segment, shutil.disk_usage(_SHARED_MEMORY).free // _SHARE_OF_FREE)
    if segment > _DEFAULT_SEGMENT and not any(map(os.environ.get, _TRANSPORT_VARIABLES)):
        # With this variable ROS adds UDP itself, and ours would reach past localhost.
        local = os.environ.get("ROS_LOCALHOST_ONLY") == "1"
        udp = "" if local else "<transport_id>udp</transport_id>"
        sections += _TRANSPORTS.format(segment=segment, udp=udp)
    schema = "http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles"
    return f'<profiles xmlns="{schema}">{sections}\n</profiles>\n'


@contextmanager
def default_profile(segment: int) -> Iterator[None]:
    """Nodes that are made inside get our profile, unless the robot has its own."""
    if _robot_has_profile() or not os.access(_SHARED_MEMORY, os.W_OK):
        yield
        return
    if os.environ.get(LARGE_SEGMENT_VARIABLE) == "1":
        segment = LARGE_SEGMENT
    # Shared memory is writable even on a robot whose disks are not.
    with NamedTemporaryFile("w", prefix="dds_profile_", dir=_SHARED_MEMORY) as file:
        print(profile_text(segment), file=file, flush=True)
        os.environ[profile_variable()] = file.name
        try:
            yield
        finally:
            del os.environ[profile_variable()]


def enlarge_receive_buffer() -> None:
    """Cyclone sends everything over UDP, and loses what overflows the reader's socket."""
    setting = f'<Internal><SocketReceiveBufferSize max="{_RECEIVE_BUFFER}B"/></Internal>'
    os.environ.setdefault("CYCLONEDDS_URI", setting)


def large_message_remedy(middleware: str) -> str:
    """`middleware` is an identifier such as rmw_fastrtps_cpp."""
    if "fastrtps" in middleware:
        return f"start the publisher with {profile_variable()}={LARGE_IMAGES} in its environment"
    if "cyclonedds" in middleware:
        return (
            f"run `sudo sysctl net.core.rmem_max={_RECEIVE_BUFFER}` and restart this node "
            "(a CYCLONEDDS_URI of your own needs a SocketReceiveBufferSize as large)"
        )
    return f"configure {middleware} for large messages"


def shared_memory_of(pid: int) -> list[Path]:
    """What a running process would leave in /dev/shm if it were killed."""
    files = []
    with suppress(OSError):  # it may exit meanwhile
        for descriptor in Path(f"/proc/{pid}/fd").iterdir():
            path = os.path.realpath(descriptor)
            if re.fullmatch(r"/dev/shm/fast(dds|rtps)_[0-9a-f]+_el", path):  # a segment's lock
                files += [Path(path.removesuffix("_el")), Path(path)]
            elif path.startswith("/dev/shm/dds_profile_"):
                files.append(Path(path))
    return files
