"""Moves tracks from one view to the next, each as its depth demands."""

import numpy as np

from thermobs_ros.core.arrays import dot, norm
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.kernel import kernel
from thermobs_ros.core.track.rows import DOUBT_PX, INVERSE, INVERSE_SIGMA, SLIDE, UNSEEN_S, LevelView
from thermobs_ros.core.track.sightings import sight_axes

_DEPTH_DOUBT = 0.08  # at least, as a share: a pole may sway, and the speed may be a little out
_UNAIDED_DEPTH_DOUBT = 0.2  # the speed is then taken as steady
_WANDER_PX_PER_S = 2.0
_MOST_NEARING = 0.6  # of the distance, in one step
_BLUR_PX = 1.5


@kernel
def predict(tracks: np.ndarray, before: LevelView, after: LevelView) -> None:
    """In place."""
    step, turn = np.empty(3), np.empty((3, 3))
    for j in range(3):
        step[j] = dot(before.rotation[:, j], after.position) - dot(before.rotation[:, j], before.position)
        for k in range(3):
            turn[j, k] = dot(after.rotation[:, j], before.rotation[:, k])
    gap_s, length = after.time_s - before.time_s, np.sqrt(dot(step, step))
    ray, moved, axes = np.ones(3), np.empty(3), np.empty((3, 3))
    depth_doubt = _DEPTH_DOUBT if after.is_metric else _UNAIDED_DEPTH_DOUBT
    for track in tracks:
        ray[0], ray[1] = (
            (track[TOP_X] + track[BASE_X]) / 2 / before.focal_px,
            (track[TOP_Y] + track[BASE_Y]) / 2 / before.focal_px,
        )
        sight_axes(ray, before.up, axes)
        ahead, aside = dot(axes[0], step), dot(axes[1], step)
        most = _MOST_NEARING / max(ahead, 1e-9)
        inverse = min(track[INVERSE], most)
        nearer = min(inverse + norm(track[INVERSE_SIGMA], depth_doubt * inverse), 1.2 * most)
        for x, y in ((TOP_X, TOP_Y), (BASE_X, BASE_Y)):
            ray[0], ray[1] = track[x] / before.focal_px, track[y] / before.focal_px
            for sign, tried in ((1, nearer), (-1, inverse)):
                for k in range(3):
                    moved[k] = ray[k] - tried * dot(axes[0], ray) * step[k]
                scale = after.focal_px / max(dot(turn[2], moved), 0.05)  # what is behind lands far outside the frame
                track[x], track[y] = dot(turn[0], moved) * scale, dot(turn[1], moved) * scale
                track[SLIDE + x] += sign * track[x]
                track[SLIDE + y] += sign * track[y]
        growth = 1 / norm(1 - inverse * ahead, inverse * aside)
        track[INVERSE], track[INVERSE_SIGMA] = inverse * growth, track[INVERSE_SIGMA] * growth**2
        track[WIDTH] += max(track[WIDTH] - _BLUR_PX, 0) * (growth - 1)
        off_course_rad = abs(inverse) * length * after.travel_sigma_rad
        track[DOUBT_PX] += (
            after.focal_px * (after.drift_rad - before.drift_rad + off_course_rad) + _WANDER_PX_PER_S * gap_s
        )
        track[UNSEEN_S] += gap_s
