"""`thermobs run`."""

import sys
import time
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from thermobs_ros.cli.options import camera_from, check_range, config_from, files_named
from thermobs_ros.cli.replay import Replay, open_source
from thermobs_ros.core.draw.overlay import draw_overlay
from thermobs_ros.core.draw.rejections import draw_rejections
from thermobs_ros.core.draw.scene import scene_of
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.explain import Explainer
from thermobs_ros.core.fuse.report import Report
from thermobs_ros.core.pipeline import Pipeline
from thermobs_ros.core.status import Reason, Status
from thermobs_ros.inference.models import load_networks
from thermobs_ros.io.atomic import refuse_overwriting, replacing
from thermobs_ros.io.jsonl import json_line
from thermobs_ros.io.recording import BagTopics
from thermobs_ros.io.rig import Feed, load_rig
from thermobs_ros.io.sources import VIDEO_SUFFIXES
from thermobs_ros.io.thumbnails import Thumbnails


def main(options: Namespace) -> None:
    config, feeds = config_from(options), _feeds(options)
    videos = _video_paths(options.video, feeds)
    if options.seconds is not None:
        check_range("seconds", options.seconds, 0.001, 10**7)
    sources = [Path(str(feed.source)) for feed in feeds]
    inputs = [*sources, *(one.parent for one in sources if one.name == "metadata.yaml"), *files_named(options)]
    refuse_overwriting(inputs, [options.out, *videos.values()])
    topics = BagTopics(odometry=options.odometry_topic, body_frame=options.frame, fix=options.fix_topic)
    recordings = {
        feed.camera.name: open_source(str(feed.source), options.fps, replace(topics, image=feed.image_topic))
        for feed in feeds
    }
    cameras = [recordings[feed.camera.name].completed(feed.camera) for feed in feeds]
    pipeline, summary = Pipeline(config, load_networks(config), *cameras), _Summary()
    with ExitStack() as stack:
        out = stack.enter_context(stack.enter_context(replacing(options.out)).open("w", encoding="utf-8"))
        writers, thumbnails, explainer = {}, Thumbnails(), Explainer(config)
        for name, path in videos.items():
            from thermobs_ros.io.video import VideoWriter  # slow to import

            writers[name] = stack.enter_context(
                closing(VideoWriter(stack.enter_context(replacing(path)), recordings[name].fps))
            )
        for frame, report in stack.enter_context(closing(Replay(pipeline, feeds, recordings).results(options.seconds))):
            pictures = thumbnails.new_in(frame, report)
            extras: dict[str, object] = {"thumbnails": pictures} if pictures else {}
            rejections = explainer.step(pipeline.sent, report) if options.explain and frame.pixels.size else []
            if options.explain:
                extras["rejected"] = [one.record() for one in rejections]
            out.write(json_line(frame.info, report, **extras))
            summary.add(report)
            if writers:
                overlay = draw_overlay(frame, scene_of(report, frame.info))
                draw_rejections(overlay, frame.info, rejections)
                writers[frame.info.camera].write(overlay)
    print(summary, file=sys.stderr if options.out == Path("/dev/stdout") else sys.stdout)


def _feeds(options: Namespace) -> list[Feed]:
    if options.rig and options.topic:
        raise InputError("with --rig, the topics come from the rig file; leave out --topic")
    if options.rig and (options.crop or options.mask):
        raise InputError("with --rig, crop and mask are keys of each camera in the rig file")
    feeds = load_rig(options.rig) if options.rig else [Feed(camera_from(options), options.topic)]
    if options.input and len(feeds) > 1 and not all(feed.image_topic for feed in feeds):
        raise InputError("INPUT serves a rig only as a bag, with an image_topic for each camera")
    if not options.input and not all(feed.source for feed in feeds):
        raise InputError("give an INPUT: a bag, a video, a stream, a folder of images or a .npy stack")
    return [replace(feed, source=str(options.input or feed.source)) for feed in feeds]


def _video_paths(video: Path | None, feeds: list[Feed]) -> dict[str, Path]:
    if video is None:
        return {}
    if video.suffix.lower() not in VIDEO_SUFFIXES:
        raise InputError(f"the video's name must end in one of {', '.join(VIDEO_SUFFIXES)}")
    names = [feed.camera.name for feed in feeds]
    return {name: video.with_stem(f"{video.stem}_{name}") if len(names) > 1 else video for name in names}


class _Summary:
    def __init__(self) -> None:
        self._started_s = time.monotonic()
        self._statuses: Counter[Status] = Counter()
        self._reasons: Counter[Reason] = Counter()
        self._ids: set[int] = set()

    def add(self, report: Report) -> None:
        self._statuses[report.status] += 1
        self._reasons.update(report.reasons - {Reason.WARMING_UP})
        self._ids.update(obstacle.id for obstacle in report.obstacles)

    def __str__(self) -> str:
        statuses = ", ".join(f"{count} {status.label}" for status, count in sorted(self._statuses.items()))
        reasons = ", ".join(f"{reason.label} in {count}" for reason, count in self._reasons.most_common())
        took = f"{self._statuses.total()} frames in {time.monotonic() - self._started_s:.1f} s"
        return f"{len(self._ids)} obstacles; {took}: {statuses}" + (f" ({reasons})" if reasons else "")
