"""`thermobs bench`."""

import math
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from tqdm import tqdm

from thermobs_ros.cli.options import check_range, size_from
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.calibration import check_hfov
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.ingest.decode import to_levels
from thermobs_ros.evaluate.timing import TimedDetector, TimedPeer, TimedPipeline
from thermobs_ros.io.config import load_config
from thermobs_ros.io.images import read_levels
from thermobs_ros.io.recording import DEFAULT_FPS, Shot
from thermobs_ros.io.rig import MAX_CAMERAS
from thermobs_ros.io.sources import open_recording
from thermobs_ros.sim.flight import Flight, Mast, fly
from thermobs_ros.sim.odometry import odometry_by_frame
from thermobs_ros.sim.textures import ground_from

_TURN_FRAMES = 15  # contenders take turns, so that a change in the machine's load falls on them all
_SIZES_PX = ((160, 120), (640, 512), (1024, 768), (1280, 1024))
_POLES = tuple(Mast(-16 + 0.16 * number, 600 * 1.35 ** (number % 5), 30, 0.6, 4) for number in range(200))
_LAMP_POSTS = tuple(
    Mast(math.degrees(math.atan2(aside_m, ahead_m)), math.hypot(aside_m, ahead_m), 10, 0.25, 3, "lamp_post")
    for ahead_m in range(30, 900, 25)
    for aside_m in (-9, 9)
)
_MOST_GRAPH_FRAMES = 300  # they are held in memory

Table = dict[str, dict[str, float]]


class Footage(NamedTuple):
    camera: Camera
    shots: Iterator[Shot]


def main(options: Namespace) -> None:
    check_range("frames", options.frames, 1, 100_000)
    check_range("cameras", options.cameras, 1, MAX_CAMERAS)
    check_range("fps", fps := DEFAULT_FPS if options.fps is None else options.fps, 1, 1000)
    check_hfov(hfov_deg := Flight.hfov_deg if options.hfov is None else options.hfov)
    check_range("seconds", options.seconds, 1, 86_400)
    if (options.graph or options.commands) and (options.config or options.peer):
        raise InputError("--graph and --commands time the defaults alone; leave out --config and --peer")
    cv2.setNumThreads(1)
    ground = ground_from(read_levels(options.ground)) if options.ground else None
    size_px = None if options.input and options.size == "native" else size_from(options.size)
    flight = Flight(size_px=size_px or Flight.size_px, frames=options.frames, fps=fps, hfov_deg=hfov_deg)
    footage = _recorded(options, size_px) if options.input else _simulated(flight, ground)
    source = f"{options.input or 'a simulated flight'} at {options.size}"
    if options.graph:
        _print_table(f"The graph on {source}", _graph_table(footage, fps, options))
    elif options.commands:
        from thermobs_ros.cli.bench_commands import time_commands

        _print_table(
            f"Whole commands, start-up included, on {source}", time_commands(_pixels(footage), options.landing_zone)
        )
    elif options.cases:
        _print_table("CPU ms per frame on one thread", _cases_table(flight, ground, options))
    else:
        _print_table(f"CPU ms per frame on one thread: {source}", _stage_table(footage, options))


def _simulated(flight: Flight, ground: np.ndarray | None, has_odometry: bool = False) -> Footage:
    frames = enumerate(zip(fly(flight, ground), odometry_by_frame(flight), strict=True))
    shots = (
        Shot(round(flight.time_s(index) * 1e9), counts, odometry if has_odometry else ())
        for index, ((counts, _), odometry) in frames
    )
    return Footage(Camera(hfov_deg=flight.hfov_deg), shots)


def _recorded(options: Namespace, size_px: tuple[int, int] | None) -> Footage:
    """With its own stamps, lens and odometry, on which the work depends.

    With no size, the frames are as they were recorded, so that reading their form is timed too.
    """
    recording = open_recording(options.input, options.fps)
    camera = recording.completed(Camera(hfov_deg=options.hfov))
    shots = islice((one for one in recording.shots if isinstance(one.pixels, np.ndarray)), options.frames)
    if not camera.has_lens:
        camera = replace(camera, hfov_deg=Flight.hfov_deg)
    if size_px is None:
        return Footage(camera, shots)
    scaled = (
        replace(one, pixels=cv2.resize(to_levels(one.pixels), size_px, interpolation=cv2.INTER_CUBIC)) for one in shots
    )
    return Footage(_stretched(camera, size_px), scaled)


def _stretched(camera: Camera, size_px: tuple[int, int]) -> Camera:
    """The same view, in frames of any other shape."""
    if not (lens := camera.calibration):
        return camera
    if lens.model == "polynomial":
        raise InputError("a polynomial calibration cannot be scaled; give --size native")
    scale = np.divide(size_px, lens.size_px)
    intrinsics_px = (*scale * lens.intrinsics_px[:2], *scale * np.add(lens.intrinsics_px[2:], 0.5) - 0.5)
    return replace(camera, calibration=replace(lens, size_px=size_px, intrinsics_px=tuple(map(float, intrinsics_px))))


def _pixels(footage: Footage) -> list[np.ndarray]:
    pixels = [one.pixels for one in islice(footage.shots, _MOST_GRAPH_FRAMES) if isinstance(one.pixels, np.ndarray)]
    if not pixels:
        raise InputError("the input holds no frames")
    return pixels


def _stage_table(footage: Footage, options: Namespace) -> Table:
    """One row for each contender, ours first."""
    config = load_config(options.config)
    config.landing_zone.enabled |= options.landing_zone
    contenders: dict[str, TimedPipeline | TimedDetector | TimedPeer] = {
        "configured" if options.config else "default": TimedPipeline(config, footage.camera),
        "paper.yaml": TimedPipeline(load_config("paper"), footage.camera),
    }
    if options.landing_zone and not options.cases:
        contenders["detector on every frame"] = TimedDetector()
    if options.peer:
        contenders[options.peer.name] = TimedPeer(options.peer)
    shots = iter(tqdm(footage.shots, total=options.frames, unit="frame", disable=None, leave=False))
    while turn := list(islice(shots, _TURN_FRAMES)):
        for contender in contenders.values():
            for shot in turn:
                contender.step(shot)
    table: Table = {}
    for name, contender in contenders.items():
        if not contender.stage_ms:
            raise InputError("the input holds no frames")
        totals_ms = np.sum(list(contender.stage_ms.values()), axis=0)
        stages = contender.stage_ms if isinstance(contender, TimedPipeline) else {}
        table[name] = {stage: float(np.mean(times_ms)) for stage, times_ms in stages.items()}
        table[name] |= {"total": totals_ms.mean(), "worst": totals_ms.max()}
        table[name]["ratio"] = totals_ms.mean() / next(iter(table.values()))["total"]
    return table


def _cases_table(flight: Flight, ground: np.ndarray | None, options: Namespace) -> Table:
    cases = {f"{x}x{y}": _simulated(replace(flight, size_px=(x, y)), ground) for x, y in _SIZES_PX}
    cases["with range"] = _simulated(flight, ground, has_odometry=True)
    cases["empty sky"] = _simulated(replace(flight, masts=(), altitude_m=5000), ground)
    cases["200 poles, with range"] = _simulated(
        replace(flight, masts=_POLES, altitude_m=100), ground, has_odometry=True
    )
    cases["a street of lamp posts, with range"] = _simulated(
        replace(flight, masts=_LAMP_POSTS, altitude_m=8, speed_m_s=15), ground, has_odometry=True
    )
    if options.input:
        cases[options.input.name] = _recorded(options, flight.size_px)
    table = {}
    for case, footage in cases.items():
        (_, own), *others = _stage_table(footage, options).items()
        del own["ratio"]
        table[case] = own | {f"{name} ratio": row["ratio"] for name, row in others}
    return table


def _graph_table(footage: Footage, fps: float, options: Namespace) -> Table:
    try:
        from thermobs_ros.nodes.tools.load import measure_graph
    except ImportError as error:
        raise InputError(f"--graph needs ROS 2 with thermobs_ros built and sourced ({error})") from error
    name = f"{options.cameras} x {fps:g} Hz"
    return {
        name: measure_graph(
            _pixels(footage),
            options.cameras,
            fps,
            options.seconds,
            options.landing_zone,
            not options.default_transport,
        )
    }


def _print_table(title: str, table: Table) -> None:
    columns, first_width = dict.fromkeys(name for row in table.values() for name in row), max(map(len, table))
    print(f"{title}\n\n{'':{first_width}}", *(f"{name:>7}" for name in columns), sep="  ")
    for label, row in table.items():
        cells = (f"{f'{row[name]:.2f}' if name in row else '':>{max(len(name), 7)}}" for name in columns)
        print(f"{label:{first_width}}", *cells, sep="  ")
