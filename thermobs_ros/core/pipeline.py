"""The one table of stages and links, and the plain loop over it that the command line runs.

The graph makes a node of each row. Each builder imports its own stage, so that a process holds only the libraries
that its stages need.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from thermobs_ros.core.cadence import Cadence
from thermobs_ros.core.data import Candidates, Detections, PosedFrame, TrackPatches, Tracks, Verdicts
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.faults import reason_for, unsearched
from thermobs_ros.core.frame import Arrival, Frame
from thermobs_ros.core.geometry.camera import DEFAULT_CAMERA, Camera
from thermobs_ros.core.geometry.odometry import OdometrySample
from thermobs_ros.core.networks import Networks
from thermobs_ros.core.params import Config
from thermobs_ros.core.status import Reason
from thermobs_ros.core.wires.data import Wires

if TYPE_CHECKING:
    from thermobs_ros.core.fuse.report import Report
    from thermobs_ros.core.ingest.stage import Ingest

_LARGEST_SKEW_NS = 1_000_000_000  # between cameras; a longer step back is a new start


@dataclass(frozen=True, eq=False)
class Link:
    name: str
    kind: type
    is_sparse: bool = False  # it skips frames by design, so a gap in it is no loss
    branch: str = ""  # the section of settings that must be enabled for it to be used


FRAMES = Link("frames", Frame)
CLEAN_FRAMES = Link("clean_frames", Frame)
CANDIDATES = Link("candidates", Candidates)
TRACKS = Link("tracks", Tracks)
PATCHES = Link("patches", TrackPatches, is_sparse=True)
VERDICTS = Link("verdicts", Verdicts, is_sparse=True)
ZONE_FRAMES = Link("zone_frames", PosedFrame, is_sparse=True, branch="landing_zone")
ZONE_OBJECTS = Link("zone_objects", Detections, is_sparse=True, branch="landing_zone")
WIRE_FRAMES = Link("wire_frames", PosedFrame, is_sparse=True, branch="wires")
WIRES = Link("wires", Wires, is_sparse=True, branch="wires")
CONFIRMED = Link("confirmed", Detections)


@dataclass(frozen=True)
class Supplies:
    """What a stage is built from. Only a stage that runs networks is sure to be given them."""

    config: Config
    networks: Any = None  # Networks
    first_id: int = 1


# For each input, a function that gives what to send on each output. None is not sent.
Handlers = dict[Link, Callable[[Any], dict[Link, Any] | None]]


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    inputs: tuple[Link, ...]  # the last one drives it; the others are only taken in
    outputs: tuple[Link, ...]
    settings: tuple[str, ...]  # the sections, or single settings, that it reads
    build: Callable[[Supplies], Handlers] | None = None  # None at the two ends, which the caller drives
    is_shared: bool = False  # one node serves all cameras


def _preprocess(supplies: Supplies) -> Handlers:
    from thermobs_ros.core.preprocess.stage import preprocess

    return {FRAMES: lambda frame: {CLEAN_FRAMES: preprocess(frame, supplies.config.preprocess)}}


def _candidates(supplies: Supplies) -> Handlers:
    from thermobs_ros.core.candidates.stage import CandidateFinder

    finder, wires, cadence = CandidateFinder(supplies.config.candidates), supplies.config.wires, Cadence()
    zone, zone_cadence = supplies.config.landing_zone, Cadence()
    is_owed = False  # wires wait for a searched frame, whose pose has been measured

    def step(frame: Frame) -> dict[Link, Any]:
        nonlocal is_owed
        found = finder.step(frame)
        is_owed |= wires.enabled and cadence.picks(found.info, wires.every_n_frames, wires.every_s)
        is_due, is_owed = is_owed and found.is_searched, is_owed and not found.is_searched
        is_zone_due = zone.enabled and zone_cadence.picks(found.info, zone.every_n_frames, zone.every_s)
        posed = PosedFrame(found.info, found.ego, frame.counts) if is_due or is_zone_due else None
        # In the graph, a frame's masts are on their way to fusion before the branches get it.
        return {CANDIDATES: found, ZONE_FRAMES: posed if is_zone_due else None, WIRE_FRAMES: posed if is_due else None}

    return {CLEAN_FRAMES: step}


def _tracker(supplies: Supplies) -> Handlers:
    from thermobs_ros.core.track.tracker import Tracker

    tracker = Tracker(supplies.config.tracker)
    return {CANDIDATES: lambda candidates: dict(zip((TRACKS, PATCHES), tracker.step(candidates), strict=True))}


def _classifier(supplies: Supplies) -> Handlers:
    from thermobs_ros.core.classify.classifier import Classifier

    config, networks = supplies.config, supplies.networks
    classifier = Classifier(config.classifier, config.temporal_filter, networks.resnet, networks.gate)
    return {PATCHES: partial(_onto, VERDICTS, classifier.step)}


def _landing_zone(supplies: Supplies) -> Handlers:
    from thermobs_ros.core.landing.stage import LandingZone

    zone = LandingZone(supplies.config.landing_zone, supplies.networks.landing_zone, supplies.first_id)
    return {ZONE_FRAMES: partial(_onto, ZONE_OBJECTS, zone.step)}


def _wires(supplies: Supplies) -> Handlers:
    from thermobs_ros.core.wires.stage import WireFinder

    return {WIRE_FRAMES: partial(_onto, WIRES, WireFinder(supplies.config.wires, supplies.networks.wires).step)}


def _temporal_filter(supplies: Supplies) -> Handlers:
    from thermobs_ros.core.confirm.temporal_filter import TemporalFilter
    from thermobs_ros.core.landing.joiner import Joiner
    from thermobs_ros.core.wires.carrier import WireCarrier

    zone = supplies.config.landing_zone
    temporal, joiner, carrier = (
        TemporalFilter(supplies.config.temporal_filter),
        Joiner(zone),
        WireCarrier(supplies.config.wires),
    )

    def step(tracks: Tracks) -> dict[Link, Any]:
        masts = temporal.step(tracks)
        return {CONFIRMED: carrier.step(joiner.step(masts, tracks.motion) if zone.enabled else masts)}

    return {VERDICTS: temporal.accept, ZONE_OBJECTS: joiner.accept, WIRES: carrier.accept, TRACKS: step}


def _onto(link: Link, step: Callable[[Any], Any], data: Any) -> dict[Link, Any]:
    return {link: step(data)}


_ZONE_CADENCE = ("landing_zone.every_n_frames", "landing_zone.every_s")
_WIRE_CADENCE = ("wires.every_n_frames", "wires.every_s")
_WIRE_OWN = tuple(f"wires.{name}" for name in ("enabled", "model_dir", "search", "min_score", "hits"))
_ZONE_OWN = tuple(
    f"landing_zone.{name}" for name in ("enabled", "model_dir", "motion", "min_score", "hits", "most_objects")
)
STAGES = {
    stage.name: stage
    for stage in (
        Stage("ingest", (), (FRAMES,), ("ingest",)),
        Stage("preprocess", (FRAMES,), (CLEAN_FRAMES,), ("preprocess",), _preprocess),
        Stage(
            "candidates",
            (CLEAN_FRAMES,),
            (CANDIDATES, ZONE_FRAMES, WIRE_FRAMES),
            ("candidates", *_ZONE_CADENCE, *_WIRE_CADENCE),
            _candidates,
        ),
        Stage("tracker", (CANDIDATES,), (TRACKS, PATCHES), ("tracker",), _tracker),
        Stage("classifier", (PATCHES,), (VERDICTS,), ("classifier", "temporal_filter.hits"), _classifier, True),
        Stage("landing_zone", (ZONE_FRAMES,), (ZONE_OBJECTS,), _ZONE_OWN, _landing_zone, True),
        Stage("wires", (WIRE_FRAMES,), (WIRES,), _WIRE_OWN, _wires),
        Stage(
            "temporal_filter",
            (VERDICTS, ZONE_OBJECTS, WIRES, TRACKS),
            (CONFIRMED,),
            ("temporal_filter",),
            _temporal_filter,
        ),
        Stage(
            "fusion",
            (CONFIRMED,),
            (),
            ("fusion", "threat", "map", "alert", "scan", "wires.infer_spans"),
            is_shared=True,
        ),
    )
}


def in_use(links: Sequence[Link], config: Config) -> list[Link]:
    return [link for link in links if not link.branch or config.get(f"{link.branch}.enabled")]


def _raise(stage: str, error: Exception) -> None:
    raise error


class Pipeline:
    """Set `on_stage_done` to be told each stage's name as it finishes. `sent` holds the last frame's links."""

    def __init__(self, config: Config, networks: Networks, *cameras: Camera) -> None:
        from thermobs_ros.core.fuse.fusion import Fusion
        from thermobs_ros.core.ingest.stage import Ingest

        self.on_stage_done: Callable[[str], None] = lambda name: None
        self.on_fault: Callable[[str, Exception], None] = _raise  # if it returns, the status tells of the fault
        self.sent: dict[Link, Any] = {}
        self._ingests = {camera.name: Ingest(config.ingest, camera) for camera in cameras or [Camera()]}
        self._handlers = {
            camera: {
                stage: stage.build(Supplies(config, networks))
                for stage in STAGES.values()
                if stage.build and in_use(stage.inputs, config)
            }
            for camera in self._ingests
        }
        self._fusion = Fusion(config, list(self._ingests))
        self._stamp_ns, self._clock_s = 0, 0.0

    @property
    def ingests(self) -> Sequence["Ingest"]:
        return list(self._ingests.values())

    def step(
        self,
        pixels: np.ndarray | InputError,
        stamp_ns: int,
        odometry: Sequence[OdometrySample] = (),
        camera: str = DEFAULT_CAMERA,
        arrival: Arrival | None = None,
    ) -> tuple[Frame, "Report"]:
        """The cleaned frame, and what is known after it. `pixels` are kept, so they must not change afterwards."""
        for sample in odometry:
            self._ingests[camera].odometry.add(sample)
        sent = self.sent = {FRAMES: self._ingests[camera].step(pixels, stamp_ns, arrival)}
        self.on_stage_done("ingest")
        for stage, handlers in self._handlers[camera].items():
            for link in stage.inputs:
                if sent.get(link) is not None:
                    sent.update(self._survived(stage, link, handlers[link], sent[link]))
            self.on_stage_done(stage.name)
        if not -_LARGEST_SKEW_NS < stamp_ns - self._stamp_ns < 0:
            self._clock_s += max(stamp_ns - self._stamp_ns, 0) * 1e-9
            self._stamp_ns = stamp_ns
        try:
            report = self._fusion.step(sent[CONFIRMED], self._clock_s)
        except Exception as error:
            from thermobs_ros.core.fuse.report import Report

            self.on_fault("fusion", error)
            self._fusion.reset()
            report = Report.blind(stamp_ns, Reason.FUSION_FAILED)
        self.on_stage_done("fusion")
        return self._last_frame(), report

    def _last_frame(self) -> Frame:
        """With all that the stages learnt of it. One that was searched need not be cleaned again."""
        info, found = self.sent[CONFIRMED].info, self.sent.get(CANDIDATES)
        if found and found.is_searched:
            return Frame(info, found.counts)
        return replace(self.sent.get(CLEAN_FRAMES, self.sent[FRAMES]), info=info)

    def _survived(self, stage: Stage, link: Link, handler: Callable[[Any], Any], data: Any) -> dict[Link, Any]:
        try:
            return handler(data) or {}
        except Exception as error:
            self.on_fault(stage.name, error)
            self._ingests[data.info.camera].faults.add(reason_for(error, stops_the_frame=not link.is_sparse))
            return {} if link.is_sparse else {CONFIRMED: unsearched(data.info)}

    def report_at(self, stamp_ns: int, odometry: OdometrySample) -> "Report":
        """What is known at a time after the last frame, when none has come since."""
        now_s = self._clock_s + max(stamp_ns - self._stamp_ns, 0) * 1e-9
        self._fusion.follow_odometry(odometry, now_s)
        return self._fusion.report(now_s)
