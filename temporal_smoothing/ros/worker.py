"""The thread that smooths and publishes, so that the executor is always free to receive."""

import time
import traceback
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from threading import Thread
from typing import Any

import cv2

from temporal_smoothing.classes import Classes, load_classes
from temporal_smoothing.errors import InputError
from temporal_smoothing.kernels.workers import default_threads
from temporal_smoothing.messages.camera import ImageReader
from temporal_smoothing.messages.scores import read_scores
from temporal_smoothing.ros.backlog import Backlog, Command
from temporal_smoothing.ros.outputs import Outputs
from temporal_smoothing.scores.reader import Scores
from temporal_smoothing.settings import NodeSettings, Settings
from temporal_smoothing.smoother import Smoother
from temporal_smoothing.stream.arrivals import Arrival, Tally
from temporal_smoothing.stream.pairing import Pair
from temporal_smoothing.stream.pipeline import Pipeline


class Worker:
    """Only its own thread touches the smoother: every public call joins the backlog.

    `report` hears what went wrong, with "image", "probabilities" or "" for where.
    """

    def __init__(
        self, outputs: Outputs, tallies: dict[str, Tally], report: Callable[[str, str], None]
    ) -> None:
        self._outputs, self._report = outputs, report
        self._images, self._scores = tallies["image"], tallies["probabilities"]
        self._smoother = Smoother()
        self._pipeline = Pipeline(self._smoother, read_scores=self._read, refuse=self._refuse)
        self._node_settings = NodeSettings()
        self._reader_for = cache(ImageReader)  # a reader remembers a 16-bit camera's range
        self._sent_classes = Classes()
        self.effort: Counter[str] = Counter(outputs=0, busy_us=0, latency_us=0)
        self._backlog = Backlog(self._skip)
        self._thread = Thread(target=self._work, name="smoother")

    def start(self) -> None:
        self._thread.start()

    def submit(self, work: Pair | Command) -> None:
        self._backlog.put(work)

    def configure(self, settings: Settings, node_settings: NodeSettings) -> None:
        """Raises InputError at once. Otherwise it holds from the next submitted pair."""
        Smoother(**vars(settings.changed(threads=0)))  # reads the files that the settings name
        reader = self._reader_for(node_settings.decoder)
        self.submit(partial(self._configure, settings, node_settings, reader))

    def warm_up(self) -> None:
        self.submit(self._smoother.warm_up)

    def reset(self) -> None:
        self.submit(self._pipeline.reset)

    def close(self, seconds: float) -> None:
        self._backlog.close()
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
                self._pipeline.reset()
                if isinstance(work, Pair):
                    self._settle(work, "refused", "refused")

    def _run(self, pair: Pair) -> None:
        began = time.monotonic()
        result = self._pipeline.run(pair)
        if result:
            header, image = pair.image.content.header, self._pipeline.image
            classes = self._smoother.classes or self._sent_classes
            self._outputs.publish(header, image, result, self._pipeline.scores, classes)
        self._settle(pair, "published" if result else "refused", "used")
        now = time.monotonic()
        latency = now - max(arrival.received for arrival in pair.arrivals) if result else 0
        self.effort.update(
            outputs=int(result is not None),
            busy_us=round((now - began) * 1e6),
            latency_us=round(latency * 1e6),
        )

    def _configure(self, settings: Settings, node: NodeSettings, reader: ImageReader) -> None:
        self._smoother.configure(**vars(settings))
        # At 0 the library leaves OpenCV's pool to its host, and here the host is this node.
        cv2.setNumThreads(settings.threads or default_threads())
        self._pipeline.publish_on, self._pipeline.read_image = node.publish_on, reader
        self._node_settings = node
        self._outputs.announce(self._smoother.classes)

    def _read(self, message: Any) -> Scores:
        scores = read_scores(message, self._node_settings.tensor_name)
        self._sent_classes = load_classes(tuple(getattr(message, "class_names", ())))
        return scores

    def _refuse(self, pair: Pair, culprit: Arrival, error: InputError) -> None:
        if culprit is pair.image:
            self._report("image", str(error))
            self._settle(pair, "refused", "unpaired")
        else:
            self._report("probabilities", str(error))
            self._scores.settle(culprit, "refused")

    def _skip(self, pair: Pair) -> None:
        self._settle(pair, "skipped", "skipped")

    def _settle(self, pair: Pair, image_outcome: str, scores_outcome: str) -> None:
        if not pair.late:
            self._images.settle(pair.image, image_outcome)
        if pair.scores:
            self._scores.settle(pair.scores, scores_outcome)
