"""The whole pipeline as one object, for programs that have numpy frames and no ROS."""

import json
import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike, fspath
from types import SimpleNamespace

import numpy as np

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.camera import DEFAULT_CAMERA
from thermobs_ros.core.geometry.odometry import OdometrySample
from thermobs_ros.core.pipeline import Pipeline
from thermobs_ros.core.warm_up import warm_up
from thermobs_ros.inference.models import load_networks
from thermobs_ros.io.config import load_config
from thermobs_ros.io.jsonl import json_line
from thermobs_ros.io.rig import feed_from

_LOG = logging.getLogger("thermobs")
_LATEST_S = 9e9  # a larger stamp is in milliseconds or nanoseconds


class Detector:
    """Finds obstacles in one camera's frames. Give it every frame, in order, from one thread.

    `hfov`, `calibration`, `mount`, `crop` and `mask` are a camera's keys in a rig file. `config` is a file of
    settings, and `settings` changes single ones, as in `{"landing_zone.enabled": True}`. What cannot be used raises
    InputError.
    """

    def __init__(
        self,
        hfov: float | None = None,
        *,
        calibration: str | PathLike[str] | None = None,
        mount: Mapping[str, float] | None = None,
        crop: Sequence[int] | None = None,
        mask: str | PathLike[str] | None = None,
        config: str | PathLike[str] | None = None,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        keys = {"hfov": hfov, "calibration": calibration, "mount": mount and dict(mount), "mask": mask}
        camera = feed_from(DEFAULT_CAMERA, keys | {"crop": None if crop is None else ",".join(map(str, crop))}).camera
        loaded = load_config(fspath(config) if config else None)
        loaded.update(settings or {})
        self._pipeline = Pipeline(loaded, load_networks(loaded), camera)
        self._pipeline.on_fault = self._on_fault
        self._ingest, self._logged = self._pipeline.ingests[0], set[str]()
        self._odometry: list[OdometrySample] = []
        warm_up(loaded)

    def add_odometry(
        self,
        stamp_s: float,
        position_m: Sequence[float],
        orientation: Sequence[float],
        body_velocity_m_s: Sequence[float],
    ) -> None:
        """As in nav_msgs/Odometry: z is up, the body is forward, left, up, and the quaternion is x, y, z, w."""
        parts = [tuple(map(float, part)) for part in (position_m, orientation, body_velocity_m_s)]
        if [*map(len, parts)] != [3, 4, 3]:
            raise InputError("odometry needs a position of 3 numbers, an orientation of 4 and a velocity of 3")
        self._odometry.append(OdometrySample(_stamp_ns(stamp_s), parts[0], parts[1], parts[2]))
        if not self._ingest.camera.expects_odometry:
            self._ingest.camera = replace(self._ingest.camera, expects_odometry=True)

    def step(self, frame: np.ndarray, stamp_s: float) -> SimpleNamespace:
        """The fields of a line of `thermobs run`, as attributes. `frame` is grey or BGR, and is not kept or changed.

        A frame that cannot be used does not raise: the status is then `blind`, and the cause is logged.
        """
        odometry, self._odometry = self._odometry, []
        cleaned, report = self._pipeline.step(np.array(frame), _stamp_ns(stamp_s), odometry)
        for text in (self._ingest.frame_problem, self._ingest.calibration_problem, *self._ingest.notes):
            self._log_once(text)
        return json.loads(json_line(cleaned.info, report), object_hook=lambda fields: SimpleNamespace(**fields))

    def _on_fault(self, stage: str, error: Exception) -> None:
        self._log_once(f"the {stage} stage met an error", error)

    def _log_once(self, text: str, error: Exception | None = None) -> None:
        if text and text not in self._logged:
            self._logged.add(text)
            _LOG.warning("%s", text, exc_info=error)


def _stamp_ns(stamp_s: float) -> int:
    if not (math.isfinite(stamp_s) and abs(stamp_s) < _LATEST_S):
        raise InputError(f"a stamp must be in seconds, not {stamp_s}")
    return round(float(stamp_s) * 1e9)
