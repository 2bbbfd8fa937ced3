"""The fusion stage: from each camera's detections to one list of obstacles, with a status, a map and an alert."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

from thermobs_ros.core.alert.alerter import Alerter
from thermobs_ros.core.data import Detections
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.bearings import obstacles_of
from thermobs_ros.core.fuse.cameras import CameraMerger, Key
from thermobs_ros.core.fuse.obstacle import Obstacle, Threat
from thermobs_ros.core.fuse.params import FusionParams
from thermobs_ros.core.fuse.path import path_of
from thermobs_ros.core.fuse.report import Report
from thermobs_ros.core.fuse.threats import ThreatAssessor
from thermobs_ros.core.geometry.geodesy import Georeferencer
from thermobs_ros.core.geometry.odometry import OdometryLog, OdometrySample
from thermobs_ros.core.map.obstacle_map import ObstacleMap
from thermobs_ros.core.params import Config
from thermobs_ros.core.status import Reason, Status, status_of
from thermobs_ros.core.wires.assessor import WireAssessor

_SILENT_PERIODS = 2.5  # a slow camera is not blind between its frames
_LONGEST_SILENCE_S = 2.0
_MAP_CLEARED_FOR_S = 5.0
_MISPLACING = frozenset({Reason.ODOMETRY_DISAGREES, Reason.MOUNT_DISAGREES})


def silence_limit_s(period_s: float, params: FusionParams) -> float:
    """A camera that is silent for longer is blind."""
    return max(params.silence_s, min(_SILENT_PERIODS * period_s, _LONGEST_SILENCE_S))


class Fusion:
    """`now_s` is the caller's clock, which never goes back. It serves to notice silence."""

    def __init__(self, config: Config, cameras: Sequence[str], first_id: int = 1) -> None:
        self._config, self._params, self._cameras = config, config.fusion, cameras
        self._new_id, self._now_s = count(first_id).__next__, 0.0
        self._assessor = ThreatAssessor(config.threat)
        self._wires = WireAssessor(config, self._new_id)
        self.map = ObstacleMap(config.map, config.threat)
        self._alerter = Alerter(config.alert, config.threat, self.map.landmark)
        self._georeferencer, self._georeferenced_jumps = Georeferencer(), 0
        self._odometry = OdometryLog()
        self.reset()

    def reset(self) -> None:
        self._latest: dict[str, tuple[float, FrameInfo, dict[Key, Obstacle]]] = {}
        self._merger = CameraMerger(self._params, len(self._cameras) > 1, self._new_id)
        self._assessor.reset()
        self._wires.reset()
        self._georeferencer.reset()
        self.map.clear(self._now_s)

    def step(self, detections: Detections, now_s: float) -> Report:
        info = detections.info
        path = path_of(info, detections.ego) if detections.ego else None
        sightings = {(info.camera, info.epoch, one.id): one for one in obstacles_of(detections, path, self._params)}
        if before := self._latest.get(info.camera):
            if len(self._cameras) > 1:
                self._merger.measure_sweeps(before[2], sightings)
            if (info.reasons - before[1].reasons) & _MISPLACING:  # the fault is older than its discovery
                self.map.clear(now_s)
        self._latest[info.camera] = (now_s, info, sightings)
        self._wires.notice(detections, path)
        if info.own_motion:
            self.map.follow(info.own_motion, info.stamp_ns * 1e-9, now_s)
            self._georeference().step(info.fix, info.own_motion, info.stamp_ns)
        return self.report(now_s)

    def follow_odometry(self, sample: OdometrySample, now_s: float) -> None:
        """For while no frames bring it. Odometry that the last frames did not vouch for is not taken."""
        self._odometry.add(sample)
        is_wanted = not self.live_cameras(now_s) and any(info.own_motion for _, info, _ in self._latest.values())
        if is_wanted and (motion := self._odometry.at(sample.stamp_ns)):
            self.map.follow(motion, sample.stamp_ns * 1e-9, now_s)

    def live_cameras(self, now_s: float) -> list[str]:
        return [
            camera
            for camera, (heard_s, info, _) in self._latest.items()
            if now_s - heard_s <= silence_limit_s(info.period_s, self._params)
        ]

    def report(self, now_s: float) -> Report:
        self._now_s, live = now_s, {camera: self._latest[camera] for camera in self.live_cameras(now_s)}
        infos = {camera: info for camera, (_, info, _) in live.items()}
        sightings = {key: obstacle for _, _, own in live.values() for key, obstacle in own.items()}
        stamp_ns = max((info.stamp_ns for _, info, _ in (live or self._latest).values()), default=0)
        unmounted = {camera for camera, info in infos.items() if Reason.MOUNT_UNKNOWN in info.reasons}
        obstacles = self._assessor.step(self._merger.merged(sightings, unmounted, stamp_ns * 1e-9, now_s))
        obstacles += self._wires.obstacles(list(live), obstacles)
        if unmounted:  # such a camera may be looking along the flight path, wherever its obstacles seem to lie
            obstacles = [
                one._replace(threat=max(one.threat, Threat.CAUTION)) if one.view.camera in unmounted else one
                for one in obstacles
            ]
        obstacles, remembered = self.map.step(obstacles, list(infos.values()), now_s)
        report = Report(
            stamp_ns,
            *self._status(infos),
            obstacles,
            remembered,
            own_motion=self.map.pose.at(now_s)[0],
            odometry_age_s=self.map.pose.age_s(now_s),
            georeference=self._georeference().georeference,
            odometry_jumps=self.map.jumps,
        )
        if now_s - self.map.cleared_s < _MAP_CLEARED_FOR_S:
            report = report.with_reason(Reason.MAP_CLEARED)
        return replace(report, alert=self._alerter.step(report, now_s))

    def _georeference(self) -> Georeferencer:
        """Begun afresh after each jump of the odometry."""
        if self._georeferenced_jumps != self.map.jumps:
            self._georeferenced_jumps = self.map.jumps
            self._georeferencer.reset()
        return self._georeferencer

    def _status(self, live: Mapping[str, FrameInfo]) -> tuple[Status, frozenset[Reason]]:
        by_camera = [live[name].reasons if name in live else frozenset({Reason.NO_FRAMES}) for name in self._cameras]
        seeing = [one for one in by_camera if status_of(one) != Status.BLIND]
        covered = set() if all(Reason.PATH_OUT_OF_VIEW in one for one in seeing) else {Reason.PATH_OUT_OF_VIEW}
        reasons = frozenset().union(*by_camera) - covered
        if 0 < len(seeing) < len(by_camera):
            lost = frozenset({Reason.CAMERA_LOST})
            return status_of(lost.union(*seeing) - covered), reasons | lost
        return status_of(reasons), reasons
