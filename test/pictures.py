"""Small textured pictures and clips with known motion."""

import cv2
import numpy as np


def picture(rows, columns, seed=0, grain=2, cell=12):
    """BGR, with smooth shading and fine grain."""
    rng = np.random.default_rng(seed)
    coarse = rng.uniform(40, 215, (rows // cell + 2, columns // cell + 2, 3))
    shading = cv2.resize(coarse, (columns, rows))
    return (shading + rng.normal(0, grain, shading.shape)).clip(0, 255).astype(np.uint8)


def panning(frames, step=(1.6, 0.7), noise=2, seed=0):
    """120x160 views of one picture, whose content moves by `step` (x, y) in each frame."""
    scene, rng = picture(120, 160, seed, cell=6), np.random.default_rng(seed)
    for t in range(frames):
        shift = np.column_stack([np.eye(2), np.multiply(step, t)])
        view = cv2.warpAffine(scene, shift, (160, 120), borderMode=cv2.BORDER_WRAP)
        yield (view + rng.normal(0, noise, view.shape)).clip(0, 255).astype(np.uint8)
