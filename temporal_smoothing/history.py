"""The short run of frames that late scores need."""

from dataclasses import dataclass, replace

from temporal_smoothing.belief import Belief, Past
from temporal_smoothing.errors import InputError
from temporal_smoothing.frame import Frame
from temporal_smoothing.limits import MAX_HISTORY_BYTES, MAX_HISTORY_FRAMES
from temporal_smoothing.motion import Motion

SAME_STAMP = 1e-3  # seconds; classifiers round their stamps


@dataclass(frozen=True)
class Anchor:
    """The newest frame whose scores are fused."""

    frame: Frame
    belief: Belief


@dataclass(frozen=True)
class Step:
    """A frame without scores so far."""

    frame: Frame
    motion: Motion | None  # to the frame before; None where a scene begins


@dataclass(frozen=True)
class History:
    """An anchor and the frames since. Each change gives a new one, so a refusal loses nothing.

    Motion is chained and the belief is warped once, however many frames it is carried. So it does
    not blur, and late scores cost one fusion at any lag.
    """

    newest: Frame
    steps: tuple[Step, ...]
    anchor: Anchor | None = None
    to_anchor: Motion | None = None  # from the newest frame; None if that is the anchor's
    forgotten: Motion | None = None  # to the anchor from the last step that the bounds pushed out

    @classmethod
    def starting_at(cls, frame: Frame) -> "History":
        return cls(frame, (Step(frame, None),))

    def extended(self, frame: Frame, motion: Motion | None, max_age: float) -> "History":
        """With one more frame; `motion` is None after a cut."""
        history = replace(self, newest=frame, steps=(*self.steps, Step(frame, motion)))
        if motion and self.anchor and frame.stamp - self.anchor.frame.stamp <= max_age:
            history = replace(history, to_anchor=_chain(motion, self.to_anchor))
        else:
            history = replace(history, anchor=None, to_anchor=None, forgotten=None)
        room = min(MAX_HISTORY_FRAMES, max(MAX_HISTORY_BYTES // frame.image.nbytes, 1))
        while len(history.steps) > room or frame.stamp - history.steps[0].frame.stamp > max_age:
            history = history._without_oldest_step()
        return history

    def waiting(self, stamp: float) -> int | None:
        """The index of the step with this stamp; None if newer evidence has replaced its scores."""
        if self.anchor and stamp <= self.anchor.frame.stamp + SAME_STAMP:
            return None
        gaps = [abs(step.frame.stamp - stamp) for step in self.steps]
        if not gaps or min(gaps) > SAME_STAMP:
            oldest = self.steps[0].frame if self.steps else self.newest
            raise InputError(
                f"No image has the scores' stamp {stamp:.3f} (those kept run from "
                f"{oldest.stamp:.3f} to {self.newest.stamp:.3f}): give scores their image's "
                "stamp, and raise max_age if they come later than that."
            )
        index = gaps.index(min(gaps))
        after_cut = any(step.motion is None for step in self.steps[index + 1 :])
        return None if after_cut else index

    def past(self, index: int) -> Past | None:
        """The anchor as seen from a waiting step."""
        if self.anchor is None:
            return None
        if index == len(self.steps) - 1:
            motion = self.to_anchor
        else:
            motion = _through(self.steps[: index + 1], self.forgotten)
        assert motion is not None
        return Past(self.anchor.frame, self.anchor.belief, motion)

    def anchored(self, index: int, belief: Belief) -> "History":
        later = self.steps[index + 1 :]
        return History(self.newest, later, Anchor(self.steps[index].frame, belief), _through(later))

    def _without_oldest_step(self) -> "History":
        forgotten = _through(self.steps[:1], self.forgotten) if self.anchor else None
        return replace(self, steps=self.steps[1:], forgotten=forgotten)


def _through(steps: tuple[Step, ...], onward: Motion | None = None) -> Motion | None:
    """From the last of the steps to the frame before the first, and then `onward`."""
    for step in steps:
        assert step.motion is not None
        onward = _chain(step.motion, onward)
    return onward


def _chain(motion: Motion, onward: Motion | None) -> Motion:
    return motion.then(onward) if onward else motion
