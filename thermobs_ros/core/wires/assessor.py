"""Fusion's part: from each camera's wires, and from the spans that supports imply, to obstacles with a threat."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from thermobs_ros.core.data import Detections
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.obstacle import Obstacle, Threat, View
from thermobs_ros.core.fuse.path import FlightPath
from thermobs_ros.core.fuse.threats import ThreatHold
from thermobs_ros.core.geometry.lines import LINE_FIELDS, TOP_X, WIDTH
from thermobs_ros.core.map.landmark import in_body_m
from thermobs_ros.core.params import Config
from thermobs_ros.core.wires.inferred import Inference, InferredSpan
from thermobs_ros.core.wires.polylines import resampled
from thermobs_ros.core.wires.rows import DOUBT, ID, IS_COASTING, POINTS, SCORE, SPAN, WIDTH_PX, points_of
from thermobs_ros.core.wires.threat import UNSEEN_SHARE, WireThreats

_STATED_DOUBT = 0.25  # a vaguer range still sets the threat, but is not published
_FORGET_S = 5.0


@dataclass
class _State:
    id: int
    seen_s: float
    hold: ThreatHold = field(default_factory=ThreatHold)


@dataclass
class _Wire:
    """On its way to being an obstacle."""

    key: Hashable
    pixels: np.ndarray
    score: float
    nearest: np.ndarray  # to the flight path, in the aircraft frame
    doubt: float
    time_s: float = math.nan
    threat: Threat = Threat.CAUTION
    span_m: np.ndarray | None = None
    width_px: float = 1.0
    is_coasting: bool = False
    is_inferred: bool = False

    @property
    def urgency(self) -> tuple[Threat, float]:
        return self.threat, -self.time_s if self.time_s > 0 else -math.inf


class _Seen(NamedTuple):
    info: FrameInfo
    path: FlightPath | None
    wires: list[Obstacle]


class WireAssessor:
    def __init__(self, config: Config, new_id: Callable[[], int]) -> None:
        self._config, self._new_id = config, new_id
        self.reset()

    def reset(self) -> None:
        self._seen: dict[str, _Seen] = {}
        self._states: dict[Hashable, _State] = {}
        self._inference = Inference()

    def notice(self, detections: Detections, path: FlightPath | None) -> None:
        """Call for every frame."""
        wires = self._of_rows(detections, path) if path and len(detections.wires) else []
        self._seen[detections.info.camera] = _Seen(detections.info, path, wires)

    def obstacles(self, cameras: Sequence[str], uprights: Sequence[Obstacle]) -> list[Obstacle]:
        """The wires of these cameras, and the inferred spans in their view. `uprights` have their ranges."""
        wires = [wire for camera in cameras for wire in self._seen[camera].wires]
        if not (cameras and self._config.wires.enabled and self._config.wires.infer_spans):
            return wires
        newest = sorted((self._seen[camera] for camera in cameras), key=lambda one: -one.info.stamp_ns)
        spans = self._inference.step(uprights, newest[0].info.own_motion, newest[0].info.stamp_ns * 1e-9)
        inferred: dict[Hashable, Obstacle] = {}
        for info, path, _ in newest if spans else ():  # each as the first camera that has it in view would see it
            inferred |= self._of_spans([span for span in spans if span.key not in inferred], info, path)
        return wires + [inferred[span.key] for span in spans if span.key in inferred]

    def _of_rows(self, detections: Detections, path: FlightPath) -> list[Obstacle]:
        info, rows, points = detections.info, detections.wires, points_of(detections.wires)
        threats, places = WireThreats(path, self._config.threat), np.full(points.shape, math.nan)
        if info.calibration:  # those with no range stay directions
            rays = info.calibration.directions(points[..., :2].reshape(-1, 2)).reshape(points.shape)
            places = rays / np.where(rows[:, DOUBT, None, None] < math.inf, points[..., 2:], 1)
        nearest, extended = threats.nearest(places, UNSEEN_SHARE) if info.calibration else 2 * (places[:, 0],)
        spans: dict[float, list[_Wire]] = {}
        are_seen = _are_in_view(points[..., :2], info)
        for index, row in enumerate(rows[:, : DOUBT + 1].tolist()):
            key = info.camera, info.epoch, row[ID]
            wire = _Wire(key, points[index, are_seen[index], :2], row[SCORE], nearest[index], row[DOUBT])
            wire.width_px, wire.is_coasting = row[WIDTH_PX], bool(row[IS_COASTING])
            if info.calibration and wire.doubt < math.inf:
                wire.time_s, wire.threat = threats.by_position(extended[index], places[index], wire.doubt)
                wire.span_m = places[index] if wire.doubt <= _STATED_DOUBT and path.is_metric else None
            elif info.calibration:
                wire.threat = threats.by_bearing(extended[index])
            spans.setdefault(row[SPAN], []).append(wire)
        for span in spans.values():  # its conductors are one hazard
            worst = max(span, key=lambda one: one.urgency)
            for wire in span:
                wire.threat, wire.time_s = worst.threat, worst.time_s
        return [self._obstacle(wire, info) for span in spans.values() for wire in span]

    def _of_spans(
        self, spans: Sequence[InferredSpan], info: FrameInfo, path: FlightPath | None
    ) -> dict[Hashable, Obstacle]:
        """Those in one camera's view."""
        if not (spans and info.own_motion and info.calibration and path and path.is_metric):
            return {}
        places_m = in_body_m(np.array([span.points_m for span in spans]), info.own_motion)
        all_pixels = info.calibration.pixels_at(places_m.reshape(-1, 3)).reshape(len(spans), -1, 2)
        threats = WireThreats(path, self._config.threat)
        obstacles: dict[Hashable, Obstacle] = {}
        rows = zip(
            spans, places_m, threats.nearest(places_m, 0.0)[0], all_pixels, _are_in_view(all_pixels, info), strict=True
        )
        for span, points_m, nearest_m, own, is_seen in rows:
            if len(pixels := own.compress(is_seen, axis=0)) < 2:
                continue
            doubt = span.sigma_m / math.hypot(*nearest_m.tolist())
            wire = _Wire(span.key, resampled(pixels, POINTS), span.score, nearest_m, doubt)
            wire.time_s, threat = threats.by_position(nearest_m, points_m, doubt)
            wire.threat, wire.span_m, wire.is_inferred = min(threat, Threat.CAUTION), points_m[::4], True
            obstacles[span.key] = self._obstacle(wire, info)
        return obstacles

    def _obstacle(self, wire: _Wire, info: FrameInfo) -> Obstacle:
        now_s, state = info.stamp_ns * 1e-9, self._states.get(wire.key)
        if state is None or abs(now_s - state.seen_s) > _FORGET_S:
            self._states = {key: one for key, one in self._states.items() if abs(now_s - one.seen_s) <= _FORGET_S}
            state = self._states[wire.key] = _State(self._new_id(), now_s)
        state.seen_s = now_s
        pixels = wire.pixels + info.origin_px if any(info.origin_px) else wire.pixels
        ahead, left, up = wire.nearest.tolist()
        top, base = sorted((pixels[0].tolist(), pixels[-1].tolist()), key=lambda end: end[1])
        line, distance = np.zeros(LINE_FIELDS, np.float32), math.hypot(ahead, left, up) or math.nan
        line[TOP_X : WIDTH + 1] = *top, *base, wire.width_px
        range_m = math.nan if wire.span_m is None else distance
        pixel_rad = 1 / info.calibration.intrinsics_px[0] if info.calibration else math.nan
        ends = np.array([(ahead / distance, left / distance, up / distance)] * 2)
        return Obstacle(
            id=state.id,
            kind="wire",
            score=wire.score,
            azimuth_rad=math.atan2(-left, ahead),
            elevation_rad=math.atan2(up, math.hypot(ahead, left)),
            width_rad=wire.width_px * pixel_rad,
            height_rad=wire.width_px * pixel_rad,
            is_coasting=wire.is_coasting,
            lines={info.camera: line},
            view=View(info.camera, now_s, ends, False, False, info.own_motion, info.is_fresh),
            range_m=range_m,
            range_sigma_m=wire.doubt * range_m,
            time_to_contact_s=wire.time_s,
            threat=state.hold.step(wire.threat, now_s, self._config.threat.hold_s),
            polylines={info.camera: pixels},
            span_m=wire.span_m,
            is_inferred=wire.is_inferred,
        )


def _are_in_view(pixels: np.ndarray, info: FrameInfo) -> np.ndarray:
    is_within = (pixels > -1) & (pixels < info.size_px)
    return is_within[..., 0] & is_within[..., 1]
