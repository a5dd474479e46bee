"""Every form of classifier output, turned into one."""

from dataclasses import dataclass

import numpy as np

from temporal_smoothing.layout import Region


@dataclass(frozen=True)
class Scores:
    """Scores with what their sender knows of them, which then outranks the settings."""

    values: np.ndarray
    kind: str = "auto"
    region: Region | None = None  # the part of the image that the grid covers
