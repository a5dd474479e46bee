"""The study's kernels, written for clarity alone."""

from itertools import pairwise, product

import cv2
import numpy as np


def texture(rows, columns, seed=0):
    """Grey, with detail at several scales."""
    rng = np.random.default_rng(seed)
    layers = [cv2.GaussianBlur(rng.normal(size=(rows, columns)), (0, 0), w) * w for w in (1, 3, 8)]
    return cv2.normalize(sum(layers), None, 40, 215, cv2.NORM_MINMAX, cv2.CV_8U)


def stereo_pair(rows=90, columns=131, seed=0):
    """A square at disparity 9 before a wall at 3: left, right and the truth."""
    wall, square = texture(rows, columns + 3, seed), texture(rows // 2, 40, seed + 1)
    left, right = wall[:, :-3].copy(), wall[:, 3:].copy()
    truth, band = np.full((rows, columns), 3, np.float32), slice(rows // 4, rows // 4 + rows // 2)
    left[band, 50:90], right[band, 41:81], truth[band, 50:90] = square, square, 9
    return left, right, truth


def birchfield_tomasi(left, right, disparities):
    def outside(level, row, x):
        near = [(row[x] + row[np.clip(x + step, 0, len(row) - 1)]) / 2 for step in (-1, 0, 1)]
        return max(0, level - max(near), min(near) - level)

    left, right = left.astype(float), right.astype(float)
    costs = np.empty((*left.shape, disparities))
    for y, x, d in np.ndindex(costs.shape):
        other = max(x - d, 0)
        costs[y, x, d] = min(
            outside(left[y, x], right[y], other), outside(right[y, other], left[y], x)
        )
    return costs


def semi_global_sums(volume, left, small, large, edge):
    rows, columns, disparities = volume.shape
    distance = abs(np.subtract.outer(range(disparities), range(disparities)))
    total = np.zeros(volume.shape, int)
    for down, across in set(product((-1, 0, 1), repeat=2)) - {(0, 0)}:
        path = volume.astype(int)
        for y, x in product(range(rows)[:: down or 1], range(columns)[:: across or 1]):
            if 0 <= y - down < rows and 0 <= x - across < columns:
                before = path[y - down, x - across]
                step = abs(int(left[y, x]) - int(left[y - down, x - across]))
                jump = max(large * edge // (edge + step), small)
                penalty = np.select([distance == 0, distance == 1], [0, small], jump)
                path[y, x] += (before + penalty).min(axis=1) - before.min()
        total += path
    return total


def messages(volume, heard, colour, stiffness, jump):
    rows, columns, disparities = volume.shape
    distance = np.subtract.outer(range(disparities), range(disparities))
    penalty, after = np.minimum(stiffness * distance**2, jump), heard.copy()
    for y, x in product(range(rows), range(columns)):
        for side, (down, across) in enumerate(((0, -1), (0, 1), (-1, 0), (1, 0))):
            if (x + y) % 2 == colour:
                own = volume[y, x] + np.delete(heard[y + 1, x + 1], side, 0).sum(0, dtype=int)
                message = (own + penalty).min(axis=1)
                after[y + 1 + down, x + 1 + across, side ^ 1] = message - message.min()
    return after


def row_cost(row, disparity, gap, occlusion):
    """Of one matching, where None is an unmatched pixel; infinite if it breaks the order."""
    matched = [(x, d) for x, d in enumerate(disparity) if d is not None]
    if not matched or matched[-1][0] < len(row) - 1 or matched[0][1] < matched[0][0]:
        return np.inf
    cost = sum(int(row[x, d]) for x, d in matched)
    skips = [matched[0][0]]
    for (x, d), (next_x, next_d) in pairwise(matched):
        in_left, in_right = next_x - x - 1, (next_x - next_d) - (x - d) - 1
        if in_right < 0 or (in_left and in_right):
            return np.inf
        skips.append(in_left + in_right)
    return cost + sum(gap + occlusion * skip for skip in skips if skip)


def quadratic_flow(tensor, start, smoothness):
    """The exact minimum of the squared energy, by one dense solve."""
    rows, columns = start.shape[:2]
    index = np.arange(start.size).reshape(start.shape)
    matrix, pull = np.zeros((start.size, start.size)), np.zeros(start.size)
    for y, x in product(range(rows), range(columns)):
        xx, xy, yy, xt, yt, _ = tensor[:, y, x]
        block = np.array([[xx, xy], [xy, yy]])
        matrix[np.ix_(index[y, x], index[y, x])] += block
        pull[index[y, x]] = block @ start[y, x] - (xt, yt)
        for other in ((y + 1, x), (y, x + 1)):
            if other[0] < rows and other[1] < columns:
                for link in zip(index[y, x], index[other], strict=True):
                    matrix[np.ix_(link, link)] += smoothness * np.array([[1, -1], [-1, 1]])
    return np.linalg.solve(matrix, pull).reshape(start.shape)


def robust_energy(tensor, start, flow, smoothness):
    du, dv = (flow - start).transpose(2, 0, 1)
    xx, xy, yy, xt, yt, tt = tensor
    data = xx * du**2 + 2 * xy * du * dv + yy * dv**2 + 2 * xt * du + 2 * yt * dv + tt
    across = np.diff(flow, axis=1, append=flow[:, -1:])
    down = np.diff(flow, axis=0, append=flow[-1:])
    change = (across**2 + down**2).sum(axis=2)
    return np.sqrt(data + 0.1).sum() + smoothness * np.sqrt(change + 1e-4).sum()
