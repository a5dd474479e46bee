"""The previous frame's colours and history, moved into this frame in 5x5 patches (Sec. IV-A).

The paper scatters a patch for each pixel. Gathering gives the same sums: a pixel is the mean of
what the 25 flow vectors around it point at. Those mostly round to one or two distinct shifts, so
each distinct shift is read once and weighted by how often it occurs.
"""

from typing import NamedTuple

import cv2
import numpy as np

from temporal_smoothing.history.belief import Past
from temporal_smoothing.kernels.compute import inlined, kernel
from temporal_smoothing.kernels.lanes import as_integer, load, load_within, set_bits, store, zeros
from temporal_smoothing.kernels.resample import read_only
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.paper.rows import CLASS_LANES, MARGIN, REACH, SIDE, padded_width

# A shift is (y, x) in the halves of 32 bits, each counted from -_STILL.
_STILL = 2**15
_NO_SHIFT = 0  # points outside any image
_HALF = np.float32(0.5)
_PATCH_LANES = 32
_WHOLE_PATCH = 2 ** (SIDE * SIDE) - 1


class Warped(NamedTuple):
    """Buffers for one size and class count. `history` and `support` have empty borders."""

    image: np.ndarray  # BGR; the current colour where no patch landed, so holes add no edges
    history: np.ndarray  # rows x (columns * classes), times the support
    support: np.ndarray  # padded rows: the history's trust; 0 where no patch landed

    @classmethod
    def blank(cls, rows: int, columns: int, classes: int) -> "Warped":
        return cls(
            np.zeros((rows, columns, 3), np.uint8),
            np.zeros((rows + 2 * REACH, (columns + 2 * REACH) * classes + CLASS_LANES), np.float32),
            np.zeros((rows + 2 * REACH, padded_width(columns)), np.float32),
        )

    def fill(self, image: np.ndarray, past: Past, kappa: float, workers: Workers) -> None:
        rows, columns = image.shape[:2]
        flow, round_trip = workers.together(
            lambda: cv2.resize(past.motion.flow, (columns, rows)),
            lambda: cv2.resize(past.motion.round_trip, (columns, rows)),
        )
        before = past.frame.image, past.belief.probabilities, past.belief.trust
        arrays = map(read_only, (flow, round_trip, image, *before))
        workers.in_bands(_warp_rows, rows, kappa, *arrays, self)


@inlined
def _write_shifts(flow: np.ndarray, round_trip: np.ndarray, kappa: float, out: np.ndarray) -> None:
    for x in range(len(round_trip)):
        across, down = np.rint(flow[x, 0]), np.rint(flow[x, 1])
        valid = round_trip[x] < kappa and abs(across) + abs(down) < _STILL  # Eq. 10; no NaN
        out[SIDE * x] = (int(down) + _STILL) << 16 | (int(across) + _STILL) if valid else _NO_SHIFT


@kernel
def _warp_rows(
    top: int,
    bottom: int,
    kappa: float,
    flow: np.ndarray,
    round_trip: np.ndarray,
    image: np.ndarray,
    image_before: np.ndarray,
    probabilities: np.ndarray,
    trust: np.ndarray,
    out: Warped,
) -> None:
    rows, columns, classes = probabilities.shape
    history = probabilities.reshape(-1)
    colours, warped, support = out
    # The shifts of five rows, column by column, so that a patch's 25 lie side by side.
    shifts = np.zeros(SIDE * columns + _PATCH_LANES, np.uint32)
    starts, shares = np.empty(SIDE * SIDE, np.intp), np.empty(SIDE * SIDE, np.float32)

    for y in range(top - 2 * REACH, bottom):
        newest, slot = y + REACH, shifts[SIDE * REACH + y % SIDE :]
        if 0 <= newest < rows:
            _write_shifts(flow[newest], round_trip[newest], kappa, slot)
        else:
            slot[::SIDE] = _NO_SHIFT
        if y < top:
            continue

        for x in range(columns):
            patch = load(shifts, (SIDE * x,), _PATCH_LANES)
            unread, sources = _WHOLE_PATCH, 0
            blue = green = red = landed = trusted = np.float32(0)
            while unread:
                shift = shifts[SIDE * x + set_bits(~unread & (unread - 1))]  # the first unread
                alike = as_integer(patch == shift) & unread
                unread ^= alike
                v, u = y + (shift >> 16) - _STILL, x + (shift & 0xFFFF) - _STILL
                if 0 <= v < rows and 0 <= u < columns:
                    count = np.float32(set_bits(alike))
                    landed += count
                    blue += count * np.float32(image_before[v, u, 0])
                    green += count * np.float32(image_before[v, u, 1])
                    red += count * np.float32(image_before[v, u, 2])
                    starts[sources] = (v * columns + u) * classes
                    shares[sources] = count * trust[v, u]
                    trusted += shares[sources]
                    sources += 1

            mean = np.float32(1) / max(landed, np.float32(1))
            for channel, total in enumerate((blue, green, red)):
                colours[y, x, channel] = (
                    np.uint8(total * mean + _HALF) if landed else image[y, x, channel]
                )
            support[REACH + y, MARGIN + x] = trusted * mean
            for first in range(0, classes, CLASS_LANES):
                sums = zeros(np.float32, CLASS_LANES)
                for i in range(sources):
                    sums = sums + load_within(history, starts[i] + first, CLASS_LANES) * shares[i]
                # Lanes past the last class land on the next pixel, which then overwrites them.
                store(warped, (REACH + y, (REACH + x) * classes + first), sums * mean)
        warped[REACH + y, (REACH + columns) * classes :] = 0
