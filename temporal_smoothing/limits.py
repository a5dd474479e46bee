"""Bounds on input, above what robots bring. Past them input is refused before any work."""

MAX_SIDE = 8192  # pixels, of an image or a grid of scores
MAX_PIXELS = 8192 * 4320  # 8K video; also bounds a compressed image once decoded
MAX_CLASSES = 4096
MAX_SCORES = 2**29  # rows x columns x classes, 2 GiB as float32
MAX_HISTORY_FRAMES = 256  # frames that wait for late scores
MAX_HISTORY_BYTES = 256 * 2**20
