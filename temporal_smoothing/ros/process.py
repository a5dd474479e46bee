"""The life of a node's process: start, spin, and a prompt, quiet exit on a signal."""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING

from temporal_smoothing.errors import InputError
from temporal_smoothing.ros.allocator import keep_freed_memory

if TYPE_CHECKING:
    from rclpy.node import Node

_GRACE = 1.2  # seconds from a signal to the exit, whatever is still running


def run(make_node: Callable[[], "Node"], argv: Sequence[str] | None = None) -> int:
    """Spin a node until SIGINT, SIGTERM or its own SystemExit, and return the exit status.

    `argv` has no program name. Import heavy modules inside `make_node`, where signals are handled.
    """
    stop = _Stop()
    keep_freed_memory()
    _ask_for_prompt_repair()
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.signals import SignalHandlerOptions

    arguments = sys.argv if argv is None else [sys.argv[0], *argv]
    if not _can_write_logs():
        arguments = [*arguments, "--ros-args", "--disable-external-lib-logs"]
    try:
        rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        print(f"ROS cannot start: {' '.join(str(error).split())}", file=sys.stderr)
        return 2

    node = None
    try:
        executor = SingleThreadedExecutor()
        stop.wake = executor.wake
        node = make_node()
        executor.add_node(node)
        while not stop.requested.is_set():
            executor.spin_once()
    except InputError as error:
        print(error, file=sys.stderr)
        return 2
    finally:
        stop.wake = None
        if node:
            node.destroy_node()
        rclpy.try_shutdown()
    return 0


def _ask_for_prompt_repair() -> None:
    from temporal_smoothing.ros.dds import has_own_profile, profile_variable

    if not has_own_profile():
        library = profile_variable().partition("_")[0].lower()
        profile = Path(__file__).with_name(f"prompt_repair_{library}.xml")
        os.environ[profile_variable()] = str(profile)


def _can_write_logs() -> bool:
    """ROS will not start if it cannot, as with a read-only home. stderr and /rosout remain."""
    from rclpy.logging import get_logging_directory

    try:
        folder = get_logging_directory()
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return False
    return os.access(folder, os.W_OK)


class _Stop:
    """Hears signals on a thread of its own: Python's handlers wait for native code to return."""

    def __init__(self) -> None:
        self.requested = Event()
        self.wake: Callable[[], None] | None = None
        self._signals, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer)
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: None)
        Thread(target=self._listen, name="signals", daemon=True).start()

    def _listen(self) -> None:
        while os.read(self._signals, 1)[0] not in (signal.SIGINT, signal.SIGTERM):
            pass
        self.requested.set()
        if wake := self.wake:
            wake()
        time.sleep(_GRACE)
        os._exit(0)  # numba's compiler, for one, cannot be interrupted
