"""The newest fused frame, and the frames since then that late scores may still come for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from temporal_smoothing.errors import InputError
from temporal_smoothing.history.belief import Belief, Past
from temporal_smoothing.history.clock import Clock
from temporal_smoothing.limits import (
    LEAST_HISTORY_FRAMES,
    MAX_HISTORY_BYTES,
    MAX_HISTORY_FRAMES,
    SAME_STAMP,
)
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion
from temporal_smoothing.scores.reader import Form

Estimator = Callable[[Frame, Frame], Motion]  # from a frame to an earlier one


@dataclass(frozen=True)
class Anchor:
    """The newest frame whose scores are fused."""

    frame: Frame
    time: float
    belief: Belief
    form: Form


@dataclass(frozen=True)
class Pending:
    """A frame without scores so far."""

    frame: Frame
    time: float
    motion: Motion | None  # to the frame before; None for a history's first frame

    @cached_property
    def chained_motion(self) -> Motion | None:
        return self.motion and self.motion.sharpened()


@dataclass(frozen=True)
class History:
    """An anchor and the frames since. Each change gives a new one, so a refusal loses nothing.

    Motion is chained and the belief is warped once, however many frames it is carried. So it does
    not blur, and late scores cost one fusion at any lag.
    """

    newest: Frame
    clock: Clock
    pending: tuple[Pending, ...]
    fused_until: float = -inf  # the last anchor's stamp, which is kept when the anchor expires
    anchor: Anchor | None = None
    forgotten: Motion | None = None  # to the anchor, from the last frame that the limits dropped

    @classmethod
    def starting_at(cls, frame: Frame) -> "History":
        return cls(frame, Clock(frame.stamp), (Pending(frame, 0.0, None),))

    @property
    def age(self) -> float:
        """Seconds from the anchor to the newest frame."""
        return self.clock.time - self.anchor.time if self.anchor else inf

    def ends_at(self, stamp: float) -> bool:
        return abs(stamp - self.clock.stamp) < SAME_STAMP

    def is_continued_by(self, frame: Frame, max_age: float) -> bool:
        gap = frame.stamp - self.clock.stamp
        return frame.shape == self.newest.shape and SAME_STAMP <= gap <= max_age

    def extended(self, frame: Frame, max_age: float, estimate: Estimator) -> "History":
        clock = self.clock.ticked(frame.stamp)
        pending = (*self.pending, Pending(frame, clock.time, estimate(frame, self.newest)))
        history = History(frame, clock, pending, self.fused_until, self.anchor, self.forgotten)
        if history.age > max_age:
            history = History(frame, clock, pending, self.fused_until)
        room = min(MAX_HISTORY_FRAMES, max(MAX_HISTORY_BYTES // frame.nbytes, LEAST_HISTORY_FRAMES))
        while len(history.pending) > room or clock.time - history.pending[0].time > max_age:
            history = history._without_oldest()
        return history

    def index_of(self, stamp: float, max_age: float) -> int | None:
        """The pending frame that late scores belong to; None if newer scores are fused already.

        Of several frames with that stamp it is the oldest, since scores come in order. Without
        stamps it is the newest.
        """
        gaps = [abs(each.frame.stamp - stamp) for each in self.pending]
        if gaps and min(gaps) <= SAME_STAMP:
            return len(gaps) - 1 if stamp == 0 == gaps[-1] else gaps.index(min(gaps))
        recent = self.newest.stamp - stamp <= max_age + SAME_STAMP
        if recent and stamp - self.fused_until < SAME_STAMP:
            return None
        oldest = self.pending[0].frame if self.pending else self.newest
        raise InputError(
            f"No image has the scores' stamp {stamp:.3f} (those kept run from "
            f"{oldest.stamp:.3f} to {self.newest.stamp:.3f}): give scores their image's "
            "stamp, and have them come within max_age and the limit on history."
        )

    def past(self, index: int, form: Form) -> Past | None:
        """The anchor as seen from a pending frame, if scores of this form can be fused with it."""
        if self.anchor is None or not form.continues(self.anchor.form):
            return None
        motion, elapsed = self.motion_to_anchor(index), self.pending[index].time - self.anchor.time
        if not motion.is_known:  # the scene may be another one
            return None
        return Past(self.anchor.frame, self.anchor.belief.widened(len(form.ids)), motion, elapsed)

    def anchored(self, index: int, belief: Belief, form: Form) -> "History":
        fused, later = self.pending[index], self.pending[index + 1 :]
        anchor = Anchor(fused.frame, fused.time, belief, form)
        return History(self.newest, self.clock, later, fused.frame.stamp, anchor)

    def motion_to_anchor(self, index: int = -1) -> Motion:
        """From a pending frame, by default the newest."""
        chain = self.pending[index::-1]
        if len(chain) == 1 and chain[0].motion and not self.forgotten:
            return chain[0].motion
        first, *earlier = filter(None, [*(each.chained_motion for each in chain), self.forgotten])
        return first.then(*earlier)

    def _without_oldest(self) -> "History":
        forgotten = self.motion_to_anchor(0) if self.anchor else None
        return replace(self, pending=self.pending[1:], forgotten=forgotten)
