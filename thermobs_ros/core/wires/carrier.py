"""Adds the newest wires to each frame's detections, carried there by the camera's motion. It never waits."""

import math
from dataclasses import replace

import numpy as np

from thermobs_ros.core.data import UPRIGHT, Detections
from thermobs_ros.core.ego.state import lens_of
from thermobs_ros.core.geometry.lines import BASE_Y, TOP_X, WIDTH
from thermobs_ros.core.status import Reason
from thermobs_ros.core.wires.data import COAST_S, Wires
from thermobs_ros.core.wires.params import WireParams
from thermobs_ros.core.wires.polylines import offsets_from
from thermobs_ros.core.wires.rows import DOUBT, IS_COASTING, points_of
from thermobs_ros.core.wires.track import plane_of

_LOST_FRAMES, _LOST_S = 5, 2.0
_WIDEST_POLE_PX = 30.0  # a wider upright is a pylon or a crane, and its wires run across it
_ON_UPRIGHT_PX, _ON_UPRIGHT_SHARE = 3.0, 0.5


class WireCarrier:
    def __init__(self, params: WireParams) -> None:
        self._params = params
        self._unheard_frames, self._unheard_s = 0, 0.0  # counted in fresh frames, since only those are searched
        self._newest: Wires | None = None
        self._is_vetted = False

    def accept(self, wires: Wires) -> None:
        self._unheard_frames, self._unheard_s = 0, 0.0
        self._newest, self._is_vetted = wires if len(wires.rows) else None, False

    def step(self, detections: Detections) -> Detections:
        info, ego, wires = detections.info, detections.ego, self._newest
        if self._params.enabled and info.is_fresh:
            self._unheard_frames, self._unheard_s = self._unheard_frames + 1, self._unheard_s + info.period_s
            interval_s = min(self._params.every_s, self._params.every_n_frames * info.period_s)
            if self._unheard_frames > _LOST_FRAMES and self._unheard_s > interval_s + _LOST_S:
                return replace(detections, info=info.with_reason(Reason.WIRES_LOST))
        if not (wires and ego) or wires.info.epoch != info.epoch or info.time_s - wires.info.time_s > COAST_S:
            return detections
        rows = wires.rows.copy()
        points, is_ranged = points_of(rows), np.isfinite(rows[:, DOUBT]) & (ego.leg == wires.ego.leg)
        rays = (points - is_ranged[:, None, None] * (ego.position - wires.ego.position)) @ ego.rotation
        points[..., :2] = lens_of(info).to_pixels(plane_of(rays).reshape(-1, 2)).reshape(len(rows), -1, 2)
        points[..., 2] = is_ranged[:, None] / np.linalg.norm(rays, axis=2)
        rows[~is_ranged, DOUBT] = math.inf
        rows[:, IS_COASTING] = np.maximum(rows[:, IS_COASTING], not info.is_fresh)
        is_kept = ((points[..., :2] > -1) & (points[..., :2] < info.size_px)).all(axis=2).sum(axis=1) >= 2
        if not self._is_vetted:
            uprights = detections.lines[detections.kinds == UPRIGHT]
            is_kept &= [not _lies_on_upright(pixels, uprights) for pixels in points[..., :2]]
            self._newest, self._is_vetted = replace(wires, rows=wires.rows[is_kept]) if is_kept.any() else None, True
        return replace(detections, wires=rows[is_kept])


def _lies_on_upright(pixels: np.ndarray, uprights: np.ndarray) -> bool:
    """A thin pole looks like a wire, and must not be listed twice."""
    pixels, is_covered = np.ascontiguousarray(pixels), np.zeros(len(pixels), bool)
    for line in uprights:
        offsets, places = offsets_from(line[TOP_X : BASE_Y + 1].reshape(2, 2).astype(float), pixels)
        is_covered |= (np.abs(offsets) < _ON_UPRIGHT_PX + min(line[WIDTH], _WIDEST_POLE_PX) / 2) & (
            np.abs(places - 0.5) < 0.6
        )
    return bool(is_covered.mean() > _ON_UPRIGHT_SHARE)
