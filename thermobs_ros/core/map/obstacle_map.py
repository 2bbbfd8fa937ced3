"""The map: places what is ranged, knows it again, lends its range, and lets go of what is not there."""

import math
from collections.abc import Sequence

from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.obstacle import Obstacle
from thermobs_ros.core.fuse.params import ThreatParams
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.map.landmark import WIRE, Landmark, Remembered
from thermobs_ros.core.map.params import MapParams
from thermobs_ros.core.map.pose import PoseFollower
from thermobs_ros.core.map.recall import Recall
from thermobs_ros.core.map.sighting import Sighting, is_in_plain_view, level_axis
from thermobs_ros.core.map.store import LEAST_EVIDENCE_S, Nearby, Store
from thermobs_ros.core.status import Reason

_MAPPED_KINDS = ("vertical", WIRE)  # people move, and unclassified lines are mostly clutter
_UPKEEP_EVERY_S = 0.24
_SEARCH_SPREAD, _SEARCH_MARGIN_M = 0.1, 30.0  # only landmarks this near a line of sight are tried
_DUPLICATE_MISMATCH = 0.4
_NEWER_IS_BETTER = 1.2  # a new range replaces the old unless it is this much vaguer
_LEND_IF_VAGUER = 2.0
_FURTHER_SHARE = 1.1  # from further than it was ever seen, a landmark is not missed


class ObstacleMap:
    """`now_s` is the caller's clock. `jumps` counts the odometry's, and `cleared_s` is when landmarks were lost."""

    def __init__(self, params: MapParams, threat_params: ThreatParams) -> None:
        self._params, self._threat_params = params, threat_params
        self.pose, self.jumps, self.cleared_s = PoseFollower(params), 0, -math.inf
        self._store, self._recall = Store(), Recall(params, threat_params)
        self._ids: dict[int, int] = {}  # the landmark's, for each track in view
        self._lenders: set[int] = set()  # landmarks that agree with their tracks
        self._unmounted: set[str] = set()  # cameras that may point anywhere
        self._kept_s = self._jumped_stamp_s = -math.inf
        self._origin_m, self._is_stale = 0j, False

    @property
    def landmarks(self) -> list[Landmark]:
        return [one.landmark for one in self._store.values() if one.evidence_s >= LEAST_EVIDENCE_S]

    def landmark(self, number: int) -> Landmark | None:
        return self._store[number].landmark if number in self._store else None

    def follow(self, motion: OwnMotion, stamp_s: float, now_s: float) -> None:
        """Call with all odometry."""
        if jump := self.pose.follow(motion, stamp_s, now_s):
            self.jumps, self._jumped_stamp_s, self._is_stale = self.jumps + 1, stamp_s, True
            if jump.is_measured:
                self._store.move(jump.moved)
            else:
                self.clear(now_s)

    def clear(self, now_s: float) -> None:
        if self.landmarks:
            self.cleared_s = now_s
        self._store.clear()
        self._is_stale = True

    def step(
        self, obstacles: list[Obstacle], infos: Sequence[FrameInfo], now_s: float
    ) -> tuple[list[Obstacle], list[Remembered]]:
        """The obstacles in view, under their landmarks' ids, and the rest. `infos` are the live cameras' newest."""
        motion, drift_m = self.pose.at(now_s)
        self._origin_m = complex(*motion.position_m[:2]) if motion else self._origin_m
        self._unmounted = {info.camera for info in infos if Reason.MOUNT_UNKNOWN in info.reasons}
        elapsed_s, before, tracks = now_s - self._kept_s, self._ids, {one.id for one in obstacles}
        if not (obstacles or before or self._store or self._is_stale):
            return [], []
        is_due = elapsed_s >= _UPKEEP_EVERY_S
        # A track that comes back takes its own id from the one that borrowed it.
        self._ids = {
            one.id: one.id if before.get(one.id) in tracks else before.get(one.id, one.id) for one in obstacles
        }
        if is_due or (self._store and tracks - before.keys()):
            sightings = [
                sighting
                for one in obstacles
                if (is_due or one.id not in before) and not one.is_coasting and (sighting := self._sighting(one))
            ]
            self._recognise(sightings, unseen := self._unseen(), drift_m)
            if is_due:
                self._kept_s, elapsed_s = now_s, min(elapsed_s, 2 * _UPKEEP_EVERY_S)
                self._place(sightings, drift_m, elapsed_s)
                self._fade(unseen, infos, drift_m, elapsed_s)
        if is_due or self._is_stale or self._ids != before:
            self._recall.assess(self._unseen(), motion, drift_m, now_s)
            self._is_stale = False
        return [self._informed(one, drift_m) for one in obstacles], self._recall.listed(motion, drift_m, now_s)

    def _sighting(self, obstacle: Obstacle) -> Sighting | None:
        view = obstacle.view
        is_usable = obstacle.kind in _MAPPED_KINDS and view.camera not in self._unmounted
        is_usable &= not math.isnan(obstacle.azimuth_rad)
        is_old_frame = 0 < self._jumped_stamp_s - view.stamp_s < 1  # another camera's, from just before the jump
        return Sighting(obstacle, view.own_motion) if view.own_motion and is_usable and not is_old_frame else None

    def _unseen(self) -> Nearby:
        return self._store.unseen(set(self._ids.values()), self._origin_m)

    def _recognise(self, sightings: list[Sighting], unseen: Nearby, drift_m: float) -> None:
        """The likeliest pairs go first. A track that has a landmark keeps it, and absorbs a second at its place."""
        if not unseen.entries:
            return
        pairs = [
            (mismatch, sighting.obstacle.id, entry.landmark.id)
            for sighting in sightings
            if sighting.is_ranged or self._ids[sighting.obstacle.id] not in self._store
            for entry in unseen.where(unseen.is_towards(sighting.direction, _SEARCH_SPREAD, _SEARCH_MARGIN_M))
            if (mismatch := sighting.mismatch(entry.landmark, drift_m)) <= 1
        ]
        for mismatch, track, number in sorted(pairs):
            if number not in self._store or number in self._ids.values():
                continue
            if self._ids[track] not in self._store:
                self._ids[track] = number
                self._lenders.add(number)
            elif mismatch <= _DUPLICATE_MISMATCH and self._store[number].landmark.kind != WIRE:
                del self._store[number]

    def _place(self, sightings: list[Sighting], drift_m: float, elapsed_s: float) -> None:
        self._lenders.intersection_update(self._ids.values())
        for sighting in sightings:
            track, sigma_m = sighting.obstacle.id, sighting.obstacle.range_sigma_m
            entry = self._store.get(number := self._ids[track])
            agrees = entry is not None and sighting.mismatch(entry.landmark, drift_m) <= 1
            if entry and not agrees and number != track and entry.placed_by != track:  # it was taken for another
                self._lenders.discard(number)
                entry, number = self._store.get(track), track
                self._ids[track] = track
            old, is_known = entry.landmark if entry and agrees else None, entry is not None
            if sighting.is_ranged and (old is None or sigma_m <= _NEWER_IS_BETTER * old.sigma_at_m(drift_m)):
                entry, agrees = self._store.put(sighting.placed(number, drift_m, old), track), True
            (self._lenders.add if agrees else self._lenders.discard)(number)
            if entry and agrees:
                entry.evidence_s = min(entry.evidence_s + elapsed_s * is_known, self._params.fade_s + LEAST_EVIDENCE_S)
                entry.furthest_m = max(entry.furthest_m, abs(entry.landmark.centre_m - sighting.origin_m))

    def _fade(self, unseen: Nearby, infos: Sequence[FrameInfo], drift_m: float, elapsed_s: float) -> None:
        is_near_enough = unseen.distances_m <= [_FURTHER_SHARE * one.furthest_m for one in unseen.entries]
        missed = {
            entry.landmark.id: entry
            for info in infos
            if (axis := level_axis(info)) is not None
            for entry in unseen.where(is_near_enough & unseen.is_towards(axis, 1, 0))
            if is_in_plain_view(entry.landmark, info)
        }
        for number in missed.keys() - self._ids.values():
            missed[number].evidence_s -= elapsed_s
        self._store.prune(set(self._ids.values()), self._origin_m, drift_m, self._params)

    def _informed(self, obstacle: Obstacle, drift_m: float) -> Obstacle:
        number = self._ids[obstacle.id]
        if number in self._lenders and (landmark := self.landmark(number)):
            is_vague = not obstacle.range_sigma_m <= _LEND_IF_VAGUER * landmark.sigma_at_m(drift_m)
            if is_vague and (sighting := self._sighting(obstacle)):
                obstacle = sighting.ranged_by(landmark, drift_m, self._threat_params)
        return obstacle if number == obstacle.id else obstacle.renumbered(number)
