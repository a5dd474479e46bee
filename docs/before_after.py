"""Draws the README's picture from the synthetic drive. See `make picture`."""

import sys

import cv2
import numpy as np

from temporal_smoothing import Smoother
from temporal_smoothing.evaluation.flicker import Flicker
from temporal_smoothing.evaluation.tracks import Tracker
from temporal_smoothing.models.segmenter import Segmenter, SegmenterSettings
from temporal_smoothing.overlay import side_by_side
from temporal_smoothing.synthetic import CLASSES, CLASSIFIER, Drive

SECOND = range(35, 51)  # the frames whose flicker is drawn; the last is the middle of the drive
ROWS_KEPT = slice(70, 290)
RED, FULL_RED = np.float32([40, 40, 255]), 4  # label changes


def flicker_map(image, changes):
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)[..., None] * 0.6
    share = np.minimum(changes / FULL_RED, 1)[..., None]
    picture = (grey + share * (RED - grey)).astype(np.uint8)[ROWS_KEPT]
    text, origin = "red: labels that flickered in the last second", (6, len(picture) - 8)
    cv2.putText(picture, text, origin, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255,) * 3, 1, cv2.LINE_AA)
    return picture


def main(path):
    segment, smoother = Segmenter(SegmenterSettings(CLASSIFIER)), Smoother(classes=CLASSES)
    tracker, flickers = Tracker(), (Flicker(), Flicker())
    for frame in Drive(frames=SECOND.stop):
        image, scores = frame.left, segment(frame.left)
        after = smoother.update(image, scores, stamp=frame.stamp).labels
        before = smoother.unsmoothed(image, scores).labels
        if frame.index in SECOND:
            tracks = tracker.follow(image)
            for flicker, labels in zip(flickers, (before, after), strict=True):
                flicker.add(labels, tracks)
    maps = np.hstack([flicker_map(image, flicker.heat) for flicker in flickers])
    picture = np.vstack([side_by_side(image, before, after, smoother.classes), maps])
    cv2.imwrite(path, picture, [cv2.IMWRITE_JPEG_QUALITY, 80])


if __name__ == "__main__":
    main(sys.argv[1])
