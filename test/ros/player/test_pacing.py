"""The pace, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from temporal_smoothing.ros.player import pacing
from temporal_smoothing.ros.player.feeds import TimedMessage


class Topic:
    """Notes when each message goes out. Its readers have them all from `acknowledges_at` on."""

    def __init__(self, acknowledges_at=0.0):
        self.now, self.sent, self._acknowledges_at = 0.0, [], acknowledges_at

    def publish(self, _):
        self.sent.append(self.now)

    def wait_for_all_acked(self, timeout):
        if self.now < self._acknowledges_at:
            self.now += timeout.nanoseconds / 1e9
        return self.now >= self._acknowledges_at


def play(monkeypatch, topic, speed=1.0, stall_after=None):
    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: topic.now))
    messages = [TimedMessage(index * 10**8, topic, None) for index in range(5)]
    for pause in pacing.in_real_time(messages, speed, None, confirm=True):
        topic.now += pause
        if len(topic.sent) == stall_after:
            topic.now, stall_after = topic.now + 10, None
    return topic.sent


def test_speed_scales_the_pauses(monkeypatch):
    assert play(monkeypatch, Topic(), speed=0.5) == pytest.approx([0, 0.2, 0.4, 0.6, 0.8])


def test_after_a_stall_it_goes_on_at_its_pace_and_floods_nobody(monkeypatch):
    sent = play(monkeypatch, Topic(), stall_after=1)
    assert sent[-1] - sent[2] > 0.09  # after making up for one period at most


@pytest.mark.parametrize(("acknowledges_at", "second"), [(3.0, 3.1), (1e9, 5.1)])
def test_it_waits_for_the_first_acknowledgement_but_not_for_ever(
    monkeypatch, acknowledges_at, second
):
    assert play(monkeypatch, Topic(acknowledges_at))[1] == pytest.approx(second, abs=0.03)
