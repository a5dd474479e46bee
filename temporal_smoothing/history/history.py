"""The short run of frames that late scores need."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

from temporal_smoothing.errors import InputError
from temporal_smoothing.history.belief import Belief, Past
from temporal_smoothing.limits import (
    LEAST_HISTORY_FRAMES,
    MAX_HISTORY_BYTES,
    MAX_HISTORY_FRAMES,
    SAME_STAMP,
)
from temporal_smoothing.motion.frame import Frame
from temporal_smoothing.motion.motion import Motion
from temporal_smoothing.scores.reader import Form


@dataclass(frozen=True)
class Anchor:
    """The newest frame whose scores are fused."""

    frame: Frame
    belief: Belief
    form: Form


@dataclass(frozen=True)
class Step:
    """A frame without scores so far."""

    frame: Frame
    motion: Motion | None  # to the frame before; None where a scene begins

    @cached_property
    def link(self) -> Motion | None:
        """The motion, as part of a chain."""
        return self.motion and self.motion.sharpened()


@dataclass(frozen=True)
class History:
    """An anchor and the frames since. Each change gives a new one, so a refusal loses nothing.

    Motion is chained and the belief is warped once, however many frames it is carried. So it does
    not blur, and late scores cost one fusion at any lag.
    """

    newest: Frame
    steps: tuple[Step, ...]
    fused_until: float = -inf  # the last anchor's stamp, which outlasts the anchor
    anchor: Anchor | None = None
    forgotten: Motion | None = None  # to the anchor from the last step that the bounds pushed out

    @classmethod
    def starting_at(cls, frame: Frame) -> "History":
        return cls(frame, (Step(frame, None),))

    def is_continued_by(self, frame: Frame, max_age: float) -> bool:
        gap = frame.stamp - self.newest.stamp
        return frame.shape == self.newest.shape and SAME_STAMP <= gap <= max_age

    def extended(self, frame: Frame, motion: Motion | None, max_age: float) -> "History":
        """With one more frame; `motion` is None after a cut."""
        steps = (*self.steps, Step(frame, motion))
        if motion and self.anchor and frame.stamp - self.anchor.frame.stamp <= max_age:
            history = replace(self, newest=frame, steps=steps)
        else:
            history = History(frame, steps, self.fused_until)
        room = min(MAX_HISTORY_FRAMES, max(MAX_HISTORY_BYTES // frame.nbytes, LEAST_HISTORY_FRAMES))
        while len(history.steps) > room or frame.stamp - history.steps[0].frame.stamp > max_age:
            history = history._without_oldest_step()
        return history

    def waiting(self, stamp: float, max_age: float) -> int | None:
        """The index of the step with this stamp; None if its scores are of no more use."""
        recent = self.newest.stamp - stamp <= max_age + SAME_STAMP
        if recent and stamp - self.fused_until < SAME_STAMP:
            return None
        gaps = [abs(step.frame.stamp - stamp) for step in self.steps]
        if not gaps or min(gaps) > SAME_STAMP:
            oldest = self.steps[0].frame if self.steps else self.newest
            raise InputError(
                f"No image has the scores' stamp {stamp:.3f} (those kept run from "
                f"{oldest.stamp:.3f} to {self.newest.stamp:.3f}): give scores their image's "
                "stamp, and have them come within max_age and the limit on history."
            )
        index = gaps.index(min(gaps))
        cut_since = any(step.motion is None for step in self.steps[index + 1 :])
        return None if cut_since else index

    def past(self, index: int, form: Form) -> Past | None:
        """The anchor as seen from a waiting step, if scores of this form can be fused with it."""
        if self.anchor is None or not form.continues(self.anchor.form):
            return None
        belief = self.anchor.belief.widened(len(form.ids))
        return Past(self.anchor.frame, belief, self.motion_to_anchor(index))

    def anchored(self, index: int, belief: Belief, form: Form) -> "History":
        anchor = Anchor(self.steps[index].frame, belief, form)
        return History(self.newest, self.steps[index + 1 :], anchor.frame.stamp, anchor)

    def motion_to_anchor(self, index: int = -1) -> Motion:
        """From a step, by default the newest."""
        steps = self.steps[index::-1]
        if len(steps) == 1 and steps[0].motion and not self.forgotten:
            return steps[0].motion
        first, *earlier = filter(None, [*(step.link for step in steps), self.forgotten])
        return first.then(*earlier)

    def _without_oldest_step(self) -> "History":
        forgotten = self.motion_to_anchor(0) if self.anchor else None
        return replace(self, steps=self.steps[1:], forgotten=forgotten)
