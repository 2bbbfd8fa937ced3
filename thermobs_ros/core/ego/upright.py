"""Which way is up in a picture, where no attitude says so."""

import math

import cv2
import numpy as np

_LEAST_COHERENCE = 0.5
_MOST_FLOWN_BANK_RAD = math.radians(66)  # in a still, such a slope is more likely that of wires
_MOST_STILL_BANK_RAD = math.radians(45)  # further off, it is walls or trunks
_LEAST_BANK_RAD = 0.1  # less is as likely to be a hillside


def lean_rad_of(up: np.ndarray) -> float:
    """How a true vertical leans in the middle of the picture: positive with its base to the right."""
    return math.atan2(-up[0], -up[1])


def levelled(up: np.ndarray, flow_image: np.ndarray, share: float, has_parallax: bool) -> np.ndarray:
    """`up`, rolled by this share of the way to what the picture shows.

    The horizon, and everything on the ground that distance has flattened, lies level.
    """
    across, down = cv2.spatialGradient(cv2.pyrDown(flow_image))
    xx, yy = (cv2.norm(part, cv2.NORM_L2SQR) for part in (across, down))
    twice_xy = cv2.norm(across + down, cv2.NORM_L2SQR) - xx - yy
    lean_rad = lean_rad_of(up)
    off_rad = math.remainder(math.atan2(twice_xy, yy - xx) / 2 - lean_rad, math.pi)
    is_clear = math.hypot(twice_xy, yy - xx) > _LEAST_COHERENCE * (xx + yy)
    most_rad = _MOST_FLOWN_BANK_RAD if has_parallax else _MOST_STILL_BANK_RAD
    if not (is_clear and _LEAST_BANK_RAD < abs(off_rad) < most_rad):
        return up
    lean_rad, level = lean_rad + share * off_rad, math.hypot(up[0], up[1])
    return np.array([-level * math.sin(lean_rad), -level * math.cos(lean_rad), up[2]])
