"""The time of each frame, also where several frames share a stamp."""

from dataclasses import dataclass

from temporal_smoothing.limits import SAME_STAMP

UNSTAMPED_PERIOD = 1 / 15  # seconds taken to lie between frames until the stamps tell


@dataclass(frozen=True)
class Clock:
    """It follows the stamps. Frames under one stamp keep the pace that the last stamps showed."""

    stamp: float
    time: float = 0.0  # seconds since the history began
    period: float = UNSTAMPED_PERIOD
    frames: int = 1  # under this stamp so far

    def ticked(self, stamp: float) -> "Clock":
        if abs(stamp - self.stamp) < SAME_STAMP:
            return Clock(self.stamp, self.time + self.period, self.period, self.frames + 1)
        period = (stamp - self.stamp) / self.frames
        return Clock(stamp, self.time + period, period)
