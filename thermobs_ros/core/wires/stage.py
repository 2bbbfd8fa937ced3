"""The wire stage: finds curves in every Nth frame, judges them, and confirms those that last and hang clear."""

import math

import numpy as np

from thermobs_ros.core.data import PosedFrame
from thermobs_ros.core.ego.state import Ego, lens_of
from thermobs_ros.core.ego.upright import lean_rad_of
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.networks import Network
from thermobs_ros.core.wires.curves import FULL, ON_AXIS_PX, QUICK, Curve, find_curves
from thermobs_ros.core.wires.data import Wires
from thermobs_ros.core.wires.params import WireParams
from thermobs_ros.core.wires.rows import DOUBT, FIELDS, ID, WIDTH_PX, points_of
from thermobs_ros.core.wires.track import WireTrack
from thermobs_ros.core.wires.tracker import WireTracker
from thermobs_ros.core.wires.verdict import convincing, judge

_KEEPING_SHARE = 0.4  # of `min_score`: a poorer sighting still keeps its track alive
_SKY_PRIORITY, _STRIPE_PRIORITY = 2.0, 0.3
_LOWEST_SKY_RAD = math.radians(-1)


class WireFinder:
    def __init__(self, params: WireParams, network: Network) -> None:
        self._params, self._network = params, network
        self._tracker, self._searches = WireTracker(params), 0

    def step(self, frame: PosedFrame) -> Wires:
        info, ego, image = frame.info, frame.ego, frame.counts
        params, lens = self._params, lens_of(info)
        effort, self._searches = FULL if params.search == "full" else QUICK, self._searches + 1
        curves = _by_priority(find_curves(image, info.quantum_counts, effort, self._searches), ego, lens)
        least = params.min_score * (1 if params.hits == 1 else _KEEPING_SHARE)
        sightings = judge(curves, self._network, effort, lean_rad_of(ego.up), least)
        if params.hits == 1 and not convincing(sightings, info.size_px):
            sightings = []
        confirmed = self._tracker.step(sightings, image, info, ego)
        rows = np.array([_row_of(track, info, ego) for track in confirmed]).reshape(-1, FIELDS)
        return Wires(info, rows, ego)


def _by_priority(curves: list[Curve], ego: Ego, lens: Calibration) -> list[Curve]:
    """Busy ground and row noise make more curves than the network has time for."""
    if not curves:
        return curves
    middles = lens.to_plane(
        np.array([curve.points[len(curve.points) // 2] for curve in curves]) * [[curve.scale] for curve in curves]
    )
    is_high = middles @ ego.up[:2] + ego.up[2] > _LOWEST_SKY_RAD
    weights = np.where(is_high, _SKY_PRIORITY, 1) * [
        curve.strength * (_STRIPE_PRIORITY if curve.off_axis_px < ON_AXIS_PX else 1) for curve in curves
    ]
    return [curves[index] for index in np.argsort(-weights).tolist()]


def _row_of(track: WireTrack, info: FrameInfo, ego: Ego) -> np.ndarray:
    row, sighting = np.zeros((1, FIELDS)), track.sighting
    is_coasting = track.marks[-1].time_s < info.time_s
    row[0, ID : WIDTH_PX + 1] = track.id, track.span, sighting.score, is_coasting, sighting.curve.scale
    rays, is_ranged = track.seen_from(ego, track.nearness) @ ego.rotation.T, track.nearness.any()
    row[0, DOUBT] = track.doubt if is_ranged else math.inf
    points_of(row)[0] = rays / (track.nearness[:, None] if is_ranged else 1)
    return row[0]
