import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from messages.made import DECODER, PICTURE, compressed, every_encoding, image, mosaic

from temporal_smoothing import InputError
from temporal_smoothing.messages.camera import ImageReader

GREY = PICTURE[..., 1]
ORANGE = np.full((48, 64, 3), (20, 120, 230), np.uint8)


@pytest.fixture
def read():
    return ImageReader(DECODER)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns(read, pattern):
    raw = mosaic(ORANGE, pattern)
    assert np.array_equal(read(image(raw, f"bayer_{pattern}8")), ORANGE)
    assert np.array_equal(read(image(raw.astype("u2") << 4, f"bayer_{pattern}16")), ORANGE)
    assert np.array_equal(read(compressed(raw, named=f"bayer_{pattern}8; png compressed ")), ORANGE)


def test_every_encoding():
    for encoding, message, expected in every_encoding():
        assert np.abs(ImageReader(DECODER)(message) - expected.astype(int)).max() <= 2, encoding


def test_nv24_with_padded_rows(read):
    luma, chroma = np.full((48, 64), 128, np.uint8), PICTURE[..., :2].reshape(48, 128)
    plain = np.concatenate([luma.ravel(), chroma.ravel()])
    planes = np.pad(luma, ((0, 0), (0, 6))), np.pad(chroma, ((0, 0), (0, 12)))
    padded = np.concatenate([plane.ravel() for plane in planes])
    pictures = [read(image(luma, "nv24", data=d, step=s)) for d, s in ((plain, 64), (padded, 70))]
    assert np.array_equal(*pictures)
    assert np.ptp(pictures[0][..., 0]) > 100


def test_a_float_image_may_be_thermal_and_have_holes(read):
    kelvin = 290 + GREY / np.float32(16)
    kelvin[0, :2] = np.nan, np.inf
    shown = read(image(np.pad(kelvin, ((0, 200), (0, 200)), mode="edge")))[1:48, :64, 0]
    assert np.corrcoef(shown.ravel(), GREY[1:].ravel())[0, 1] > 0.999


def test_generic_and_deep_encodings(read):
    assert np.array_equal(read(image(PICTURE)), PICTURE)
    assert np.array_equal(read(image(GREY))[..., 0], GREY)
    assert np.array_equal(read(image(PICTURE[..., ::-1] * np.uint16(257), "rgb16")), PICTURE)


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (image(np.zeros((48, 64, 11), np.float32)), "32FC11 is not a camera's picture"),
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
