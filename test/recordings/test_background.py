import itertools
import threading

import pytest

from temporal_smoothing.recordings.background import in_background


def test_the_next_item_is_made_while_this_one_is_used():
    second_is_made = threading.Event()

    def items():
        yield 1
        second_is_made.set()
        yield 2

    stream = in_background(items())
    assert next(stream) == 1
    assert second_is_made.wait(60)
    assert list(stream) == [2]


def test_an_error_comes_after_the_items_before_it():
    stream = in_background(1 / divisor for divisor in (1, 2, 0, 4))
    assert [next(stream), next(stream)] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(stream)


def test_it_reads_only_so_far_ahead_and_leaves_no_thread():
    before, numbers = set(threading.enumerate()), itertools.count()
    stream = in_background(in_background(numbers, ahead=3), ahead=3)
    assert next(stream) == 0
    stream.close()
    assert set(threading.enumerate()) <= before
    assert next(numbers) <= 7
