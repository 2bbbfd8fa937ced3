"""Proposals from motion: MOG2 on frames from which the camera's own motion has been taken out."""

import cv2
import numpy as np

from thermobs_ros.core.ego.corners import shrink_of
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.landing.boxes import BOX_FIELDS, KIND, are_within, no_boxes
from thermobs_ros.core.landing.registration import laid_over, registered

_LEARNING_RATE = 0.06  # a step; what stands still for about ten of them becomes background
_THRESHOLD_SIGMAS = 5.0
_LEAST_NOISE = 0.025  # in levels
_LARGEST_DRIFT = 0.08  # of the frame's width, before the model moves to the present view
_LONGEST_ANCHOR_S = 2.0
_AREAS_PX = (6, 6000)
_LEAK = 0.08  # of the contrast that was there
_MOST_BLOBS = 24
_MOST_MOVING_SHARE = 0.04  # more than this is parallax, or a fit that failed
_RIM_PX = 2
_LEAST_PART = 0.5  # of the largest in one blob, to count as a second body
_LEAST_RISE = 1.5  # in contrast
_BODY_SHARE = 0.25  # of its peak


class MotionFinder:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._previous: FrameInfo | None = None
        self._background: _Background | None = None

    def step(self, info: FrameInfo, levels: np.ndarray, motion: np.ndarray) -> np.ndarray:
        """Boxes of no kind, in the pixels of `levels`. `motion` is the ground's, from `GroundMotion`."""
        then = self._previous or info
        if info.epoch != then.epoch or info.time_s - then.time_s > _LONGEST_ANCHOR_S:
            self.reset()
        self._previous = info
        smooth, background, boxes = cv2.GaussianBlur(levels, (3, 3), 0), self._background, None
        if background:
            to_input = np.diag([shrink_of(info.size_px, levels)] * 2 + [1.0])
            background.to_view = np.linalg.inv(to_input) @ motion @ to_input @ background.to_view
            boxes = background.movers_in(smooth)
        if background is None or boxes is None:
            self._background = _Background(smooth, smooth, info.time_s)
            return no_boxes()
        if background.drift() > _LARGEST_DRIFT or info.time_s - background.anchored_s > _LONGEST_ANCHOR_S:
            self._background = _Background(background.emptied(smooth), smooth, info.time_s)
        return boxes


class _Background:
    """A model that stays in the pixels of the frame at which it was made."""

    def __init__(self, ground: np.ndarray, view: np.ndarray, anchored_s: float) -> None:
        self.to_view, self.anchored_s = np.eye(3), anchored_s
        self._seed: np.ndarray | None = ground  # it waits for the next frame, which gives the noise
        self._last, self._mean = view, ground.copy()
        self._is_moving = np.zeros(view.shape, np.uint8)
        self._model = cv2.createBackgroundSubtractorMOG2(varThreshold=_THRESHOLD_SIGMAS**2, detectShadows=False)
        self._model.setNMixtures(2)
        self._model.setBackgroundRatio(0.55)

    def drift(self) -> float:
        """How far the view has moved, in frame widths."""
        corners = np.array([[[0.0, 0], [1, 0], [0, 1], [1, 1]]]) * self._last.shape[::-1]
        return float(np.abs(cv2.perspectiveTransform(corners, self.to_view) - corners).max() / self._last.shape[1])

    def emptied(self, view: np.ndarray) -> np.ndarray:
        """The newest view without what moves in it."""
        movers = (self._last - self._model.getBackgroundImage()) * (cv2.dilate(self._is_moving, None, iterations=2) > 0)
        return view - cv2.warpPerspective(movers, self.to_view, view.shape[::-1])

    def movers_in(self, view: np.ndarray) -> np.ndarray | None:
        """None if the view does not fit the model."""
        self.to_view = registered(self._mean, view, self.to_view)
        steady = laid_over(self._mean, view, self.to_view)
        # Levels are relative to surroundings that change with the view, and a camera's gain drifts.
        broad = cv2.medianBlur(steady[4::8, 4::8] - self._mean[4::8, 4::8], 5)
        steady -= cv2.resize(broad, steady.shape[::-1])
        noise = max(1.5 * float(np.median(np.abs(steady[::8, ::8] - self._last[::8, ::8]))), _LEAST_NOISE)
        self._last = steady
        self._model.setVarMin(noise**2)
        self._model.setVarInit(1.5 * noise**2)
        self._model.setVarMax(9 * noise**2)
        if self._seed is not None:
            self._model.apply(self._seed, learningRate=1)
            self._seed = None
        is_moving = self._is_moving = self._model.apply(steady, learningRate=_LEARNING_RATE)
        if cv2.countNonZero(is_moving) > _MOST_MOVING_SHARE * is_moving.size:
            return None
        contours, _ = cv2.findContours(is_moving, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        areas = np.array([cv2.contourArea(one) for one in contours])
        order = np.argsort(-areas * (areas <= _AREAS_PX[1]))[: 3 * _MOST_BLOBS]
        bodies = (self._bodies(contours[at], noise) for at in order if _AREAS_PX[0] <= areas[at] <= _AREAS_PX[1])
        corners = np.array([one for some in bodies for one in some][:_MOST_BLOBS], np.float32).reshape(1, -1, 2)
        cv2.accumulateWeighted(steady, self._mean, _LEARNING_RATE)
        boxes = np.zeros((corners.size // 4, BOX_FIELDS), np.float32)
        if len(boxes):
            boxes[:, :KIND] = cv2.perspectiveTransform(corners, self.to_view).reshape(-1, 4)
        # The fit is poorest at the frame's edge, where the ground has no past.
        return boxes[are_within(boxes, view)]

    def _bodies(self, contour: np.ndarray, noise: float) -> list[tuple[int, int, int, int]]:
        """The edges of what differs both from before and from its surroundings. The ground just left does not."""
        left, top, width, height = cv2.boundingRect(contour)
        first_row, first_column = max(top - _RIM_PX, 0), max(left - _RIM_PX, 0)
        window = np.s_[first_row : top + height + _RIM_PX, first_column : left + width + _RIM_PX]
        now, before = self._last[window], self._mean[window]
        rim = np.sort(np.concatenate([now[0], now[-1], now[:, 0], now[:, -1]]))
        contrast = now - rim[len(rim) // 2]
        # An edge or a lamp leaks through a fit that is a pixel out, but brings no level that was not near.
        warm = np.minimum(now - cv2.dilate(before, None), contrast)
        cold = np.minimum(cv2.erode(before, None) - now, -contrast)
        sign, peak = (1, warm.max()) if warm.max() >= cold.max() else (-1, cold.max())
        if peak < _THRESHOLD_SIGMAS * noise + _LEAK * np.ptp(before):
            return []
        is_body = np.minimum(sign * contrast, sign * (now - before)) > _BODY_SHARE * peak
        if np.abs(contrast[is_body]).sum() < _LEAST_RISE * np.abs(before[is_body] - rim[len(rim) // 2]).sum():
            return []  # it stood out more before, so something has gone from here
        # A pixel's growth joins a body's parts, and labels stand about that far off it.
        grown, corner = cv2.dilate(is_body.view(np.uint8), None), (first_column, first_row)
        parts, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)
        least_px = _LEAST_PART * max(map(cv2.contourArea, parts))
        rectangles = (cv2.boundingRect(one) for one in parts if cv2.contourArea(one) >= least_px)
        return [(left, top, left + width, top + height) for left, top, width, height in rectangles]
