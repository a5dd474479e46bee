import io
from array import array
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import pytest
from messages.made import every_encoding
from ros.rig import clip, header, library_labels, message, picture, same, scores_of, values
from sensor_msgs.msg import CompressedImage, Image

from temporal_smoothing import Smoother
from temporal_smoothing.messages.pixels import pixels_of

STAMPS = [1.0, 1.1, 1.2, 1.3]


def grey(image):
    return cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def three(channel):
    return np.dstack([channel] * 3)


def packed_yuv(image, luma_first):
    full_range = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    luma, red, blue = cv2.split((16 + full_range * 0.87).astype(np.uint8))
    chroma = np.where(np.arange(image.shape[1]) % 2, red, blue)
    return np.dstack([luma, chroma] if luma_first else [chroma, luma])


def mosaic(image):
    rows, columns = np.indices(image.shape[:2])
    return image[rows, columns, 2 - rows % 2 - columns % 2]


# For each encoding: what the camera sends of a BGR picture, and how that looks in BGR.
ENCODINGS = {
    "rgb8": (lambda image: image[..., ::-1], lambda sent: sent[..., ::-1]),
    "rgba8": (lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2RGBA), lambda sent: sent[..., 2::-1]),
    "bgra8": (lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2BGRA), lambda sent: sent[..., :3]),
    "mono8": (grey, three),
    "mono16": (lambda image: grey(image) * np.uint16(257), lambda sent: three(sent >> 8)),
    "yuv422_yuy2": (
        lambda image: packed_yuv(image, luma_first=True),
        lambda sent: cv2.cvtColor(sent, cv2.COLOR_YUV2BGR_YUY2),
    ),
    "yuv422": (
        lambda image: packed_yuv(image, luma_first=False),
        lambda sent: cv2.cvtColor(sent, cv2.COLOR_YUV2BGR_UYVY),
    ),
    "8UC": (grey, three),
    "16UC4": (
        lambda image: np.dstack([image, grey(image)]) * np.uint16(257),
        lambda s: s[..., :3] >> 8,
    ),
    "32FC3": (lambda image: image / np.float32(255), lambda sent: np.rint(255 * sent)),
    "bayer_rggb8": (mosaic, lambda sent: cv2.cvtColor(sent, cv2.COLOR_BayerBG2BGR)),
}


def stripes(index):
    return np.broadcast_to((np.arange(96) + 2 * index) // 32 % 3, (64, 96))


def noisy_stripes(index):
    noise = np.random.default_rng(index).dirichlet([0.5] * 3, (16, 24))
    return (0.4 * np.eye(3)[stripes(index)[2::4, 2::4]] + 0.6 * noise).astype(np.float32)


def assert_no_worse(labels, index):
    alone = Smoother().unsmoothed(picture(index), noisy_stripes(index)).labels
    assert (labels == stripes(index)).mean() >= (alone == stripes(index)).mean()


def background(rig, overlays):
    """The picture that the node saw: an overlay with no labels leaves it as it is."""
    rig.graph.wait_for(lambda: overlays)
    return pixels_of(overlays[-1])[32:, :, ::-1]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_each_encoding_gives_the_result_of_the_same_picture_in_bgr(rig, encoding):
    encode, decode = ENCODINGS[encoding]
    frames = [(encode(image), scores, stamp) for image, scores, stamp in clip(STAMPS)]
    labels = rig.play([(message(sent, at, encoding), scores, at) for sent, scores, at in frames])
    plain = [(decode(sent).astype(np.uint8), scores, at) for sent, scores, at in frames]
    assert same(labels, library_labels(plain))


def test_every_encoding_of_sensor_msgs_is_decoded(rig):
    assert rig.set(publish_on="image").successful
    overlays = rig.collect("overlay")
    for index, (encoding, sent, expected) in enumerate(every_encoding()):
        rig.show(Image(header=header(1 + index), **vars(sent) | {"data": sent.data.tobytes()}), 0)
        rig.graph.wait_for(lambda count=index + 1: len(overlays) == count)
        assert np.abs(background(rig, overlays) - expected[32:].astype(int)).max() <= 3, encoding


@pytest.mark.parametrize("encoding", ["8UC", "8SC1", "16UC", "16SC", "32SC", "32FC", "64FC2"])
def test_scores_in_a_generic_encoding(rig, encoding):
    depth = {
        "8U": "u1",
        "8S": "i1",
        "16U": "u2",
        "16S": "i2",
        "32S": "i4",
        "32F": "f4",
        "64F": "f8",
    }
    ones = np.ones((16, 24), depth[encoding.partition("C")[0]])
    scores = np.dstack([0.2 * ones, 0.8 * ones]) if encoding.endswith("C2") else ones
    assert (rig.play([(picture(0), message(scores, 1.0, encoding), 1.0)])[0] == 1).all()


@pytest.mark.parametrize("hard", ["lamp", "bracketed", "black frame", "fast turn"])
def test_late_scores_outlive_frames_that_are_hard_to_follow(rig, hard):
    def view(index):
        image = picture(40 * index if hard == "fast turn" else 0)
        bands = 0.6 + 0.4 * np.sin(np.arange(64) / 3 + 2 * index)[:, None, None]
        gains = {"lamp": bands, "bracketed": 0.25 + 0.75 * (index % 2), "black frame": index != 5}
        return (image * gains.get(hard, 1)).astype(np.uint8)

    assert rig.set(publish_on="image").successful
    floor = np.tile(np.float32([0.1, 0.9]), (16, 24, 1))
    for index in range(12):
        rig.play([(view(index), None, 1 + index / 30)])
        if index % 4 == 3:
            rig.classify(floor, 1 + (index - 3) / 30)
            rig.wait_until_received()
    assert min((labels == 1).mean() for labels in rig.labels(12)[4:]) > 0.99


def test_dots_that_stand_still_in_a_moving_scene_do_no_harm(rig):
    dots = np.random.default_rng(0).random((64, 96)) < 0.1
    frames = [(picture(n), noisy_stripes(n), 1 + n / 10) for n in range(8)]
    for image, *_ in frames:
        image[dots] = 255
    assert_no_worse(rig.play(frames)[-1], 7)


@pytest.mark.parametrize(("gain", "offset"), [(4, 0), (16, 0), (0.6, 29000)])
def test_motion_is_found_in_a_narrow_16_bit_range(rig, gain, offset):
    assert rig.set(publish_on="image").successful
    ids = np.zeros((64, 96), np.uint8)
    ids[:, 60:] = 1
    rig.classify(np.eye(2, dtype=np.float32)[ids], 1.0)
    for index in range(9):
        pixels = (grey(picture(index)).astype(float) * gain + offset).astype(np.uint16)
        (labels,) = rig.play([(message(pixels, 1 + index / 10, "mono16"), None, 0)])
    assert abs(np.median((labels == 1).argmax(axis=1)) - 44) <= 2


def test_padding_and_byte_order_change_nothing(rig):
    def padded(pixels, stamp, encoding):
        big_endian = pixels.astype(pixels.dtype.newbyteorder(">"))
        rows = np.pad(big_endian.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, 7)))
        data = array("B", rows.tobytes())
        return message(pixels, stamp, encoding, step=rows.shape[1], data=data, is_bigendian=1)

    frames = clip(STAMPS)
    sent = [(padded(image, at, "bgr8"), padded(scores, at, ""), at) for image, scores, at in frames]
    assert same(rig.play(sent), library_labels(frames))
    rig.reset()
    sent = [(padded(grey(i).astype(np.uint16) << 8, at, "mono16"), s, at) for i, s, at in frames]
    assert same(rig.play(sent), library_labels([(grey(i), s, at) for i, s, at in frames]))


def test_malformed_images_are_refused_counted_and_throttled(rig):
    damage = {
        "step is 5": {"step": 5},
        "data has 3 bytes": {"data": array("B", [1, 2, 3])},
        "is 0x64": {"width": 0},
        "'h264' is unknown": {"encoding": "h264"},
        "past the limit": {"width": 60000, "height": 60000},
    }
    refused = values(rig.status())["frames refused"]
    frames = clip(STAMPS)
    rig.play(frames[:2])
    for cause, fields in [*damage.items()] * 2:
        broken = message(frames[2][0], 1.15, "bgr8")
        for name, value in fields.items():
            setattr(broken, name, value)
        rig.send(broken, frames[2][1], 1.15)
        assert f"{rig.graph.namespace}/image" in rig.logged(cause)
    rig.status(lambda status: values(status)["frames refused"] == refused + 2 * len(damage))
    assert [rig.process.log.count(cause) for cause in damage] == [1] * len(damage)
    rig.play(frames[2:])
    assert same(rig.labels(4), library_labels(frames))


@pytest.mark.parametrize("topic", ["image", "image/compressed"])
def test_compressed_images(rig, topic):
    rig.disconnect()
    assert rig.set(image_transport="compressed").successful
    rig.connect(camera=CompressedImage, image_topic=topic)
    for named in ("jpeg", "jpg", "png", "rgb8; jpeg compressed bgr8"):
        rig.reset()
        sent, plain = [], []
        for image, scores, stamp in clip(STAMPS):
            data = cv2.imencode(".png" if named == "png" else ".jpg", image)[1]
            compressed = CompressedImage(header=header(stamp), format=named, data=data.tobytes())
            sent.append((compressed, scores, stamp))
            plain.append((cv2.imdecode(data, cv2.IMREAD_COLOR), scores, stamp))
        assert same(rig.play(sent), library_labels(plain))


def test_a_huge_png_is_refused_in_little_memory(rig):
    def peak_bytes():
        status = Path(f"/proc/{rig.process.popen.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    file = io.BytesIO()
    PIL.Image.new("1", (12000, 12000)).save(file, "png")
    rig.disconnect()
    assert rig.set(image_transport="compressed", publish_on="image").successful
    rig.connect(camera=CompressedImage)
    before = peak_bytes()
    rig.show(CompressedImage(header=header(1.0), format="png", data=file.getvalue()), 1.0)
    assert "past the limit" in rig.logged("The compressed image is 12000x12000")
    assert peak_bytes() - before < 3e7


def test_each_change_of_size_starts_afresh(rig):
    for index, size in enumerate([(96, 64), (641, 479), (40, 20), (7, 5), (96, 64)]):
        assert rig.set(classes=3).successful
        frames = clip([index + 1.0, index + 1.1], size=size)
        assert same(rig.play(frames), library_labels(frames, classes=3))


@pytest.mark.parametrize(
    "spoil", [np.zeros_like, lambda i: i | 255, lambda i: cv2.add(i, (50,) * 4)]
)
def test_a_blank_or_overexposed_frame_is_no_worse_than_the_classifier(rig, spoil):
    frames = [(picture(index), noisy_stripes(index), 1 + index / 10) for index in range(5)]
    assert_no_worse(rig.play([*frames, (spoil(picture(5)), noisy_stripes(5), 1.5)])[-1], 5)


def test_bad_scores_do_not_hold_back_a_camera_frame(rig):
    assert rig.set(publish_on="image").successful
    rig.classify(message(picture(0), 1.0, "bgr8"), 1.0)
    (labels,) = rig.play([(picture(0), None, 1.0)])
    assert (labels == 255).all()
    assert "not to a coloured mask" in rig.logged("The scores are a picture")


def test_a_letterbox_needs_fit(rig):
    scores = np.pad(scores_of(picture(0), 0), ((4, 4), (0, 0), (0, 0)), mode="edge")
    rig.send(picture(0), scores, 1.0)
    assert "/probabilities" in rig.logged("set fit to")
    assert rig.set(fit="letterbox").successful
    labels = rig.play([(picture(0), scores, 1.1)])
    assert same(labels, library_labels([(picture(0), scores[4:-4], 1.1)]))
