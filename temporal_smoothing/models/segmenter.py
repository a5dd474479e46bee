"""Any ONNX segmenter, as a function from an image to its scores."""

import cv2
import numpy as np

from temporal_smoothing.errors import InputError
from temporal_smoothing.limits import check_size
from temporal_smoothing.models.score_maps import as_score_map, in_proportion, resized
from temporal_smoothing.models.session import load_session, one_line
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.motion.frame import Shape, checked_image

_PIXEL_TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(double)": np.float64,
    "tensor(uint8)": np.uint8,
}


class Segmenter:
    """The model states its layout, pixel type and any fixed size; `settings` give the rest."""

    def __init__(self, settings: SegmenterSettings) -> None:
        self.settings = settings
        self._session = load_session(settings.model, settings.model_threads)
        self._outputs = [output.name for output in self._session.get_outputs()]
        self._output = settings.model_output or self._outputs[0]
        # Ultralytics' instance segmenters also have mask prototypes, which look like scores.
        metadata = self._session.get_modelmeta().custom_metadata_map
        self._is_detector = metadata.get("task") == "segment"
        if self._output not in self._outputs:
            raise InputError(
                f"{settings.model} has no output {self._output!r}: "
                f"set model_output to one of {', '.join(self._outputs)}."
            )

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
        scores = self._score_map(self._run(self._tensor(image, size), size), size)
        if not in_proportion(size, shape):
            # A plain tensor cannot tell the smoother that the image was stretched, so undo it.
            density = min(max(scores.shape[0] / shape[0], scores.shape[1] / shape[1]), 1)
            scores = resized(scores, _scaled(shape, density))
        is_label_image = scores.shape[2] == 1 and scores.dtype.kind != "f"
        return np.ascontiguousarray(scores[..., 0] if is_label_image else scores)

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
        try:
            return np.asarray(self._session.run([self._output], {self._input.name: tensor})[0])
        except Exception as error:  # onnxruntime's errors share no other base
            raise InputError(
                f"{self.settings.model} failed on a {size[1]}x{size[0]} image: set input_width and "
                f"input_height to a size that it was made for. ({one_line(error)})"
            ) from error

    def _score_map(self, output: np.ndarray, size: Shape) -> np.ndarray:
        """The output as rows x columns x channels of float32, uint8 or int32."""
        has_batch_axis = output.shape[:1] == (1,) and (self._batched or output.ndim == 4)
        scores = as_score_map(output[0] if has_batch_axis else output, size, self._channels_last)
        if scores is None or self._is_detector:
            candidates = [] if self._is_detector else self._outputs
            others = ", ".join(name for name in candidates if name != self._output)
            raise InputError(
                f"The output {self._output!r} of {self.settings.model} has the shape "
                f"{'x'.join(map(str, output.shape)) or '()'}, which is no map of classes over its "
                f"{size[1]}x{size[0]} input. Use a semantic segmenter, not a detector or an image "
                f"classifier{others and f', or set model_output to one of {others}'}."
            )
        if scores.dtype.kind == "f":
            return scores.astype(np.float32, copy=False)
        return scores if scores.dtype == np.uint8 else scores.astype(np.int32)


def _scaled(shape: Shape, scale: float) -> Shape:
    return max(round(shape[0] * scale), 1), max(round(shape[1] * scale), 1)
