import cv2
from ros.graph import DECODER
from ros.rig import message, picture, scores_of

from temporal_smoothing.kernels.workers import default_threads
from temporal_smoothing.messages.stamps import arrival_of
from temporal_smoothing.ros.smoother.thread import SmoothingThread
from temporal_smoothing.settings import NodeSettings, Settings
from temporal_smoothing.stream.arrivals import Arrival, Tally
from temporal_smoothing.stream.pairing import Pairing


def test_an_unforeseen_failure_is_reported_and_counted_and_the_next_frame_is_handled(graph):
    pairing, reports = Pairing(), []
    tallies = {"image": pairing.image_tally, "scores": pairing.scores_tally}
    thread = SmoothingThread(lambda frame: None, tallies, lambda *report: reports.append(report))
    thread.configure(Settings(), NodeSettings(decoder=DECODER))
    for image in (Arrival(1.0, "no message at all"), arrival_of(message(picture(0), 1.0, "bgr8"))):
        pairing.add_image(image)
        thread.submit(*pairing.add_scores(arrival_of(message(scores_of(picture(0), 0), 1.0))))
    thread.start()
    try:
        graph.wait_for(lambda: tallies["image"].counts()["published"] == 1)
    finally:
        thread.close(10)
    assert tallies["image"].counts()["refused"] == 1
    ((place, text),) = reports
    assert (place, thread.counts["failures"]) == ("", 1)
    assert "AttributeError" in text


def test_opencvs_pool_follows_threads_also_at_zero(graph):
    before, pools, most = cv2.getNumThreads(), [], default_threads()
    thread = SmoothingThread(lambda frame: None, {"image": Tally(), "scores": Tally()}, print)
    cv2.setNumThreads(most + 2)
    for threads in (0, most + 1, 0, 1, 0):
        thread.configure(Settings(threads=threads), NodeSettings(decoder=DECODER))
        thread.submit(lambda: pools.append(cv2.getNumThreads()))
    thread.start()
    try:
        graph.wait_for(lambda: len(pools) == 5)
    finally:
        thread.close(10)
        cv2.setNumThreads(before)
    assert pools == [most, most + 1, most, 1, most]
