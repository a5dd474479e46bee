"""Minimises one linearised flow energy by red-black over-relaxation.

Even and odd columns are stored apart, as planes x rows x parity x columns / 2 with a border of
zeros. The pixels of one colour then lie side by side, and every inner loop vectorises.
"""

import numpy as np

from temporal_smoothing.kernels.compute import kernel

_REWEIGHTINGS = 3
_SWEEPS = 5  # for each reweighting
_OVER_RELAXATION = np.float32(1.85)
# The robust penalty is sqrt(s^2 + epsilon^2); these are epsilon^2.
_DATA_SOFTNESS = np.float32(1e-1)
_FLOW_SOFTNESS = np.float32(1e-4)
_INERTIA = np.float32(1e-3)  # holds a pixel in place where nothing else constrains it
_ONE, _ZERO = np.float32(1), np.float32(0)


def minimise(tensor: np.ndarray, flow: np.ndarray, smoothness: float, robust: bool) -> np.ndarray:
    """The flow that best meets a motion tensor (6 x rows x columns) linearised about `flow`."""
    rows, columns = flow.shape[:2]
    stiffness = np.full((2, rows, columns), smoothness, np.float32)
    stiffness[0, :, -1] = stiffness[1, -1] = 0  # of the links to the right and down
    start = _split(np.ascontiguousarray(flow.transpose(2, 0, 1)))
    tensor, stiffness = _split(tensor), _split(stiffness)
    solution, links = start.copy(), stiffness.copy()
    system = np.empty_like(tensor[:5])
    for reweighting in range(_REWEIGHTINGS):
        if robust:
            _weigh_links(solution, stiffness, links)
        if robust or reweighting == 0:
            _build_system(tensor, start, solution, links, robust, system)
        for _ in range(_SWEEPS):
            _sweep(system, links, solution)
    return _joined(solution, columns)


@kernel
def _split(planes: np.ndarray) -> np.ndarray:
    count, rows, columns = planes.shape
    split = np.zeros((count, rows + 2, 2, (columns + 1) // 2 + 2), np.float32)
    for plane in range(count):
        for row in range(rows):
            line, even, odd = planes[plane, row], split[plane, row + 1, 0], split[plane, row + 1, 1]
            for i in range(columns // 2):
                even[i + 1], odd[i + 1] = line[2 * i], line[2 * i + 1]
            if columns % 2:
                even[-2] = line[-1]
    return split


@kernel
def _joined(split: np.ndarray, columns: int) -> np.ndarray:
    flow = np.empty((split.shape[1] - 2, columns, 2), np.float32)
    for row in range(len(flow)):
        for column in range(columns):
            for axis in range(2):
                flow[row, column, axis] = split[axis, row + 1, column & 1, (column >> 1) + 1]
    return flow


@kernel
def _around(plane: np.ndarray, row: int, parity: int) -> tuple[np.ndarray, ...]:
    """Half a row, then its neighbours to the left, to the right, above and below."""
    return (
        plane[row, parity, 1:-1],
        plane[row, 1 - parity, parity:],
        plane[row, 1 - parity, parity + 1 :],
        plane[row - 1, parity, 1:],
        plane[row + 1, parity, 1:],
    )


@kernel
def _weigh_links(flow: np.ndarray, stiffness: np.ndarray, links: np.ndarray) -> None:
    """Weaken the links across which the flow changes: total variation, by lagged diffusivity."""
    for row in range(1, flow.shape[1] - 1):
        for parity in range(2):
            u, _, u_right, _, u_below = _around(flow[0], row, parity)
            v, _, v_right, _, v_below = _around(flow[1], row, parity)
            across, down = stiffness[0, row, parity, 1:], stiffness[1, row, parity, 1:]
            new_across, new_down = links[0, row, parity, 1:], links[1, row, parity, 1:]
            for i in range(len(u)):
                along_x = (u_right[i] - u[i]) ** 2 + (v_right[i] - v[i]) ** 2
                along_y = (u_below[i] - u[i]) ** 2 + (v_below[i] - v[i]) ** 2
                change = (along_x if across[i] else _ZERO) + (along_y if down[i] else _ZERO)
                weight = _ONE / np.sqrt(change + _FLOW_SOFTNESS)
                new_across[i], new_down[i] = across[i] * weight, down[i] * weight


@kernel
def _build_system(
    tensor: np.ndarray,
    start: np.ndarray,
    flow: np.ndarray,
    links: np.ndarray,
    robust: bool,
    system: np.ndarray,
) -> None:
    """Each pixel's two Euler-Lagrange equations: their inverted matrix, and the right side."""
    for row in range(1, flow.shape[1] - 1):
        for parity in range(2):
            at = row, parity, slice(1, None)
            right, left, _, _, _ = _around(links[0], row, parity)
            below, _, _, above, _ = _around(links[1], row, parity)
            xx, xy, yy = tensor[0][at], tensor[1][at], tensor[2][at]
            xt, yt, tt = tensor[3][at], tensor[4][at], tensor[5][at]
            u0, v0, u, v = start[0][at], start[1][at], flow[0][at], flow[1][at]
            uu, uv, vv = system[0][at], system[1][at], system[2][at]
            pull_u, pull_v = system[3][at], system[4][at]
            weight = (
                vv  # reused as scratch: several short loops vectorise, and one long one does not
            )
            for i in range(len(right)):
                du, dv = u[i] - u0[i], v[i] - v0[i]
                error = du * (xx[i] * du + xt[i] + xt[i]) + dv * (yy[i] * dv + yt[i] + yt[i])
                error += (du + du) * dv * xy[i] + tt[i]
                weight[i] = _ONE / np.sqrt(abs(error) + _DATA_SOFTNESS) if robust else _ONE
            for i in range(len(right)):
                pull_u[i] = weight[i] * (xx[i] * u0[i] + xy[i] * v0[i] - xt[i]) + _INERTIA * u0[i]
                pull_v[i] = weight[i] * (xy[i] * u0[i] + yy[i] * v0[i] - yt[i]) + _INERTIA * v0[i]
            for i in range(len(right)):
                held = left[i] + right[i] + above[i] + below[i] + _INERTIA
                a, b, c = weight[i] * xx[i], weight[i] * xy[i], weight[i] * yy[i]
                inverse = _ONE / (max(a * c - b * b, _ZERO) + held * (a + c + held))
                uu[i], uv[i], vv[i] = (c + held) * inverse, -b * inverse, (a + held) * inverse


@kernel
def _sweep(system: np.ndarray, links: np.ndarray, flow: np.ndarray) -> None:
    rows = flow.shape[1] - 2
    # Black pixels are updated one row behind the red ones, while that row is still cached.
    for front in range(1, rows + 2):
        for row in range(min(front, rows), max(front - 2, 0), -1):
            parity = front & 1
            at = row, parity, slice(1, None)
            right, left, _, _, _ = _around(links[0], row, parity)
            below, _, _, above, _ = _around(links[1], row, parity)
            u, u_left, u_right, u_above, u_below = _around(flow[0], row, parity)
            v, v_left, v_right, v_above, v_below = _around(flow[1], row, parity)
            uu, uv, vv = system[0][at], system[1][at], system[2][at]
            pull_u, pull_v = system[3][at], system[4][at]
            for i in range(len(u)):
                on_u = pull_u[i] + left[i] * u_left[i] + right[i] * u_right[i]
                on_v = pull_v[i] + left[i] * v_left[i] + right[i] * v_right[i]
                on_u += above[i] * u_above[i] + below[i] * u_below[i]
                on_v += above[i] * v_above[i] + below[i] * v_below[i]
                u[i] += _OVER_RELAXATION * (uu[i] * on_u + uv[i] * on_v - u[i])
                v[i] += _OVER_RELAXATION * (uv[i] * on_u + vv[i] * on_v - v[i])
