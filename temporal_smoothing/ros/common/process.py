"""The life of a node's process: start, spin, and a prompt, quiet exit on a signal."""

import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from threading import Event, Thread
from typing import TYPE_CHECKING

from temporal_smoothing.errors import InputError
from temporal_smoothing.missing_module import describe_missing
from temporal_smoothing.ros.common.allocator import keep_freed_memory
from temporal_smoothing.ros.common.dds import (
    LARGE_SEGMENT,
    default_profile,
    enlarge_receive_buffer,
    shared_memory_of,
)

if TYPE_CHECKING:
    from rclpy.node import Node

BAD_INPUT = 2  # the exit status

_GRACE = 1.2  # seconds from a signal to the exit, whatever is still running


def run(
    make_node: Callable[[], "Node"],
    argv: Sequence[str] | None = None,
    shared_memory: int = LARGE_SEGMENT,
) -> int:
    """Spin a node until SIGINT, SIGTERM or its own SystemExit, and return the exit status.

    `argv` has no program name. `make_node` should import the slow modules itself, because signals
    are handled by the time that it is called.
    """
    stop = _Stop()
    keep_freed_memory()
    enlarge_receive_buffer()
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
        return BAD_INPUT

    node = None
    try:
        executor = SingleThreadedExecutor()
        stop.wake = executor.wake
        with default_profile(shared_memory):
            node = make_node()
        executor.add_node(node)
        while not stop.requested.is_set():
            executor.spin_once()
    except InputError as error:
        print(error, file=sys.stderr)
        return BAD_INPUT
    except ModuleNotFoundError as error:
        print(describe_missing(error), file=sys.stderr)
        return BAD_INPUT
    finally:
        stop.wake = None
        if node:
            node.destroy_node()
        rclpy.try_shutdown()
    return 0


def _exit_at_once() -> None:
    try:
        for file in shared_memory_of(os.getpid()):  # or they hold memory until the next boot
            file.unlink(missing_ok=True)
    finally:
        os._exit(0)


def _can_write_logs() -> bool:
    """If it cannot, as with a read-only home, ROS starts only with its log file turned off."""
    from rclpy.logging import get_logging_directory

    try:
        folder = get_logging_directory()
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return False
    return os.access(folder, os.W_OK)


class _Stop:
    """Waits for signals on its own thread, since Python's handlers wait for native code."""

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
        _exit_at_once()  # numba's compiler, for example, cannot be interrupted
