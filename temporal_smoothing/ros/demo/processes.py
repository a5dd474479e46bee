"""The demo's nodes, each in a process that never outlives the demo."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from temporal_smoothing.errors import InputError
from temporal_smoothing.ros.common.dds import shared_memory_of

_PR_SET_PDEATHSIG = 1
_EXIT_SECONDS = 1.5


class NodeProcesses:
    """A context manager. Parameter files and logs go into `folder`."""

    def __init__(self, folder: Path, namespace: str) -> None:
        self._folder, self._namespace = folder, namespace
        self._running: dict[str, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> "NodeProcesses":
        return self

    def __exit__(self, *_: Any) -> None:
        processes = self._running.values()
        for process in processes:
            process.terminate()
        # A node that is stopped while it loads or compiles cannot free its shared memory.
        segments: set[Path] = set()
        deadline = time.monotonic() + _EXIT_SECONDS
        while alive := [process for process in processes if process.poll() is None]:
            for process in alive:
                segments.update(shared_memory_of(process.pid))
                if time.monotonic() > deadline:
                    process.kill()
            time.sleep(0.01)
        for file in segments:
            file.unlink(missing_ok=True)

    def start(self, executable: str, **parameters: Any) -> None:
        """Paths among the parameters must be absolute."""
        file = self._folder / f"{executable}.yaml"
        # ROS cannot read an empty list. JSON is valid YAML, and it quotes names such as 1e3.
        given = {name: value for name, value in parameters.items() if value != ()}
        text = json.dumps({"/**": {"ros__parameters": given}}, ensure_ascii=False)
        file.write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "temporal_smoothing", "node", executable, "--ros-args"]
        command += ["-r", f"__ns:={self._namespace}", "--params-file", str(file)]
        prctl = ctypes.CDLL(None).prctl

        def tie_to_the_demo() -> None:
            os.setpgrp()  # Ctrl-C reaches the demo alone, which then stops them
            prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)

        with self._log(executable).open("w") as log:
            self._running[executable] = subprocess.Popen(
                command,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                preexec_fn=tie_to_the_demo,
            )

    def player_finished(self) -> bool:
        """Raises InputError if a node has stopped in any other way."""
        for name, process in self._running.items():
            if process.poll() is not None and (process.returncode or name != "player"):
                status = process.returncode
                raise InputError(
                    f"The {name} stopped with status {status}: {self._last_line(name)}"
                )
        return self._running["player"].returncode == 0

    def last_log_lines(self) -> str:
        return " ".join(f"The {name} last said: {self._last_line(name)}" for name in self._running)

    def _last_line(self, executable: str) -> str:
        return self._log(executable).read_text(errors="replace").strip().rpartition("\n")[2]

    def _log(self, executable: str) -> Path:
        return self._folder / f"{executable}.log"
