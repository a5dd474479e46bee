"""Algorithm 1 as the paper words it, for the tuned kernels to be compared with."""

from itertools import product

import cv2
import numpy as np

PATCH = list(product(range(-2, 3), repeat=2))


def features(image):
    """Rows x columns x 140."""
    lab = cv2.cvtColor(image, cv2.COLOR_BGR2Lab)
    light = lab[..., 0]
    lab = (lab - np.array([0, 128, 128])) / [255, 100, 100]
    blurred = {width: cv2.GaussianBlur(lab, (0, 0), width) for width in (1, 2, 4, 8)}
    planes = [image / 255, blurred[1], blurred[2], blurred[4]]
    planes += [cv2.Laplacian(blurred[width], -1)[..., 0] * width**2 for width in (1, 2, 4, 8)]
    for width, order in product((2, 4), ((1, 0), (0, 1))):
        planes.append(cv2.Sobel(blurred[width], -1, *order, ksize=1)[..., 0] * width)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(light, 5, "reflect"), (11, 11))
    pattern = windows.reshape(*light.shape, 121) > light[..., None]
    return np.dstack([*planes, np.delete(pattern, 60, axis=2)])


def warp(values, flow, valid):
    """The mean of the patches that land on each pixel, and where any did."""
    total, count = np.zeros(values.shape), np.zeros(valid.shape)
    for y, x in np.argwhere(valid):
        u, v = np.rint(flow[y, x]).astype(int) + np.array([x, y])
        for down, across in PATCH:
            source, target = (v + down, u + across), (y + down, x + across)
            if _inside(source, valid) and _inside(target, valid):
                total[target] += values[source]
                count[target] += 1
    return total / np.maximum(count, 1)[..., None], count > 0


def fuse(now, past, history, landed, scores, matrix, sigma, c):
    """Eq. 11 from the features of this frame and of the warped one."""
    fused = np.empty(scores.shape)
    for y, x in np.ndindex(landed.shape):
        near = np.s_[max(y - 2, 0) : y + 3, max(x - 2, 0) : x + 3]
        gaps = past[near][landed[near]] - now[y, x]
        weights = np.exp(-((gaps @ matrix) * gaps).sum(axis=1) / sigma**2)
        total = weights @ history[near][landed[near]] + c * scores[y, x]
        fused[y, x] = total / (weights.sum() + c)
    return fused


def _inside(position, grid):
    return all(0 <= at < size for at, size in zip(position, grid.shape, strict=True))
