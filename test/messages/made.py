"""Messages as plain fields, which is all that the readers ask for."""

import os
from types import SimpleNamespace

import cv2
import numpy as np

from temporal_smoothing.messages.pixels import ImageFields

DECODER = os.environ.get("TEMPORAL_SMOOTHING_TEST_DECODER", "rosbags")
PICTURE = cv2.resize(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8), (64, 48))


def image(pixels, named="", **changes):
    return SimpleNamespace(**{**vars(ImageFields.of(pixels, named)), **changes})


def compressed(pixels, suffix=".png", named="png"):
    return SimpleNamespace(format=named, data=cv2.imencode(suffix, pixels)[1].ravel())


def tensor(values, data_type, name="output", strides=()):
    shape = SimpleNamespace(rank=values.ndim, dims=list(values.shape))
    data = np.frombuffer(values.tobytes(), np.uint8)
    return SimpleNamespace(name=name, shape=shape, data_type=data_type, strides=strides, data=data)


def tensor_list(*tensors):
    return SimpleNamespace(tensors=tensors)


def class_probabilities(values, kind="", region=(0, 0, 0, 0)):
    return SimpleNamespace(scores=image(values), kind=kind, class_names=[], region=region)


def mosaic(picture, pattern):
    rows, columns = np.indices(picture.shape[:2])
    channels = np.array(["bgr".index(colour) for colour in pattern]).reshape(2, 2)
    return picture[rows, columns, channels[rows % 2, columns % 2]]


def every_encoding():
    """Each camera encoding of sensor_msgs, an orange image in it, and how that should look."""
    orange = np.full((64, 96, 3), (20, 120, 230), np.uint8)
    grey = np.tile(np.linspace(0, 255, 96).astype(np.uint8), (64, 1))
    alpha = np.full_like(grey, 255)
    eight_bits = {
        "mono": grey,
        "bgr": orange,
        "rgb": orange[..., ::-1],
        "bgra": np.dstack([orange, alpha]),
        "rgba": np.dstack([orange[..., ::-1], alpha]),
        **{f"bayer_{each}": mosaic(orange, each) for each in ("rggb", "bggr", "gbrg", "grbg")},
    }
    sent = {f"{name}8": pixels for name, pixels in eight_bits.items()}
    sent |= {f"{name}16": pixels * np.uint16(257) for name, pixels in eight_bits.items()}
    for count, name in (("", "mono"), (1, "mono"), (3, "bgr"), (4, "bgra")):
        pixels = eight_bits[name]
        sent |= {
            f"8UC{count}": pixels,
            f"16UC{count}": pixels * np.uint16(257),
            f"16SC{count}": pixels.astype(np.int16) << 4,
            f"32SC{count}": pixels.astype(np.int32) << 12,
            f"32FC{count}": pixels / np.float32(255),
            f"64FC{count}": pixels.astype(np.float64),
        }
    planes = cv2.cvtColor(orange, cv2.COLOR_BGR2YUV_I420)
    luma, (u, v) = planes[:64], planes[64:].reshape(2, -1)[:, 0]
    uv, vu = (np.tile(np.uint8(pair), (128, 48)) for pair in ((u, v), (v, u)))
    sent |= dict.fromkeys(("yuyv", "yuv422_yuy2"), np.dstack([luma, uv[:64]]))
    sent |= dict.fromkeys(("uyvy", "yuv422"), np.dstack([uv[:64], luma]))
    chroma = {"nv12": uv[:32], "nv21": vu[:32], "nv24": uv}
    sent |= {name: np.vstack([luma, plane]) for name, plane in chroma.items()}
    for encoding, pixels in sent.items():
        is_grey = pixels.ndim == 2 and not encoding.startswith(("bayer", "nv"))
        expected = np.dstack([grey] * 3) if is_grey else orange
        yield encoding, image(pixels, encoding, height=64), expected
