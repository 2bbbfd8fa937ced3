"""Follows and confirms boxes. People and vehicles move, so each has a drift over the ground in place of a depth."""

import numpy as np

from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.landing.boxes import BOX_FIELDS, KIND, LEFT, RIGHT, SCORE, centres_of, sizes_of
from thermobs_ros.core.landing.decoys import Judge
from thermobs_ros.core.landing.ground_motion import warped
from thermobs_ros.core.landing.params import LandingZoneParams
from thermobs_ros.core.track.association import NO_MATCH, match

_WINDOW = 8
# A track is a box, followed by these. MISSES are detections in a row. _DECOY_CHANCE is the mean of its _VERDICTS.
ID, SIGHTINGS, MISSES, _UNSEEN_S, _VERDICTS, _DECOY_CHANCE, _IS_CONFIRMED = range(BOX_FIELDS, BOX_FIELDS + 7)
_HAS_BEEN_DECOY, _DRIFT_X, _DRIFT_Y = range(_IS_CONFIRMED + 1, _IS_CONFIRMED + 4)
_DRIFT_PX_PER_S = slice(_DRIFT_X, _DRIFT_Y + 1)
_HITS = slice(_DRIFT_Y + 1, _DRIFT_Y + 1 + _WINDOW)  # oldest first

_GATE_PX, _GATE_PER_SIZE = 5.0, 0.4
_DOUBT_PX_PER_S, _NEW_DOUBT_PX = 30.0, 10.0
_MOST_SIZE_CHANGE = 1.0  # a logarithm
_MISS_COST, _YOUTH_COST = 0.1, 0.5  # these keep a stray twin from taking an old track's box
_COAST_S, _LONGEST_GAP_S = 0.5, 2.0
_LEAST_DRIFT_GAIN, _SCORE_GAIN = 0.25, 0.4
_LEAST_VERDICT_GAIN = 0.1  # a bird that dips below the skyline is still a bird
_PRIOR_VERDICTS = 0.6  # for a real thing, since losing a person is the worse error: a lone verdict must be sure
_MOST_DECOY_CHANCE = 0.5
_SETTLED_VERDICTS, _CLEARING_CHANCE = 8, 0.25  # what so many verdicts called a decoy must plainly cease to be one
_SIGHTINGS_PER_VERDICT = 4  # once a track is listed


class BoxTracker:
    def __init__(self, params: LandingZoneParams, first_id: int) -> None:
        self._params, self._next_id = params, first_id
        self.reset()

    def reset(self) -> None:
        self._tracks, self._steps = np.empty((0, _HITS.stop)), 0
        self._previous: FrameInfo | None = None

    @property
    def is_warming_up(self) -> bool:
        """Nothing could have been confirmed yet."""
        return self._steps < self._params.hits

    def step(self, info: FrameInfo, boxes: np.ndarray, judge: Judge, motion: np.ndarray) -> np.ndarray:
        """The confirmed tracks that are no decoys. `motion` is the ground's since the last step."""
        then = self._previous or info
        gap_s = info.time_s - then.time_s
        if info.epoch != then.epoch:
            self.reset()
        elif gap_s > max(_LONGEST_GAP_S, 2 * info.period_s):
            self._tracks = self._tracks[:0]
        self._previous, self._steps = info, self._steps + 1
        self._predict(motion, gap_s)
        tracks = self._absorbed(boxes, match(_costs(self._tracks, boxes)))
        _take_verdicts(tracks, judge)
        tracks[:, _IS_CONFIRMED] = tracks[:, _HITS].sum(1) >= np.where(tracks[:, _IS_CONFIRMED], 1, self._params.hits)
        most_misses = np.minimum(_COAST_S / min(max(gap_s, 1e-3), 4 * info.period_s), 2 * tracks[:, SIGHTINGS])
        is_in_view = ((tracks[:, LEFT:RIGHT] < info.size_px) & (tracks[:, RIGHT:KIND] > 0)).all(1)
        tracks = self._tracks = tracks[is_in_view & (tracks[:, MISSES] <= most_misses)]
        return tracks[_are_listed(tracks)]

    def _predict(self, motion: np.ndarray, gap_s: float) -> None:
        tracks, centres = self._tracks, centres_of(self._tracks)
        tracks[:, :KIND] += np.tile(warped(centres, motion) - centres + tracks[:, _DRIFT_PX_PER_S] * gap_s, 2)
        tracks[:, _UNSEEN_S] += gap_s
        tracks[:, MISSES] += 1
        tracks[:, _HITS] = np.column_stack([tracks[:, _HITS][:, 1:], np.zeros(len(tracks))])

    def _absorbed(self, boxes: np.ndarray, matches: np.ndarray) -> np.ndarray:
        found, fresh = matches[matches >= 0], np.setdiff1d(np.arange(len(boxes)), matches)
        new = np.zeros((len(fresh), _HITS.stop))
        new[:, :BOX_FIELDS], new[:, ID] = boxes[fresh], self._next_id + np.arange(len(new))
        self._next_id += len(new)
        seen, order = np.concatenate([self._tracks[matches >= 0], new]), np.concatenate([found, fresh])
        theirs = boxes[order]
        gains = np.maximum(1 / np.maximum(seen[:, SIGHTINGS], 1), _LEAST_DRIFT_GAIN) / seen[:, _UNSEEN_S].clip(5e-3)
        seen[:, _DRIFT_PX_PER_S] += gains[:, None] * (centres_of(theirs) - centres_of(seen))
        seen[:, :KIND], seen[:, [_UNSEEN_S, MISSES]] = theirs[:, :KIND], 0
        seen[:, SIGHTINGS] += 1
        seen[:, SCORE] += _SCORE_GAIN * (theirs[:, SCORE] - seen[:, SCORE])
        seen[:, _HITS.stop - 1] = theirs[:, SCORE] >= self._params.min_score
        return np.concatenate([seen, self._tracks[matches < 0]])


def _are_listed(tracks: np.ndarray) -> np.ndarray:
    most_chances = np.where(tracks[:, _HAS_BEEN_DECOY], _CLEARING_CHANCE, _MOST_DECOY_CHANCE)
    return (tracks[:, _IS_CONFIRMED] > 0) & (tracks[:, _DECOY_CHANCE] <= most_chances)


def _take_verdicts(tracks: np.ndarray, judge: Judge) -> None:
    """Only hits are judged, and those of listed tracks in turns, so that a crowd costs little."""
    has_turn = (tracks[:, SIGHTINGS] + tracks[:, ID]) % _SIGHTINGS_PER_VERDICT == 0
    due = np.flatnonzero((tracks[:, _HITS.stop - 1] > 0) & (has_turn | ~_are_listed(tracks)))
    if len(due):
        tracks[due, _VERDICTS] += 1
        gains = np.maximum(1 / (tracks[due, _VERDICTS] + _PRIOR_VERDICTS), _LEAST_VERDICT_GAIN)
        tracks[due, _DECOY_CHANCE] += gains * (judge(tracks[due, :BOX_FIELDS]) - tracks[due, _DECOY_CHANCE])
        is_settled = tracks[:, _VERDICTS] >= _SETTLED_VERDICTS
        tracks[is_settled & (tracks[:, _DECOY_CHANCE] > _MOST_DECOY_CHANCE), _HAS_BEEN_DECOY] = 1


def _costs(tracks: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """(tracks, boxes). A person never turns into a vehicle."""
    sizes, their_sizes = sizes_of(tracks).max(1)[:, None], sizes_of(boxes).max(1)
    doubts_px = _DOUBT_PX_PER_S * tracks[:, _UNSEEN_S] + _NEW_DOUBT_PX * (tracks[:, SIGHTINGS] == 1)
    gates_px = np.hypot(_GATE_PX + _GATE_PER_SIZE * sizes, doubts_px[:, None])
    misses = np.linalg.norm(centres_of(tracks)[:, None] - centres_of(boxes), axis=2) / gates_px
    size_changes = np.abs(np.log((sizes + 2) / (their_sizes + 2)))
    costs = 2 * misses + size_changes + (_MISS_COST * tracks[:, MISSES] + _YOUTH_COST / tracks[:, SIGHTINGS])[:, None]
    is_match = (misses < 1) & (size_changes < _MOST_SIZE_CHANGE) & (tracks[:, KIND, None] == boxes[:, KIND])
    return np.where(is_match, costs, NO_MATCH).astype(np.float32)
