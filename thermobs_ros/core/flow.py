"""Where the lines of the last fresh frame should be in this one."""

import cv2
import numpy as np

from thermobs_ros.core.lines import BASE_Y, TOP_X, box_of

_POINTS = 32
_FEWEST_POINTS = 6
_FRAMES_PER_POINT_SET = 8
_BOX_MARGIN_PX = 12


class SparseFlow:
    """Camera motion as one shift, turn and zoom, from Lucas-Kanade on a few corners."""

    def __init__(self) -> None:
        self._points: np.ndarray | None = None
        self._frames_left = 0

    def move(self, lines: np.ndarray, before: np.ndarray, after: np.ndarray, shrink: int) -> None:
        """Carry lines, in place, from one flow image to the next. `shrink` is input pixels per flow pixel."""
        motion = self._camera_motion(before, after)
        if motion is not None:
            ends = lines[:, TOP_X : BASE_Y + 1].reshape(-1, 2)
            lines[:, TOP_X : BASE_Y + 1] = (ends @ motion[:, :2].T + shrink * motion[:, 2]).reshape(-1, 4)

    def _camera_motion(self, before: np.ndarray, after: np.ndarray) -> np.ndarray | None:
        if self._frames_left <= 0:
            self._points = cv2.goodFeaturesToTrack(before, _POINTS, 0.02, before.shape[1] / 16, blockSize=5)
            self._frames_left = _FRAMES_PER_POINT_SET
        self._frames_left -= 1
        if self._points is None or len(self._points) < _FEWEST_POINTS:
            return None
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)
        moved, is_found, _ = cv2.calcOpticalFlowPyrLK(
            before, after, self._points, self._points.copy(), winSize=(9, 9), maxLevel=3, criteria=stop
        )
        start, self._points = self._points[is_found[:, 0] == 1], moved[is_found[:, 0] == 1]
        if len(start) < _FEWEST_POINTS:
            self._frames_left = 0
            return None
        motion, agrees = cv2.estimateAffinePartial2D(start, self._points, ransacReprojThreshold=0.7, maxIters=60, refineIters=2)
        if motion is None or agrees.sum() < max(_FEWEST_POINTS, len(start) / 3):
            return None  # corners in noise agree on nothing
        return motion if abs(motion[0, 0] - 1) < 0.2 else None


def move_by_farneback(lines: np.ndarray, before: np.ndarray, after: np.ndarray, shrink: int) -> None:
    """The paper's way: move each line, in place, by the mean dense flow around it."""
    flow = cv2.calcOpticalFlowFarneback(before, after, np.zeros((*before.shape, 2), np.float32), 0.5, 3, 3, 2, 3, 1.1, 0)
    for line in lines:
        box = (np.array(box_of(line)) + _BOX_MARGIN_PX * np.array([-1, -1, 1, 1])) / shrink
        left, top, right, bottom = np.maximum(box, 0).astype(int)
        inside = flow[top:bottom, left:right]
        if inside.size:
            line[TOP_X : BASE_Y + 1] += np.tile(shrink * inside.mean((0, 1)), 2)
