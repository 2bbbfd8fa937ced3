"""The fusion stage: from each camera's pixels to one list of bearings, with a status."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from thermobs_ros.core.data import Detections, Obstacle, Report
from thermobs_ros.core.lines import BASE_X, BASE_Y, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.params import FusionParams
from thermobs_ros.core.rotation import bearing_of
from thermobs_ros.core.status import Reason, Status, status_of

_SILENT_PERIODS = 2.5  # a slow camera is not blind between its frames
_LONGEST_SILENCE_S = 2.0
_ID_MEMORY_S = 5.0

_Key = tuple[str, int, int]  # camera, epoch, the camera's own id


class Fusion:
    """`now_s` is the caller's clock. It serves only to notice silence."""

    def __init__(self, params: FusionParams, cameras: Sequence[str]) -> None:
        self._params, self._cameras = params, cameras
        self._next_id = 1
        self.reset()

    def reset(self) -> None:
        self._latest: dict[str, tuple[float, Detections, list[Obstacle]]] = {}
        self._ids: dict[_Key, tuple[int, float]] = {}

    def step(self, detections: Detections, now_s: float) -> Report:
        self._latest[detections.info.camera] = (now_s, detections, self._bearings(detections))
        return self.report(now_s)

    def live_cameras(self, now_s: float) -> list[str]:
        return [
            camera
            for camera, (heard_s, detections, _) in self._latest.items()
            if now_s - heard_s <= max(self._params.silence_s, min(_SILENT_PERIODS * detections.info.period_s, _LONGEST_SILENCE_S))
        ]

    def report(self, now_s: float) -> Report:
        live = {camera: self._latest[camera] for camera in self.live_cameras(now_s)}
        by_camera = [live[camera][1].info.reasons if camera in live else frozenset({Reason.NO_FRAMES}) for camera in self._cameras]
        reasons = frozenset().union(*by_camera)
        seeing = [one for one in by_camera if status_of(one) != Status.BLIND]
        if 0 < len(seeing) < len(by_camera):
            reasons |= {Reason.CAMERA_LOST}
            status = status_of(frozenset({Reason.CAMERA_LOST}).union(*seeing))
        else:
            status = status_of(reasons)
        sightings = {
            (camera, detections.info.epoch, obstacle.id): obstacle
            for camera, (_, detections, obstacles) in live.items()
            for obstacle in obstacles
        }
        stamp_ns = max((detections.info.stamp_ns for _, detections, _ in (live or self._latest).values()), default=0)
        return Report(stamp_ns, status, reasons, self._fused(sightings, now_s))

    def _bearings(self, detections: Detections) -> list[Obstacle]:
        """The camera's obstacles that lie within the limits, still under its own ids."""
        info, lines, params = detections.info, detections.lines, self._params
        if not len(lines):
            return []
        tops, bases = lines[:, [TOP_X, TOP_Y]], lines[:, [BASE_X, BASE_Y]]
        angles = np.full((4, len(lines)), np.nan)
        if info.calibration:
            top, base, beside = np.split(info.calibration.directions(np.vstack([tops, bases, tops + lines[:, [WIDTH]] * [1, 0]])), 3)
            chords = np.linalg.norm([beside - top, base - top], axis=2)
            angles = np.vstack([*bearing_of(top), 2 * np.arcsin(np.minimum(chords / 2, 1))])
        azimuth_deg, elevation_deg = np.degrees(angles[:2])
        is_out = (abs(azimuth_deg) > params.max_azimuth_deg) | (elevation_deg < params.min_elevation_deg) | (elevation_deg > params.max_elevation_deg)
        if params.margin_px:
            centres = (tops + bases) / 2
            is_out |= (np.minimum(centres, np.array(info.size_px) - 1 - centres) < params.margin_px).any(axis=1)
        obstacles = []
        for row in np.flatnonzero(~is_out):
            score, (azimuth, elevation, width, height) = float(detections.scores[row]), angles[:, row].tolist()
            kind, is_coasting = "unclassified" if math.isnan(score) else "vertical", bool(detections.is_coasting[row])
            obstacles.append(Obstacle(int(detections.ids[row]), kind, score, azimuth, elevation, width, height, is_coasting, {info.camera: lines[row]}))
        return obstacles

    def _fused(self, sightings: dict[_Key, Obstacle], now_s: float) -> list[Obstacle]:
        self._ids = {key: entry for key, entry in self._ids.items() if 0 <= now_s - entry[1] < _ID_MEMORY_S}
        fused: dict[int, Obstacle] = {}
        for group in self._groups(sightings):
            known = [self._ids[key][0] for key in group if key in self._ids and self._ids[key][0] not in fused]
            obstacle_id = min(known, default=self._next_id)
            self._next_id = max(self._next_id, obstacle_id + 1)
            self._ids.update(dict.fromkeys(group, (obstacle_id, now_s)))
            best = max((sightings[key] for key in group), key=lambda one: (not one.is_coasting, one.kind == "vertical", one.elevation_rad))
            lines = {camera: line for key in group for camera, line in sightings[key].lines.items()} | best.lines
            fused[obstacle_id] = replace(best, id=obstacle_id, lines=lines)
        return [fused[key] for key in sorted(fused)]

    def _groups(self, sightings: dict[_Key, Obstacle]) -> list[list[_Key]]:
        """Closest pairs join first, and no group takes two sightings from one camera."""
        keys, within_camera = list(sightings), self._params.merge_within_camera
        groups = {key: [key] for key in keys}
        if within_camera or len(self._cameras) > 1:
            azimuth, top, height = np.array([(one.azimuth_rad, one.elevation_rad, one.height_rad) for one in sightings.values()]).reshape(-1, 3).T
            apart = np.abs((azimuth[:, None] - azimuth + np.pi) % (2 * np.pi) - np.pi)
            vertical_gap = np.maximum.outer(top - height, top - height) - np.minimum.outer(top, top)
            pairs = np.argwhere(np.triu(np.maximum(apart, vertical_gap) <= math.radians(self._params.gate_deg), 1))
            for first, second in pairs[np.argsort(apart[tuple(pairs.T)], kind="stable")]:
                a, b = groups[keys[first]], groups[keys[second]]
                if a is not b and (within_camera or not {key[0] for key in a} & {key[0] for key in b}):
                    a.extend(b)
                    groups.update(dict.fromkeys(b, a))
        return [group for key, group in groups.items() if key == group[0]]
