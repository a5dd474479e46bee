from types import SimpleNamespace

from temporal_smoothing.ros.common.losses import Losses


def count_after(numbers, publishers):
    losses = Losses()
    losses.on_publishers([b"camera"])
    for number in numbers:
        losses.on_message(number)
    losses.on_publishers(publishers)
    return losses.count


def test_gaps_count_only_with_one_and_the_same_publisher():
    assert count_after([40, 41, 45, 46], [b"camera"]) == 3
    assert count_after([40, 900, 41, 901], [b"camera", b"other"]) == 0
    assert count_after([40, 900], [b"other"]) == 0
    assert count_after([None, None], [b"camera"]) == 0


def test_an_impossible_event_counts_as_one():
    losses = Losses()
    for change in (3, 2**31 - 1, 2**64 - 5):
        losses.on_event(SimpleNamespace(total_count_change=change))
    assert losses.count == 5
