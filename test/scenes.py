"""A sliding scene whose true labels and motion are known, and a noisy classifier of it."""

import cv2
import numpy as np

ROWS, COLUMNS, SPEED = 72, 96, 2  # pixels, and pixels a frame


def sliding(frames):
    """(image, truth) of a texture with upright bands of three classes, moving left."""
    width = COLUMNS + SPEED * frames
    texture = np.random.default_rng(0).integers(0, 256, (ROWS, width, 3), np.uint8)
    texture = cv2.GaussianBlur(texture, (0, 0), 1.2)
    bands = np.tile((np.arange(width) // 40 % 3).astype(np.uint8), (ROWS, 1))
    texture = texture + np.array([[0, 0, 0], [40, 0, 0], [0, 0, 40]], np.uint8)[bands]
    for left in range(0, SPEED * frames, SPEED):
        yield texture[:, left : left + COLUMNS].copy(), bands[:, left : left + COLUMNS].copy()


def noisy_scores(truth, noise, seed):
    """Probabilities with blotchy mistakes, which are new in every frame."""
    blotches = np.random.default_rng(seed).normal(0, noise, (ROWS // 6, COLUMNS // 6, 3))
    shares = np.exp(2 * np.eye(3)[truth] + cv2.resize(blotches, (COLUMNS, ROWS)))
    return (shares / shares.sum(axis=2, keepdims=True)).astype(np.float32)


def write_scene(folder, frames, noise=1.5, truth_every=1):
    """The folders `images`, `scores` and `truth`."""
    folders = [folder / name for name in ("images", "scores", "truth")]
    for each in folders:
        each.mkdir()
    for index, (image, truth) in enumerate(sliding(frames)):
        cv2.imwrite(str(folders[0] / f"f{index}.png"), image)
        np.save(folders[1] / f"f{index}.npy", noisy_scores(truth, noise, index))
        if index % truth_every == 0:
            cv2.imwrite(str(folders[2] / f"f{index}.png"), truth)
    return folders
