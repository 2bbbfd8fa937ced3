"""The rotation and the direction of travel between two views of some corners.

With the rotation taken out, a fixed corner slides straight away from the point of travel. How far it slides, as a
share of its distance from that point, is its `slide`: the length of travel over its depth.
"""

import numpy as np

from thermobs_ros.core.arrays import dot, norm
from thermobs_ros.core.kernel import inner_kernel, kernel

# A row for each corner, in normalised coordinates. WEIGHT_* is the inverse of its covariance: an edge, or ground that
# distance has flattened, is measured well only across itself. The last four are written by the fit.
THEN_X, THEN_Y, NOW_X, NOW_Y, WEIGHT_XX, WEIGHT_XY, WEIGHT_YY, PRIOR_SLIDE, PRIOR_SIGMA = range(9)
SLIDE, SLIDE_SIGMA, PARALLAX, MISFIT = range(9, 13)
PAIR_FIELDS = 13
OUTLIER_MISFIT = 4.0  # squared sigmas at which a corner costs a half
_UNKNOWNS = 5  # three of rotation, then two of direction


@kernel
def fit_views(
    pairs: np.ndarray,
    start: tuple[np.ndarray, np.ndarray],
    prior: tuple[np.ndarray, np.ndarray],
    sigmas_rad: tuple[float, float],
    rounds: int,
) -> tuple[np.ndarray, np.ndarray, float, float, float]:
    """Gauss-Newton with each slide eliminated. `start` and `prior` are a rotation, which takes the second view's axes
    to the first's, and a unit direction in the first's.

    Returns those two, their standard deviations, and a cost of up to 1 for each corner.
    """
    turn, travel = start[0].copy(), start[1].copy()
    normal, gradient = np.zeros((_UNKNOWNS, _UNKNOWNS)), np.zeros(_UNKNOWNS)
    tangents, jacobian, step, cost = np.empty((2, 3)), np.empty((2, _UNKNOWNS)), np.empty(_UNKNOWNS), 0.0
    for done in range(rounds + 1):
        _fill_tangents(travel, tangents)
        # The first rounds are lenient, or a poor start would make an outlier of every corner.
        leniency = 4.0 ** max(rounds - 2 - done, 0)
        cost = _linearise(pairs, turn, travel, tangents, leniency, jacobian, normal, gradient)
        for axis in range(3):
            after, last = (axis + 1) % 3, (axis + 2) % 3
            off_rad = 0.0
            for k in range(3):
                off_rad += (prior[0][last, k] * turn[after, k] - prior[0][after, k] * turn[last, k]) / 2
            normal[axis, axis] += sigmas_rad[0] ** -2
            gradient[axis] += off_rad * sigmas_rad[0] ** -2
        for axis in range(2):
            normal[3 + axis, 3 + axis] += sigmas_rad[1] ** -2
            gradient[3 + axis] += dot(tangents[axis], prior[1]) * sigmas_rad[1] ** -2
        invert(normal)
        if done < rounds:
            step[:] = 0
            for j in range(_UNKNOWNS):
                for k in range(_UNKNOWNS):
                    step[j] += normal[j, k] * gradient[k]
            _turn_on(turn, step[0], step[1], step[2])
            for k in range(3):
                travel[k] += (step[3] * tangents[0, k] + step[4] * tangents[1, k]) / max(2 * norm(step[3], step[4]), 1)
            size = np.sqrt(dot(travel, travel))
            for k in range(3):
                travel[k] /= size
    turn_sigma_rad = np.sqrt(max(normal[0, 0], normal[1, 1]))
    return turn, travel, turn_sigma_rad, np.sqrt(max(normal[3, 3], normal[4, 4])), cost


@inner_kernel
def _linearise(
    pairs: np.ndarray,
    turn: np.ndarray,
    travel: np.ndarray,
    tangents: np.ndarray,
    leniency: float,
    jacobian: np.ndarray,
    normal: np.ndarray,
    gradient: np.ndarray,
) -> float:
    normal[:], gradient[:] = 0, 0
    by_x, by_y, cost = jacobian[0], jacobian[1], 0.0
    for pair in pairs:
        z = max(turn[2, 0] * pair[NOW_X] + turn[2, 1] * pair[NOW_Y] + turn[2, 2], 0.05)
        x = (turn[0, 0] * pair[NOW_X] + turn[0, 1] * pair[NOW_Y] + turn[0, 2]) / z
        y = (turn[1, 0] * pair[NOW_X] + turn[1, 1] * pair[NOW_Y] + turn[1, 2]) / z
        away_x, away_y = pair[THEN_X] * travel[2] - travel[0], pair[THEN_Y] * travel[2] - travel[1]
        xx, xy, yy = pair[WEIGHT_XX], pair[WEIGHT_XY], pair[WEIGHT_YY]
        pull_x, pull_y = xx * away_x + xy * away_y, xy * away_x + yy * away_y
        prior_weight = 1 / (pair[PRIOR_SIGMA] ** 2 + 1e-14)
        variance = 1 / (pull_x * away_x + pull_y * away_y + prior_weight)
        off_x, off_y = x - pair[THEN_X], y - pair[THEN_Y]
        free_slide = (pull_x * off_x + pull_y * off_y + prior_weight * pair[PRIOR_SLIDE]) * variance
        slide = max(free_slide, 0.0)  # nothing is further than infinity
        off_x, off_y = off_x - slide * away_x, off_y - slide * away_y
        force_x, force_y = xx * off_x + xy * off_y, xy * off_x + yy * off_y
        misfit = off_x * force_x + off_y * force_y + prior_weight * (slide - pair[PRIOR_SLIDE]) ** 2
        pair[SLIDE], pair[SLIDE_SIGMA], pair[MISFIT] = slide, np.sqrt(variance), misfit
        pair[PARALLAX] = slide * norm(away_x, away_y)
        cost += misfit / (misfit + OUTLIER_MISFIT)
        weight = 1 / (1 + misfit / OUTLIER_MISFIT / leniency) ** 2
        if free_slide > 0:
            xx, xy, yy = xx - pull_x**2 * variance, xy - pull_x * pull_y * variance, yy - pull_y**2 * variance
        by_x[0], by_x[1], by_x[2], by_y[0], by_y[1], by_y[2] = -x * y, 1 + x * x, -y, -1 - y * y, x * y, x
        for k in range(2):
            by_x[3 + k] = slide * (tangents[k, 0] - pair[THEN_X] * tangents[k, 2])
            by_y[3 + k] = slide * (tangents[k, 1] - pair[THEN_Y] * tangents[k, 2])
        for j in range(_UNKNOWNS):
            gradient[j] -= weight * (by_x[j] * force_x + by_y[j] * force_y)
            along_x, along_y = weight * (xx * by_x[j] + xy * by_y[j]), weight * (xy * by_x[j] + yy * by_y[j])
            for k in range(_UNKNOWNS):
                normal[j, k] += along_x * by_x[k] + along_y * by_y[k]
    return cost


@inner_kernel
def _fill_tangents(direction: np.ndarray, tangents: np.ndarray) -> None:
    x, y, z = direction
    sign = 1.0 if z >= 0 else -1.0
    a = -1 / (sign + z)
    tangents[0, 0], tangents[0, 1], tangents[0, 2] = 1 + sign * x * x * a, sign * x * y * a, -sign * x
    tangents[1, 0], tangents[1, 1], tangents[1, 2] = x * y * a, sign + y * y * a, -y


@inner_kernel
def _turn_on(rotation: np.ndarray, x: float, y: float, z: float) -> None:
    """Add a small turn in place, by Cayley's formula, which keeps it a rotation."""
    scale = 1 / (1 + (x * x + y * y + z * z) / 4)
    for k in range(3):
        a, b, c = rotation[0, k], rotation[1, k], rotation[2, k]
        u, v, w = y * c - z * b, z * a - x * c, x * b - y * a
        rotation[0, k] = a + scale * (u + (y * w - z * v) / 2)
        rotation[1, k] = b + scale * (v + (z * u - x * w) / 2)
        rotation[2, k] = c + scale * (w + (x * v - y * u) / 2)


@inner_kernel
def invert(matrix: np.ndarray) -> None:
    """A small positive definite matrix, in place. numba's own linear algebra would need SciPy."""
    for pivot in range(len(matrix)):
        scale = 1 / max(matrix[pivot, pivot], 1e-12)
        matrix[pivot, pivot] = 1
        for k in range(len(matrix)):
            matrix[pivot, k] *= scale
        for row in range(len(matrix)):
            if row != pivot:
                factor, matrix[row, pivot] = matrix[row, pivot], 0
                for k in range(len(matrix)):
                    matrix[row, k] -= factor * matrix[pivot, k]
