"""Whatever a message's fields hold, a reader gives a usable array or one line of refusal."""

import random
from collections import Counter

import numpy as np
import pytest
from messages.made import (
    DECODER,
    PICTURE,
    class_probabilities,
    compressed,
    image,
    tensor,
    tensor_list,
)

from temporal_smoothing import InputError, Smoother
from temporal_smoothing.messages.camera import ImageReader
from temporal_smoothing.messages.scores import read_scores

TRIALS = 800
SIZES = [0, 1, 2, 3, 4, 7, 8, 12, 16, 48, 64, 65, 192, 8193, 2**31, 2**32 - 1]
ENCODINGS = [
    "bgr8", "rgba8", "mono8", "mono16", "rgb16", "bgra16", "bayer_grbg8", "bayer_rggb16", "yuv422",
    "yuyv", "nv12", "nv21", "nv24", "8UC1", "8UC2", "8UC3", "8SC3", "16UC1", "16SC1", "32SC1",
    "16FC2", "32F", "32FC1", "32FC3", "64FC2", "32FC0", "32FC999999", "BGR8", "", "bgr8\n",
    "x" * 5000,
]  # fmt: skip


def wild_image(chance):
    width, height = (chance.choice(SIZES[: chance.choice([12, 16])]) for _ in range(2))
    step = chance.choice([width * chance.choice([1, 2, 3, 8, 16]), chance.choice(SIZES)]) % 2**32
    length = chance.choice([min(step * height * 2, 50_000)] * 3 + [chance.choice(SIZES[:14])])
    data = np.frombuffer(chance.randbytes(length), np.uint8) & chance.choice([1, 63, 255])
    return image(
        PICTURE,
        encoding=chance.choice(ENCODINGS),
        width=width,
        height=height,
        step=step,
        is_bigendian=chance.choice([0, 1, 255]),
        data=data,
    )


def wild_compressed(chance):
    pixels = chance.choice([PICTURE, PICTURE[..., 0], PICTURE[:1, :2]])
    named = chance.choice([*ENCODINGS, "bayer_; png", "bayer_rggb8; compressed rgb"])
    message = compressed(pixels, chance.choice([".png", ".jpg", ".tiff", ".bmp", ".webp"]), named)
    for _ in range(chance.choice([0, 1, 3])):
        at = chance.randrange(chance.choice([min(200, len(message.data)), len(message.data)]))
        message.data[at] = chance.randrange(256)
    message.data = message.data[: chance.choice([None, None, None, 0, 20, 300])]
    return message


def wild_tensors(chance):
    made = tensor(
        np.frombuffer(chance.randbytes(chance.choice([0, 64, 40_000, 40_000])), np.uint8), 2
    )
    made.data_type = chance.randrange(-1, 12)
    rank = chance.choice([0, 1, 2, 2, 3, 3, 3, 4, 4, 5])
    made.shape.dims = [chance.choice([1, 3, 12, 16, chance.choice(SIZES)]) for _ in range(rank)]
    strides = [chance.choice([*SIZES, 2**64 - 1]) for _ in range(chance.choice([0, 0, rank, 2]))]
    made.strides = np.array(strides, np.uint64)
    return tensor_list(*[made] * chance.choice([0, 1, 1, 1, 1, 2]))


def wild_class_probabilities(chance):
    numbers = [0, 0, 16, 48, 64, -10, 1e-30, 3e38, np.nan, np.inf, -np.inf]
    region = (
        np.float32([chance.choice(numbers) for _ in range(4)]) if chance.random() < 0.8 else [0] * 4
    )
    kind = chance.choice(["", "logits", "probabilities", "labels", "auto"])
    message = class_probabilities(np.full((12, 16, 3), 0.3, np.float32), kind, region)
    message.scores = chance.choice([message.scores, wild_image(chance)])
    return message


def outcomes(make, use):
    counts = Counter()
    for seed in range(TRIALS):
        try:
            use(make(random.Random(seed)))
            counts["read"] += 1
        except InputError as error:
            counts["refused"] += 1
            counts["unwieldy"] += "\n" in str(error) or len(str(error)) > 400
    return counts


@pytest.mark.parametrize("make", [wild_image, wild_compressed])
def test_images(make):
    read = ImageReader(DECODER)

    def use(message):
        picture = read(message)
        assert (picture.dtype, picture.shape[2:]) == (np.uint8, (3,))

    counts = outcomes(make, use)
    assert min(counts["read"], counts["refused"]) > 20
    assert counts["unwieldy"] == 0


@pytest.mark.parametrize("make", [wild_image, wild_tensors, wild_class_probabilities])
def test_scores(make):
    smoother = Smoother(fit="stretch", threads=1)

    def use(message):
        smoother.reset()
        assert np.isfinite(smoother.update(PICTURE, read_scores(message)).confidence).all()

    counts = outcomes(make, use)
    assert min(counts["read"], counts["refused"]) > 20
    assert counts["unwieldy"] == 0
