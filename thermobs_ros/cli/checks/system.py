"""Checks of the rig as a whole, and of the models, the settings and the computer."""

from collections.abc import Sequence

import numpy as np

from thermobs_ros.cli.checks.check import Check
from thermobs_ros.core.errors import NetworkError
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.geometry.rotation import direction_of
from thermobs_ros.core.networks import Networks
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import Pipeline
from thermobs_ros.evaluate.timing import TimedPipeline
from thermobs_ros.io.recording import Shot
from thermobs_ros.sim.flight import Flight, Mast, fly

_MOST_BUSY = 0.7  # of one core
_PLAIN_MAST = Flight((Mast(0, 300, 45, 0.8, 4),), size_px=(640, 512), frames=8, speed_m_s=0, weave_deg=0.3)
_SELF_TEST_FRAMES = 90
_ROUND_THE_HORIZON = np.array([direction_of(azimuth_rad, 0) for azimuth_rad in np.radians(np.arange(360))])


def view_check(infos: Sequence[FrameInfo]) -> Check:
    is_seen = np.any([info.calibration.in_view(_ROUND_THE_HORIZON) for info in infos if info.calibration], axis=0)
    fault = "no camera sees straight ahead; check the mounts" * (not is_seen[0])
    return Check("view", f"{is_seen.sum()} degrees of the horizon", fault)


def self_test(config: Config, networks: Networks) -> Check:
    """With the user's own models, back end and settings."""
    pipeline, frames = Pipeline(config, networks, Camera(hfov_deg=40)), [counts for counts, _ in fly(_PLAIN_MAST)]
    frames += frames[-2:0:-1]
    try:
        for index in range(_SELF_TEST_FRAMES):
            _, report = pipeline.step(frames[index % len(frames)], round(_PLAIN_MAST.time_s(index) * 1e9))
            if any(one.kind == "vertical" and abs(one.azimuth_rad) < 0.02 for one in report.obstacles):
                return Check("self-test", f"a simulated mast is confirmed after {index + 1} frames")
    except NetworkError as error:
        return Check("self-test", str(error), "check model_dir and the back end")
    return Check("self-test", "a plain simulated mast is not found", "check model_dir and the settings")


def speed_check(config: Config, size_px: tuple[int, int], fps: float) -> Check:
    flight = Flight(size_px=size_px, frames=30, fps=fps)
    timed = TimedPipeline(config, Camera(hfov_deg=flight.hfov_deg))
    for index, (counts, _) in enumerate(fly(flight)):
        timed.step(Shot(round(flight.time_s(index) * 1e9), counts))
    frame_ms = float(np.sum(list(timed.stage_ms.values()), axis=0).mean())
    busy = frame_ms * 1e-3 * fps
    finding = f"{frame_ms:.1f} ms for a simulated {size_px[0]}x{size_px[1]} frame: {busy:.0%} of a core at {fps:.0f} Hz"
    return Check("speed", finding, "lower the frame rate, or raise the power mode" * (busy > _MOST_BUSY))
