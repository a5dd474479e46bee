"""The node with other packages' messages and filters. Each test skips where those are absent."""

from importlib.util import find_spec

import numpy as np
import pytest
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy
from ros.rig import clip, header, library_labels, message, picture, same, scores_of, values
from sensor_msgs.msg import Image

from temporal_smoothing import Scores
from temporal_smoothing.messages.pixels import pixels_of

STAMPS = [1.0, 1.1, 1.2, 1.3]
NAMES = ["road", "car", "person"]


def switch_scores(rig, kind, **parameters):
    rig.disconnect()
    assert rig.set(**parameters).successful
    rig.connect(classifier=kind)


def test_class_probabilities_are_answered_in_kind(rig):
    kind = pytest.importorskip(
        "temporal_smoothing.msg", reason="needs a colcon build"
    ).ClassProbabilities
    switch_scores(rig, kind, scores_type="class_probabilities")
    answers, region = rig.collect("probabilities", kind), (48.0, 0.0, 48.0, 64.0)
    frames = [(image, np.log(scores[:, 12:]) + 3, at) for image, scores, at in clip(STAMPS)]
    fields = {"kind": kind.LOGITS, "class_names": NAMES, "region": region}
    sent = [(i, kind(header=header(at), scores=message(s, 0), **fields), at) for i, s, at in frames]
    labels = rig.play(sent)
    assert same(
        labels, library_labels([(i, Scores(s, "logits", region), at) for i, s, at in frames])
    )
    assert (labels[0][:, :48] == 255).all()

    answer = rig.graph.wait_for(lambda: answers[3:])[0]
    assert (answer.header, answer.kind) == (header(STAMPS[3]), kind.PROBABILITIES)
    assert (list(answer.class_names), tuple(answer.region)) == (NAMES, region)
    assert np.allclose(pixels_of(answer.scores).sum(axis=2), np.ones((16, 12)), atol=1e-3)


def test_isaac_ros_letterboxed_tensors(rig):
    isaac = pytest.importorskip("isaac_ros_tensor_list_interfaces.msg")

    def tensor_list(scores, stamp):
        batch = np.pad(scores, ((0, 0), (2, 2), (0, 0)), mode="edge")[None]
        shape = isaac.TensorShape(rank=4, dims=batch.shape)
        tensor = isaac.Tensor(name="output", shape=shape, data_type=9, strides=batch.strides)
        tensor.data.frombytes(batch.tobytes())
        return isaac.TensorList(header=header(stamp), tensors=[tensor])

    switch_scores(rig, isaac.TensorList, scores_type="tensor_list", fit="letterbox")
    frames = clip(STAMPS)
    labels = rig.play([(image, tensor_list(scores, at), at) for image, scores, at in frames])
    assert same(labels, library_labels(frames))


def test_what_nav2s_layer_reads(rig):
    """It subscribes as below, and indexes both images by `row * width + column`."""
    label_info = pytest.importorskip("vision_msgs.msg").LabelInfo
    assert rig.set(classes=NAMES).successful
    images = [
        rig.graph.collect(Image, f"smoothed/{name}", reliability=ReliabilityPolicy.BEST_EFFORT)
        for name in ("labels", "confidence")
    ]
    latched = rig.graph.collect(
        label_info, "smoothed/label_info", durability=DurabilityPolicy.TRANSIENT_LOCAL
    )
    entries = rig.graph.wait_for(lambda: latched)[-1].class_map
    assert [(entry.class_id, entry.class_name) for entry in entries] == list(enumerate(NAMES))

    image = picture(0, size=(97, 63))
    rig.graph.wait_for(lambda: rig.play([(image, scores_of(image, 0), 1.0)]) and all(images))
    for sent, *_ in images:
        assert (sent.encoding, sent.step, len(sent.data)) == ("mono8", 97, 97 * 63)
        assert sent.header == header(1.0)


@pytest.mark.parametrize("publish_on", ["scores", "image"])
@pytest.mark.parametrize(("sync", "offset"), [("exact", 0.0), ("approximate", 0.008)])
def test_message_filters_synchronizers(rig, sync, offset, publish_on):
    pytest.importorskip("message_filters")
    assert rig.set(sync=sync, publish_on=publish_on).successful
    used = values(rig.status())["scores used"]
    frames = clip(STAMPS)
    labels = rig.play([(image, message(scores, at + offset), at) for image, scores, at in frames])
    rig.status(lambda status: values(status)["scores used"] == used + len(frames))
    assert publish_on == "image" or same(labels, library_labels(frames))


@pytest.mark.parametrize("sync", ["exact", "approximate"])
def test_a_synchronizer_survives_a_negative_stamp_and_forgets_on_reset(rig, sync):
    pytest.importorskip("message_filters")
    assert rig.set(sync=sync).successful
    rig.play(clip([99.0]))
    for first in (-20, 100, 120):  # in bursts that the subscription's queue holds
        received = values(rig.status())["frames received"] + 20
        for stamp in range(first, first + 20):
            rig.show(picture(0), stamp)
        rig.status(lambda status, count=received: values(status)["frames received"] == count)
    rig.flush()
    assert same(rig.play(clip(STAMPS)), library_labels(clip(STAMPS)))


@pytest.mark.parametrize(
    ("package", "change"),
    [
        ("isaac_ros_tensor_list_interfaces", {"scores_type": "tensor_list"}),
        ("cv_bridge", {"decoder": "cv_bridge"}),
    ],
)
def test_a_setting_that_needs_an_absent_package_is_refused(rig, package, change):
    if find_spec(package):
        pytest.skip(f"{package} is installed")
    outcome = rig.set(**change)
    assert not outcome.successful
    assert package in outcome.reason
    assert len(rig.play(clip(STAMPS))) == len(STAMPS)
