"""Bounds on input, above what robots bring. Past them input is refused before any work."""

from temporal_smoothing.errors import InputError

MAX_SIDE = 8192  # pixels, of an image or a grid of scores
MAX_PIXELS = 8192 * 4320  # 8K video; also bounds a compressed image once decoded
MAX_CLASSES = 4096
MAX_CUDA_CLASSES = 256  # every thread that a GPU can hold gets a stack with room for them
MAX_SCORES = 2**29  # rows x columns x classes, 2 GiB as float32
MAX_HISTORY_FRAMES = 256  # frames that wait for late scores
MAX_HISTORY_BYTES = 256 * 2**20
LEAST_HISTORY_FRAMES = 16  # however large they are
SAME_STAMP = 1e-3  # seconds; some classifiers round their stamps


def check_size(what: str, rows: int, columns: int) -> None:
    if max(rows, columns) > MAX_SIDE or rows * columns > MAX_PIXELS:
        raise InputError(
            f"The {what} is {columns}x{rows}, past the limit of {MAX_SIDE} a side and "
            f"{MAX_PIXELS} pixels: scale it down."
        )


def check_scores_size(grid: tuple[int, int], classes: int) -> None:
    check_size("grid of scores", *grid)
    if classes > MAX_CLASSES or grid[0] * grid[1] * classes > MAX_SCORES:
        raise InputError(
            f"The scores are {grid[1]}x{grid[0]} with {classes} classes, past the limit of "
            f"{MAX_CLASSES} classes and {MAX_SCORES} values: send them on the network's own grid."
        )
