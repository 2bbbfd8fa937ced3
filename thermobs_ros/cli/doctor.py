"""`thermobs doctor`: each check says what it found and, if that is bad, what to do."""

import os
from argparse import Namespace
from collections.abc import Iterator

from thermobs_ros.cli.checks.camera import CameraChecks
from thermobs_ros.cli.checks.check import Check
from thermobs_ros.cli.checks.system import self_test, speed_check, view_check
from thermobs_ros.cli.options import camera_from, check_range, config_from
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.params import Config
from thermobs_ros.inference.models import BestNetwork, load_networks
from thermobs_ros.io.recording import BagTopics
from thermobs_ros.io.rig import Feed, load_rig
from thermobs_ros.io.sample import Sample, sample_source
from thermobs_ros.nodes.runtime.settings import large_frame_environment
from thermobs_ros.sim.flight import Flight


def main(options: Namespace) -> int:
    check_range("seconds", options.seconds, 0.5, 600)
    if options.rig and (options.topic or options.source):
        raise InputError("with --rig, the inputs come from the rig file; leave out --topic and --source")
    feeds = load_rig(options.rig) if options.rig else [Feed(camera_from(options), options.topic, options.source)]
    has_failed = False
    for check in _checks(options, config_from(options), feeds):
        print(check, flush=True)
        has_failed |= bool(check.fault)
    return int(has_failed)


def _checks(options: Namespace, config: Config, feeds: list[Feed]) -> Iterator[Check]:
    try:
        networks = load_networks(config)
    except InputError as error:
        yield Check("back end", "", str(error))
        return
    samples, infos = [], []
    try:
        samples = _samples(options, feeds)
    except ImportError as error:
        yield Check("ros", str(error), "source the workspace that holds thermobs_ros (run and detect work without it)")
    except InputError as error:
        yield Check("camera", "", str(error))
    for sample in samples:
        if not sample.shots:
            yield Check("camera", "", sample.problem or f"{sample.input} holds no frames")
            continue
        checks = CameraChecks(sample, config, networks)
        yield from checks
        infos += [checks.info] * any(checks.info.size_px)
    if len(infos) == len(feeds) and all(info.calibration for info in infos):
        yield view_check(infos)
    if isinstance(resnet := networks.resnet, BestNetwork):
        yield Check(
            "back end", resnet.backend + f" (not TensorRT: {resnet.tensorrt_problem})" * bool(resnet.tensorrt_problem)
        )
    yield (tested := self_test(config, networks))
    if not tested.fault:
        busiest = max(infos, key=lambda info: info.size_px[0] * info.size_px[1] / info.period_s, default=None)
        yield speed_check(
            config, *((busiest.size_px, 1 / busiest.period_s) if busiest else (Flight.size_px, Flight.fps))
        )


def _samples(options: Namespace, feeds: list[Feed]) -> list[Sample]:
    samples = [
        sample_source(feed, BagTopics(feed.image_topic, options.odometry_topic, options.frame), options.seconds)
        for feed in feeds
        if feed.source
    ]
    if live := [feed for feed in feeds if not feed.source]:
        os.environ.update(large_frame_environment(hears_a_driver=True))  # listen as the launched graph would
        from thermobs_ros.nodes.tools.probe import listen

        samples += listen(live, options.odometry_topic, options.frame, options.seconds)
    return samples
