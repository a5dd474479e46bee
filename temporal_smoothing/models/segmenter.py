"""Any ONNX segmenter, as a function from an image to its scores."""

import os
import sys
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import check_size
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.motion.frame import Shape, checked_image
from temporal_smoothing.scores.layout import classes_last

_PIXEL_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}
_LOWEST_LOGIT = -1e4  # probability 0, like minus infinity, which interpolation would turn to NaN


class Segmenter:
    """Takes the layout, pixel type and any fixed size from the model; `settings` give the rest."""

    def __init__(self, settings: SegmenterSettings) -> None:
        self.settings = settings
        self._session = _load(settings.model, settings.model_threads)
        inputs = self._session.get_inputs()
        sides = [side if isinstance(side, int) else 0 for side in inputs[0].shape] if inputs else []
        if (
            len(inputs) != 1
            or inputs[0].type not in _PIXEL_TYPES
            or len(sides) not in (3, 4)
            or sides[:-3] not in ([], [0], [1])
        ):
            takes = ", ".join(f"{each.name} {each.type} {each.shape}" for each in inputs)
            raise InputError(
                f"{settings.model} takes {takes}: export it with one float or uint8 image as input."
            )
        self._input = inputs[0]
        self._batched = len(sides) == 4
        self._channels_last = sides[-1] in (1, 3) and sides[-3] not in (1, 3)
        self._grey = sides[-1 if self._channels_last else -3] == 1
        fixed = sides[-3:-1] if self._channels_last else sides[-2:]
        asked = settings.input_height, settings.input_width
        if any(own and side not in (0, own) for own, side in zip(fixed, asked, strict=True)):
            raise InputError(
                f"{settings.model} takes only {self._input.shape}: "
                "leave input_width and input_height at 0."
            )
        self._size = fixed[0] or asked[0], fixed[1] or asked[1]

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """Rows x columns x classes, or a label image, on a grid with the image's aspect ratio."""
        image = checked_image(image)
        shape = image.shape[0], image.shape[1]
        size = self._input_size(shape)
        scores = self._classes_last(self._run(self._tensor(image, size), size), size)
        if scores.dtype.kind == "f":
            scores = scores.astype(np.float32, copy=False)
        elif scores.dtype != np.uint8:
            scores = scores.astype(np.int32)
        if scores.shape[2] == 1 and scores.dtype.kind != "f":
            scores = scores[..., 0]
        if not _in_proportion(size, shape):
            # A plain tensor cannot tell the smoother that the image was stretched, so undo it.
            density = min(max(scores.shape[0] / shape[0], scores.shape[1] / shape[1]), 1)
            scores = _regridded(scores, _scaled(shape, density))
        return np.ascontiguousarray(scores)

    def _input_size(self, image: Shape) -> Shape:
        rows, columns = self._size
        scaled = _scaled(image, rows / image[0] or columns / image[1] or 1)
        size = rows or scaled[0], columns or scaled[1]
        check_size("model's input", *size)
        return size

    def _tensor(self, image: np.ndarray, size: Shape) -> np.ndarray:
        if image.shape[:2] != size:
            shrinking = size[0] * size[1] < image.shape[0] * image.shape[1]
            method = cv2.INTER_AREA if shrinking else cv2.INTER_LINEAR
            image = cv2.resize(image, size[::-1], interpolation=method)
        if image.ndim == 2:
            planes = [image] * (1 if self._grey else 3)
        elif self._grey:
            planes = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)]
        else:
            planes = list(cv2.split(image))[:: 1 if self.settings.channel_order == "bgr" else -1]

        pixel_type = _PIXEL_TYPES[self._input.type]
        if pixel_type is not np.uint8:  # a model that takes bytes normalises them itself
            levels = np.arange(256, dtype=np.float32) / 255
            statistics = zip(planes, self.settings.mean, self.settings.deviation, strict=False)
            planes = [
                cv2.LUT(plane, (levels - mean) / spread) for plane, mean, spread in statistics
            ]
        tensor = np.stack(planes, -1 if self._channels_last else 0).astype(pixel_type, copy=False)
        return tensor[None] if self._batched else tensor

    def _run(self, tensor: np.ndarray, size: Shape) -> np.ndarray:
        first_output = self._session.get_outputs()[0].name
        try:
            return np.asarray(self._session.run([first_output], {self._input.name: tensor})[0])
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(
                f"{self.settings.model} failed on a {size[1]}x{size[0]} image: set input_width and "
                f"input_height to a size that it was made for. ({_one_line(error)})"
            ) from error

    def _classes_last(self, output: np.ndarray, size: Shape) -> np.ndarray:
        if output.shape[:-3] == (1,):  # laid out as the input, unless its shape says otherwise
            scores = output[0] if self._channels_last else output[0].transpose(1, 2, 0)
            if _in_proportion((scores.shape[0], scores.shape[1]), size):
                return scores
        return classes_last(output, size, classes=0)


def _regridded(scores: np.ndarray, grid: Shape) -> np.ndarray:
    """A segmenter's scores or labels on another grid."""
    if scores.ndim == 2:
        return cv2.resize(scores, grid[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    # Plane by plane, since OpenCV resizes at most 128 channels.
    planes = np.maximum(scores.transpose(2, 0, 1), np.float32(_LOWEST_LOGIT), dtype=np.float32)
    resized = np.dstack([cv2.resize(plane, grid[::-1]) for plane in planes])
    return np.rint(resized).astype(np.uint8) if scores.dtype == np.uint8 else resized


def _load(model: str, threads: int) -> Any:
    if not Path(model).is_file():
        missing = f"There is no model file {model}" if model else "No model is set"
        raise InputError(f"{missing}: set model to an ONNX segmenter.")
    # Its official builds report to Microsoft unless told otherwise before they are imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError as error:
        # On a robot, its dependencies could bring a NumPy that breaks cv_bridge.
        raise InputError("A model needs onnxruntime: pip install --no-deps onnxruntime.") from error

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or _cores_if_confined()
    options.log_severity_level = 4  # its errors reach the user once, as InputError
    # By default its threads spin between frames, on the cores that the smoother needs.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # The Azure provider, in every CPU build, runs models on a remote server.
    local = [name for name in onnxruntime.get_available_providers() if "Azure" not in name]
    try:
        return onnxruntime.InferenceSession(model, options, providers=local)
    except Exception as error:
        raise InputError(
            f"{model} cannot be loaded: set model to an ONNX file. ({_one_line(error)})"
        ) from error


def _cores_if_confined() -> int:
    """Given 0, onnxruntime pins a thread to each of the machine's cores, whatever taskset says."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else 0
    return 0 if cores == os.cpu_count() else cores


def _in_proportion(grid: Shape, shape: Shape) -> bool:
    return abs(grid[1] * shape[0] - grid[0] * shape[1]) <= max(shape)  # to within one cell


def _scaled(shape: Shape, scale: float) -> Shape:
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)


def _one_line(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
