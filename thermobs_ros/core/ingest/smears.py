"""Water or dirt on the window. It is opaque to heat and out of focus, so it blanks a part of the picture.

A sky, a calm sea and a road are blank too. But they do not wipe out detail that was there a moment ago while the rest
stays, and they do not soften a stretch of a horizon that is sharp on both sides.
"""

import cv2
import numpy as np

_CELLS, _CELL_PX = (24, 32), 6  # rows and columns; each is sampled this many times a side
_MIDDLE = np.s_[6:18, 8:24]  # of the cells: where the aircraft is mostly going
_CHECK_EVERY_S = 0.24
_CLEAR_OVER_NOISE, _BLANK_OVER_NOISE = 4.0, 2.0
_LEFT_SHARE = 0.25  # of its detail, the most that a covered cell keeps
_FEWEST_WIPED_COLUMNS, _RIM_CELLS = 4, 4
_FLANKED_SHARE = 0.6  # of the columns on each side, in which like detail must go on
_STIRRED_SHARE = 0.25  # of the wiped cells: if more change elsewhere, the camera has swung
_RETURNED_SHARE = 0.5
_HORIZON_SHARE = 0.3  # of the rise from sky to ground, in one step
_SAME_RISE_SHARE = 0.7
_FEWEST_SOFT_COLUMNS = 2
_NEIGHBOURS = np.ones((3, 3), np.uint8)


class SmearFinder:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._check_s, self._soft_checks = -np.inf, 0
        self._detail = np.zeros(_CELLS, np.float32)
        self._wiped = np.zeros(_CELLS, np.float32)  # the detail that each covered cell had

    def step(self, counts: np.ndarray, quantum_counts: float, time_s: float) -> bool:
        """Whether the middle of the picture is covered."""
        if time_s >= self._check_s:
            self._check_s = time_s + _CHECK_EVERY_S
            levels, detail = _cells(counts)
            noise = max(float(np.partition(detail, detail.size // 10, axis=None)[detail.size // 10]), quantum_counts)
            self._soft_checks = (self._soft_checks + 1) * _has_soft_horizon(levels, detail, noise)
            self._follow_wiping(detail, noise)
        return self._soft_checks > 1 or bool(self._wiped.any())

    def _follow_wiping(self, detail: np.ndarray, noise: float) -> None:
        before, self._detail = self._detail, detail
        if self._wiped.any():
            is_covered = self._wiped > 0
            least = np.maximum(_LEFT_SHARE * self._wiped[is_covered], _BLANK_OVER_NOISE * noise)
            self._wiped *= np.mean(cv2.dilate(detail, _NEIGHBOURS)[is_covered] > least) < _RETURNED_SHARE
            return
        is_wiped, is_new = _lost(before, detail, noise), _lost(detail, before, noise)
        rows, columns = np.nonzero(is_wiped[_MIDDLE]) + np.array([[part.start] for part in _MIDDLE])
        if len(set(columns.tolist())) < _FEWEST_WIPED_COLUMNS:
            return
        y, x = np.indices(_CELLS)
        is_apart = np.hypot(y - rows.mean(), x - columns.mean()) > max(np.ptp(rows), np.ptp(columns)) / 2 + _RIM_CELLS
        stays = np.minimum(before, cv2.dilate(detail, _NEIGHBOURS)) > 0.5 * np.median(before[rows, columns])
        band = stays[rows.min() - 1 : rows.max() + 2].any(axis=0)
        is_cut = min(band[: columns.min()].mean(), band[columns.max() + 1 :].mean()) >= _FLANKED_SHARE
        if is_cut and np.count_nonzero((is_wiped | is_new) & is_apart) <= _STIRRED_SHARE * len(rows):
            self._wiped[rows, columns] = before[rows, columns]


def _lost(before: np.ndarray, after: np.ndarray, noise: float) -> np.ndarray:
    """The cells whose detail has gone, and not just moved next door."""
    least = np.maximum(_LEFT_SHARE * before, _BLANK_OVER_NOISE * noise)
    return (before > _CLEAR_OVER_NOISE * noise) & (cv2.dilate(after, _NEIGHBOURS) < least)


def _cells(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's level, and its largest step between neighbouring samples."""
    size_px = (_CELLS[1] * _CELL_PX, _CELLS[0] * _CELL_PX)
    sample = cv2.medianBlur(cv2.resize(counts, size_px, interpolation=cv2.INTER_NEAREST), 3)  # without dead pixels
    steps = cv2.morphologyEx(sample, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    centres = np.s_[_CELL_PX // 2 :: _CELL_PX, _CELL_PX // 2 :: _CELL_PX]
    largest = cv2.dilate(steps, np.ones((_CELL_PX,) * 2, np.uint8))
    return sample[centres].astype(np.float32), largest[centres].astype(np.float32)


def _has_soft_horizon(levels: np.ndarray, detail: np.ndarray, noise: float) -> bool:
    """Whether some columns get from sky to ground with no step, while those at both sides have one."""
    rows, columns = _MIDDLE
    steps, band = detail[rows].max(axis=0), levels[rows]
    rises = band[-1] - band[0]
    sides = (np.s_[: columns.start], np.s_[columns.stop :])
    left, right = (np.sort(rises[side])[columns.start // 2] for side in sides)
    rise, step = min(left, right, key=abs), min(np.sort(steps[side])[1] for side in sides)
    if (
        left * right <= 0
        or step < max(_CLEAR_OVER_NOISE * noise, _HORIZON_SHARE * abs(rise))
        or abs(rise) < _SAME_RISE_SHARE * step
    ):
        return False
    is_soft = (steps < max(_LEFT_SHARE * step, _BLANK_OVER_NOISE * noise)) & (rises / rise >= _SAME_RISE_SHARE)
    return bool(is_soft[columns].sum() >= _FEWEST_SOFT_COLUMNS)
