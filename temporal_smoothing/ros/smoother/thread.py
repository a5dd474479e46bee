"""The thread that smooths and publishes, so that the executor is always free to receive."""

import time
import traceback
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from math import inf
from threading import Thread
from typing import Any

import cv2

from temporal_smoothing.classes import Classes, load_classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.workers import default_threads
from temporal_smoothing.messages.camera import ImageReader
from temporal_smoothing.messages.scores import read_scores
from temporal_smoothing.result import Result
from temporal_smoothing.ros.smoother.backlog import Backlog, Command
from temporal_smoothing.ros.smoother.outputs import SmoothedFrame
from temporal_smoothing.scores.reader import Scores
from temporal_smoothing.settings import NodeSettings, Settings
from temporal_smoothing.smoother import Smoother
from temporal_smoothing.stream.arrivals import Arrival, Tally
from temporal_smoothing.stream.pairing import Pair
from temporal_smoothing.stream.pipeline import Pipeline


class SmoothingThread:
    """Only this thread touches the smoother: each public call joins the backlog.

    `report` is told what went wrong, and where: "image", "scores", or "" for the node itself.
    """

    def __init__(
        self,
        publish: Callable[[SmoothedFrame], None],
        tallies: dict[str, Tally],
        report: Callable[[str, str], None],
    ) -> None:
        self._publish, self._report = publish, report
        self._images, self._scores = tallies["image"], tallies["scores"]
        self._smoother = Smoother()
        self._pipeline = Pipeline(self._smoother, read_scores=self._read, refuse=self._refuse)
        self._tensor_name = ""
        self._reader_for = cache(ImageReader)  # kept, since it remembers a 16-bit camera's range
        self._sent_classes = Classes()  # the names that came with the scores
        self.counts: Counter[str] = Counter()
        self._backlog = Backlog(self._skip)
        self._thread = Thread(target=self._work, name="smoother")

    def start(self) -> None:
        self._thread.start()

    def submit(self, *work: Pair | Command) -> None:
        for each in work:
            self._backlog.put(each)

    def configure(self, settings: Settings, node_settings: NodeSettings) -> Classes:
        """Raises InputError at once. Good settings hold from the next submitted pair."""
        trial = Smoother(**vars(settings.changed(threads=0)))  # reads the files that they name
        reader = self._reader_for(node_settings.decoder)
        self.submit(partial(self._configure, settings, node_settings, reader))
        return trial.classes

    def warm_up(self) -> None:
        self.submit(self._smoother.warm_up)

    def reset(self) -> None:
        self.submit(self._pipeline.reset)

    def close(self, seconds: float) -> None:
        self._backlog.close()
        if self._thread.is_alive():
            self._thread.join(seconds)

    def _work(self) -> None:
        while work := self._backlog.take():
            try:
                if isinstance(work, Pair):
                    self._run(work)
                else:
                    work()
            except Exception as error:  # a dead thread would leave a node that looks alive
                if self._backlog.closed:
                    return
                place = traceback.extract_tb(error.__traceback__)[-1]
                self._report("", f"{error!r} at {place.filename}:{place.lineno}. Starting afresh.")
                self.counts["failures"] += 1
                self._pipeline.reset()
                if isinstance(work, Pair):
                    self._settle(work, "refused", "refused")

    def _run(self, pair: Pair) -> None:
        began = time.monotonic()
        result = self._pipeline.run(pair)
        if result:
            image, scores = self._pipeline.image, self._pipeline.scores
            classes = self._smoother.classes or self._sent_classes
            self._publish(SmoothedFrame(pair.image.content.header, image, result, scores, classes))
        self._settle(pair, "published" if result else "refused", "used")
        now = time.monotonic()
        self.counts["busy_us"] += round((now - began) * 1e6)
        if result:
            labelled = _has_labels(result, self._pipeline.scores)
            self.counts.update(
                outputs=1,
                labelled=int(labelled),
                blank=int(not labelled and self._pipeline.has_fresh_scores(pair)),
                latency_us=round((now - max(each.received for each in pair.arrivals)) * 1e6),
            )

    def _configure(self, settings: Settings, node: NodeSettings, reader: ImageReader) -> None:
        self._smoother.configure(**vars(settings))
        # With threads at 0 the library leaves OpenCV's pool to the program, which here is us.
        cv2.setNumThreads(settings.threads or default_threads())
        self._pipeline.publish_on, self._pipeline.read_image = node.publish_on, reader
        self._tensor_name = node.tensor_name

    def _read(self, message: Any) -> Scores:
        scores = read_scores(message, self._tensor_name)
        self._sent_classes = load_classes(tuple(getattr(message, "class_names", ())))
        return scores

    def _refuse(self, pair: Pair, culprit: Arrival, error: InputError) -> None:
        if culprit is pair.image:
            self._report("image", str(error))
            self._settle(pair, "refused", "unpaired")
        else:
            self._report("scores", str(error))
            self._scores.settle(culprit, "refused")

    def _skip(self, pair: Pair) -> None:
        self._settle(pair, "skipped", "skipped")

    def _settle(self, pair: Pair, image_outcome: str, scores_outcome: str) -> None:
        if not pair.late:
            self._images.settle(pair.image, image_outcome)
        if pair.scores:
            self._scores.settle(pair.scores, scores_outcome)


def _has_labels(result: Result, scores: Scores | None) -> bool:
    """Scores for a few classes may rightly find none of them, but not with one value throughout."""
    if scores is None or result.age == inf:
        return False
    sample = scores.values.flat[::97]
    return bool(sample.min() != sample.max() or (result.labels != result.unlabelled).any())
