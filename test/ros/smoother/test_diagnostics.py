"""The status is OK only while fresh labels come out, and a healthy run logs no complaint."""

import itertools
import os

import bags
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from ros.rig import Rig, header, library_labels, message, picture, same, scores_of
from rosgraph_msgs.msg import Clock

SCORES = scores_of(picture(0), 0)


def streaming(rig, scores=SCORES, image=None, lag=0, every=1):
    """Returns a function that sends the next frame of a 10 Hz camera."""
    indices = itertools.count()

    def send():
        index = next(indices)
        stamp = 10 + index / 10
        rig.show(picture(0) if image is None else image(stamp), stamp)
        if index >= lag and index % every == 0:
            rig.classify(scores(stamp) if callable(scores) else scores, stamp - lag / 10)

    return send


@pytest.mark.parametrize(
    ("publish_on", "stream", "cause"),
    [
        ("scores", {"scores": np.full_like(SCORES, np.nan)}, "although scores arrive"),
        ("image", {"scores": np.full((64, 96), 255, np.uint8)}, "although scores arrive"),
        ("image", {"lag": 9, "every": 10}, "although scores arrive"),
        ("image", {"scores": lambda at: message(SCORES, at, step=1)}, "the input is refused"),
        ("scores", {"image": lambda at: message(picture(0), at, "h264")}, "the input is refused"),
    ],
    ids=["only NaN", "only unlabelled", "expired on arrival", "bad scores", "bad images"],
)
def test_blank_or_missing_labels_are_an_error_with_the_cause(graph, publish_on, stream, cause):
    rig = Rig(graph, publish_on=publish_on, max_age=1.05).connect()
    status = rig.status(lambda status: cause in status.message, streaming(rig, **stream))
    assert status.level == DiagnosticStatus.ERROR
    assert rig.logged(cause).startswith("[ERROR]")
    if "lag" not in stream:
        assert DiagnosticStatus.OK not in [each.level for each in rig.statuses()]


def test_a_node_that_fails_on_every_frame_says_so(graph, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "from temporal_smoothing.messages import outputs\noutputs.labels_image = None\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    rig = Rig(graph, environment={"PYTHONPATH": path}, max_age=1.0).connect()
    status = rig.status(lambda status: "fails on each frame" in status.message, streaming(rig))
    assert status.level == DiagnosticStatus.ERROR
    assert "TypeError" in status.message
    assert DiagnosticStatus.OK not in [each.level for each in rig.statuses()]


def test_a_detector_that_finds_none_of_its_classes_is_healthy(graph):
    rig = Rig(graph, max_age=1.0).connect()
    send = streaming(rig, np.tile(np.float32([0.02, 0.01]), (16, 24, 1)))
    rig.status(lambda status: status.level == DiagnosticStatus.OK, send)
    assert (rig.labels(1)[-1] == 255).all()


def test_a_skipping_classifier_on_a_coarse_clock_is_a_warning(rig):
    indices = itertools.count()

    def send():
        first = next(indices)
        for index in range(4 * first, 4 * first + 4):
            rig.show(picture(0), 10 + index // 3 / 10)
        rig.wait_until_received()
        rig.classify(SCORES, 10 + index // 3 / 10)

    rig.status(lambda status: "share each stamp" in status.message, send)


def test_a_paused_simulation_is_no_stall_but_a_running_one_without_images_is(graph):
    rig = Rig(graph, "-r", "/clock:=clock", use_sim_time=True, max_age=1.0).connect()
    clock, ticks = graph.publisher(Clock, "clock"), itertools.count(100)
    rig.play([(picture(0), SCORES, 10.0)])
    paused = rig.status(lambda status: "stands still" in status.message)
    graph.spin(0.5)  # with the wait for that status, longer than max_age
    assert paused.level == rig.status().level == DiagnosticStatus.WARN
    assert rig.complaints() == []

    def tick():
        clock.publish(Clock(clock=header(next(ticks) / 10).stamp))

    stalled = rig.status(lambda status: "Has the camera stalled?" in status.message, tick)
    assert stalled.level == DiagnosticStatus.ERROR


def test_each_lap_of_a_replay_gives_the_librarys_labels_and_no_complaint(graph, tmp_path):
    frames = list(bags.drive(8))
    bag = bags.write_bag(tmp_path / "bag", bags.drive_messages(frames))
    rig = Rig(graph, "-r", "/clock:=clock", use_sim_time=True)
    rig.wait_until_heard()  # the player waits for the smoother, but not for this test's reader
    remappings = [f"-r /{topic}:={topic}" for topic in ("image", "probabilities", "clock")]
    playing = {"input": str(bag), "loop": True, "readers": "temporal_smoothing"}
    graph.start("player", *" ".join(remappings).split(), **playing)
    labels = rig.labels(3 * len(frames))[: 3 * len(frames)]
    times = [(bags.START + index * bags.PERIOD) / 1e9 for index in range(len(frames))]
    lap = library_labels([(*frame, stamp) for frame, stamp in zip(frames, times, strict=True)])
    assert same(labels, 3 * lap)
    graph.wait_for(lambda: rig.statuses()[-1].message == "Smoothing.")
    assert rig.complaints() == []
