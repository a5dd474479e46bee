import itertools

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.qos import ReliabilityPolicy
from ros.graph import only_on_fast_dds
from ros.rig import Rig, clip, header, library_labels, message, picture, same, scores_of, values
from sensor_msgs.msg import Image

STAMPS = [1.0, 1.1, 1.2, 1.3]


def is_idle(status):
    return values(status)["frames waiting"] == 0


def test_the_node_follows_each_cameras_reliability(rig):
    frames = clip(STAMPS)
    for reliability in (ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE):
        rig.connect(reliability=reliability)
        assert rig.reliabilities("image") == [reliability]
        assert same(rig.play(frames), library_labels(frames))


def test_a_reliable_camera_loses_no_large_frame(rig):
    frames = clip([1 + index / 30 for index in range(20)], size=(640, 480))
    assert same(rig.play(frames), library_labels(frames))


@only_on_fast_dds
def test_a_best_effort_cameras_losses_are_reported_with_the_remedy(rig):
    rig.connect(reliability=ReliabilityPolicy.BEST_EFFORT)
    huge = message(np.zeros((2160, 3840, 3), np.uint8), 1.0, "bgr8")

    def losing():
        rig.show(huge, 1.0)
        rig.show(picture(0), 1.1)
        rig.graph.spin(0.1)
        return "The transport lost" in rig.process.log

    rig.graph.wait_for(losing)
    assert "make the connection reliable" in rig.logged("The transport lost")
    assert values(rig.status())["frames lost in transport"] > 0


def test_a_flood_is_dropped_and_counted_and_the_newest_frame_gets_through(rig):
    assert rig.set(flow="tvl1", method="paper").successful
    rig.play(clip([0.5]))
    before = values(rig.status(is_idle))
    image = picture(0, size=(320, 240))
    scores = scores_of(image, 0)
    stamps = (1 + index / 200 for index in itertools.count())

    def overloaded():
        for stamp in itertools.islice(stamps, 3):
            rig.send(image, scores, stamp)
        return values(rig.statuses()[-1])["overload drops"] > before["overload drops"]

    rig.graph.wait_for(overloaded)
    rig.logged("to stay current")
    last = next(stamps)
    rig.send(image, scores, last)
    rig.graph.wait_for(lambda: rig.outputs[-1].header == header(last))
    after = values(rig.status(is_idle))
    assert after["overload drops"] > before["overload drops"]
    assert after["frames published"] - before["frames published"] == len(rig.outputs) - 1
    outcomes = sum(after[f"frames {each}"] for each in ("published", "dropped", "refused"))
    assert outcomes == after["frames received"]


def test_two_cameras_in_two_namespaces_are_independent(rig, graph):
    rear = Rig(graph, "-r", "image:=rear/image_raw", c=2.0).connect(image_topic="rear/image_raw")
    ahead, behind = clip(STAMPS), clip(STAMPS, seed=3)
    for one, other in zip(ahead, behind, strict=True):
        rig.play([one])
        rear.play([other])
    assert same(rig.labels(4), library_labels(ahead))
    assert same(rear.labels(4), library_labels(behind, c=2.0))

    healthy = rear.status(lambda s: s.level == DiagnosticStatus.OK, lambda: rear.play(behind))
    assert healthy.message == "Smoothing."
    assert healthy.hardware_id == f"{graph.namespace}/rear/image_raw"


def test_qos_overrides(graph):
    overrides = {
        f"qos_overrides.{graph.namespace}/image.subscription.reliability": "best_effort",
        f"qos_overrides.{graph.namespace}/smoothed/overlay.publisher.reliability": "best_effort",
    }
    rig = Rig(graph, **overrides).connect(overridden=True)
    assert rig.reliabilities("image") == [ReliabilityPolicy.BEST_EFFORT]
    (overlay,) = graph.node.get_publishers_info_by_topic(f"{graph.namespace}/smoothed/overlay")
    assert overlay.qos_profile.reliability == ReliabilityPolicy.BEST_EFFORT
    assert len(rig.play(clip(STAMPS))) == len(STAMPS)
    assert "no setting" not in rig.process.log


def test_a_reader_that_stops_reading_holds_nobody_up(rig, new_graph):
    with new_graph() as asleep:
        asleep.collect(Image, f"{rig.graph.namespace}/smoothed/labels")
        frames = clip([1 + index / 30 for index in range(30)])
        assert same(rig.play(frames), library_labels(frames))
