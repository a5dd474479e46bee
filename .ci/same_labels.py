"""Checks that another processor gives the same labels.

`record FILE` saves a synthetic drive, its scores and this machine's labels. `compare FILE` smooths
that input again, and fails if more than a few labels differ.
"""

import platform
import sys

import numpy as np

from temporal_smoothing import Smoother

CASES = {
    "default": {},
    "tvl1": {"flow": "tvl1"},
    "paper": {"method": "paper"},
}
RATE = 15  # Hz
UNSCORED = (4, 5)  # frames whose labels are carried forward
MOST_DIFFERENT = 0.002  # of a frame's pixels; vector instructions round differently


def smoothed(images, scores, settings):
    smoother = Smoother(**settings)
    return np.stack(
        [
            smoother.update(image, None if n in UNSCORED else scores[n], stamp=n / RATE).labels
            for n, image in enumerate(images)
        ]
    )


def record(file):
    from temporal_smoothing.models.segmenter import Segmenter, SegmenterSettings
    from temporal_smoothing.synthetic import CLASSIFIER, Drive

    segment = Segmenter(SegmenterSettings(CLASSIFIER))
    images = [frame.left for frame in Drive(size=(320, 240), frames=12, rate=RATE)]
    scores = [segment(image) for image in images]
    labels = {name: smoothed(images, scores, settings) for name, settings in CASES.items()}
    np.savez(file, images=images, scores=scores, machine=platform.machine(), **labels)


def compare(file):
    recorded, worst = np.load(file), 0
    for name, settings in CASES.items():
        labels = smoothed(recorded["images"], recorded["scores"], settings)
        share = (labels != recorded[name]).mean(axis=(1, 2)).max()
        machines = f"{platform.machine()} and {recorded['machine']}"
        print(f"{name}: {machines} differ in {share:.3%} of the worst frame's labels")
        worst = max(worst, share)
    if worst > MOST_DIFFERENT:
        sys.exit(f"That is more than {MOST_DIFFERENT:.1%}.")


if __name__ == "__main__":
    {"record": record, "compare": compare}[sys.argv[1]](sys.argv[2])
