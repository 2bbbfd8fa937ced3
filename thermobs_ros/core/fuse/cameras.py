"""One obstacle, under one lasting id, from all the sightings of it."""

import math
from collections.abc import Callable, Collection

import numpy as np

from thermobs_ros.core.fuse.obstacle import Obstacle
from thermobs_ros.core.fuse.params import FusionParams
from thermobs_ros.core.geometry.rotation import bearing_of

_ID_MEMORY_S = 5.0
_LONGEST_SKEW_S = 0.25

Key = tuple[str, int, int]  # camera, epoch, the camera's own id


class CameraMerger:
    def __init__(self, params: FusionParams, has_several_cameras: bool, new_id: Callable[[], int]) -> None:
        self._params, self._has_several_cameras, self._new_id = params, has_several_cameras, new_id
        self._ids: dict[Key, tuple[int, float]] = {}
        self._sweeps_rad_s: dict[Key, float] = {}

    def measure_sweeps(self, before: dict[Key, Obstacle], after: dict[Key, Obstacle]) -> None:
        """How fast each azimuth changes. Cameras are not synchronised, and in a turn one frame can exceed the gate."""
        for key, old in before.items():
            previous_rad_s = self._sweeps_rad_s.pop(key, None)
            if key in after and (gap_s := after[key].view.stamp_s - old.view.stamp_s) > 0:
                sweep_rad_s = math.remainder(after[key].azimuth_rad - old.azimuth_rad, math.tau) / gap_s
                self._sweeps_rad_s[key] = sweep_rad_s if previous_rad_s is None else (sweep_rad_s + previous_rad_s) / 2

    def merged(
        self, sightings: dict[Key, Obstacle], apart: Collection[str], stamp_s: float, now_s: float
    ) -> list[Obstacle]:
        """What the cameras in `apart` see is never merged with what another sees."""
        self._ids = {key: entry for key, entry in self._ids.items() if now_s - entry[1] < _ID_MEMORY_S}
        fused: dict[int, Obstacle] = {}
        for group in self._groups(sightings, apart, stamp_s):
            known = [entry[0] for entry in map(self._ids.get, group) if entry and entry[0] not in fused]
            obstacle_id = min(known) if known else self._new_id()
            for key in group:
                self._ids[key] = obstacle_id, now_s
            best = sightings[group[0]] if len(group) == 1 else _joined([sightings[key] for key in group])
            fused[obstacle_id] = best.renumbered(obstacle_id)
        return [fused[key] for key in sorted(fused)]

    def _groups(self, sightings: dict[Key, Obstacle], apart: Collection[str], stamp_s: float) -> list[list[Key]]:
        """Closest pairs join first, and no group takes two sightings from one camera."""
        keys, within_camera = list(sightings), self._params.merge_within_camera
        if not (within_camera or self._has_several_cameras):
            return [[key] for key in keys]
        groups = {key: [key] for key in keys}
        if len(keys) > 1:
            ages_s = np.minimum([stamp_s - one.view.stamp_s for one in sightings.values()], _LONGEST_SKEW_S)
            swept_rad = ages_s * [self._sweeps_rad_s.get(key, 0.0) for key in keys]
            sideways, vertical_gap = _separations_rad(
                np.array([one.view.ends for one in sightings.values()]), swept_rad
            )
            families = np.array(
                [one.kind * one.may_move + key[0] * (key[0] in apart) for key, one in sightings.items()]
            )
            is_near = np.maximum(sideways, vertical_gap) <= math.radians(self._params.gate_deg)
            pairs = np.argwhere(
                np.triu((is_near | self._are_held_together(sightings)) & (families == families[:, None]), 1)
            )
            for first, second in pairs[np.argsort(sideways[tuple(pairs.T)], kind="stable")]:
                a, b = groups[keys[first]], groups[keys[second]]
                if a is not b and (within_camera or not {key[0] for key in a} & {key[0] for key in b}):
                    a.extend(b)
                    groups.update(dict.fromkeys(b, a))
        age = {key: rank for rank, key in enumerate(self._ids)}  # when a group splits, its oldest part keeps the id
        distinct = [group for key, group in groups.items() if key == group[0]]
        return sorted(distinct, key=lambda keys: min([age.get(key, len(age)) for key in keys]))

    def _are_held_together(self, sightings: dict[Key, Obstacle]) -> np.ndarray:
        """For all pairs. A stub that leaves a frame is badly placed, so it takes a fresh sighting to part two."""
        ids = np.array([self._ids[key][0] if key in self._ids else math.nan for key in sightings])
        is_coasting = np.array([one.is_coasting for one in sightings.values()])
        return (ids == ids[:, None]) & (is_coasting | is_coasting[:, None])


def _separations_rad(ends: np.ndarray, swept_rad: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sideways and vertical gaps between all pairs of axes, (n, 2, 3).

    Sideways is taken at an elevation that both share: in a bank, a top cut by the frame is far from the true one.
    """
    (top_azimuth, base_azimuth), (top, base) = (angles.T for angles in bearing_of(ends))
    lean = _wrapped(top_azimuth - base_azimuth) / np.maximum(top - base, 1e-3)
    highest, lowest = np.minimum.outer(top, top), np.maximum.outer(base, base)
    azimuth = top_azimuth + swept_rad + lean * ((highest + lowest) / 2 - top)
    return np.abs(_wrapped(azimuth - azimuth.T)), lowest - highest


def _wrapped(angles_rad: np.ndarray) -> np.ndarray:
    return (angles_rad + np.pi) % (2 * np.pi) - np.pi


def _joined(sightings: list[Obstacle]) -> Obstacle:
    """The best of them, with the lines of all."""
    best = max(sightings, key=_merit)
    return best._replace(lines={camera: line for one in sightings for camera, line in one.lines.items()} | best.lines)


def _merit(obstacle: Obstacle) -> tuple[bool, bool, bool, float]:
    return not obstacle.is_coasting, obstacle.kind == "vertical", not obstacle.view.is_top_cut, obstacle.view.stamp_s
