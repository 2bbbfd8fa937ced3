"""The loop of `thermobs run`: all cameras' frames in the order of their stamps, and the silences between them."""

import heapq
import signal
import sys
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import repeat
from pathlib import Path
from threading import Event

from tqdm import tqdm

from thermobs_ros.cli.notices import Notices
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.frame import Frame, FrameInfo
from thermobs_ros.core.fuse.report import Report
from thermobs_ros.core.geometry.odometry import OdometrySample
from thermobs_ros.core.ingest.picture import NO_PIXELS
from thermobs_ros.core.pipeline import CONFIRMED, Pipeline
from thermobs_ros.core.status import Reason, Status
from thermobs_ros.io.devices import is_stream, shown
from thermobs_ros.io.recording import DEFAULT_FPS, BagTopics, Recording
from thermobs_ros.io.rig import Feed
from thermobs_ros.io.sources import open_recording

_FRAMES_TO_GIVE_UP_AFTER = 100  # if none of them could be decoded
_WAIT_FOR_A_STREAM_S = 10.0  # for its first frame; later it is waited for without end
_SILENT_LINE_EVERY_NS = 100_000_000


def open_source(source: str, fps: float | None, topics: BagTopics) -> Recording:
    if not is_stream(source):
        return open_recording(Path(source), fps, topics)
    from thermobs_ros.io.streams import receive  # slow to import

    return Recording(receive(source), None, fps or DEFAULT_FPS)


class Replay:
    """Gives each frame with the report after it. While odometry goes on and no camera sends, it gives blind reports,
    as the graph would; their frames have no pixels, and the number of the last frame that came."""

    def __init__(self, pipeline: Pipeline, feeds: Sequence[Feed], recordings: dict[str, Recording]) -> None:
        self._pipeline, self._recordings = pipeline, recordings
        self._sources = {feed.camera.name: str(feed.source) for feed in feeds}
        self._ingests = dict(zip(self._sources, pipeline.ingests, strict=True))
        self._latest: dict[str, FrameInfo] = {}
        self._told: set[str] = set()
        self._notices = Notices()
        pipeline.on_fault = self._notices.on_fault
        self._tell_notes()

    def results(self, seconds: float | None) -> Generator[tuple[Frame, Report], None, None]:
        shots = heapq.merge(
            *(zip(one.shots, repeat(name)) for name, one in self._recordings.items()), key=lambda pair: pair[0].stamp_ns
        )
        total = sum(one.frame_count or 0 for one in self._recordings.values()) or None
        started_s, first_ns = time.monotonic(), None
        with _stopping_softly(any(map(is_stream, self._sources.values()))) as stop:
            for shot, name in tqdm(shots, total=total, unit="frame", disable=None, leave=False):
                first_ns = shot.stamp_ns if first_ns is None else first_ns
                if stop.is_set() or (seconds and shot.stamp_ns - first_ns >= seconds * 1e9):
                    break
                yield from self._silence(name, shot.odometry, shot.stamp_ns)
                frame, report = self._pipeline.step(shot.pixels, shot.stamp_ns, shot.odometry, name, shot.arrival)
                self._latest[name] = frame.info
                self._notices.follow(self._pipeline.sent[CONFIRMED].info)
                is_overdue = is_stream(self._sources[name]) and time.monotonic() - started_s > _WAIT_FOR_A_STREAM_S
                if is_overdue or frame.info.index == (0 if frame.pixels.size else _FRAMES_TO_GIVE_UP_AFTER):
                    self._check(name)
                self._tell_notes()
                yield frame, report
            else:
                if self._latest:
                    last = max(self._latest.values(), key=lambda info: info.stamp_ns).camera
                    yield from self._silence(last, self._recordings[last].last_odometry)
        for name in self._recordings:
            self._check(name)
        self._tell_notes()
        for note in (*self._notices.at_end(), *self._losses()):
            print(f"thermobs: {note}", file=sys.stderr)

    def _losses(self) -> Iterator[str]:
        for name, ingest in self._ingests.items():
            if ingest.bad_frames:
                yield f"skipped {ingest.bad_frames} bad frames of {name}; the last: {ingest.frame_problem}"

    def _silence(
        self, name: str, odometry: Sequence[OdometrySample], until_ns: int | None = None
    ) -> Iterator[tuple[Frame, Report]]:
        """Times are counted from the first sample after the last frame, since odometry may have a clock of its own."""
        if name not in self._latest:
            return
        info, due_ns = self._latest[name], max(one.stamp_ns for one in self._latest.values()) + _SILENT_LINE_EVERY_NS
        for sample in odometry:
            stamp_ns = info.stamp_ns + sample.stamp_ns - odometry[0].stamp_ns
            if stamp_ns < due_ns or (until_ns is not None and stamp_ns >= until_ns):
                continue
            report = self._pipeline.report_at(stamp_ns, sample)
            if report.status == Status.BLIND and Reason.NO_FRAMES in report.reasons and not report.obstacles:
                due_ns = stamp_ns + _SILENT_LINE_EVERY_NS
                silent = replace(info, stamp_ns=stamp_ns, is_fresh=False, reasons=report.reasons, own_motion=None)
                yield Frame(silent, NO_PIXELS), report

    def _check(self, name: str) -> None:
        source = shown(self._sources[name])
        try:
            self._ingests[name].raise_if_unusable()
        except InputError as error:
            raise InputError(str(error) if source in str(error) else f"{source}: {error}") from error

    def _tell_notes(self) -> None:
        for name, recording in self._recordings.items():
            of_picture = (f"{shown(self._sources[name])}: {note}" for note in self._ingests[name].notes)
            for note in (*recording.notes, *of_picture):
                if note not in self._told:
                    self._told.add(note)
                    tqdm.write(f"thermobs: {note}", sys.stderr)


@contextmanager
def _stopping_softly(is_live: bool) -> Iterator[Event]:
    """A signal is how a live run ends, and it cannot be repeated, so its output is kept."""
    stop = Event()
    stops = [one for one in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(one) != signal.SIG_IGN]
    before = {one: signal.signal(one, lambda *_: stop.set()) for one in stops if is_live}
    try:
        yield stop
    finally:
        for one, handler in before.items():
            signal.signal(one, handler)
