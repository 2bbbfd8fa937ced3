"""Adds the newest people and vehicles to each frame's masts, carried there by the camera's motion. It never waits."""

from collections import deque
from dataclasses import replace
from functools import lru_cache
from itertools import count

import numpy as np

from thermobs_ros.core.data import Detections
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TOP_X, TOP_Y
from thermobs_ros.core.landing.ground_motion import move_lines
from thermobs_ros.core.landing.params import LandingZoneParams
from thermobs_ros.core.landing.placing import SpeedCheck, ground_places
from thermobs_ros.core.status import Reason, Status, status_of

_STALE_S = 1.0  # beyond the time from one detection to the next
_KEPT_MOTIONS, _KEPT_IDS = 240, 4096
_PASSED_ON = {Reason.LANDING_ZONE_CROWDED, Reason.RESTARTED}


class Joiner:
    def __init__(self, params: LandingZoneParams) -> None:
        self._params = params
        self._motions: deque[tuple[FrameInfo, np.ndarray]] = deque(maxlen=_KEPT_MOTIONS)
        self._newest: Detections | None = None
        self._speeds, new_id = SpeedCheck(), count(1).__next__
        self._id_of = lru_cache(_KEPT_IDS)(lambda kind, own_id: new_id())

    def accept(self, found: Detections) -> None:
        """Take the result of a detection, however late."""
        self._newest = replace(found, lines=found.lines.copy())
        for info, motion in self._motions:
            self._carry(info, motion)

    def step(self, masts: Detections, motion: np.ndarray) -> Detections:
        """The two branches count their ids apart, so all are numbered afresh."""
        joined = self._joined(masts, motion)
        ids = [self._id_of(*key) for key in zip(joined.kinds.tolist(), joined.ids.tolist(), strict=True)]
        return replace(joined, ids=np.array(ids, np.int64))

    def _joined(self, masts: Detections, motion: np.ndarray) -> Detections:
        info, found = masts.info, self._newest
        self._motions.append((info, motion))
        self._carry(info, motion)
        wait_s = self._params.detection_period_s(info.period_s) + 2 * info.period_s
        if found is None or found.info.epoch != info.epoch or info.time_s - found.info.time_s > _STALE_S + wait_s:
            return self._without_branch(masts)
        if Reason.WARMING_UP in found.info.reasons:
            return self._without_branch(masts)
        lines, (columns, rows) = found.lines, info.size_px
        x = (lines[:, TOP_X] + lines[:, BASE_X]) / 2
        is_listed = (x > -1) & (x < columns) & (lines[:, BASE_Y] > 0) & (lines[:, TOP_Y] < rows - 1)
        depths = found.depths
        if len(lines) and masts.ego and masts.ego.ground.any():
            depths, feet = ground_places(info, masts.ego, lines)
            is_listed &= ~self._speeds.step(info, masts.ego, found.ids, found.kinds, depths, feet)
        is_coasting = found.is_coasting | (status_of(info.reasons) == Status.BLIND)
        own = (masts.ids, masts.lines, masts.scores, masts.is_coasting, masts.kinds, masts.depths)
        added = (found.ids, lines, found.scores, is_coasting, found.kinds, depths)
        ids, lines, scores, is_coasting, kinds, depths = (
            np.concatenate([first, second[is_listed]]) for first, second in zip(own, added, strict=True)
        )
        info = replace(info, reasons=info.reasons | (found.info.reasons & _PASSED_ON))
        return replace(
            masts, info=info, ids=ids, lines=lines, scores=scores, is_coasting=is_coasting, kinds=kinds, depths=depths
        )

    def _carry(self, info: FrameInfo, motion: np.ndarray) -> None:
        if self._newest and info.epoch == self._newest.info.epoch and info.index > self._newest.info.index:
            move_lines(self._newest.lines, motion)

    @staticmethod
    def _without_branch(masts: Detections) -> Detections:
        if status_of(masts.info.reasons) in (Status.INITIALISING, Status.BLIND):
            return masts  # that says it already
        return replace(masts, info=masts.info.with_reason(Reason.LANDING_ZONE_LOST))
