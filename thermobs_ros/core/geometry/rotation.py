"""Axes and angles. Body axes are REP-103 (x forward, y left, z up); optical axes are x right, y down, z forward."""

import math
from functools import lru_cache

import cv2
import numpy as np

_BODY_FROM_OPTICAL = np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]])


@lru_cache(maxsize=16)
def camera_rotation(yaw_rad: float, pitch_rad: float, roll_rad: float) -> np.ndarray:
    """Takes optical axes to body axes, for a camera turned right, then up, then right side down."""
    cy, cp, cr = math.cos(yaw_rad), math.cos(pitch_rad), math.cos(roll_rad)
    sy, sp, sr = math.sin(yaw_rad), math.sin(pitch_rad), math.sin(roll_rad)
    yaw = np.array([[cy, sy, 0], [-sy, cy, 0], [0, 0, 1]])
    pitch = np.array([[cp, 0, -sp], [0, 1, 0], [sp, 0, cp]])
    roll = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    rotation = yaw @ pitch @ roll @ _BODY_FROM_OPTICAL
    rotation.flags.writeable = False
    return rotation


def bearing_of(direction: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Azimuth (positive right) and elevation (positive up), in radians, of body vectors (..., 3)."""
    x, y, z = direction[..., 0], direction[..., 1], direction[..., 2]
    return np.arctan2(-y, x), np.arctan2(z, np.hypot(x, y))


def direction_of(azimuth_rad: float, elevation_rad: float) -> np.ndarray:
    level = np.cos(elevation_rad)
    return np.array([level * np.cos(azimuth_rad), -level * np.sin(azimuth_rad), np.sin(elevation_rad)])


def angles_of(body_from_optical: np.ndarray) -> tuple[float, float, float]:
    """The yaw, pitch and roll that `camera_rotation` would need."""
    yaw_rad, pitch_rad = map(float, bearing_of(body_from_optical[:, 2]))
    right = camera_rotation(yaw_rad, pitch_rad, 0).T @ body_from_optical[:, 0]
    return yaw_rad, pitch_rad, float(np.arctan2(right[1], right[0]))


@lru_cache(maxsize=16)
def quaternion_rotation(x: float, y: float, z: float, w: float) -> np.ndarray:
    rotation = _from_quaternion(x, y, z, w)
    rotation.flags.writeable = False
    return rotation


def _from_quaternion(x: float, y: float, z: float, w: float) -> np.ndarray:
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)],
        ]
    )


def quaternion_of(rotation: np.ndarray) -> tuple[float, ...]:
    x, y, z = vector_of(rotation).tolist()
    angle_rad = math.hypot(x, y, z)
    scale = math.sin(angle_rad / 2) / angle_rad if angle_rad else 0.0
    return x * scale, y * scale, z * scale, math.cos(angle_rad / 2)


def rotation_by(vector_rad: np.ndarray) -> np.ndarray:
    """OpenCV's would work out its derivatives too."""
    x, y, z = vector_rad.tolist()
    angle_rad = math.hypot(x, y, z)
    scale = math.sin(angle_rad / 2) / angle_rad if angle_rad else 0.0
    return _from_quaternion(x * scale, y * scale, z * scale, math.cos(angle_rad / 2))


def vector_of(rotation: np.ndarray) -> np.ndarray:
    """The axis times the angle."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    twice_cos, twice_sin = xx + yy + zz - 1, math.hypot(zy - yz, xz - zx, yx - xy)
    if twice_cos < 0:  # OpenCV is slower, but copes with half a turn
        return cv2.Rodrigues(rotation)[0][:, 0]
    scale = math.atan2(twice_sin, twice_cos) / twice_sin if twice_sin else 0.0
    return np.array(((zy - yz) * scale, (xz - zx) * scale, (yx - xy) * scale))


def unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(math.hypot(*vector.tolist()), 1e-12)


def angle_between(a: np.ndarray, b: np.ndarray) -> float:
    """Of two unit vectors."""
    return math.acos(min(max(float(a @ b), -1.0), 1.0))
