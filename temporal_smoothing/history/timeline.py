"""Which history a frame continues, whatever its stamp does."""

from dataclasses import dataclass, replace

from temporal_smoothing.history.history import Estimator, History
from temporal_smoothing.motion.frame import Frame


@dataclass(frozen=True)
class Timeline:
    """The current history, and for one frame the history that a jump in the stamps interrupted."""

    history: History | None = None
    interrupted: History | None = None

    def advanced(self, frame: Frame, max_age: float, estimate: Estimator) -> "Timeline":
        """With this frame as the newest."""
        current = self.history
        if current and current.newest.shape == frame.shape and current.ends_at(frame.stamp):
            if not frame.has_picture_of(current.newest):  # the clock is coarser than the camera
                return Timeline(current.extended(frame, max_age, estimate))
            if frame.stamp != 0:
                return self
            # Either a still scene without stamps, or a simulation's first frame again. In the
            # second case, the next stamp continues the history from before the repeats.
            return Timeline(current.extended(frame, max_age, estimate), self.interrupted or current)

        # One stray stamp must not cost the history, so the interrupted one is asked first.
        for history in (self.interrupted, current):
            if history and history.is_continued_by(frame, max_age):
                return Timeline(history.extended(frame, max_age, estimate))
        return Timeline(History.starting_at(frame), current)

    def history_of(self, stamp: float) -> History | None:
        """Late scores may come just after a stray stamp, and belong to what that interrupted."""
        if self.history and self.history.ends_at(stamp):
            return self.history
        return self.interrupted or self.history

    def replaced(self, old: History, new: History) -> "Timeline":
        return replace(self, history=new) if old is self.history else replace(self, interrupted=new)
