"""How long the camera has run, whatever its stamps do."""


class CameraClock:
    """Follows the stamps, or the times of arrival while a stamp repeats. It never goes back."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.stamp: float | None = None  # the newest frame's
        self.repeats = 0  # frames in a row with that stamp
        self._received = 0.0
        self._seconds_at_stamp = 0.0

    def advance(self, stamp: float, received: float, longest_step: float) -> None:
        """A jump in the stamps counts as `longest_step` at most."""
        if stamp == self.stamp:
            self.seconds += min(received - self._received, longest_step)
        elif self.stamp is not None:
            step = min(stamp - self.stamp, longest_step)
            self.seconds = self._seconds_at_stamp = max(self._seconds_at_stamp + step, self.seconds)
        self.repeats = self.repeats + 1 if stamp == self.stamp else 1
        self.stamp, self._received = stamp, received
