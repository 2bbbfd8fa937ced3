"""Tracks as rows of a float64 array, and the level view that their lines are in."""

import math
from typing import NamedTuple

import numpy as np

from thermobs_ros.core.ego.state import Ego
from thermobs_ros.core.ego.upright import lean_rad_of
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.geometry.lines import LINE_FIELDS, TOP_X, TOP_Y
from thermobs_ros.core.kernel import kernel

# A line, followed by these. INVERSE is one over the level distance. DOUBT_PX is that of the line's place.
ID, SIGHTINGS, UNSEEN_S, MISSED_FRAMES, MISSED_S, INVERSE, INVERSE_SIGMA, DOUBT_PX = range(LINE_FIELDS, LINE_FIELDS + 8)
# STANDING is the log odds of that. STANCE is what they last proved: 1, or -1 for a line on the ground, or 0.
SLOT, KEPT_SIGHTINGS, STANDING, STANCE, IS_STANDING, IS_SOLID = range(DOUBT_PX + 1, DOUBT_PX + 7)
# Four columns: how much further its ends would have moved since it was seen, were it one sigma nearer.
SLIDE = IS_SOLID + 1
TRACK_FIELDS = SLIDE + 4
_UNTURNED = np.eye(2)
_UNAIDED_SKEW = 2.0  # the picture errs alike from one keyframe to the next, which its own sigma does not show


class LevelView(NamedTuple):
    """An ideal camera, rolled so that up is up, with (0, 0) on its axis. Vectors are in its axes."""

    rotation: np.ndarray  # takes its axes to the pose's
    position: np.ndarray  # in the pose's axes
    up: np.ndarray
    travel: np.ndarray
    ground: np.ndarray
    roll: np.ndarray  # takes normalised coordinates of the real camera to its pixels
    is_ground_streaming: bool
    is_metric: bool
    focal_px: float
    time_s: float
    drift_rad: float
    speed: float
    travel_sigma_rad: float
    up_sigma_rad: float
    ground_doubt: float


def level_view(ego: Ego, lens: Calibration, time_s: float) -> LevelView:
    lean_rad, focal_px = lean_rad_of(ego.up), float(lens.intrinsics_px[0])
    cos, sin = math.cos(lean_rad), math.sin(lean_rad)
    roll = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return LevelView(
        ego.rotation @ roll,
        ego.position,
        ego.up @ roll,
        ego.travel @ roll,
        ego.ground @ roll,
        focal_px * roll[:2, :2],
        bool(ego.is_ground_streaming),
        ego.is_metric,
        focal_px,
        *map(
            float,
            (
                time_s,
                ego.drift_rad,
                ego.speed,
                ego.travel_sigma_rad * (1 if ego.is_metric else _UNAIDED_SKEW),
                ego.up_sigma_rad,
                ego.ground_doubt,
            ),
        ),
    )


def to_level(lines: np.ndarray, view: LevelView, lens: Calibration) -> np.ndarray:
    return _with_ends(lines, lens.to_plane(_ends(lines, _UNTURNED)), view.roll)


def to_picture(lines: np.ndarray, view: LevelView, lens: Calibration) -> np.ndarray:
    return _with_ends(lines, lens.to_pixels(_ends(lines, view.roll.T / view.focal_px**2)), _UNTURNED)


@kernel
def _ends(lines: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """Each line's top and base, (2n, 2), times a 2x2 matrix."""
    ends = np.empty((2 * len(lines), 2))
    for end in range(len(ends)):
        x, y = lines[end // 2, TOP_X + 2 * (end % 2)], lines[end // 2, TOP_Y + 2 * (end % 2)]
        ends[end, 0], ends[end, 1] = x * turn[0, 0] + y * turn[1, 0], x * turn[0, 1] + y * turn[1, 1]
    return ends


@kernel
def _with_ends(lines: np.ndarray, ends: np.ndarray, turn: np.ndarray) -> np.ndarray:
    """The lines, with such ends times a 2x2 matrix in place of their own."""
    moved = np.empty((len(lines), LINE_FIELDS), np.float32)
    for index in range(len(lines)):
        for field in range(LINE_FIELDS):
            moved[index, field] = lines[index, field]
        for end in range(2):
            x, y = ends[2 * index + end, 0], ends[2 * index + end, 1]
            moved[index, TOP_X + 2 * end] = x * turn[0, 0] + y * turn[1, 0]
            moved[index, TOP_Y + 2 * end] = x * turn[0, 1] + y * turn[1, 1]
    return moved
