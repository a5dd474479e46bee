import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from messages.made import DECODER, PICTURE, compressed, image

from temporal_smoothing import InputError
from temporal_smoothing.messages.camera import ImageReader

GREY = PICTURE[..., 1]
ORANGE = np.full((48, 64, 3), (20, 120, 230), np.uint8)


@pytest.fixture
def read():
    return ImageReader(DECODER)


def mosaic(picture, pattern):
    rows, columns = np.indices(picture.shape[:2])
    channels = np.array(["bgr".index(colour) for colour in pattern]).reshape(2, 2)
    return picture[rows, columns, channels[rows % 2, columns % 2]]


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns(read, pattern):
    raw = mosaic(ORANGE, pattern)
    assert np.array_equal(read(image(raw, f"bayer_{pattern}8")), ORANGE)
    assert np.array_equal(read(image(raw.astype("u2") << 4, f"bayer_{pattern}16")), ORANGE)
    assert np.array_equal(read(compressed(raw, named=f"bayer_{pattern}8; png compressed ")), ORANGE)


@pytest.mark.parametrize("encoding", ["nv12", "nv21"])
def test_planar_yuv(read, encoding):
    planes = cv2.cvtColor(ORANGE, cv2.COLOR_BGR2YUV_I420)
    chroma = planes[48:].reshape(2, -1)[:: 1 if encoding == "nv12" else -1]
    pixels = np.vstack([planes[:48], chroma.T.reshape(24, 64)])
    assert np.abs(read(image(pixels, encoding, height=48)) - ORANGE.astype(int)).max() <= 2


def test_generic_and_deep_encodings(read):
    assert np.array_equal(read(image(PICTURE)), PICTURE)
    assert np.array_equal(read(image(GREY))[..., 0], GREY)
    assert np.array_equal(read(image(PICTURE[..., ::-1] * np.uint16(257), "rgb16")), PICTURE)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (image(GREY.astype(np.float32)), "32FC1 is not a camera's picture"),
        (image(PICTURE[:, :63, :2], "yuyv"), "even size"),
        (image(np.zeros((72, 64), np.uint8), "nv12", height=47), "even size"),
        (compressed(PICTURE, ".ras", "h264"), "'h264' is no whole JPEG"),
    ],
)
def test_what_is_no_picture_is_refused(read, message, words):
    with pytest.raises(InputError, match=words):
        read(message)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_a_truncated_file_is_refused(read, suffix):
    message = compressed(PICTURE, suffix)
    message.data = message.data[: len(message.data) * 2 // 3]
    with pytest.raises(InputError, match="no whole"):
        read(message)


def test_compressed_channel_orders_and_depths(read):
    assert np.array_equal(read(compressed(PICTURE, named="rgb8; png compressed bgr8")), PICTURE)
    swapped = compressed(PICTURE[..., ::-1].copy(), named="rgb8; png compressed rgb8")
    assert np.array_equal(read(swapped), PICTURE)
    assert np.array_equal(read(compressed(cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA))), PICTURE)
    twelve_bits = compressed(GREY.astype(np.uint16) << 4, named="mono16; png compressed ")
    assert np.array_equal(read(twelve_bits)[..., 0], GREY)


def test_what_image_transport_leaves_unconverted_keeps_the_cameras_encoding(read):
    tiff = compressed(PICTURE[..., ::-1].copy(), ".tiff", "rgb8; tiff compressed ")
    assert np.array_equal(read(tiff), PICTURE)
    mosaic = compressed(GREY, named="bayer_rggb8; png compressed ")
    assert np.array_equal(read(mosaic), read(image(GREY, "bayer_rggb8")))


def test_a_bayer_cameras_jpeg_is_already_grey(read):
    jpeg = compressed(GREY, ".jpg", "bayer_rggb8; jpeg compressed mono8")
    assert np.array_equal(read(jpeg), cv2.imdecode(jpeg.data, cv2.IMREAD_COLOR))


@pytest.mark.parametrize("side", [9000, 12000, 30000])
def test_a_small_file_of_a_huge_picture_is_refused_before_decoding(read, side):
    message = compressed(PICTURE)
    header = b"IHDR" + struct.pack(">II", side, side) + message.data[24:29].tobytes()
    message.data[12:33] = list(header + struct.pack(">I", zlib.crc32(header)))
    tracemalloc.start()
    with pytest.raises(InputError, match="past the limit"):
        read(message)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7
