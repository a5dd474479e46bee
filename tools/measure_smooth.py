"""Times `smooth` against its slowest stage, and compares its memory on a short and a long input.

A clip is played back and forth to make the recordings, with its scores stored beside it.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable, Iterable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import cv2
import numpy as np

from temporal_smoothing import Smoother
from temporal_smoothing.messages.pixels import ImageFields
from temporal_smoothing.models.segmenter import Segmenter
from temporal_smoothing.models.settings import SegmenterSettings
from temporal_smoothing.recordings.bags.mcap_writer import header_at, image_message, open_mcap
from temporal_smoothing.recordings.folder_writer import write_files
from temporal_smoothing.recordings.frame_files import FrameFiles
from temporal_smoothing.recordings.opening import open_recording
from temporal_smoothing.recordings.recording import RecordedFrame
from temporal_smoothing.recordings.smoothing import Smoothed
from temporal_smoothing.synthetic import CLASSIFIER, Drive

RATE, CLIP_FRAMES, REPEATS = 15, 50, 3
ROUTES = {
    "folder to folder": "images --scores scores --out out",
    "bag to .mcap": "bag.mcap --scores-topic /scores --out out.mcap",
    "bag to .mp4": "bag.mcap --scores-topic /scores --out out.mp4",
}
# A child's ru_maxrss starts at its parent's, so it reports its own peak.
COMMAND = """
import sys
from temporal_smoothing.cli.main import main
assert main(sys.argv[1:]) == 0
print(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""

Clip = list[tuple[np.ndarray, np.ndarray]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", nargs="?", type=Path, help="Default: the synthetic drive.")
    parser.add_argument("--model", type=Path, default=CLASSIFIER)
    parser.add_argument("--frames", type=int, default=100, help="Of the short recording.")
    parser.add_argument("--routes", nargs="+", choices=ROUTES, default=ROUTES)
    arguments = parser.parse_args()
    clip, frames = load_clip(arguments.input, arguments.model), arguments.frames
    print(f"Images {clip[0][0].shape}, scores {clip[0][1].shape} {clip[0][1].dtype}.")

    with TemporaryDirectory() as scratch:
        short, long = Path(scratch, "short"), Path(scratch, "long")
        for folder, count in ((short, frames), (long, 10 * frames)):
            write_folders(folder, clip, count)
            if any("bag" in route for route in arguments.routes):
                write_bag(folder / "bag.mcap", clip, count)
        stages = {name: seconds / frames for name, seconds in stages_alone(short).items()}
        print("Alone:", ", ".join(f"{name} {each * 1e3:.1f} ms" for name, each in stages.items()))

        for route in arguments.routes:
            run_command(short, route)  # so that no timed run compiles
            quick, little, _ = run_command(short, route)
            slow, much, busy = run_command(long, route)
            period = (slow - quick) / (9 * frames)
            print(
                f"{route}: {frames} frames take {quick:.1f} s and {little:.0f} MB, "
                f"{10 * frames} take {slow:.1f} s and {much:.0f} MB: {period * 1e3:.1f} ms a frame."
            )
            if route == "folder to folder":
                slowest = max(stages.values())
                print(
                    f"  That is {slowest / period:.0%} of the slowest stage's pace, "
                    f"or {slowest * 10 * frames / slow:.0%} with the start-up counted. "
                    f"It kept {busy:.1f} of {os.cpu_count()} cores busy."
                )


def load_clip(source: Path | None, model: Path) -> Clip:
    if source:
        images = [frame.image for frame in islice(open_recording(source).frames(), CLIP_FRAMES)]
    else:
        images = [frame.left for frame in Drive(0, (640, 480), CLIP_FRAMES, RATE)]
    classify = Segmenter(SegmenterSettings(model=str(model)))
    return [(image, classify(image)) for image in images]


def back_and_forth(clip: Clip, count: int) -> Iterable[tuple[int, int]]:
    forth = range(len(clip))
    return enumerate(islice(cycle([*forth, *forth[-2:0:-1]]), count))


def write_folders(folder: Path, clip: Clip, count: int) -> None:
    for name in ("images", "scores"):
        (folder / name).mkdir(parents=True)
    for index, source in back_and_forth(clip, count):
        image, scores = folder / f"images/{index}.png", folder / f"scores/{index}.npy"
        if index == source:
            cv2.imwrite(str(image), clip[index][0])
            np.save(scores, clip[index][1])
        else:
            image.symlink_to(f"{source}.png")
            scores.symlink_to(f"{source}.npy")


def write_bag(path: Path, clip: Clip, count: int) -> None:
    with open_mcap(path) as bag:
        for index, source in back_and_forth(clip, count):
            time, (image, scores) = (RATE + index) * 10**9 // RATE, clip[source]
            bag.write("/image", time, image_message(header_at(time), ImageFields.of(image, "bgr8")))
            bag.write("/scores", time, image_message(header_at(time), ImageFields.of(scores)))


def stages_alone(folder: Path) -> dict[str, float]:
    """Seconds for the whole recording. Smoothing includes computing the labels."""
    recording = open_recording(folder / "images")
    files, smoother = FrameFiles(folder / "scores", recording), Smoother()
    frames = list(recording.frames())
    scores = [files.read(index) for index in range(len(frames))]

    def smooth(frame: RecordedFrame, given: np.ndarray) -> Smoothed:
        result = smoother.update(frame.image, given, stamp=frame.stamp)
        _ = result.labels
        return Smoothed(frame, result, smoother.classes)

    done = list(map(smooth, frames, scores))
    return {
        "decoding": best_seconds(recording.frames),
        "reading scores": best_seconds(lambda: map(files.read, range(len(frames)))),
        "smoothing": best_seconds(lambda: map(smooth, frames, scores)),
        "writing": best_seconds(lambda: (write_files(folder, frame, False) for frame in done)),
    }


def best_seconds(work: Callable[[], Iterable[object]]) -> float:
    times = []
    for _ in range(REPEATS):
        began = perf_counter()
        for _item in work():
            pass
        times.append(perf_counter() - began)
    return min(times)


def run_command(folder: Path, route: str) -> tuple[float, float, float]:
    """Its seconds, its peak of resident memory in MB, and the cores that it used on average."""
    command = [sys.executable, "-c", COMMAND, "smooth", *ROUTES[route].split(), "--overwrite"]
    before = os.times()
    output = subprocess.check_output(command, cwd=folder)
    _, _, user, system, seconds = np.subtract(os.times(), before)
    return seconds, int(output.split()[-1]) / 1024, (user + system) / seconds


if __name__ == "__main__":
    main()
