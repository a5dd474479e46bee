"""Probabilities brought along the flow, for any number of classes."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from temporal_smoothing.frame import Shape
from temporal_smoothing.kernels.compute import inlined, lean_kernel
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, filled, floats_at
from temporal_smoothing.kernels.lanes import load, scratch, store
from temporal_smoothing.kernels.resample import lerp, neighbours, read_only, sample_into
from temporal_smoothing.kernels.tiles import make_legal, padded, read_tile, write_tile
from temporal_smoothing.kernels.workers import Workers
from temporal_smoothing.motion import Motion

_KEYS_A = np.float32(-0.75)  # the cubic's parameter, as in OpenCV: slightly sharpening

Taps = tuple[tuple[int, ...], tuple[Any, ...]]  # four offsets, and their weights


class Warp(NamedTuple):
    """A motion as it acts on one grid of scores.

    A coarse grid is sampled bicubically, since repeated bilinear sampling erases thin things. A
    fine grid is finer than the flow, so each run of eight pixels moves as one, in a flat loop.
    """

    offsets: np.ndarray  # rows x runs x (x, y), in the grid's cells
    run: int

    @classmethod
    def of(cls, motion: Motion, shape: Shape) -> "Warp":
        coarse = 2 * shape[0] * shape[1] < motion.image_shape[0] * motion.image_shape[1]
        run = 1 if coarse else WIDTH
        return cls(motion.offsets(shape, at=(shape[0], ceil(shape[1] / run))), run)

    @property
    def coarse(self) -> bool:
        return self.run == 1

    def __call__(self, probabilities: np.ndarray, workers: Workers) -> np.ndarray:
        out = np.empty(probabilities.shape, np.float32)
        sample = _warp_cells if self.coarse else _warp_runs
        workers.in_bands(sample, len(out), read_only(probabilities), self.offsets, out)
        return out


def warped_onto(grid: Shape, probabilities: np.ndarray, motion: Motion) -> np.ndarray:
    """Warped and resized at once, bilinearly, which reads only what the grid needs."""
    out = np.empty((*grid, probabilities.shape[2]), np.float32)
    shape = probabilities.shape[0], probabilities.shape[1]
    _warp_onto(read_only(probabilities), motion.offsets(shape, at=grid), out)
    return out


@lean_kernel
def _warp_onto(source: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    (rows, columns, classes), flat = source.shape, source.reshape(-1)
    tall, wide = np.float32(rows / len(out)), np.float32(columns / out.shape[1])
    for y in range(len(out)):
        row = out[y].reshape(-1)
        for x in range(out.shape[1]):
            down = neighbours((y + 0.5) * tall - 0.5 + offsets[y, x, 1], rows)
            across = neighbours((x + 0.5) * wide - 0.5 + offsets[y, x, 0], columns)
            sample_into(row, x * classes, flat, source.shape, down, across)


@lean_kernel
def _warp_runs(
    top: int, bottom: int, source: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    flat, classes = source.reshape(-1), source.shape[2]
    for y in range(top, bottom):
        row = out[y].reshape(-1)
        for x in range(0, source.shape[1], WIDTH):
            warp_run(flat, source.shape, offsets, y, x, row, x * classes)


@inlined
def warp_run(
    flat: np.ndarray,
    shape: tuple[int, ...],
    offsets: np.ndarray,
    y: int,
    x: int,
    out: np.ndarray,
    at: int,
) -> None:
    """Store the run of pixels that starts at (x, y), from a flattened array of this shape."""
    (rows, columns, classes), shift = shape, offsets[y, x // WIDTH, 0]
    top, bottom, down = between_rows = neighbours(y + offsets[y, x // WIDTH, 1], rows)
    if not (0 <= x + shift < columns - WIDTH - 1 and x + WIDTH <= columns):
        for pixel in range(min(WIDTH, columns - x)):  # each clamped at the border
            between_columns = neighbours(x + pixel + shift, columns)
            sample_into(out, at + pixel * classes, flat, shape, between_rows, between_columns)
        return
    left, _, across = neighbours(x + shift, columns)
    above, below = (top * columns + left) * classes, (bottom * columns + left) * classes
    for k in range(0, WIDTH * classes, WIDTH):
        upper = _towards_next(flat, above + k, classes, across)
        lower = _towards_next(flat, below + k, classes, across)
        store(out, (at + k,), lerp(upper, lower, down))


@inlined
def _towards_next(flat: np.ndarray, at: int, classes: int, share: float) -> Floats:
    return lerp(load(flat, (at,), WIDTH), load(flat, (at + classes,), WIDTH), share)


@lean_kernel
def _warp_cells(
    first_row: int, last_row: int, source: np.ndarray, offsets: np.ndarray, out: np.ndarray
) -> None:
    (rows, columns, classes), flat = source.shape, source.reshape(-1)
    stride = padded(classes)
    cells, tile = scratch(WIDTH * stride), scratch(WIDTH * stride)
    for y in range(first_row, last_row):
        for start in range(0, columns, WIDTH):
            for x in range(start, min(start + WIDTH, columns)):
                across = _cubic_taps(x + offsets[y, x, 0], columns, classes)
                down = _cubic_taps(y + offsets[y, x, 1], rows, columns * classes)
                # Loads spill past a cell, which only at the very end of the array needs a check.
                safe = down[0][3] + across[0][3] + stride <= len(flat)
                for k in range(0, classes, WIDTH):
                    sample = _cubic(flat, k, down, across, safe)
                    store(cells, ((x - start) * stride + k,), sample)
            read_tile(cells, 0, stride, tile)
            make_legal(tile, classes)
            write_tile(tile, classes, out[y].reshape(-1), start)


@inlined
def _cubic(flat: np.ndarray, k: int, down: Taps, across: Taps, safe: bool) -> Floats:
    (ys, y_weights), (xs, x_weights), sample = down, across, filled(0)
    for i in range(4):
        line = filled(0)
        for j in range(4):
            at = ys[i] + xs[j] + k
            line = line + (load(flat, (at,), WIDTH) if safe else floats_at(flat, at)) * x_weights[j]
        sample = sample + line * y_weights[i]
    return sample


@inlined
def _cubic_taps(position: float, cells: int, step: int) -> Taps:
    """The offsets of the four nearest cells, `step` apart, and their weights."""
    before, after, share = neighbours(position, cells)
    offsets = (
        step * max(before - 1, 0),
        step * before,
        step * after,
        step * min(after + 1, cells - 1),
    )
    one, rest = np.float32(1), np.float32(1) - share
    outer, inner = _KEYS_A * share * rest, share * share * (one + rest + rest)
    return offsets, (outer * rest, one - inner - outer * share, inner - outer * rest, outer * share)
