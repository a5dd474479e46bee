"""What a real camera does to the light that reaches it."""

from dataclasses import dataclass

import cv2
import numpy as np

_BLUR_TAPS = 7


@dataclass(frozen=True)
class Sensor:
    noise: float = 1.5  # standard deviation, in grey levels
    softness: float = 0.45  # standard deviation of the lens's blur, in pixels
    shutter: float = 0.0  # seconds
    drift: float = 0.0  # the amplitude of slow changes in the logarithm of the exposure
    gamma: float = 1.0

    def record(self, light: np.ndarray, time: float, rng: np.random.Generator) -> np.ndarray:
        """Turn light in 0..1 into a uint8 image."""
        light = cv2.GaussianBlur(light, (0, 0), self.softness)
        if self.gamma != 1:
            light = cv2.pow(np.maximum(light, 1e-6), self.gamma)
        exposure = 255 * np.exp(self.drift * (np.sin(1.3 * time) + 0.4 * np.sin(5.1 * time)))
        # All channels get the same noise, since a demosaiced image has little colour noise.
        grain = cv2.cvtColor(rng.standard_normal(light.shape[:2], np.float32), cv2.COLOR_GRAY2BGR)
        return cv2.addWeighted(light, exposure, grain, self.noise, 0, dtype=cv2.CV_8U)


def smear(light: np.ndarray, flow: np.ndarray) -> np.ndarray:
    """Motion blur: average each pixel along its `flow` during the exposure."""
    y, x = np.indices(light.shape[:2], np.float32)
    total = np.zeros_like(light)
    for share in np.linspace(-0.5, 0.5, _BLUR_TAPS).tolist():
        moved_x, moved_y = x + share * flow[..., 0], y + share * flow[..., 1]
        total += cv2.remap(light, moved_x, moved_y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    return total / _BLUR_TAPS
