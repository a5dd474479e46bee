"""Why two streams that both flow give no pairs, and which setting helps."""

from collections import deque

from temporal_smoothing.limits import MAX_HISTORY_FRAMES, SAME_STAMP

SLOP = 0.015  # seconds that `approximate` allows: under half a frame at 30 Hz
UNSTAMPED = (
    "The images' stamps are zero, so nothing says when each was taken or which scores are its own. "
    "Stamp each image and copy its header to its scores, or set sync to arrival."
)

_SCORES_COMPARED = 30
_PLAUSIBLE_LATENCY = 30  # times max_age; a larger difference means another clock


class RecentStamps:
    def __init__(self) -> None:
        self.images: deque[float] = deque(maxlen=MAX_HISTORY_FRAMES)
        self.scores: deque[float] = deque(maxlen=_SCORES_COMPARED)

    def mismatch(self, sync: str, max_age: float) -> str:
        """The cause and the remedy."""
        if not (self.images and self.scores):
            return f"No {'scores' if self.images else 'images'} have come."
        if self.images[-1] == 0:
            return UNSTAMPED
        if len(self.images) > 1 and self.images[-2] == self.images[-1] == self.scores[-1]:
            return (
                f"The images' stamps stay at {self.images[-1]:.3f} while the classifier skips "
                "frames. Stamp each image with its own time, or set sync to arrival."
            )
        remedy = "Copy each image's header to its scores, or set sync to"
        if self.scores[-1] == 0:
            return f"The scores' stamps are zero. {remedy} arrival."

        lag = self.images[-1] - self.scores[-1]
        offset = self._largest_offset()
        if max_age < lag < _PLAUSIBLE_LATENCY * max_age:
            remedy += " arrival; if the classifier is that slow, raise max_age"
        elif SAME_STAMP < offset <= SLOP and sync != "approximate":
            return (
                f"The scores' stamps match no image's, but are within {1000 * offset:.0f} ms of "
                f"one. {remedy} approximate."
            )
        else:
            remedy += " arrival"
        return (
            f"The scores' stamps match no image's: the newest is {abs(lag):.3f} s "
            f"{'behind' if lag > 0 else 'ahead of'} the camera's. {remedy}."
        )

    def _largest_offset(self) -> float:
        """From a scores' stamp to the nearest image's, leaving out the first and last scores.

        The first may be of an image that we missed, and the last of one that is still on its way.
        """
        scores = list(self.scores)
        return max(
            min(abs(stamp - image) for image in self.images) for stamp in scores[1:-1] or scores
        )
