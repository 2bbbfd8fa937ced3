"""The ground plane under some corners of known depth. Its inverse depth is linear in the picture."""

import numpy as np

from thermobs_ros.core.arrays import dot, greatest_first, norm
from thermobs_ros.core.ego.two_view import invert
from thermobs_ros.core.kernel import inner_kernel, kernel

_TRIALS = 40
_ON_PLANE = 0.08  # of the inverse depth
_FEWEST_CORNERS = 7
_MOST_ROLL = 0.3  # a sine
_LEAST_DOUBT = 0.04
_UNDERGROUND_COST = 0.7  # anything may stand on the ground, but nothing is seen through it


@kernel
def fit_ground(
    rays: np.ndarray,
    inverse_depths: np.ndarray,
    sigmas: np.ndarray,
    up: np.ndarray,
    most_tilt_rad: float,
    before: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The plane, as `Ego.ground`, and its doubt. `rays` are (n, 2). Zeros if no plane near level fits."""
    usable = np.flatnonzero(inverse_depths > 3 * sigmas)
    best, best_support, weights = np.zeros(3), float(_FEWEST_CORNERS - 1), np.zeros(len(rays))
    for trial in range(_TRIALS if len(usable) >= _FEWEST_CORNERS else 0):
        weights[:] = 0
        for stride in (7, 11, 23):  # the same triples every time, so that a replay is repeatable
            weights[usable[(trial * stride + stride * stride * (1 + trial // 5)) % len(usable)]] = 1
        plane = _plane(rays, inverse_depths, sigmas, weights, up, most_tilt_rad) if trial else before
        support = _support(rays, inverse_depths, sigmas, plane, weights)
        if support > best_support and _is_level(plane, up, most_tilt_rad):
            best, best_support = plane, support
    if not best.any():
        return best, 1.0
    for _ in range(3):
        _support(rays, inverse_depths, sigmas, best, weights)
        best = _plane(rays, inverse_depths, sigmas, weights, up, most_tilt_rad)
    if not _is_level(best, up, most_tilt_rad):
        return np.zeros(3), 1.0
    # How rough the ground is shows in the corners that miss the plane.
    misses = np.ones(len(usable), np.float32)
    for at, index in enumerate(usable):
        on_plane = best[0] * rays[index, 0] + best[1] * rays[index, 1] + best[2]
        misses[at] = max(abs(inverse_depths[index] - on_plane) - sigmas[index], 0) / inverse_depths[index]
    return best, _LEAST_DOUBT + 1.5 * misses[greatest_first(misses)[(len(misses) - 1) // 2]]


@inner_kernel
def _is_level(plane: np.ndarray, up: np.ndarray, most_tilt_rad: float) -> bool:
    """A camera may look far down without saying so, but a plane that is far over to one side is a wall."""
    size = np.sqrt(dot(plane, plane))
    aside = abs(plane[0] * up[1] - plane[1] * up[0])
    return -dot(plane, up) > np.cos(most_tilt_rad) * size and aside < _MOST_ROLL * size


@inner_kernel
def _support(
    rays: np.ndarray, inverse_depths: np.ndarray, sigmas: np.ndarray, plane: np.ndarray, weights: np.ndarray
) -> float:
    support = 0.0
    for index in range(len(rays)):
        on_plane = plane[0] * rays[index, 0] + plane[1] * rays[index, 1] + plane[2]
        off = (inverse_depths[index] - on_plane) / norm(1.5 * sigmas[index], _ON_PLANE * on_plane)
        weights[index] = (on_plane > 0) / (1 + off * off) ** 2
        support += weights[index] * (on_plane > 3 * sigmas[index]) - _UNDERGROUND_COST * (off < -3)
    return support


@kernel
def _plane(
    rays: np.ndarray,
    inverse_depths: np.ndarray,
    sigmas: np.ndarray,
    weights: np.ndarray,
    up: np.ndarray,
    most_tilt_rad: float,
) -> np.ndarray:
    """Weighted least squares, drawn weakly towards level."""
    normal, sums, nearest = np.zeros((3, 3)), np.zeros(3), 1e-9
    for index in range(len(weights)):
        if not weights[index]:
            continue
        ray = (rays[index, 0], rays[index, 1], 1.0)
        weight = weights[index] / (sigmas[index] ** 2 + (_LEAST_DOUBT * inverse_depths[index]) ** 2)
        nearest = max(nearest, weights[index] * inverse_depths[index])
        for j in range(3):
            sums[j] += weight * ray[j] * inverse_depths[index]
            for k in range(3):
                normal[j, k] += weight * ray[j] * ray[k]
    for j in range(3):
        for k in range(3):
            normal[j, k] += ((j == k) * 1.001 - up[j] * up[k]) / (3 * nearest * most_tilt_rad) ** 2
    invert(normal)
    return np.array((dot(normal[0], sums), dot(normal[1], sums), dot(normal[2], sums)))
