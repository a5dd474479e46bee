"""Accuracy at camera rate behind a classifier that takes several frames for each of its results."""

import argparse
from dataclasses import asdict

from temporal_smoothing import Smoother
from temporal_smoothing.cli.input_flags import add_input_flags, recording_from
from temporal_smoothing.cli.settings_flags import add_settings_flags, settings_from
from temporal_smoothing.cli.truth_flags import add_truth_flags, truth_from
from temporal_smoothing.evaluation.accuracy import Accuracy
from temporal_smoothing.evaluation.reference import knows_class_count
from temporal_smoothing.evaluation.truth import UNLABELLED


def results(frames, period, smoother):
    """For each frame, the classifier's last result and the smoother's. Frame 0 is not late."""
    for index, frame in enumerate(frames):
        if index == 0:
            being_classified, last = (
                frame,
                smoother.update(frame.image, frame.scores, stamp=frame.stamp),
            )
            yield last, last
            continue
        if index % period == 0:
            smoother.correct(being_classified.scores, stamp=being_classified.stamp)
            being_classified, last = (
                frame,
                smoother.unsmoothed(being_classified.image, being_classified.scores),
            )
        yield last, smoother.update(frame.image, stamp=frame.stamp)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--periods", type=int, nargs="+", default=[3, 5], metavar="FRAMES")
    for add_flags in (add_input_flags, add_truth_flags, add_settings_flags):
        add_flags(parser)
    arguments = parser.parse_args()
    if not arguments.truth:
        parser.error("--truth is needed")
    settings, recording = settings_from(arguments), recording_from(arguments)
    truth, frames = truth_from(arguments, recording, settings), list(recording.frames())
    is_complete = knows_class_count(Smoother(**asdict(settings)), frames[0].scores)

    for period in arguments.periods:
        accuracies = Accuracy(), Accuracy()
        for index, pair in enumerate(results(frames, period, Smoother(**asdict(settings)))):
            true = truth.read(frames[index].index, pair[0].labels, pair[0].class_count, is_complete)
            for accuracy, result in zip(accuracies, pair, strict=True):
                if true is not None:
                    accuracy.add(true[true != UNLABELLED], result.labels[true != UNLABELLED])
        truth.check_ids()
        last, carried = (accuracy.miou for accuracy in accuracies)
        print(f"1 frame in {period}: mIoU {last:.2f} with the last mask, {carried:.2f} carried")


if __name__ == "__main__":
    main()
