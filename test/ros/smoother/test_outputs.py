import numpy as np
import pytest
from rclpy.qos import ReliabilityPolicy
from ros.rig import clip, header, library_labels, message, picture, same, scores_of
from sensor_msgs.msg import Image

from temporal_smoothing import Smoother
from temporal_smoothing.messages.pixels import pixels_of
from temporal_smoothing.overlay import overlay

STAMPS = [10.0, 10.1, 10.2, 10.3, 10.4]


@pytest.mark.parametrize("method", ["adaptive", "paper"])
def test_every_output_equals_the_library(rig, method):
    assert rig.set(method=method, classes=["road", "car", "person"]).successful
    outputs = {name: rig.collect(name) for name in ("probabilities", "confidence", "overlay")}
    frames = clip(STAMPS)
    labels = rig.play(frames)
    rig.graph.wait_for(lambda: all(len(each) == len(frames) for each in outputs.values()))

    smoother = Smoother(method=method, classes=["road", "car", "person"])
    for index, (image, scores, stamp) in enumerate(frames):
        result = smoother.update(image, scores, stamp=stamp)
        sent = [rig.outputs[index], *(each[index] for each in outputs.values())]
        assert [each.encoding for each in sent] == ["mono8", "32FC3", "mono8", "rgb8"]
        assert all(each.header == header(stamp) for each in sent)
        _, probabilities, confidence, drawn = map(pixels_of, sent)
        assert np.array_equal(labels[index], result.labels)
        assert np.array_equal(probabilities, result.grid_probabilities)
        assert np.abs(confidence - 255 * result.confidence).max() <= 0.501
        assert np.array_equal(drawn[..., ::-1], overlay(image, result.labels, smoother.classes))
    assert not np.array_equal(labels[-1], library_labels(frames[-1:], method=method)[0])


def test_byte_scores_are_answered_in_bytes(rig):
    probabilities = rig.collect("probabilities")
    scores = np.rint(255 * scores_of(picture(0), 0)).astype(np.uint8)
    rig.play([(picture(0), scores, 1.0)])
    rig.graph.wait_for(lambda: probabilities)
    assert probabilities[0].encoding == "8UC3"
    assert np.abs(pixels_of(probabilities[0]).astype(int) - scores).max() <= 2


def test_labels_widen_above_255_classes(rig):
    scores = np.zeros((16, 24, 300), np.float32)
    scores[..., 280] = 1
    (labels,) = rig.play([(picture(0), scores, 1.0)])
    assert rig.outputs[0].encoding == "mono16"
    assert (labels == 280).all()


@pytest.mark.parametrize(
    ("dtype", "encoding", "unlabelled"),
    [("u1", "mono8", 255), ("i2", "16SC1", -1), ("i4", "32SC1", -1), ("u1", "rgb8", 255)],
)
def test_label_images(rig, dtype, encoding, unlabelled):
    ids = np.full((64, 96), 2, dtype)
    ids[:, :32], ids[:, 64:] = 5, unlabelled
    sent = np.dstack([ids] * 3) if encoding == "rgb8" else ids
    (labels,) = rig.play([(picture(0), message(sent, 1.0, encoding), 1.0)])
    assert labels[32, [10, 48, 86]].tolist() == [5, 2, 255]


def test_reset_forgets_the_history(rig):
    frames = clip(STAMPS)
    rig.play(frames[:-1])
    assert rig.reset().success
    assert same(rig.play(frames[-1:]), library_labels(frames[-1:]))


@pytest.mark.parametrize("size", [(640, 480), (1280, 960)])
def test_a_reader_with_nav2s_qos_gets_every_frame(rig, size):
    """Labels and confidence together overflow Fast DDS's default shared memory."""
    readers = [
        rig.graph.collect(Image, f"smoothed/{name}", reliability=ReliabilityPolicy.BEST_EFFORT)
        for name in ("labels", "confidence")
    ]
    rig.wait_until_heard()
    image = np.tile(picture(0, size=(320, 240)), (size[1] // 240, size[0] // 320, 1))
    scores = scores_of(picture(0, size=(320, 240)), 0)
    stamps = [1 + index / 30 for index in range(15)]
    rig.play([(image, scores, stamp) for stamp in stamps])
    rig.graph.wait_for(lambda: all(len(each) == len(stamps) for each in readers), seconds=10)
    assert [each.header for each in readers[1]] == list(map(header, stamps))


def test_outputs_are_reliable(rig):
    for name in ("labels", "confidence", "probabilities", "overlay"):
        topic = f"{rig.graph.namespace}/smoothed/{name}"
        (publisher,) = rig.graph.node.get_publishers_info_by_topic(topic)
        assert publisher.qos_profile.reliability == ReliabilityPolicy.RELIABLE


def test_a_grey_foreground_map_is_refused_until_score_kind_says_what_it_is(rig):
    foreground = np.tile(np.linspace(0, 255, 96).astype(np.uint8), (64, 1))
    sent = np.dstack([foreground] * 3)
    rig.send(picture(0), message(sent, 1.0, "rgb8"), 1.0)
    assert "score_kind" in rig.logged("foreground map")
    assert rig.set(score_kind="probabilities").successful
    (labels,) = rig.play([(picture(0), message(sent, 1.1, "rgb8"), 1.1)])
    assert (labels[:, 60:] == 1).all()
