"""The layout of a row of pixels in every buffer, made so that no kernel needs a border case."""

import numpy as np

BLOCK = 32  # pixels that kernels take at a time; a row is padded to whole blocks
MARGIN = 24  # columns before the first pixel and after the last block
REACH = 2  # from the middle of the paper's 5x5 patches and neighbourhoods to their edge
SIDE = 2 * REACH + 1
CLASS_LANES = 16  # classes that kernels take at a time


def padded_width(columns: int) -> int:
    return MARGIN + -(-columns // BLOCK) * BLOCK + MARGIN


def mirrored(count: int) -> np.ndarray:
    """For each position from `-MARGIN` to `count + MARGIN`, the pixel that it reflects."""
    return np.pad(np.arange(count), MARGIN, mode="reflect")
