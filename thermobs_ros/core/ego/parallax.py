"""What the picture's corners say of the camera's motion since the last keyframe."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from thermobs_ros.core.ego import two_view as pair
from thermobs_ros.core.ego.corners import follow, spread_corners, were_close
from thermobs_ros.core.ego.two_view import OUTLIER_MISFIT, PAIR_FIELDS, fit_views
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.geometry.rotation import angle_between, vector_of
from thermobs_ros.core.kernel import inner_kernel, kernel

# A row for each corner. KEY_* hold for the keyframe, and the others for the newest frame. X and Y are normalised.
_COLUMN, _ROW, _X, _Y, _INVERSE_DEPTH, _SIGMA, _KEY_X, _KEY_Y, _KEY_INVERSE_DEPTH, _KEY_SIGMA = range(10)
_XX, _XY, _YY, _MISFIT, _PARALLAX = range(10, 15)  # the first three are the covariance of its flow since the keyframe
_CORNER_FIELDS = 15
_CHAINED_SHARE = 0.8  # of the variance so far: the noise of a frame in the middle of a chain mostly cancels
_FEWEST_CORNERS = 6
_FITTING_MISFIT, _DROPPED_MISFIT = 6.0, 30.0  # squared sigmas
_NOISE_PER_FLOW = 0.008  # a patch that moves far also changes its shape
_DEPTH_DOUBT = 0.25  # from one keyframe to the next, which leaves room for a change of speed
_FREE_SLIDE = 0.3
_FREE_TURN_RAD, _FREE_TRAVEL_RAD = 0.1, 1.0
_SAID_TURN_RAD, _SAID_TURN_SHARE = math.radians(0.04), 0.1
_OTHER_STARTS = np.vstack([np.eye(3), -np.eye(3)])[[0, 2, 3, 4, 5]]  # not down, where flat ground has a false answer
_TIE, _TIE_PER_CORNER = 1.0, 0.04  # of cost
_FAR_RAD = math.radians(10)
# A wrong lens, a rolling shutter or the sensor's own pattern make a little parallax out of a mere turn.
_LEAST_PARALLAX_PX, _PARALLAX_PER_TURN = 1.2, 0.1
_TRAVEL_GAIN = 0.12  # of cost for each corner: depth explains that much more than a turn alone


class _Solution(NamedTuple):
    turn: np.ndarray
    travel: np.ndarray
    turn_sigma_rad: float
    travel_sigma_rad: float
    cost: float


@dataclass(frozen=True)
class Heading:
    """What the corners alone say, over a whole keyframe."""

    turn: np.ndarray
    turn_sigma_rad: float
    travel: np.ndarray | None  # None if they show no parallax
    travel_sigma_rad: float
    speed_ratio: float  # to the speed that was assumed; NaN if unknown


@dataclass(frozen=True)
class Fit:
    corners: np.ndarray
    turn: np.ndarray
    sigma_rad: float
    fitting_share: float  # of the corners that were looked for


class Parallax:
    """Motions are a rotation from the newest optical axes to the earlier ones, and a step in the earlier ones."""

    def __init__(self) -> None:
        self._corners = np.empty((0, _CORNER_FIELDS))
        self._pairs = np.empty((0, PAIR_FIELDS))
        self._image = np.empty((0, 0), np.uint8)
        self._key_count, self._pixel_rad = 0, 1.0
        self._were_close = False  # the last guesses, and no corner of unknown depth has come since
        self.typical_inverse_depth = 0.0

    @property
    def surviving_share(self) -> float:
        return len(self._corners) / max(self._key_count, 1)

    @property
    def parallax_px(self) -> float:
        """Of the nearer corners, in the flow image."""
        slid = np.sort(self._corners[:, _PARALLAX])
        return float(slid[len(slid) * 3 // 4]) / self._pixel_rad if len(slid) else 0.0

    def depths(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each corner's ray, inverse depth and the sigma of that."""
        corners = self._corners[self._corners[:, _MISFIT] < _FITTING_MISFIT]
        return corners[:, _X : _Y + 1].copy(), corners[:, _INVERSE_DEPTH].copy(), corners[:, _SIGMA].copy()

    def rescale(self, ratio: float) -> None:
        """Lengths are now counted as so many times larger."""
        self._corners[:, [_INVERSE_DEPTH, _SIGMA, _KEY_INVERSE_DEPTH, _KEY_SIGMA]] /= ratio

    def start_keyframe(
        self, image: np.ndarray, lens: Calibration, shrink: int, ground: np.ndarray, spread: float
    ) -> None:
        """New corners are expected on the ground, give or take `spread` of inverse depth."""
        kept = self._corners[self._corners[:, _MISFIT] < _DROPPED_MISFIT]
        is_kept, places_px = spread_corners(image, kept[:, : _ROW + 1].copy())
        fresh = np.zeros((len(places_px), _CORNER_FIELDS))
        fresh[:, : _ROW + 1] = places_px
        fresh[:, _X : _Y + 1] = lens.to_plane(fresh[:, : _ROW + 1] * shrink + (shrink - 1) / 2)
        fresh[:, _INVERSE_DEPTH] = np.maximum(fresh[:, _X : _Y + 1] @ ground[:2] + ground[2], 0)
        fresh[:, _SIGMA] = spread
        self.typical_inverse_depth = float(np.sort(kept[:, _INVERSE_DEPTH])[len(kept) // 2]) if len(kept) else 0.0
        corners = self._corners = np.vstack([kept[is_kept], fresh])
        corners[:, _SIGMA] = np.hypot(corners[:, _SIGMA], _DEPTH_DOUBT * corners[:, _INVERSE_DEPTH] + 0.1 * spread)
        corners[:, _KEY_X : _KEY_SIGMA + 1], corners[:, _XX:] = corners[:, _X : _SIGMA + 1], 0
        self._image, self._key_count, self._pixel_rad = image, len(corners), shrink / lens.intrinsics_px[0]
        self._were_close = False

    def follow(
        self, image: np.ndarray, lens: Calibration, shrink: int, turn: np.ndarray, step: np.ndarray
    ) -> np.ndarray:
        """The corners in the next image, looked for where this motion since the last image would put them."""
        corners = self._corners
        if len(corners) < _FEWEST_CORNERS:
            return corners[:0]
        offset_px, places_px = (shrink - 1) / 2, corners[:, : _ROW + 1].astype(np.float32)
        guesses_px = (lens.to_pixels(_moved(corners, turn, step)) - offset_px) / shrink
        for are_close in (True, False) if self._were_close else (False,):
            moved_px, covariances = follow(self._image, image, places_px, guesses_px, are_close)
            self._were_close = were_close(guesses_px, moved_px, covariances)
            if self._were_close:
                break
        is_found = covariances[:, 0] > 0
        corners, moved_px = corners[is_found], moved_px[is_found]
        corners[:, : _ROW + 1] = moved_px
        corners[:, _X : _Y + 1] = lens.to_plane(corners[:, : _ROW + 1] * shrink + offset_px)
        corners[:, _XX : _YY + 1] = (
            _CHAINED_SHARE * corners[:, _XX : _YY + 1] + covariances[is_found] * self._pixel_rad**2
        )
        return corners

    def fit(self, corners: np.ndarray, turn: np.ndarray, chord: np.ndarray, sigmas_rad: tuple[float, float]) -> Fit:
        """The rotation since the keyframe, given priors for that and for the direction of the travel `chord`."""
        if len(corners) < _FEWEST_CORNERS:
            return Fit(corners, turn, sigmas_rad[0], 0.0)
        length = math.hypot(*chord)
        prior = turn, chord / length if length else _OTHER_STARTS[1]
        pairs = _pairs_of(corners, prior[1][2], length)
        turn, _, sigma_rad, _, _ = fit_views(pairs, prior, prior, sigmas_rad, 5)
        fitting = _absorb(corners, pairs, turn, length)
        return Fit(corners, turn, sigma_rad, fitting / len(self._corners) if fitting >= _FEWEST_CORNERS else 0.0)

    def adopt(self, heading: Heading, length: float) -> None:
        """Take the depths that the last `heading` found."""
        _absorb(self._corners, self._pairs, heading.turn, length)

    def accept(self, image: np.ndarray, corners: np.ndarray) -> None:
        self._image, self._corners = image, corners

    def heading(
        self, turn: np.ndarray, said_turn: np.ndarray | None, start: np.ndarray, length: float
    ) -> Heading | None:
        """With next to no priors, so that it can check them. Odometry's turn, and `start`, win a near tie."""
        if len(self._corners) < 2 * _FEWEST_CORNERS:
            return None
        pairs = self._pairs = _pairs_of(self._corners, start[2], length)
        expected, expected_sigma = pairs[:, pair.PRIOR_SLIDE].copy(), self._corners[:, _KEY_SIGMA] * length
        tie = _TIE + _TIE_PER_CORNER * len(pairs)

        def fitted(turn: np.ndarray, travel: np.ndarray, turn_rad: float, travel_rad: float) -> _Solution:
            return _Solution(*fit_views(pairs, (turn, travel), (turn, travel), (turn_rad, travel_rad), 7))

        pairs[:, pair.PRIOR_SLIDE], pairs[:, pair.PRIOR_SIGMA] = 0, 0
        still = fitted(turn, start, _FREE_TURN_RAD, _FREE_TRAVEL_RAD)
        pairs[:, pair.PRIOR_SIGMA] = _FREE_SLIDE
        best = fitted(turn, start, _FREE_TURN_RAD, _FREE_TRAVEL_RAD)
        for other in _OTHER_STARTS:
            rival = fitted(turn, other, _FREE_TURN_RAD, _FREE_TRAVEL_RAD)
            best = rival if rival.cost < best.cost - tie else best
        turn_prior_rad = _FREE_TURN_RAD
        if said_turn is not None:
            said_rad = _SAID_TURN_RAD + _SAID_TURN_SHARE * math.hypot(*vector_of(said_turn))
            aided = min((fitted(said_turn, one, said_rad, _FREE_TRAVEL_RAD) for one in (start, best.travel)), key=_cost)
            if aided.cost < best.cost + tie:
                best, turn, turn_prior_rad = aided, said_turn, said_rad
        held = fitted(turn, start, turn_prior_rad, 1e-4)
        fit_views(pairs, best[:2], best[:2], (turn_prior_rad, _FREE_TRAVEL_RAD), 0)  # leaves its slides in `pairs`
        is_fitting = pairs[:, pair.MISFIT] < _FITTING_MISFIT
        if is_fitting.mean() < 0.5:
            return None
        is_known = (
            is_fitting
            & (expected > 2 * expected_sigma)
            & (expected + pairs[:, pair.SLIDE] > 16 * pairs[:, pair.SLIDE_SIGMA])
        )
        ratio = float(np.median(pairs[is_known, pair.SLIDE] / expected[is_known])) if is_known.sum() >= 4 else math.nan
        slid = np.sort(pairs[is_fitting & (pairs[:, pair.SLIDE_SIGMA] < _FREE_SLIDE / 10), pair.PARALLAX])
        spread_rad = slid[len(slid) * 7 // 8] - slid[len(slid) // 8] if len(slid) >= 2 * _FEWEST_CORNERS else 0.0
        least_rad = _LEAST_PARALLAX_PX * self._pixel_rad + _PARALLAX_PER_TURN * math.hypot(*vector_of(still.turn)[:2])
        if spread_rad < least_rad or still.cost - best.cost < _TRAVEL_GAIN * len(pairs) + tie:
            return Heading(best.turn if turn is said_turn else still.turn, still.turn_sigma_rad, None, math.pi, ratio)
        # Far from `start`, a few corners on edges or on traffic can make a minimum that looks sharp.
        off_rad = angle_between(start, best.travel)
        certainty = OUTLIER_MISFIT * max(held.cost - best.cost - tie * min(off_rad / _FAR_RAD, 1), 0)
        sigma_rad = max(best.travel_sigma_rad, off_rad / math.sqrt(1 + certainty))
        return Heading(best.turn, best.turn_sigma_rad, best.travel, sigma_rad, ratio)


def _cost(solution: _Solution) -> float:
    return solution.cost


@kernel
def _moved(corners: np.ndarray, turn: np.ndarray, step: np.ndarray) -> np.ndarray:
    plane = np.empty((len(corners), 2))
    for index, corner in enumerate(corners):
        inverse = corner[_INVERSE_DEPTH]
        x, y, z = corner[_X] - inverse * step[0], corner[_Y] - inverse * step[1], max(1 - inverse * step[2], 0.3)
        depth = max(x * turn[0, 2] + y * turn[1, 2] + z * turn[2, 2], 0.1)
        for axis in range(2):
            plane[index, axis] = (x * turn[0, axis] + y * turn[1, axis] + z * turn[2, axis]) / depth
    return plane


@kernel
def _pairs_of(corners: np.ndarray, forward: float, length: float) -> np.ndarray:
    pairs = np.zeros((len(corners), PAIR_FIELDS))
    for index, corner in enumerate(corners):
        row = pairs[index]
        row[pair.THEN_X], row[pair.THEN_Y] = corner[_KEY_X], corner[_KEY_Y]
        row[pair.NOW_X], row[pair.NOW_Y] = corner[_X], corner[_Y]
        warp = (_NOISE_PER_FLOW * corner[_PARALLAX]) ** 2
        xx, xy, yy = corner[_XX] + warp, corner[_XY], corner[_YY] + warp
        scale = 1 / (xx * yy - xy * xy)
        row[pair.WEIGHT_XX], row[pair.WEIGHT_XY], row[pair.WEIGHT_YY] = yy * scale, -xy * scale, xx * scale
        nearing = length / max(1 - corner[_KEY_INVERSE_DEPTH] * length * forward, 0.3)
        row[pair.PRIOR_SLIDE], row[pair.PRIOR_SIGMA] = (
            corner[_KEY_INVERSE_DEPTH] * nearing,
            corner[_KEY_SIGMA] * nearing,
        )
    return pairs


@inner_kernel
def _absorb(corners: np.ndarray, pairs: np.ndarray, turn: np.ndarray, length: float) -> int:
    """Take each corner's depth from the fit, and count those that fit."""
    fitting = 0
    for index, corner in enumerate(corners):
        row = pairs[index]
        corner[_MISFIT], corner[_PARALLAX] = row[pair.MISFIT], row[pair.PARALLAX]
        fitting += row[pair.MISFIT] < _FITTING_MISFIT
        if length > 1e-6:
            scale = (turn[2, 0] * corner[_X] + turn[2, 1] * corner[_Y] + turn[2, 2]) / length
            corner[_INVERSE_DEPTH], corner[_SIGMA] = row[pair.SLIDE] * scale, row[pair.SLIDE_SIGMA] * scale
    return fitting
