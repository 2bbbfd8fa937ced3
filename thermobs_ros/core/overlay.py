"""Draws obstacles and status over a frame."""

import math
from collections.abc import Collection, Sequence

import cv2
import numpy as np

from thermobs_ros.core.data import Frame, Obstacle
from thermobs_ros.core.lines import box_of
from thermobs_ros.core.status import Reason, Status, labels_of

STATUS_BGR = {
    Status.INITIALISING: (255, 200, 120),
    Status.OK: (90, 230, 90),
    Status.DEGRADED: (0, 210, 255),
    Status.BLIND: (70, 70, 255),
}
_SEEN_BGR, _COASTING_BGR = (40, 40, 255), (0, 170, 255)
_CLEARANCE_PX = 4  # a box must not hide the thin line that it marks


def draw_overlay(frame: Frame, status: Status, reasons: Collection[Reason], obstacles: Sequence[Obstacle]) -> np.ndarray:
    """A BGR picture of the frame's size."""
    columns, rows = frame.info.size_px if frame.info.size_px[0] else (640, 512)
    picture = cv2.cvtColor(_stretched(frame.counts) if frame.counts.size else np.zeros((rows, columns), np.uint8), cv2.COLOR_GRAY2BGR)
    scale = max(columns / 2000, 0.35)
    for obstacle in obstacles:
        if frame.info.camera not in obstacle.lines:
            continue
        left, top, right, bottom = (round(edge) for edge in box_of(obstacle.lines[frame.info.camera]))
        colour = _COASTING_BGR if obstacle.is_coasting else _SEEN_BGR
        cv2.rectangle(picture, (left - _CLEARANCE_PX, top - 2), (right + _CLEARANCE_PX, bottom + 2), colour)
        bearing = "" if math.isnan(obstacle.azimuth_rad) else f" az {math.degrees(obstacle.azimuth_rad):+.1f}"
        _write(picture, f"{obstacle.id}{bearing}", (left - _CLEARANCE_PX, max(top - 6, round(70 * scale))), scale, colour)
    _write(picture, " ".join([status.name, *labels_of(reasons)]), (4, round(34 * scale)), scale, STATUS_BGR[status])
    return picture


def _stretched(counts: np.ndarray) -> np.ndarray:
    low, high = np.quantile(counts[::8, ::8], [0.003, 0.997])
    gain = 255 / max(high - low, 1)
    return cv2.addWeighted(counts, gain, counts, 0, -low * gain, dtype=cv2.CV_8U)


def _write(picture: np.ndarray, text: str, origin: tuple[int, int], scale: float, colour: tuple[int, int, int]) -> None:
    for offset, ink in ((1, (0, 0, 0)), (0, colour)):
        cv2.putText(picture, text, (origin[0] + offset, origin[1] + offset), cv2.FONT_HERSHEY_SIMPLEX, scale, ink, 1, cv2.LINE_AA)
