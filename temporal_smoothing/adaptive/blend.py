"""The last step, on the scores' own grid: blend, and let a label that persists win."""

from typing import NamedTuple

import numpy as np

from temporal_smoothing.compute import inlined, kernel
from temporal_smoothing.distributions import NO_EVIDENCE, likeliest, make_legal
from temporal_smoothing.lane_math import WIDTH, filled, first, floats_at, larger
from temporal_smoothing.lanes import store_within, where
from temporal_smoothing.resample import centre_on, lerp, resize_between_rows, warp_row

PATIENCE = 0.25  # seconds after which a label that the classifier keeps giving wins

_STILL_THE_SAME = 0.02  # the least `keep` at which history may stand in for missing evidence


class Streaks(NamedTuple):
    """What the classifier last said of each pixel, and for how many seconds it has said so."""

    labels: np.ndarray
    seconds: np.ndarray  # infinite where neither evidence nor history is left


class Plan(NamedTuple):
    sources: np.ndarray  # each pixel's (x, y) in the history
    sharp: bool
    keep: np.ndarray  # history's share of each pixel
    shifts: np.ndarray  # from the neighbours, on the gate's grid
    shifted: np.ndarray  # whether a shift counts anywhere between a cell and the next three
    elapsed: float
    max_age: float


@kernel
def blend_rows(
    top: int,
    bottom: int,
    new: np.ndarray,
    history: np.ndarray,
    before: Streaks,
    now: Streaks,
    plan: Plan,
    out: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Fill `out`, `labels` and `now.seconds`."""
    rows, columns, classes = new.shape
    cell_rows, cell_columns = plan.shifted.shape
    old = np.empty(columns * classes + WIDTH, np.float32)
    shifts = np.empty(cell_columns * classes, np.float32)
    cells = [centre_on(x, columns, cell_columns) for x in range(columns)]
    due = PATIENCE - plan.elapsed / 2 - 1e-4  # at the frame nearest to the deadline

    for y in range(top, bottom):
        warp_row(history, plan.sources[y], plan.sharp, old)
        cell_row = resize_between_rows(plan.shifts, y, rows, shifts)
        new_row, row = new[y].reshape(-1), out[y].reshape(-1)
        for x in range(columns):
            start, said, keep = x * classes, now.labels[y, x], plan.keep[y, x]
            seconds, forgotten = _streak(before, said, y, x, plan)
            if said == NO_EVIDENCE:
                stands = keep > _STILL_THE_SAME and seconds <= plan.max_age and not forgotten
                keep, seconds = (np.float32(1), seconds) if stands else (np.float32(0), np.inf)
            elif forgotten:
                keep = np.float32(0)

            left, right, across = cells[x]
            if plan.shifted[cell_row, left] and said != NO_EVIDENCE:
                sums = kept = filled(0)
                for k in range(0, classes, WIDTH):
                    mixed = lerp(floats_at(new_row, start + k), floats_at(old, start + k), keep)
                    ends = (
                        floats_at(shifts, left * classes + k),
                        floats_at(shifts, right * classes + k),
                    )
                    mixed = where(
                        first(classes - k), mixed + lerp(ends[0], ends[1], across), filled(0)
                    )
                    sums, kept = sums + mixed, kept + larger(mixed, filled(0))
                    store_within(row, start + k, mixed)
                make_legal(row, start, classes, sums, kept)
            else:
                _mix(new_row, old, start, classes, keep, row)

            label = likeliest(row, start, classes, said, np.float32(1), 1)
            if label != said and seconds >= due and (said != NO_EVIDENCE or seconds == np.inf):
                _mix(new_row, old, start, classes, np.float32(0), row)
                label = said
            labels[y, x], now.seconds[y, x] = label, seconds


@inlined
def _streak(before: Streaks, said: int, y: int, x: int, plan: Plan) -> tuple[float, bool]:
    """How long `said` has lasted, and whether the pixel's history is void.

    A streak runs along the flow or stays in place: the flow may not see the thing that it is about.
    """
    rows, columns = before.labels.shape
    i = int(min(max(np.float32(0), plan.sources[y, x, 1] + np.float32(0.5)), np.float32(rows - 1)))
    j = int(
        min(max(np.float32(0), plan.sources[y, x, 0] + np.float32(0.5)), np.float32(columns - 1))
    )
    moved = before.seconds[i, j] + plan.elapsed if before.labels[i, j] == said else 0
    stayed = before.seconds[y, x] + plan.elapsed if before.labels[y, x] == said else 0
    return max(moved, stayed), before.seconds[i, j] == np.inf


@inlined
def _mix(
    new: np.ndarray, old: np.ndarray, start: int, classes: int, keep: float, out: np.ndarray
) -> None:
    for at in range(start, start + classes, WIDTH):
        store_within(out, at, lerp(floats_at(new, at), floats_at(old, at), keep))
