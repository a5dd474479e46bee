"""Which history a frame continues, whatever its stamp does."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from temporal_smoothing.errors import InputError
from temporal_smoothing.history.history import History
from temporal_smoothing.limits import SAME_STAMP
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion

UNSTAMPED_PERIOD = 1 / 15  # seconds taken to lie between frames that have no stamps
_MOST_REPEATS = 3  # after these, a stamp is stuck, and its labels would be stale

Link = Callable[[Frame, Frame], Motion | None]  # from a frame to an earlier one; None at a cut


@dataclass(frozen=True)
class Timeline:
    """The current history, and for one frame the history that a jump interrupted."""

    history: History | None = None
    interrupted: History | None = None
    given_stamp: float | None = None  # the newest frame's, as it came
    repeats: int = 0  # of that stamp

    def advanced(self, frame: Frame, max_age: float, link: Link) -> "Timeline":
        """With this frame as the newest. A repeated stamp is the same frame again."""
        current, stamp = self.history, frame.stamp
        if current and stamp == 0 == self.given_stamp:
            return self._unstamped(current, frame, max_age, link)
        if current and self._is_newest(stamp) and current.newest.shape == frame.shape:
            return self._repeated(current.newest, frame)

        # One stray stamp must not cost the history, so the interrupted one is asked first.
        for history in (self.interrupted, current):
            if history and history.is_continued_by(frame, max_age):
                extended = history.extended(frame, link(frame, history.newest), max_age)
                return Timeline(extended, None, stamp)
        return Timeline(History.starting_at(frame), current, stamp)

    def time_of(self, stamp: float) -> float:
        """A stamp on the history's clock, which is a made-up one for unstamped frames."""
        return self.history.newest.stamp if self.history and self._is_newest(stamp) else stamp

    def history_of(self, stamp: float) -> History | None:
        """Late scores may come just after a stray stamp, and belong to what that interrupted."""
        return self.history if self._is_newest(stamp) else self.interrupted or self.history

    def with_history(self, history: History) -> "Timeline":
        if self.interrupted and history.newest is self.interrupted.newest:
            return replace(self, interrupted=history)
        return replace(self, history=history)

    def _unstamped(self, current: History, frame: Frame, max_age: float, link: Link) -> "Timeline":
        frame = replace(frame, stamp=current.newest.stamp + UNSTAMPED_PERIOD)
        history = Timeline(current).advanced(frame, max_age, link).history
        # A simulation may repeat its first stamp. Then its next one continues the first zero.
        first_zero = self.interrupted if self.repeats else current
        kept = first_zero if self.repeats < _MOST_REPEATS else None
        return Timeline(history, kept, 0.0, self.repeats + 1)

    def _repeated(self, newest: Frame, frame: Frame) -> "Timeline":
        if self.repeats >= _MOST_REPEATS and (frame.small != newest.small).any():
            raise InputError(
                f"The image changes but its stamp stays at {self.given_stamp:.3f}: "
                "stamp each image with its own time, or all of them with 0."
            )
        return replace(self, repeats=self.repeats + 1)

    def _is_newest(self, stamp: float) -> bool:
        return self.given_stamp is not None and abs(stamp - self.given_stamp) < SAME_STAMP
