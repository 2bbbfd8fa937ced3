"""How far a rotation can be trusted, from odometry, from the corners, or carried on from before."""

import math

UNSEEN_DRIFT_RAD_S, ODOMETRY_DRIFT_RAD_S = math.radians(3.0), math.radians(0.08)
LONGEST_COAST_S = 0.2
_LEAST_DRIFT_RAD_S = math.radians(0.015)
_SIGMA_TO_DRIFT_HZ = 6.0  # measured on real drives: errors of the corners repeat from one keyframe to the next
_ODOMETRY_WALK_RAD = math.radians(0.1)  # in a second
_HELD_BACK_SHARE, _HELD_BACK_TURN_RAD, _TIGHTEST_RAD = 0.03, math.radians(0.2), math.radians(0.003)
_GENTLE_TURN_RAD, _LATE_SHARE = math.radians(1), 0.05
_SUDDEN_TURN_RAD, _SHARPEST_RAD_S2 = math.radians(3), math.radians(600)
_SHORTEST_COAST_S, _COASTING_ERROR_PX, _COASTING_TURN_RAD = 0.05, 0.8, math.radians(2)


def odometry_sigma_rad(turned_rad: float, seconds: float) -> float:
    """The sensor's own pattern stands still and holds the corners back, so in a turn odometry counts for more.

    In a sharp one, a clock that is a little late matters more still.
    """
    steady_rad = _ODOMETRY_WALK_RAD * math.sqrt(seconds) / (1 + (turned_rad / _HELD_BACK_TURN_RAD) ** 2)
    return max(steady_rad, _TIGHTEST_RAD, _LATE_SHARE * (turned_rad - _GENTLE_TURN_RAD))


def guess_sigma_rad(gap_s: float) -> float:
    """Of a turn that is taken to go on as it was."""
    return _SUDDEN_TURN_RAD + UNSEEN_DRIFT_RAD_S * gap_s


def is_heading_reset(unforeseen_rad: float, gap_s: float) -> bool:
    """Whether odometry has turned more abruptly than an aircraft can."""
    return unforeseen_rad > _SUDDEN_TURN_RAD + _SHARPEST_RAD_S2 * gap_s**2


def corner_drift_rad_s(sigma_rad: float, turn_rad_s: float) -> float:
    return _LEAST_DRIFT_RAD_S + _SIGMA_TO_DRIFT_HZ * sigma_rad + _HELD_BACK_SHARE * turn_rad_s


class Coast:
    """How long the pose can be carried on without measuring it in the picture. 0 while the motion is unknown."""

    def __init__(self) -> None:
        self.seconds, self._surprise_px_s2 = 0.0, 0.0
        self.has_jolted = False  # the camera was jolted, or the corners slipped, as at a codec's key frame

    def learn(self, off_px: float, gap_s: float, turn_rad_s: float, was_rate_known: bool) -> None:
        """From how far the last prediction was out. An unforeseen turn grows with the square of the time."""
        self.has_jolted = off_px > _COASTING_ERROR_PX
        if not was_rate_known:  # so the miss says nothing of how steady the turn is
            self.seconds = 0.0
            return
        surprise_px_s2 = off_px / max(gap_s, _SHORTEST_COAST_S) ** 2
        self._surprise_px_s2 = max(surprise_px_s2, self._surprise_px_s2 * math.exp(-gap_s), 1e-6)
        by_surprise_s = math.sqrt(_COASTING_ERROR_PX / self._surprise_px_s2)
        self.seconds = min(by_surprise_s, LONGEST_COAST_S, _COASTING_TURN_RAD / (turn_rad_s + 1e-9))

    def lose_corners(self, is_aided: bool) -> None:
        self.seconds, self.has_jolted = LONGEST_COAST_S / 2 * is_aided, False
