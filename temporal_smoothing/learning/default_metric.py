"""Refit the shipped metric on varied synthetic drives."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from temporal_smoothing.learning.metric import learn
from temporal_smoothing.learning.triplets import collect_triplets
from temporal_smoothing.paper.metric import SHIPPED
from temporal_smoothing.synthetic import Drive

_SEEDS = range(1000, 1048)  # lower seeds stay unseen
_FRAMES = 20, 70


def _synthetic_pairs() -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for drive in map(Drive.varied, _SEEDS):
        for frame in _FRAMES:
            yield drive.image(frame), drive.image(frame + 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=SHIPPED, help="Default: the shipped file.")
    parser.add_argument("--full", action="store_true", help="As for learn-metric.")
    parser.add_argument("--triplets", action="store_true", help="As for learn-metric.")
    arguments = parser.parse_args()
    examples = collect_triplets(_synthetic_pairs())
    learned = learn(examples, full=arguments.full, triplets=arguments.triplets)
    arguments.out.write_text(learned.to_json(source="varied synthetic drives"))
    print(learned.report())


if __name__ == "__main__":
    main()
