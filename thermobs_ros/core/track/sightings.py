"""A track's past sightings, in the pose's axes, and how they look along its present line of sight."""

import numpy as np

from thermobs_ros.core.arrays import dot
from thermobs_ros.core.kernel import inner_kernel

MOST_SIGHTINGS = 32
# PLACE, TOP and BASE start three columns each. FLUX is the width times the contrast.
TIME_S, DRIFT_RAD, PLACE, TOP, BASE, WIDTH_RAD, FLUX, IS_TOP_CUT, IS_BASE_CUT = 0, 1, 2, 5, 8, 11, 12, 13, 14
SIGHTING_FIELDS = 15
# Along the level line of sight: where the camera was, and the ends' slopes to the left and up.
BEHIND, TO_LEFT, ABOVE, TOP_LEFT, TOP_UP, BASE_LEFT, BASE_UP, TURN_DOUBT, IS_USABLE = range(9)
VIEW_FIELDS = 9
_WINDOW_S = 8.0
_LEAST_COSINE = 0.3  # older lines of sight, too far round from the present one, are left out
_STEEPEST_SINE = 0.85


@inner_kernel
def make_room(sightings: np.ndarray, count: int, now_s: float) -> int:
    """Drop the oldest if it is stale, or else, when full, the one that leaves the smallest gap. Returns the count."""
    dropped = 0
    if not count or now_s - sightings[0, TIME_S] <= _WINDOW_S:
        if count < MOST_SIGHTINGS:
            return count
        least_s = _WINDOW_S + 1
        for row in range(1, count - 1):
            gap_s = sightings[row + 1, TIME_S] - sightings[row - 1, TIME_S]
            if gap_s < least_s:
                least_s, dropped = gap_s, row
    return dropped + drop_oldest(sightings[dropped:count], 1)


@inner_kernel
def drop_oldest(sightings: np.ndarray, count: int) -> int:
    """Returns how many are left."""
    for row in range(len(sightings) - count):
        for field in range(SIGHTING_FIELDS):
            sightings[row, field] = sightings[row + count, field]
    return len(sightings) - count


@inner_kernel
def sight_axes(ray: np.ndarray, up: np.ndarray, axes: np.ndarray) -> None:
    """Fill `axes` with ahead, left and up. An upright thing is equally far ahead all along it."""
    sine = dot(ray, up) / np.sqrt(dot(ray, ray))
    kept = min(_STEEPEST_SINE / (abs(sine) + 1e-9), 1.0) ** 16  # straight down, no level direction leads to it
    for k in range(3):
        axes[0, k] = ray[k] - kept * dot(ray, up) * up[k]
    size = np.sqrt(dot(axes[0], axes[0]))
    for k in range(3):
        axes[0, k] /= size
    for row, (a, b) in enumerate(((up, axes[0]), (axes[0], axes[1])), 1):
        x, y, z = a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
        size = np.sqrt(x * x + y * y + z * z) + 1e-12
        axes[row, 0], axes[row, 1], axes[row, 2] = x / size, y / size, z / size


@inner_kernel
def fill_views(sightings: np.ndarray, axes: np.ndarray, views: np.ndarray) -> None:
    """A row for each sighting. The last is the present one."""
    now = sightings[-1]
    for index, sighting in enumerate(sightings):
        view = views[index]
        view[:] = 0
        for axis in range(3):
            view[BEHIND + axis] = dot(axes[axis], now[PLACE:]) - dot(axes[axis], sighting[PLACE:])
        top_ahead, base_ahead = dot(axes[0], sighting[TOP:]), dot(axes[0], sighting[BASE:])
        view[TURN_DOUBT] = now[DRIFT_RAD] - sighting[DRIFT_RAD]
        if min(top_ahead, base_ahead) > _LEAST_COSINE:
            view[TOP_LEFT], view[TOP_UP] = (
                dot(axes[1], sighting[TOP:]) / top_ahead,
                dot(axes[2], sighting[TOP:]) / top_ahead,
            )
            view[BASE_LEFT] = dot(axes[1], sighting[BASE:]) / base_ahead
            view[BASE_UP] = dot(axes[2], sighting[BASE:]) / base_ahead
            view[IS_USABLE] = view[TOP_UP] > view[BASE_UP] + 1e-4
