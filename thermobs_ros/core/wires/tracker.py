"""Follows wires from search to search, and gathers what confirms one."""

import math
from collections.abc import Sequence
from itertools import count

import numpy as np

from thermobs_ros.core.ego.state import Ego, lens_of
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.wires.backdrop import sky_share
from thermobs_ros.core.wires.data import COAST_S
from thermobs_ros.core.wires.matching import match, spans_of
from thermobs_ros.core.wires.params import WireParams
from thermobs_ros.core.wires.polylines import offsets_from
from thermobs_ros.core.wires.ranging import range_span
from thermobs_ros.core.wires.rows import POINTS
from thermobs_ros.core.wires.sliding import slides_behind_px
from thermobs_ros.core.wires.track import Mark, WireTrack, plane_of
from thermobs_ros.core.wires.verdict import Sighting

_UNCONFIRMED_MISSES = 3  # a short wire lies in the searched bands in only one search of four
_SHORTEST_SHARE = 0.12  # of the picture's width; in flight, shorter lines are mostly parts of something else
_STEEPEST_COSINE = math.cos(math.radians(12))  # of the angle to the vertical. A steeper line is an upright.
_MOST_TESTS = 4  # of backdrops, in one search
_SKY_POINTS = [2, 5, 8, 11, 14]
_CLEAR_PX = 24  # well above the horizon, only so much of the sky need be open
_STRIPE_MOVE_PX, _STRIPE_TILT_PX = 5.0, 2.5
_STUCK_PX, _TURNED_PX, _STUCK_SEARCHES = 0.4, 1.5, 2


class WireTracker:
    def __init__(self, params: WireParams) -> None:
        self._params, self._new_id = params, count(1).__next__
        self._tracks: list[WireTrack] = []
        self._epoch: int | None = None
        self._leg, self._image, self._time_s = 0, np.empty(0), -math.inf

    def step(self, sightings: Sequence[Sighting], image: np.ndarray, info: FrameInfo, ego: Ego) -> list[WireTrack]:
        """The confirmed wires."""
        if info.epoch != self._epoch:
            self._epoch, self._tracks = info.epoch, []
        for track in self._tracks if ego.leg != self._leg else ():
            track.nearness, track.doubt, track.last_nearness = np.zeros(POINTS), math.inf, None
        params, lens = self._params, lens_of(info)
        self._tracks = [track for track in self._tracks if info.time_s - track.marks[-1].time_s <= COAST_S]
        pairs, spares = match(self._tracks, sightings, ego, lens)
        is_hit = {track: self._is_hit(sighting, ego, lens) for track, sighting, _ in pairs}
        tests = 0
        for track, sighting, nearness in sorted(pairs, key=lambda pair: -pair[1].score * pair[1].length_px):
            track.stuck_searches = max(track.stuck_searches + _stuckness(track, sighting, ego, lens), 0)
            if is_hit[track] and not track.is_confirmed and tests < _MOST_TESTS:
                self._test_backdrop(track, sighting, nearness, image, info, ego)
                tests += 1
            track.last_nearness = nearness
            _take(track, sighting, info, ego)
        for sighting in sightings:
            if all(sighting is not other for _, other, _ in pairs) and self._is_hit(sighting, ego, lens):
                self._tracks.append(track := WireTrack(self._new_id(), sighting))
                _take(track, sighting, info, ego)
                is_hit[track] = True
        for track in self._tracks:
            track.hits.append(is_hit.get(track, False))
            is_proved = sum(track.hits) >= params.hits and (
                params.hits == 1 or (track.hangs_clear and track.stripe_px is None)
            )
            track.is_confirmed = (is_proved or track.is_confirmed) and track.stuck_searches < _STUCK_SEARCHES
        self._tracks = [track for track in self._tracks if _is_alive(track) and track not in spares]
        self._leg, self._image, self._time_s = ego.leg, image, info.time_s
        return self._ranged([track for track in self._tracks if track.is_confirmed], info, ego)

    def _is_hit(self, sighting: Sighting, ego: Ego, lens: Calibration) -> bool:
        if self._params.hits == 1:
            return True
        run = sighting.pixels[-1] - sighting.pixels[0]
        up = _ups(lens.to_plane(sighting.pixels[POINTS // 2, None]), ego)[0]
        is_upright = abs(run @ up) > _STEEPEST_COSINE * math.hypot(*run)
        is_long = sighting.length_px >= _SHORTEST_SHARE * lens.size_px[0]
        return sighting.score >= self._params.min_score and is_long and not is_upright

    def _test_backdrop(
        self, track: WireTrack, sighting: Sighting, nearness: float, image: np.ndarray, info: FrameInfo, ego: Ego
    ) -> None:
        lens, points = lens_of(info), sighting.pixels[_SKY_POINTS]
        plane, margin = lens.to_plane(points), 2 * ego.up_sigma_rad
        height = float(np.median(plane @ ego.up[:2] + ego.up[2]))
        clear_px = _CLEAR_PX if height > margin else sum(image.shape)
        share = sky_share(image, points, _ups(plane, ego), clear_px, info.quantum_counts) if height > -margin else 0
        track.has_sky.append(share > 0.5)
        if share <= 0.5 and track.marks[-1].time_s == self._time_s and ego.speed:
            slides_px = slides_behind_px(track, sighting, nearness, self._image, image, ego, lens)
            track.slides_px.extend([float(np.median(slides_px))] if slides_px else [])

    @staticmethod
    def _ranged(confirmed: list[WireTrack], info: FrameInfo, ego: Ego) -> list[WireTrack]:
        for span in spans_of(confirmed, ego):
            for track in span:
                track.span = span[0].id
            if seen := [track for track in span if track.marks[-1].time_s == info.time_s]:
                range_span(seen, ego, lens_of(info).intrinsics_px[0])
        return confirmed


def _is_alive(track: WireTrack) -> bool:
    return any(track.hits if track.is_confirmed else list(track.hits)[-_UNCONFIRMED_MISSES - 1 :])


def _take(track: WireTrack, sighting: Sighting, info: FrameInfo, ego: Ego) -> None:
    rays = np.column_stack([lens_of(info).to_plane(sighting.pixels), np.ones(POINTS)]) @ ego.rotation.T
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    if track.marks and (rays[-1] - rays[0]) @ (track.marks[-1].rays[-1] - track.marks[-1].rays[0]) < 0:
        track.nearness = track.nearness[::-1]  # it was traced from the other end
    stripe_px = track.stripe_px if track.marks else sighting.pixels
    if stripe_px is not None:
        has_kept_place = abs(offsets_from(stripe_px, sighting.pixels)[0][POINTS // 2]) < _STRIPE_MOVE_PX
        track.stripe_px = stripe_px if has_kept_place and sighting.curve.off_axis_px < _STRIPE_TILT_PX else None
    contrast = sighting.curve.contrast if sighting.curve.scale == 1 else math.nan
    track.sighting = sighting
    track.marks.append(Mark(info.time_s, ego, rays, contrast))


def _ups(plane: np.ndarray, ego: Ego) -> np.ndarray:
    """Which way is up at points of the picture."""
    ups = ego.up[:2] - plane * ego.up[2]
    return ups / (np.hypot(*ups.T)[:, None] + 1e-9)


def _stuckness(track: WireTrack, sighting: Sighting, ego: Ego, lens: Calibration) -> int:
    """1 if it kept its pixels while the camera turned, as a bad row, a symbol or a skid does. -1 if it moved."""
    pixels, old = sighting.pixels, track.sighting.pixels
    if np.median(np.abs(offsets_from(pixels, old)[0])) > _STUCK_PX:
        return -1
    turned = lens.to_pixels(plane_of(track.seen_from(ego, 0.0)))
    return int(np.median(np.abs(offsets_from(pixels, turned)[0])) > _TURNED_PX)
