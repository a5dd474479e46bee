"""Measure the smoother node over real topics: delivery, latency, CPU, memory, start and exit.

The publisher is reliable, in another process, and has no DDS profile.
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from bench import Bench, Clip, drive_clip, message, private_domain
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from rich.console import Console
from rich.table import Table
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image

from temporal_smoothing import Smoother

RATE = 30
Rows = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Run:
    first_output: float  # seconds from the start of the process
    delivered: float  # share
    latencies: np.ndarray  # ms
    busy: float  # ms a frame, from decode to publish
    cpu: float  # ms a frame, of the whole process
    megabytes: list[float]  # once a second


def stream(clip: Clip, seconds: int, every: int = 1, late: int = 0, **parameters: Any) -> Run:
    """Plays the clip with scores for one frame in `every`, sent `late` frames after it."""
    sent: dict[int, float] = {}
    answered: dict[int, float] = {}

    def on_labels(stamp: float) -> None:
        answered[round(stamp * RATE)] = time.monotonic()

    def send(index: int) -> None:
        time_of_frame = bench.started + index / RATE
        image = message(clip[index % len(clip)][0], index / RATE, "bgr8")
        scores = message(clip[(index - late) % len(clip)][1], (index - late) / RATE)
        bench.spin(time_of_frame - time.monotonic())
        sent[index] = time.monotonic()
        bench.camera.publish(image)
        if index % every == 0 and index > late:
            bench.classifier.publish(scores)

    with Bench(on_labels, **parameters) as bench:
        index = 1
        while not answered:
            send(index)
            index += 1
        first_output = min(answered.values()) - bench.started
        for warming in range(index, index + RATE):
            send(warming)

        measured = range(index + RATE, index + RATE * (seconds + 1))
        megabytes, busy, cpu = [], [], bench.cpu_seconds()
        for index in measured:
            send(index)
            if index % RATE == 0:
                megabytes.append(bench.megabytes())
                busy.append(bench.diagnostics.get("ms a frame", np.nan))
        cpu = bench.cpu_seconds() - cpu
        bench.wait_for(lambda: measured[-1] in answered, 4)

    latencies = [1000 * (answered[index] - sent[index]) for index in measured if index in answered]
    return Run(
        first_output,
        len(latencies) / len(measured),
        np.array(latencies or [np.inf]),
        float(np.nanmean(busy[len(busy) // 2 :])),
        1000 * cpu / len(measured),
        megabytes,
    )


def library(clip: Clip, seconds: int, threads: int) -> tuple[float, float]:
    """Wall and CPU ms a frame to labels, at the camera's pace so that caches are as cold."""
    smoother, wall, cpu = Smoother(threads=threads), [], []
    for index, (image, scores) in enumerate(islice(cycle(clip), RATE * (seconds + 1))):
        began = time.monotonic(), time.process_time()
        _ = smoother.update(image, scores, stamp=1 + index / RATE).labels
        wall.append(time.monotonic() - began[0])
        time.sleep(max(1 / RATE - wall[-1], 0))
        cpu.append(time.process_time() - began[1])
    return 1000 * float(np.mean(wall[RATE:])), 1000 * float(np.mean(cpu[RATE:]))


def delivery(run: Run) -> Rows:
    yield "delivered", f"{run.delivered:.1%}"
    middle, slow = np.percentile(run.latencies, (50, 99))
    yield "publish to labels", f"median {middle:.1f} ms, 99th percentile {slow:.1f} ms"


def vga(seconds: int, **parameters: Any) -> Rows:
    """640x480 colour and 160x120x11 uint8 scores at 30 Hz"""
    clip = drive_clip((640, 480))
    wall, cpu = library(clip, min(seconds, 10), parameters["threads"])
    run = stream(clip, seconds, **parameters)
    yield from delivery(run)
    yield "decode to publish", f"{run.busy:.1f} ms, {run.busy - wall:+.1f} against the library"
    yield "CPU a frame, DDS included", f"{run.cpu:.1f} ms, {run.cpu - cpu:+.1f} against the library"
    yield "start to first output", f"{run.first_output:.2f} s"


def hd(seconds: int, **parameters: Any) -> Rows:
    """1280x720 at 30 Hz with publish_on: image, and scores at 5 Hz, 6 frames late"""
    run = stream(drive_clip((1280, 720)), seconds, 6, 6, publish_on="image", **parameters)
    yield "output rate", f"{run.delivered * RATE:.1f} Hz"
    yield from delivery(run)
    yield "CPU a frame, DDS included", f"{run.cpu:.1f} ms"


def memory(seconds: int, **parameters: Any) -> Rows:
    """640x480 colour and 160x120x19 uint8 scores at 30 Hz"""
    first, *later = stream(drive_clip((640, 480), 19), seconds, **parameters).megabytes
    yield "resident memory", f"{first:.0f} MB at first, {later[-1]:.0f} last, {max(later):.0f} most"


def readers(seconds: int, **parameters: Any) -> Rows:
    """Labels and confidence at 15 Hz, to a reader with the QoS of Nav2's layer"""
    qos = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)
    for size in ((640, 480), (1280, 960)):
        clip, published = drive_clip(size), []
        received: dict[str, list[Image]] = {"labels": [], "confidence": []}
        with Bench(published.append, **parameters) as bench:
            for name, messages in received.items():
                bench.node.create_subscription(Image, f"smoothed/{name}", messages.append, qos)
            bench.wait_for(bench.connected, 120)
            bench.spin(3.5)  # for discovery, which no best-effort reader can confirm
            for index, (image, scores) in enumerate(islice(cycle(clip), 15 * seconds), 1):
                bench.camera.publish(message(image, index / 15, "bgr8"))
                bench.classifier.publish(message(scores, index / 15))
                bench.spin(1 / 15)
            bench.spin(4)
        counts = ", ".join(f"{len(messages)} {name}" for name, messages in received.items())
        yield "{}x{}".format(*size), f"{counts} of {len(published)} published"


def idle(seconds: int, **parameters: Any) -> Rows:
    """No camera, under a 1 kHz /clock"""
    with Bench(lambda _: None, use_sim_time=True, **parameters) as bench:
        clock = bench.node.create_publisher(Clock, "/clock", 1)
        bench.wait_for(bench.connected, 120)
        began, cpu, reported = time.monotonic(), bench.cpu_seconds(), np.inf
        while (elapsed := time.monotonic() - began) < max(seconds, 6):
            clock.publish(Clock(clock=Time(seconds=100 + elapsed).to_msg()))
            bench.spin(0.001)
            reported = min(reported, elapsed if "No images" in bench.status else np.inf)
        yield "CPU", f"{(bench.cpu_seconds() - cpu) / elapsed:.1%} of a core"
        yield "subscribing to the error", f"{reported:.1f} s"


def exiting(_: int, **parameters: Any) -> Rows:
    """From SIGTERM to the exit"""
    with TemporaryDirectory() as empty:
        for state, environment in (("running", {}), ("compiling", {"NUMBA_CACHE_DIR": empty})):
            with Bench(lambda _: None, environment, **parameters) as bench:
                bench.wait_for(lambda: bench.status, 120)
                began = time.monotonic()
                bench.process.terminate()
                bench.process.wait()
                yield state, f"{time.monotonic() - began:.2f} s"


def main() -> None:
    cases = {case.__name__: case for case in (vga, hd, memory, readers, idle, exiting)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=cases, nargs="+", default=list(cases))
    parser.add_argument("--seconds", type=int, default=30, help="of each stream; at least 2")
    parser.add_argument("--threads", type=int, default=0)
    parser.add_argument("--decoder", default="rosbags")
    parser.add_argument("--domain", type=int, default=57, help="a ROS_DOMAIN_ID that is not in use")
    options = parser.parse_args()

    Smoother().warm_up()
    with private_domain(options.domain):
        for case in map(cases.__getitem__, options.only):
            table = Table(title=case.__doc__, show_header=False, min_width=80)
            for row in case(options.seconds, threads=options.threads, decoder=options.decoder):
                table.add_row(*row)
            Console().print(table)


if __name__ == "__main__":
    main()
