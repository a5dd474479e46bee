"""Images of any depth as 8-bit ones, without losing the texture that flow needs."""

import numpy as np

_FULL = 2**16  # the range of 16 bits, and what a float of 1 counts as


class ContrastWindow:
    """The range of values that maps to 0..255.

    Sensors fill 10, 12 or 14 bits, and a thermal scene only a few hundred values. The window stays
    where it is while the picture fits into it, since each move looks like a jump in exposure.
    """

    def __init__(self) -> None:
        self._low, self._span = 0, _FULL

    def to_8_bits(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.dtype.kind == "f":
            pixels = np.nan_to_num(pixels, posinf=0, neginf=0).astype(np.float64)
            pixels = pixels.clip(-(2**31), 2**31) * _FULL
        values: np.ndarray = pixels.astype(np.int32 if pixels.itemsize <= 2 else np.int64)
        # Percentiles ignore dead and hot pixels. An odd stride meets every colour of a Bayer image.
        darkest, brightest = map(int, np.percentile(values[::7, ::7], (0.5, 99.5)))
        spread = max(brightest - darkest, 64)
        fits = self._low <= darkest and brightest <= self._low + self._span
        too_wide = 4 * spread < self._span // (1 if self._span == _FULL else 2)
        if too_wide or not fits:
            self._move(darkest, brightest, spread)
        levels = (values - self._low) >> (self._span.bit_length() - 9)
        return levels.clip(0, 255).astype(np.uint8)

    def _move(self, darkest: int, brightest: int, spread: int) -> None:
        """To the bits in use if the picture fills them, and otherwise to around the picture."""
        self._low, self._span = 0, max(1 << (brightest - 1).bit_length(), 256)
        if 4 * spread < self._span or darkest < 0:
            self._span = max(1 << (3 * spread // 2).bit_length(), 256)
            self._low = (darkest + brightest - self._span) // 2
