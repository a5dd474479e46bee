"""Accuracy at camera rate behind a classifier that takes several frames for each of its results."""

import argparse
from dataclasses import asdict

from temporal_smoothing import Smoother
from temporal_smoothing.cli.input_flags import add_input_flags, recording_from
from temporal_smoothing.cli.settings_flags import add_settings_flags, settings_from
from temporal_smoothing.cli.truth_flags import add_truth_flags, truth_from
from temporal_smoothing.evaluation.accuracy import Accuracy
from temporal_smoothing.evaluation.truth import UNLABELLED


def results(shots, period, smoother):
    """For each frame, the classifier's last result and the smoother's. Frame 0 is not late."""
    for index, shot in enumerate(shots):
        if index == 0:
            in_work, last = shot, smoother.update(shot.image, shot.scores, stamp=shot.stamp)
            yield last, last
            continue
        if index % period == 0:
            smoother.correct(in_work.scores, stamp=in_work.stamp)
            in_work, last = shot, smoother.unsmoothed(in_work.image, in_work.scores)
        yield last, smoother.update(shot.image, stamp=shot.stamp)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--periods", type=int, nargs="+", default=[3, 5], metavar="FRAMES")
    for add_flags in (add_input_flags, add_truth_flags, add_settings_flags):
        add_flags(parser)
    arguments = parser.parse_args()
    if not arguments.truth:
        parser.error("--truth is needed")
    settings, recording = settings_from(arguments), recording_from(arguments)
    truth, shots = truth_from(arguments, recording, settings), list(recording.frames())

    for period in arguments.periods:
        accuracies = Accuracy(), Accuracy()
        for index, pair in enumerate(results(shots, period, Smoother(**asdict(settings)))):
            true = truth.read(index, pair[0].labels.shape, pair[0].class_count)
            for accuracy, result in zip(accuracies, pair, strict=True):
                if true is not None:
                    accuracy.add(true[true != UNLABELLED], result.labels[true != UNLABELLED])
        last, carried = (accuracy.miou for accuracy in accuracies)
        print(f"1 frame in {period}: mIoU {last:.2f} with the last mask, {carried:.2f} carried")


if __name__ == "__main__":
    main()
