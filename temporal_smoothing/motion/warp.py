"""Probabilities brought along the flow, for any number of classes."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from temporal_smoothing.kernels.compute import inlined, lean_kernel, rarely_called
from temporal_smoothing.kernels.lane_math import WIDTH, Floats, filled, floats_at
from temporal_smoothing.kernels.lanes import load, store
from temporal_smoothing.kernels.memory import flattened, prefetch, row_in, scratch
from temporal_smoothing.kernels.resample import (
    Between,
    centre_on,
    flow_at,
    lerp,
    neighbours,
    read_only,
    sample_into,
    sampling_effort,
)
from temporal_smoothing.kernels.tiles import fetch_ahead, make_legal, padded, read_tile, write_tile
from temporal_smoothing.kernels.workers import Block, Workers
from temporal_smoothing.motion.frame import Shape
from temporal_smoothing.motion.motion import Motion

_KEYS_A = np.float32(-0.75)  # the cubic's parameter, as in OpenCV: slightly sharpening

Taps = tuple[Any, ...]  # four weights


class Warp(NamedTuple):
    """A motion as it acts on one grid of scores.

    A coarse grid is sampled bicubically, since repeated bilinear sampling erases thin things. A
    fine grid is finer than the flow, so each run of eight pixels moves as one, in a flat loop.
    """

    offsets: np.ndarray  # rows x runs x (x, y), in the grid's cells
    run: int

    @classmethod
    def of(cls, motion: Motion, shape: Shape, workers: Workers) -> "Warp":
        coarse = 2 * shape[0] * shape[1] < motion.image_shape[0] * motion.image_shape[1]
        run = 1 if coarse else WIDTH
        return cls(workers.placed(motion.offsets(shape, at=(shape[0], ceil(shape[1] / run)))), run)

    @property
    def coarse(self) -> bool:
        return self.run == 1

    def __call__(self, probabilities: np.ndarray, workers: Workers) -> np.ndarray:
        out, sample = workers.empty(probabilities.shape), _warp_cells if self.coarse else _warp_runs
        workers.cover(sample, out.shape, read_only(probabilities), self.offsets, out)
        return out

    def onto(self, grid: Shape, probabilities: np.ndarray, workers: Workers) -> np.ndarray:
        """Fine probabilities warped and resized at once, which reads only what the grid needs."""
        out = workers.empty((*grid, probabilities.shape[2]))
        given, effort = (read_only(probabilities), self.offsets), sampling_effort(out)
        workers.cover(_warp_onto, out.shape, *given, out, effort=effort)
        return out


@lean_kernel
def _warp_onto(block: Block, source: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    (rows, columns, classes), step = source.shape, round(len(source) / len(out))
    for y in range(block.top, block.bottom):
        line, row = centre_on(y, len(out), rows), row_in(block, out, y)
        for x in range(block.left, block.right):
            left, _, across = centre_on(x, out.shape[1], columns)
            u, v = flow_at(offsets, line, centre_on(x, out.shape[1], offsets.shape[1]))
            between_rows = neighbours(np.float32(line[0]) + line[2] + v, rows)
            between_columns = neighbours(np.float32(left) + across + u, columns)
            sample_into(row, x * classes, source, between_rows, between_columns, step)


@lean_kernel
def _warp_runs(block: Block, source: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    for y in range(block.top, block.bottom):
        row = row_in(block, out, y)[block.left * source.shape[2] :]
        warp_stretch(source, offsets, y, block.left, block.right, row)


@inlined
def warp_stretch(
    source: np.ndarray, offsets: np.ndarray, y: int, start: int, stop: int, out: np.ndarray
) -> None:
    """Fill a flat array with the runs of row `y` from pixel `start` to `stop`."""
    (rows, columns, classes), flat = source.shape, flattened(source)
    for x in range(start, stop, WIDTH):
        offset, at = offsets[np.uint64(y), np.uint64(x // WIDTH)], (x - start) * classes
        top, bottom, down = between_rows = neighbours(np.float32(y) + offset[1], rows)
        position = np.float32(x) + offset[0]
        if not (0 <= position < columns - WIDTH - 1 and x + WIDTH <= columns):
            _warp_at_border(source, between_rows, position, min(WIDTH, columns - x), out[at:])
            continue
        left, across = int(position), position - np.float32(int(position))
        above, below = (top * columns + left) * classes, (bottom * columns + left) * classes
        for k in range(0, WIDTH * classes, WIDTH):
            prefetch(flat, below + k + columns * classes)  # for the next row: flow jumps about
            upper = _towards_next(flat, above + k, classes, across)
            lower = _towards_next(flat, below + k, classes, across)
            store(out, (at + k,), lerp(upper, lower, down))


@lean_kernel
def _warp_at_border(
    source: np.ndarray, between_rows: Between, position: float, pixels: int, out: np.ndarray
) -> None:
    rarely_called()
    _, columns, classes = source.shape
    for pixel in range(pixels):
        between_columns = neighbours(position + pixel, columns)
        sample_into(out, pixel * classes, source, between_rows, between_columns, 1)


@inlined
def _towards_next(flat: np.ndarray, at: int, classes: int, share: float) -> Floats:
    return lerp(load(flat, (at,), WIDTH), load(flat, (at + classes,), WIDTH), share)


@lean_kernel
def _warp_cells(block: Block, source: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    (rows, columns, classes), flat = source.shape, flattened(source)
    stride, line = padded(classes), columns * classes
    cells, tile = scratch(WIDTH * stride + WIDTH), scratch(WIDTH * stride)
    patch = scratch(4 * 4 * WIDTH)
    for y in range(block.top, block.bottom):
        row = row_in(block, out, y)
        for start in range(block.left, block.right, WIDTH):
            fetch_ahead(row, start, classes)
            for x in range(start, min(start + WIDTH, columns)):
                offset, place = offsets[np.uint64(y), np.uint64(x)], (x - start) * stride
                left, across = _cubic_taps(np.float32(x) + offset[0], columns)
                top, down = _cubic_taps(np.float32(y) + offset[1], rows)
                at = top * line + left * classes
                # Loads spill past a cell, so the last one must not end the array.
                inside = min(top, left) >= 0 and left + 4 <= columns
                if inside and at + 3 * (line + classes) + stride <= len(flat):
                    for k in range(0, classes, WIDTH):
                        prefetch(flat, at + 4 * line + k)
                        store(
                            cells, (place + k,), _cubic(flat[at + k :], line, classes, down, across)
                        )
                else:
                    for k in range(0, classes, WIDTH):
                        _gather_at_border(source, top, left, k, patch)
                        store(cells, (place + k,), _cubic(patch, 4 * WIDTH, WIDTH, down, across))
            read_tile(cells, 0, stride, tile)
            make_legal(tile, classes)
            write_tile(tile, classes, row, start)


@lean_kernel
def _gather_at_border(source: np.ndarray, top: int, left: int, k: int, patch: np.ndarray) -> None:
    """Eight classes of 4x4 cells, each clamped to the grid."""
    rarely_called()
    rows, columns, classes = source.shape
    for i in range(4):
        for j in range(4):
            cell = min(max(top + i, 0), rows - 1) * columns + min(max(left + j, 0), columns - 1)
            store(patch, ((4 * i + j) * WIDTH,), floats_at(flattened(source), cell * classes + k))


@inlined
def _cubic(flat: np.ndarray, line: int, step: int, down: Taps, across: Taps) -> Floats:
    return (
        _weighted(flat, 0, step, across) * down[0]
        + _weighted(flat, line, step, across) * down[1]
        + _weighted(flat, 2 * line, step, across) * down[2]
        + _weighted(flat, 3 * line, step, across) * down[3]
    )


@inlined
def _weighted(flat: np.ndarray, at: int, step: int, taps: Taps) -> Floats:
    summed = filled(0)
    for j in range(4):
        summed = summed + load(flat, (at + j * step,), WIDTH) * taps[j]
    return summed


@inlined
def _cubic_taps(position: float, cells: int) -> tuple[int, Taps]:
    """The first of the four nearest cells, and their weights."""
    before, _, share = neighbours(position, cells)
    one, rest = np.float32(1), np.float32(1) - share
    outer, inner = _KEYS_A * share * rest, share * share * (one + rest + rest)
    taps = outer * rest, one - inner - outer * share, inner - outer * rest, outer * share
    return before - 1, taps
