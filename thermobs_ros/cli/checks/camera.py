"""Checks of one camera. Its sample is replayed through the stages, so that the doctor sees what the graph would."""

import math
import os
from collections import Counter
from collections.abc import Iterator

import cv2
import numpy as np

from thermobs_ros.cli.checks.check import Check
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.geometry.mount import mount_advice
from thermobs_ros.core.geometry.rotation import angles_of, camera_rotation
from thermobs_ros.core.ingest.clock import FrameClock
from thermobs_ros.core.networks import Networks
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import CONFIRMED, Pipeline
from thermobs_ros.core.status import Reason, Status
from thermobs_ros.io.config import CONFIG_DIR
from thermobs_ros.io.image_messages import camera_info_topic
from thermobs_ros.io.sample import Driver, Sample

_MOST_LOST = 0.02
_MOST_WIDTH_ERROR = 0.03  # between the given lens and camera_info
_MOST_TILT_DEG = 60.0
_OVERTURNED_DETAIL, _OVERTURNED_DETAIL_IF_DARK = 4.0, 1.2  # times as much at the top as at the bottom
_OVERTURNED_STEP = 1.8  # from top to bottom, in standard deviations of the picture
_ODOMETRY_REASONS = (Reason.NO_ODOMETRY, Reason.ODOMETRY_DISAGREES)
_MOUNT_REASONS = (Reason.MOUNT_UNKNOWN, Reason.MOUNT_STALE, Reason.MOUNT_DISAGREES)
_STAMP_REASONS = (Reason.FRAMES_LATE, Reason.RATE_LOW)
_CHECKED_ELSEWHERE = {*_ODOMETRY_REASONS, *_MOUNT_REASONS, *_STAMP_REASONS, Reason.NO_CALIBRATION, Reason.FRAMES_LOST}


class CameraChecks:
    def __init__(self, sample: Sample, config: Config, networks: Networks) -> None:
        self._sample, pipeline = sample, Pipeline(config, networks, sample.camera)
        pipeline.on_fault = lambda stage, error: None  # the reasons tell of it
        counts: Counter[Reason] = Counter()
        judged_from = len(sample.shots) // 2  # after the odometry has had time to arrive
        for index, shot in enumerate(sample.shots):
            self._frame, report = pipeline.step(
                shot.pixels, shot.stamp_ns, shot.odometry, sample.camera.name, shot.arrival
            )
            counts.update(report.reasons if index >= judged_from else ())
        # What holds for less of the time may be the shutter.
        self._reasons = {reason for reason, count in counts.items() if 2 * count > len(sample.shots) - judged_from}
        self.info, (self._ingest,) = pipeline.sent[CONFIRMED].info, pipeline.ingests

    def __iter__(self) -> Iterator[Check]:
        yield self._picture()
        yield from (Check("picture", note) for note in self._ingest.notes)
        if driver := self._sample.driver:
            clash = f"{driver.publishers} nodes publish on it; give each camera a topic" * (driver.publishers > 1)
            yield Check("qos", f"the driver is {driver.reliability}, and ingest will match it", clash)
            yield _transport(driver)
        yield self._stamps()
        if self._frame.counts.size:
            yield self._calibration()
            yield self._mount()
        yield self._odometry()

    def _advice(self, *reasons: Reason) -> str:
        return "; ".join(reason.advice for reason in reasons if reason in self._reasons)

    def _picture(self) -> Check:
        info, encoding = self.info, self._sample.driver.encoding if self._sample.driver else "frames"
        faults = [one for one in Reason if one not in _CHECKED_ELSEWHERE and one.status != Status.INITIALISING]
        fault = self._advice(*faults) + f": {self._ingest.frame_problem}" * (Reason.BAD_FRAME in self._reasons)
        finding = f"{self._sample.input}: {info.size_px[0]}x{info.size_px[1]} {encoding} at {1 / info.period_s:.1f} Hz"
        return Check("camera", finding + "; 16-bit counts would show fainter poles" * ("8" in encoding), fault)

    def _stamps(self) -> Check:
        shots, driver = self._sample.shots, self._sample.driver
        back = int((np.diff([shot.stamp_ns for shot in shots]) < 0).sum())
        finding = f"frames are {1e3 * np.median([shot.arrival.age_s for shot in shots]):.0f} ms old on arrival"
        if driver and not driver.is_stamped:
            finding = "the driver gives none, so the time of arrival is used, which makes range rougher"
        disorder = f"{back} of {len(shots)} go backwards; have the driver stamp from one steady clock"
        return Check(
            "stamps", finding, self._advice(*_STAMP_REASONS) or disorder * (back > 1 + _MOST_LOST * len(shots))
        )

    def _calibration(self) -> Check:
        sample = self._sample
        if self.info.calibration is None:
            missing = f"{camera_info_topic(sample.input)} is missing or all zeros" if sample.driver else "there is none"
            cause = self._ingest.calibration_problem or sample.info_problem or missing
            return Check("calibration", cause, "give hfov or a calibration file")
        finding = f"{_width_deg(self.info.calibration):.1f} degrees wide"
        if sample.own_calibration in (None, sample.camera.calibration):
            return Check("calibration", f"{finding}; check that against the lens")
        assert sample.own_calibration
        given_deg = sample.camera.hfov_deg or _width_deg(sample.camera.calibration or self.info.calibration)
        own_deg = _width_deg(sample.own_calibration)
        is_wrong = abs(given_deg / own_deg - 1) > _MOST_WIDTH_ERROR
        return Check(
            "calibration", f"{finding}; camera_info says {own_deg:.1f}", "mend one, or give neither" * is_wrong
        )

    def _mount(self) -> Check:
        mount_rad, measured_rad = self._ingest.mount_rad, self.info.measured_mount_rad
        finding = "none is given, so it looks along the nose"
        if mount_rad:
            origin = "the rig file" if self._sample.camera.mount_rad else "TF"
            finding = (
                "yaw {:.1f}, pitch {:.1f}, roll {:.1f} degrees".format(*np.degrees(mount_rad)) + f", from {origin}"
            )
        fault = mount_advice(self.info.camera, measured_rad) if measured_rad else self._advice(*_MOUNT_REASONS)
        if not fault and _looks_overturned(self._frame.counts, mount_rad[2] if mount_rad else 0.0):
            fault = "the picture looks upside down; add 180 degrees to the mount's roll, or check again facing open sky"
        return Check("mount", finding, fault)

    def _odometry(self) -> Check:
        if not self._sample.camera.expects_odometry:
            return Check("odometry", "none, so there will be no range and no scan; name it with --odometry-topic")
        samples = [one for shot in self._sample.shots for one in shot.odometry]
        if len(samples) < 2:
            return Check("odometry", "", self._sample.odometry_problem or f"only {len(samples)} messages arrived")
        rate_hz = 1e9 * (len(samples) - 1) / max(samples[-1].stamp_ns - samples[0].stamp_ns, 1)
        last_ns = next(shot.stamp_ns for shot in self._sample.shots[::-1] if shot.odometry)
        finding = f"{rate_hz:.0f} Hz, stamped {(samples[-1].stamp_ns - last_ns) * 1e-9:+.2f} s from the frames"
        x, y, z, w = samples[-1].orientation
        if not (0.5 < math.hypot(x, y, z, w) < 2 and math.isfinite(sum(samples[-1].position_m))):
            return Check(
                "odometry", finding, "it holds no position or no attitude; wait for the estimator, or fill them in"
            )
        if own_motion := self.info.own_motion:
            _, pitch_deg, bank_deg = np.degrees(angles_of(own_motion.world_from_body @ camera_rotation(0, 0, 0)))
            finding += f"; pitch {pitch_deg:.0f} and bank {bank_deg:.0f} degrees"
            if max(abs(pitch_deg), abs(bank_deg)) > _MOST_TILT_DEG:
                return Check("odometry", finding, "check its axes, and that its quaternion has w last")
        return Check("odometry", finding, self._advice(*_ODOMETRY_REASONS))


def _transport(driver: Driver) -> Check:
    stamps_ns, clock = sorted(driver.stamps_ns), FrameClock()
    for stamp_ns in stamps_ns:
        clock.advance(stamp_ns)
    announced = sum(stamps_ns[0] <= stamp_ns <= stamps_ns[-1] for stamp_ns in driver.info_stamps_ns)
    lost = 1 - len(stamps_ns) / max(len(stamps_ns) + clock.lost_frames, announced)
    advice = (
        f"start the driver with FASTRTPS_DEFAULT_PROFILES_FILE={CONFIG_DIR / 'fastdds.xml'}, "
        "or run sysctl -w net.core.rmem_max=4194304"
    )
    if "cyclone" in os.environ.get("RMW_IMPLEMENTATION", ""):
        advice = "Cyclone DDS needs a larger buffer: sysctl -w net.core.rmem_max=16777216"
    return Check("transport", f"{len(stamps_ns)} frames arrived and {lost:.0%} were lost", advice * (lost > _MOST_LOST))


def _width_deg(lens: Calibration) -> float:
    left, right = lens.directions(np.array([[0, 0.5], [1, 0.5]]) * lens.size_px - 0.5)
    return math.degrees(math.acos(left @ right))


def _looks_overturned(counts: np.ndarray, roll_rad: float) -> bool:
    """The sky is smoother than the ground, in white-hot and in black-hot. In white-hot it is darker too."""
    small = cv2.resize(counts.astype(np.float32), (48, 48), interpolation=cv2.INTER_AREA)
    small = np.ascontiguousarray(np.rot90(small, -round(roll_rad / (math.pi / 2))))
    detail = np.abs(cv2.Laplacian(small, cv2.CV_32F))[1:-1] + 1e-3 * small.std()
    is_dark_below = np.median(small[:12]) - np.median(small[-12:]) > _OVERTURNED_STEP * small.std()
    ratio = _OVERTURNED_DETAIL_IF_DARK if is_dark_below else _OVERTURNED_DETAIL
    return bool(np.median(detail[:12]) > ratio * np.median(detail[-12:]))
