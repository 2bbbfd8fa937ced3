"""The temporal filter: a track becomes an obstacle after enough hits, each a verdict on fresh pixels."""

import math
from collections import defaultdict, deque
from dataclasses import dataclass, field, replace

import numpy as np

from thermobs_ros.core.confirm.merging import merge_lines
from thermobs_ros.core.confirm.naming import Name, Naming
from thermobs_ros.core.confirm.params import TemporalParams
from thermobs_ros.core.confirm.row_mates import row_mates
from thermobs_ros.core.confirm.structures import Structures
from thermobs_ros.core.data import UPRIGHT, Detections, Tracks, Verdicts
from thermobs_ros.core.ego.upright import lean_rad_of
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.lines import STRENGTH, rolled
from thermobs_ros.core.status import Reason, Status, status_of

_PERSISTENT_SIGHTINGS = 6
_PERSISTENT_STRENGTH = 6.0
_ROW_SIGHTINGS, _VOUCHED_S = 5, 1.0
_SURE = 0.97
_NEAR_HIT = 0.43
_PLAIN_MISS = 0.1  # a score that counts as two misses: a track may have slipped onto clutter
_START_UP_TIMEOUTS = 5  # a classifier that has never answered may still be loading


@dataclass
class _History:
    hits: deque[bool] = field(default_factory=deque)
    score: float = math.nan
    near_hits: int = 0  # misses in a row that would have been hits, had the track been known to be solid
    is_confirmed: bool = False
    vouched_until_s: float = -math.inf  # listed without hits, as one of a row or as part of a lattice
    name: Name = field(default_factory=Name)


class TemporalFilter:
    def __init__(self, params: TemporalParams, joins_pieces: bool = True, first_id: int = 1) -> None:
        self._params, self._joins_pieces = params, joins_pieces
        self._epoch: int | None = None
        self._naming = Naming(first_id)
        self._has_ever_answered = False
        self.reset()

    def reset(self) -> None:
        self._histories: dict[int, _History] = defaultdict(_History)
        self._rounds_answered, self._answered_index = 0, -1
        self._unanswered: deque[FrameInfo] = deque(maxlen=1000)
        self._classifier_reasons: frozenset[Reason] = frozenset()
        self._structures = Structures(is_still=self._params.hits == 1)
        self._judged: set[int] = set()
        self._solid: set[int] = set()

    def accept(self, verdicts: Verdicts) -> None:
        """Take verdicts, however late. Those from a past epoch, or repeated, are dropped."""
        if self._epoch is None or verdicts.info.epoch > self._epoch:
            self._start_epoch(verdicts.info.epoch)
        if verdicts.info.epoch != self._epoch or verdicts.info.index <= self._answered_index:
            return
        self._has_ever_answered, self._answered_index = True, verdicts.info.index
        self._rounds_answered += 1
        self._classifier_reasons = verdicts.info.reasons & {
            Reason.CLASSIFIER_BEHIND,
            Reason.RESTARTED,
            Reason.FALLING_BEHIND,
        }
        for key, score, is_hit in zip(
            verdicts.ids.tolist(), verdicts.scores.tolist(), verdicts.is_hit.tolist(), strict=True
        ):
            if is_hit or score >= _NEAR_HIT or key in self._histories:
                history = self._histories[key]
                history.score = score if math.isnan(history.score) else history.score + 0.4 * (score - history.score)
                history.near_hits = (
                    history.near_hits + (not is_hit and key not in self._solid) if score >= _NEAR_HIT else 0
                )
                for _ in range(1 + (score < _PLAIN_MISS and not self._params.count_predictions)):
                    self._record(history, is_hit)
                self._judged.add(key)

    def _start_epoch(self, epoch: int) -> None:
        self._epoch = epoch
        self.reset()

    def step(self, tracks: Tracks) -> Detections:
        if tracks.info.epoch != self._epoch:
            self._start_epoch(tracks.info.epoch)
        if Reason.WARMING_UP in tracks.info.reasons:  # the tracks were lost, so all must be confirmed again
            self._rounds_answered = 0
        keys = tracks.ids.tolist()
        rows = dict(zip(keys, range(len(keys)), strict=True))
        for key in [key for key in self._histories if key not in rows]:
            del self._histories[key]
        if self._params.count_predictions:
            for key in self._histories.keys() - self._judged:
                self._record(
                    self._histories[key], self._histories[key].hits[-1] if self._histories[key].hits else False
                )
        self._judged.clear()
        reasons = tracks.info.reasons | self._classifier_state(tracks)
        self._confirm_solid(tracks)
        if tracks.is_round and tracks.ego:
            self._find_row_mates(tracks, rows, lean_rad_of(tracks.ego.up))
        now_s = tracks.info.time_s
        for key, score in self._structures.follow(tracks).items():
            history = self._histories[key]
            if not history.is_confirmed:
                history.vouched_until_s, history.score = now_s + _VOUCHED_S, score
        reported = {
            key for key, history in self._histories.items() if history.is_confirmed or now_s < history.vouched_until_s
        }
        if Reason.CLASSIFIER_LOST in reasons:
            is_persistent = (tracks.sightings >= _PERSISTENT_SIGHTINGS) & (
                tracks.lines[:, STRENGTH] >= _PERSISTENT_STRENGTH
            )
            reported.update(tracks.ids[is_persistent].tolist())
        is_due, chosen = (tracks.is_placed & tracks.is_standing).tolist(), sorted(rows[key] for key in reported)
        lost_rows = [row for row in chosen if not is_due[row]]
        detections = self._merged(tracks, keys, [row for row in chosen if is_due[row]], lost_rows)
        if (
            Reason.FLAT in reasons
            and tracks.info.is_fresh
            and (~detections.is_coasting & (detections.lines[:, STRENGTH] > _PERSISTENT_STRENGTH)).any()
        ):
            reasons -= {Reason.FLAT}  # it shows an obstacle, so it is not blank
        if status_of(reasons) == Status.BLIND:
            detections.is_coasting[:] = True
        if reasons == tracks.info.reasons:
            return detections
        return replace(detections, info=replace(tracks.info, reasons=reasons))

    def _confirm_solid(self, tracks: Tracks) -> None:
        """What parallax has shown to be fixed and upright needs half as many hits."""
        self._solid = self._histories.keys() & tracks.ids[tracks.is_solid].tolist()
        for history in map(self._histories.__getitem__, self._solid):
            history.is_confirmed = history.is_confirmed or (
                2 * (sum(history.hits) + history.near_hits + (history.score > _SURE)) >= self._params.hits
            )

    def _find_row_mates(self, tracks: Tracks, rows: dict[int, int], lean_rad: float) -> None:
        keys, is_confirmed = [*rows], np.zeros(len(rows), bool)
        is_confirmed[[rows[key] for key, history in self._histories.items() if history.is_confirmed]] = True
        is_seen = tracks.is_standing & ~tracks.is_coasting
        anchors = row_mates(
            rolled(tracks.lines, lean_rad), is_confirmed & is_seen, is_seen & (tracks.sightings >= _ROW_SIGHTINGS)
        )
        for row in np.flatnonzero(anchors >= 0).tolist():
            history = self._histories[keys[row]]
            history.vouched_until_s, history.score = (
                tracks.info.time_s + _VOUCHED_S,
                self._histories[keys[anchors[row]]].score,
            )

    def _record(self, history: _History, is_hit: bool) -> None:
        params = self._params
        history.hits.append(is_hit)
        while len(history.hits) > params.window:
            history.hits.popleft()
        history.is_confirmed = sum(history.hits) >= (
            min(params.hold_hits, params.hits) if history.is_confirmed else params.hits
        )

    def _classifier_state(self, tracks: Tracks) -> frozenset[Reason]:
        if tracks.is_round:
            self._unanswered.append(tracks.info)
        while self._unanswered and self._unanswered[0].index <= self._answered_index:
            self._unanswered.popleft()
        timeout_s = self._params.classifier_timeout_s * (1 if self._has_ever_answered else _START_UP_TIMEOUTS)
        if len(self._unanswered) > 1 and self._unanswered[-1].time_s - self._unanswered[0].time_s > timeout_s:
            return frozenset({Reason.CLASSIFIER_LOST})
        if self._rounds_answered < self._params.hits:
            return frozenset({Reason.WARMING_UP})
        return self._classifier_reasons

    def _merged(self, tracks: Tracks, keys: list[int], rows: list[int], lost_rows: list[int]) -> Detections:
        """One detection for each group of pieces."""
        leaders, lines, depths = np.arange(len(rows)), tracks.lines.take(rows, 0), tracks.depths.take(rows, 0)
        if self._joins_pieces and tracks.ego and len(rows) > 1:
            lean_rad = lean_rad_of(tracks.ego.up)
            leaders, lines = merge_lines(rolled(lines, lean_rad), depths, self._params.suppression_px)
            lines = rolled(lines, -lean_rad)
        groups: dict[int, list[int]] = {}
        for leader, row in zip(leaders.tolist(), rows, strict=True):
            groups.setdefault(leader, []).append(row)
        lost_rows = lost_rows + groups.pop(-1, [])  # those that are hidden
        are_coasting, sightings = tracks.is_coasting.tolist(), tracks.sightings.tolist()
        wholes = self._structures.join(tracks, groups, lines, depths)
        lost = [(self._histories[keys[row]].name, tracks.lines[row].tolist()) for row in lost_rows]
        self._naming.start_frame([history.name for history in self._histories.values()])
        best_founded = sorted(
            (all(map(are_coasting.__getitem__, group)), -max(map(sightings.__getitem__, group)), place, leader)
            for place, (leader, group) in enumerate(groups.items())
        )
        ids, listed, scores, is_coasting, as_lists = [], [], [], [], lines.tolist()
        for is_unseen, _, _, leader in best_founded:
            pieces = [self._histories[keys[row]] for row in groups[leader]]
            names = [piece.name for piece in pieces] + ([wholes[leader]] if leader in wholes else [])
            if number := self._naming.id_for(names, as_lists[leader], is_unseen, lost, tracks.info.time_s):
                known = [piece.score for piece in pieces if piece.is_confirmed or piece.vouched_until_s > -math.inf]
                ids.append(number)
                listed.append(leader)
                scores.append(max(known) if known else math.nan)
                is_coasting.append(is_unseen)
        return Detections(
            tracks.info,
            np.array(ids, np.int64),
            lines.take(listed, 0),
            np.array(scores, np.float32),
            np.array(is_coasting, bool),
            np.full(len(ids), UPRIGHT),
            depths.take(listed, 0),
            tracks.ego,
        )
