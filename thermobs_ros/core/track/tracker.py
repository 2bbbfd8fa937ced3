"""The tracking stage: gives each line an id that lasts from frame to frame, and a depth."""

import numpy as np

from thermobs_ros.core.arrays import norm
from thermobs_ros.core.candidates.patch_source import PatchSource
from thermobs_ros.core.data import Candidates, TrackPatches, Tracks
from thermobs_ros.core.ego.state import Ego, lens_of
from thermobs_ros.core.ego.upright import lean_rad_of
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.geometry.lines import BASE_X, CONTRAST, LINE_FIELDS, STRENGTH, TOP_X, clip_to_frame, cut_ends
from thermobs_ros.core.kernel import kernel
from thermobs_ros.core.paper.tracking import iou_costs, move_by_farneback
from thermobs_ros.core.status import Reason, Status, status_of
from thermobs_ros.core.track import rows
from thermobs_ros.core.track.association import common_shift_px, match, sideways_costs
from thermobs_ros.core.track.params import TrackerParams
from thermobs_ros.core.track.predict import predict
from thermobs_ros.core.track.rows import TRACK_FIELDS, LevelView, level_view, to_level, to_picture
from thermobs_ros.core.track.sightings import MOST_SIGHTINGS, SIGHTING_FIELDS
from thermobs_ros.core.track.update import absorb

_STRONG_LINE = 8.0
_LOST_SHARE = 0.3  # of the strong tracks; if fewer find their lines, the camera's motion was wrong
_LONG_GAP_PERIODS, _LONG_GAP_S = 2.5, 0.3
_SURE_PX = 5.0  # a coasting track whose place is vaguer than this is kept, but not listed
_SOLID_QUANTA = 4.0  # compression drags fainter streaks along with the scene
_PLAINLY_LYING = -6.0


class Tracker:
    def __init__(self, params: TrackerParams) -> None:
        self._params = params
        self._epoch: int | None = None
        self._next_id, self._leg, self._is_full = 1, 0, False
        self._pasts = np.empty((0, MOST_SIGHTINGS, SIGHTING_FIELDS))
        self.reset()

    def reset(self) -> None:
        self._tracks = np.empty((0, TRACK_FIELDS))
        self._view: LevelView | None = None
        self._ego: Ego | None = None
        self._previous: Candidates | None = None
        self._seeing_s: float | None = None

    def step(self, candidates: Candidates) -> tuple[Tracks, TrackPatches | None]:
        """All live tracks and, in a round, the patches of those seen in this frame."""
        info, ego, patches = candidates.info, candidates.ego, None
        if info.epoch != self._epoch:
            self._epoch = info.epoch
            self.reset()
        lens = lens_of(info)
        view, is_blind = level_view(ego, lens, info.time_s), status_of(info.reasons) == Status.BLIND
        if ego.leg != self._leg:
            self._leg, self._tracks[:, rows.KEPT_SIGHTINGS] = ego.leg, 0
        before, self._ego = self._ego, ego
        self._predict(candidates, view, lens)
        if candidates.is_searched:
            found_share, seen = self._absorb(candidates, view, lens, is_blind)
            if not is_blind and self._has_lost_sight(info, found_share):
                info = info.with_reason(Reason.WARMING_UP)
            if candidates.is_round:
                asked = np.flatnonzero(seen[:, rows.STANDING] > _PLAINLY_LYING)
                ids = seen[asked, rows.ID].astype(np.int64)
                patches = TrackPatches(
                    info,
                    ids,
                    PatchSource(candidates.counts, candidates.lines[asked], lean_rad_of(ego.up)),
                    candidates.lines[asked, STRENGTH],
                    _are_solid(seen[asked], info.quantum_counts),
                )
        lines = self._pruned(info, view, lens)
        tracks, info = self._tracks, info.with_reason(Reason.CANDIDATE_BUDGET_FULL) if self._is_full else info
        unsearched_s = info.time_s - (self._previous or candidates).info.time_s
        is_coasting, is_placed = _placings(tracks, unsearched_s, float(self._params.coast_s), is_blind)
        return Tracks(
            info,
            ids=tracks[:, rows.ID].astype(np.int64),
            lines=lines,
            sightings=tracks[:, rows.SIGHTINGS].astype(np.int64),
            is_coasting=is_coasting,
            is_round=candidates.is_round,
            is_placed=is_placed,
            is_standing=tracks[:, rows.IS_STANDING] > 0,
            is_solid=_are_solid(tracks, info.quantum_counts),
            depths=tracks[:, rows.INVERSE : rows.INVERSE_SIGMA + 1].copy(),
            ego=ego,
            ego_before=before,
            counts=candidates.counts,
        ), patches

    def _predict(self, candidates: Candidates, view: LevelView, lens: Calibration) -> None:
        before, self._view = self._view, view
        if before is None:
            return
        lines = to_picture(self._tracks, before, lens) if self._params.flow == "farneback" else None
        predict(self._tracks, before, view)
        if lines is not None:
            if self._previous and candidates.is_searched:
                move_by_farneback(lines, self._previous.flow_image, candidates.flow_image, candidates.info.size_px)
            self._tracks[:, :LINE_FIELDS] = to_level(lines, view, lens)

    def _absorb(
        self, candidates: Candidates, view: LevelView, lens: Calibration, is_blind: bool
    ) -> tuple[float, np.ndarray]:
        """Take in this frame's lines. Returns the share of strong tracks that found theirs, and each line's track."""
        info, lines = candidates.info, to_level(candidates.lines, view, lens)
        matches, found_share = self._matches(lines)
        if not is_blind:  # a spell of blindness does not use up a track's time
            gap_s = info.time_s - self._previous.info.time_s if self._previous else 0.0
            self._tracks[:, rows.MISSED_FRAMES] += 1
            self._tracks[:, rows.MISSED_S] += min(gap_s, _long_gap_s(info))
        self._previous = candidates
        is_new = np.ones(len(lines), bool)
        is_new[matches[matches >= 0]] = False
        matches = np.concatenate([matches, np.flatnonzero(is_new)])
        self._tracks = np.concatenate([self._tracks, self._new_tracks(int(is_new.sum()))])
        absorb(self._tracks, self._pasts, lines, cut_ends(candidates.lines, *info.size_px), matches, view)
        return found_share, self._tracks[
            np.argsort(matches)[len(matches) - len(lines) :]
        ] if candidates.is_round else self._tracks

    def _matches(self, lines: np.ndarray) -> tuple[np.ndarray, float]:
        tracks, params = self._tracks, self._params
        if params.association == "iou":
            boxes = tracks[:, :LINE_FIELDS].astype(np.float32)
            return match(iou_costs(boxes, lines, params.sideways_gate_px, params.vertical_gate_px)), 1.0
        is_strong = (tracks[:, STRENGTH] > _STRONG_LINE) & (tracks[:, rows.MISSED_FRAMES] == 0)
        matches = match(sideways_costs(tracks, lines, params.sideways_gate_px))
        strong, found = np.count_nonzero(is_strong), np.count_nonzero(is_strong & (matches >= 0))
        if found < _LOST_SHARE * strong and (shift_px := common_shift_px(tracks[is_strong], lines)):
            tracks[:, [TOP_X, BASE_X]] += shift_px
            tracks[:, rows.KEPT_SIGHTINGS] = np.minimum(
                tracks[:, rows.KEPT_SIGHTINGS], MOST_SIGHTINGS * (tracks[:, rows.DOUBT_PX] > abs(shift_px) / 4)
            )
            matches = match(sideways_costs(tracks, lines, params.sideways_gate_px))
            found = np.count_nonzero(is_strong & (matches >= 0))
        return matches, found / strong if strong else 1.0

    def _new_tracks(self, count: int) -> np.ndarray:
        if len(self._pasts) < len(self._tracks) + count:
            self._pasts = np.concatenate([self._pasts, np.empty((len(self._pasts) + count, *self._pasts.shape[1:]))])
        is_free, new = np.ones(len(self._pasts), bool), np.zeros((count, TRACK_FIELDS))
        is_free[self._tracks[:, rows.SLOT].astype(np.int64)] = False
        new[:, rows.SLOT], new[:, rows.ID] = np.flatnonzero(is_free)[:count], np.arange(count) + self._next_id
        self._next_id += count
        return new

    def _has_lost_sight(self, info: FrameInfo, found_share: float) -> bool:
        """Whether a spell without usable frames has just cost the tracks, so that all must be confirmed again."""
        gap_s, self._seeing_s = info.time_s - (self._seeing_s or info.time_s), info.time_s
        if gap_s <= _long_gap_s(info):
            return False
        return gap_s > self._params.blind_coast_s or found_share < 1 - _LOST_SHARE

    def _pruned(self, info: FrameInfo, view: LevelView, lens: Calibration) -> np.ndarray:
        """Drop the tracks that are gone, and give the lines of the rest in the picture's pixels."""
        tracks, params = self._tracks, self._params
        lines, longest_s = to_picture(tracks, view, lens), max(params.blind_coast_s, params.coast_s, 2 * info.period_s)
        kept, self._is_full = _still_followed(tracks, lines, *info.size_px, float(longest_s)), False
        if len(kept) == len(tracks) <= params.max_tracks:
            return lines
        if len(kept) > params.max_tracks:
            missed = tracks[:, rows.MISSED_FRAMES]
            kept = kept[np.argsort(missed[kept], kind="stable")]
            self._is_full, kept = missed[kept[params.max_tracks]] == 0, kept[: params.max_tracks]
        self._tracks = tracks.take(kept, axis=0)
        return lines.take(kept, axis=0)


def _long_gap_s(info: FrameInfo) -> float:
    return max(_LONG_GAP_PERIODS * info.period_s, _LONG_GAP_S)


@kernel
def _still_followed(tracks: np.ndarray, lines: np.ndarray, columns: int, height: int, longest_s: float) -> np.ndarray:
    """The indices of the tracks to keep. Their `lines` are cut to the frame."""
    is_in_view, kept, count = clip_to_frame(lines, columns, height), np.empty(len(tracks), np.int64), 0
    for index, track in enumerate(tracks):
        kept[count] = index
        is_recent = track[rows.MISSED_FRAMES] <= track[rows.SIGHTINGS] and track[rows.UNSEEN_S] <= longest_s
        count += is_in_view[index] and is_recent
    return kept[:count]


@kernel
def _placings(tracks: np.ndarray, unsearched_s: float, coast_s: float, is_blind: bool) -> tuple[np.ndarray, np.ndarray]:
    """Which tracks the newest search missed, and which have a place that is sure enough to list."""
    is_coasting, is_placed = np.empty(len(tracks), np.bool_), np.empty(len(tracks), np.bool_)
    for index, track in enumerate(tracks):
        is_coasting[index] = track[rows.UNSEEN_S] > unsearched_s + 1e-7
        is_sure = is_blind or not is_coasting[index] or norm(track[rows.DOUBT_PX], track[rows.SLIDE + TOP_X]) < _SURE_PX
        is_placed[index] = is_sure and track[rows.MISSED_S] <= coast_s * (1 + track[rows.IS_SOLID])
    return is_coasting, is_placed


@kernel
def _are_solid(tracks: np.ndarray, quantum_counts: float) -> np.ndarray:
    is_solid = np.empty(len(tracks), np.bool_)
    for index, track in enumerate(tracks):
        is_solid[index] = track[rows.IS_SOLID] > 0 and abs(track[CONTRAST]) >= _SOLID_QUANTA * quantum_counts
    return is_solid
