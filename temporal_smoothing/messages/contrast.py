"""16-bit images as 8-bit ones, without losing the texture that flow needs."""

import numpy as np

_FULL = 2**16


class ContrastWindow:
    """The range of 16-bit values that maps to 0..255.

    Sensors fill 10, 12 or 14 bits, and a thermal scene a few hundred counts. The window holds
    still while the picture fits it, since each move looks like a jump in exposure.
    """

    def __init__(self) -> None:
        self._low, self._span = 0, _FULL

    def to_8_bits(self, pixels: np.ndarray) -> np.ndarray:
        # Percentiles, so that a dead or hot pixel sets nothing. An odd stride meets all of Bayer.
        darkest, brightest = np.percentile(pixels[::7, ::7], (0.5, 99.5)).astype(int).tolist()
        spread = max(brightest - darkest, 64)
        fits = self._low <= darkest and brightest < self._low + self._span
        if not fits or 4 * spread < self._span // (1 if self._span == _FULL else 2):
            self._low, self._span = 0, max(1 << brightest.bit_length(), 256)
            if 4 * spread < self._span:
                self._span = 1 << (3 * spread // 2).bit_length()
                self._span = max(self._span, 256)
                self._low = (darkest + brightest - self._span) // 2
        levels = (pixels.astype(np.int32) - self._low) >> (self._span.bit_length() - 9)
        return levels.clip(0, 255).astype(np.uint8)
