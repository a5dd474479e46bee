"""Run the smoother node through many small frames while everything around it misbehaves.

It fails on a crash, a stall, growing memory or a frame that diagnostics do not account for.
"""

import argparse
import random
import sys
import time
from collections import Counter, deque
from typing import Any

import numpy as np
from bench import Bench, drive_clip, message, private_domain
from rcl_interfaces.srv import SetParameters
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from rich.console import Console
from rich.progress import Progress
from rich.table import Table
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from temporal_smoothing import Smoother

STALL = 10.0  # seconds without an answer to good input
SETTLED = 1000  # frames after which memory must hold still
CHANGES = {
    "sigma": [0.2, 0.4, 0, -1.0],
    "c": [0.25, 1, "high"],
    "kappa": [5.0, 13.0],
    "max_age": [0.5, 2.0],
    "threads": [1, 1, 1, 2],
    "method": ["adaptive", "adaptive", "paper"],
    "publish_on": ["scores", "image"],
    "sync": ["history", "history", "arrival"],
    "sgima": [0.4],
}


class Soak:
    def __init__(self, seed: int, decoder: str) -> None:
        self.chance, self.clip = random.Random(seed), drive_clip((64, 48))
        self.sent = 0
        self.stamp, self.longest_wait = 1000.0, 0.0
        self.answered: deque[float] = deque(maxlen=16)
        self.bench = Bench(self._on_labels, decoder=decoder, threads=1)
        self.mishaps = [
            self.camera_restarts,
            self.classifier_restarts,
            self.stamps_jump,
            self.bad_messages_arrive,
            self.parameters_change,
            self.frames_flood_in,
        ]
        self._require(self.bench.connected, 120)

    def run_well(self, frames: int) -> None:
        """Good input, two frames in flight at a time."""
        earlier = None
        for _ in range(frames):
            self._send()
            if earlier:
                self.bench.wait_for(lambda stamp=earlier: self._has_answered(stamp), 0.1)
            earlier = self.stamp
        began = time.monotonic()
        self._require(lambda: self._has_answered(self.stamp), STALL)
        self.longest_wait = max(self.longest_wait, time.monotonic() - began)

    def camera_restarts(self) -> None:
        self.bench.camera = self._restarted(self.bench.camera)

    def classifier_restarts(self) -> None:
        for _ in range(self.chance.choice([5, 100])):
            self._send(scores=False)
            self.bench.spin(0.002)
        self.bench.classifier = self._restarted(self.bench.classifier)

    def stamps_jump(self) -> None:
        resumed = self.stamp
        self.stamp = self.chance.choice([5.0, max(resumed - 3, 1), resumed + 5, 2e9])
        if self.stamp == 2e9 or self.chance.random() < 0.3:
            self._send()
            self.stamp = resumed

    def bad_messages_arrive(self) -> None:
        for _ in range(5):
            field, value = self.chance.choice([("step", 1), ("width", 0), ("encoding", "h264")])
            pair = self._next_pair()
            setattr(self.chance.choice(pair), field, value)
            self._publish(*pair)
        image, _ = self._next_pair()
        self._publish(image, message(np.full((12, 16, 11), np.nan, np.float32), self.stamp))

    def parameters_change(self) -> None:
        changes = [Parameter(name, value=self.chance.choice(CHANGES[name])) for name in CHANGES]
        self.change(self.chance.sample(changes, 4))

    def frames_flood_in(self) -> None:
        for _ in range(150):
            self._send()
            self.bench.spin(0.0005)

    def change(self, parameters: list[Parameter]) -> None:
        messages = [parameter.to_parameter_msg() for parameter in parameters]
        self.call(SetParameters, "set_parameters", SetParameters.Request(parameters=messages))

    def call(self, kind: type, name: str, request: Any) -> None:
        client = self.bench.node.create_client(kind, f"temporal_smoothing/{name}")
        self._require(client.service_is_ready, STALL)
        self._require(client.call_async(request).done, STALL)
        self.bench.node.destroy_client(client)

    def _restarted(self, publisher: Any) -> Any:
        publisher.wait_for_all_acked(Duration(seconds=STALL))
        topic = publisher.topic_name
        self.bench.node.destroy_publisher(publisher)
        publisher = self.bench.node.create_publisher(Image, topic, 10)
        self._require(publisher.get_subscription_count, STALL)
        self.bench.spin(0.1)
        return publisher

    def _next_pair(self) -> tuple[Image, Image]:
        self.stamp += 1 / 30
        image, scores = self.clip[self.sent % len(self.clip)]
        return message(image, self.stamp, "bgr8"), message(scores, self.stamp)

    def _send(self, scores: bool = True) -> None:
        pair = self._next_pair()
        self._publish(pair[0], pair[1] if scores else None)

    def _publish(self, image: Image, scores: Image | None) -> None:
        self.bench.camera.publish(image)
        self.sent += 1
        if scores:
            self.bench.classifier.publish(scores)

    def _on_labels(self, stamp: float) -> None:
        self.answered.append(stamp)

    def _has_answered(self, stamp: float) -> bool:
        # A neighbour's answer counts too: with two frames in flight, sync: arrival may pair either.
        return any(abs(stamp - answered) < 0.04 for answered in self.answered)

    def _require(self, condition: Any, seconds: float) -> None:
        if not self.bench.wait_for(condition, seconds):
            self.bench.process.terminate()
            raise SystemExit(f"Stalled for {seconds:.0f} s after {self.sent} frames.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--decoder", default="rosbags")
    parser.add_argument("--domain", type=int, default=58, help="a ROS_DOMAIN_ID that is not in use")
    options = parser.parse_args()

    for method in ("adaptive", "paper"):
        Smoother(method=method).warm_up()
    mishaps: Counter[str] = Counter()
    with private_domain(options.domain), Progress(transient=True) as progress:
        soak, task = (
            Soak(options.seed, options.decoder),
            progress.add_task("Soaking", total=options.frames),
        )
        with soak.bench as bench:
            for method in ("paper", "adaptive"):  # each loads its code on first use
                soak.change([Parameter("method", value=method)])
                soak.run_well(SETTLED // 2)
            megabytes = [bench.megabytes()]
            while soak.sent < options.frames:
                mishap = soak.chance.choice(soak.mishaps)
                mishap()
                mishaps[mishap.__name__.replace("_", " ")] += 1
                soak.run_well(200)
                megabytes.append(bench.megabytes())
                progress.update(task, completed=soak.sent)
            soak.call(Trigger, "reset", Trigger.Request())
            bench.spin(2.5)

    growth = max(megabytes) / megabytes[0] - 1
    outcomes = ("published", "dropped", "refused", "lost in transport")
    counts = {f"frames {each}": int(bench.diagnostics[f"frames {each}"]) for each in outcomes}
    unaccounted = soak.sent - sum(counts.values())
    table = Table(show_header=False)
    for name, value in {
        **mishaps,
        "frames sent": soak.sent,
        **counts,
        "frames unaccounted for": unaccounted,
        "longest wait for an answer": f"{soak.longest_wait:.2f} s",
        f"memory after {SETTLED} frames": f"{megabytes[0]:.0f} MB",
        "memory at most": f"{max(megabytes):.0f} MB ({growth:+.1%})",
        "halfway, at the end": f"{megabytes[len(megabytes) // 2]:.0f}, {megabytes[-1]:.0f} MB",
    }.items():
        table.add_row(name, str(value))
    Console().print(table)
    return int(unaccounted != 0 or growth > 0.05)


if __name__ == "__main__":
    sys.exit(main())
