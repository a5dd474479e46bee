"""Which unstamped scores and images go together, as far as the times of their arrival tell."""

from bisect import bisect_right
from collections.abc import Sequence

from temporal_smoothing.stream.arrivals import Arrival

STEADY_RUN = 3  # scores in a row, one to a frame, that show a classifier keeping pace
_OVERTAKING = 0.25  # of a frame's period: the most by which transport puts scores before an image


def overtook(scores: Arrival, previous: Arrival, image: Arrival) -> bool:
    """Whether the scores came so shortly before `image` that they can be its own."""
    return image.received - scores.received <= _OVERTAKING * (image.received - previous.received)


def steady_pairs(
    images: Sequence[Arrival], scores: Sequence[Arrival]
) -> list[tuple[Arrival, Arrival]]:
    """The latest images with their scores if the two alternate, and otherwise nothing.

    The newest scores are left out, since their image may still be on its way.
    """
    run = list(scores)[-STEADY_RUN - 1 : -1]
    places = [_place_of(each, images) for each in run]
    if len(run) < STEADY_RUN or places[0] < 0 or places[-1] < len(images) - 2:
        return []
    if places != list(range(places[0], places[0] + STEADY_RUN)):
        return []
    return [(images[place], each) for place, each in zip(places, run, strict=True)]


def _place_of(scores: Arrival, images: Sequence[Arrival]) -> int:
    """That of their likeliest image, or -1 if they came before all."""
    following = bisect_right(images, scores.received, key=lambda image: image.received)
    between = 0 < following < len(images)
    if between and overtook(scores, images[following - 1], images[following]):
        return following
    return following - 1
