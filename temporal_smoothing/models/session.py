"""Loads an ONNX file into onnxruntime."""

import os
import sys
from pathlib import Path
from typing import Any

from temporal_smoothing.errors import InputError


def load_session(model: str, threads: int) -> Any:
    """An `InferenceSession` that runs on this machine. 0 threads means one for each core."""
    if not Path(model).is_file():
        missing = f"There is no model file {model}" if model else "No model is set"
        raise InputError(f"{missing}: set model to an ONNX segmenter.")
    # The official builds send telemetry unless this is set before they are imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        # On a robot, its dependencies could bring a NumPy that breaks cv_bridge.
        raise InputError("A model needs onnxruntime: pip install --no-deps onnxruntime.") from error

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or _default_threads()
    options.log_severity_level = 4  # its errors are reported once, as InputError
    # By default its threads spin between frames, on the cores that the smoother needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The Azure provider, which every CPU build has, runs models on a remote server.
    local = [name for name in onnxruntime.get_available_providers() if "Azure" not in name]
    try:
        return onnxruntime.InferenceSession(model, options, providers=local)
    except Exception as error:  # onnxruntime's errors share no other base
        raise InputError(
            f"{model} cannot be loaded: set model to an ONNX file. ({one_line(error)})"
        ) from error


def one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300]


def _default_threads() -> int:
    """The cores that this process is confined to, or 0 to let onnxruntime choose.

    Left to choose, it pins a thread to each of the machine's cores, whatever taskset says.
    """
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 0
    return 0 if cores == os.cpu_count() else cores
