"""Whether a picture is new. A frozen one is not, even under a ticking clock or compressed afresh."""

from collections import deque
from functools import lru_cache

import cv2
import numpy as np

from thermobs_ros.core.arrays import greatest_first
from thermobs_ros.core.kernel import kernel

_TILES = 16  # a side
_SAMPLED_ROWS = 32
_MOST_TICKING_SHARE = 0.1  # of the tiles
_MARGIN_TILES = 3  # clocks and read-outs are drawn round the edge
_INK_LEVELS = 50
_TEXT_EDGE_PX = 16  # along a row through a few digits
_RECENT = 15  # pictures
_LIVELY_LEVELS = 0.4  # of change in a typical pixel. Compressed video of a still scene changes far less.
_FAINT_SHARE, _KEY_FRAME_SHARE = 0.45, 3.0  # of the least recent change
_LONGEST_TICK = 35  # pictures
_IS_MARGIN = np.pad(np.zeros((_TILES - 2 * _MARGIN_TILES,) * 2, bool), _MARGIN_TILES, constant_values=True)


class RepeatFinder:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._previous = np.empty((0, 0), np.uint8)
        self._changes: deque[float] = deque(maxlen=_RECENT)
        self._held: np.ndarray | None = None  # rows of the first picture that changed only faintly
        self._since_tick, self._unproved = _LONGEST_TICK, 0

    def step(self, image: np.ndarray) -> bool:
        """Whether it repeats the last. `image` is 8-bit levels or counts, and is kept, so it must not change."""
        previous, self._previous = self._previous, image
        if previous.shape != image.shape or previous.dtype != image.dtype:
            self.reset()
            self._previous = image
            return False
        stride = max(len(image) // _SAMPLED_ROWS, 1)
        if image.dtype != np.uint8:  # counts always have noise
            sample = cv2.absdiff(image[::stride], previous[::stride])
            is_stirred = cv2.countNonZero(sample) > _MOST_TICKING_SHARE * sample.size
            return not is_stirred and _fits_a_clock(_tiles(cv2.absdiff(image, previous)) > 0)
        change = typical_change(cv2.absdiff(image[::stride], previous[::stride]))
        usual = min(self._changes) if len(self._changes) == _RECENT else 0.0
        is_faint = usual >= _LIVELY_LEVELS and change < _FAINT_SHARE * usual
        if self._held is not None:  # a key frame changes every pixel a little, but only motion adds up
            is_faint = typical_change(cv2.absdiff(image[::stride], self._held)) < _KEY_FRAME_SHARE * usual
        if is_faint and self._held is None:
            self._held, self._since_tick = image[::stride], _LONGEST_TICK
        if (is_faint or not change) and self._only_ticks(image, cv2.absdiff(image, previous), is_faint):
            return True
        self._unproved = self._unproved + 1 if is_faint else 0
        if not is_faint or self._unproved > _LONGEST_TICK:
            self._changes.append(change)
            self._held = None
        return False

    def _only_ticks(self, image: np.ndarray, difference: np.ndarray, is_faint: bool) -> bool:
        """A camera that stops moving changes faintly too, so that is overlooked only under a clock."""
        if not cv2.countNonZero(difference):
            return True
        inked = cv2.compare(difference, _INK_LEVELS, cv2.CMP_GE)
        is_inked = _tiles(inked) > 0
        if is_inked.any() and not (_fits_a_clock(is_inked) and _lies_in_text(inked, image)):
            self._held = None
            return False
        self._since_tick = 0 if is_inked.any() else self._since_tick + 1
        if is_faint:
            return self._since_tick < _LONGEST_TICK
        return bool(cv2.dilate(is_inked.view(np.uint8), None)[_tiles(difference) > 0].all())


def _lies_in_text(inked: np.ndarray, image: np.ndarray) -> bool:
    """A digit has others beside it, and a bird has not."""
    rows = np.flatnonzero(inked.any(axis=1))
    line = rows[rows < rows[0] + len(image) // _TILES]
    column, reach = int(inked[line].any(axis=0).argmax()), image.shape[1] // 8
    text = image[line[0] : line[-1] + 1, max(column - reach, 0) : column + reach]
    is_edge = cv2.absdiff(text[:, 2:], text[:, :-2]) >= _INK_LEVELS
    return bool(is_edge.sum(axis=1).max() >= _TEXT_EDGE_PX)


@kernel
def typical_change(difference: np.ndarray) -> float:
    """The upper quartile of the means of the tiles of an 8-bit image."""
    (rows, columns), means = difference.shape, np.empty(_TILES * _TILES, np.float32)
    sums = np.empty(columns, np.int32)
    for j in range(_TILES):
        sums[:] = 0
        for row in difference[j * rows // _TILES : (j + 1) * rows // _TILES]:
            for x in range(columns):
                sums[x] += row[x]
        for i in range(_TILES):
            tile, total = sums[i * columns // _TILES : (i + 1) * columns // _TILES], 0
            for x in range(len(tile)):
                total += tile[x]
            means[j * _TILES + i] = total * _TILES**2 / difference.size
    return means[greatest_first(means)[len(means) // 4 - 1]]


def _fits_a_clock(is_changed: np.ndarray) -> bool:
    return bool(_IS_MARGIN[is_changed].all() and is_changed.mean() <= _MOST_TICKING_SHARE)


def _tiles(difference: np.ndarray) -> np.ndarray:
    """The mean of each tile."""
    depth = cv2.CV_32S if difference.dtype == np.uint8 else cv2.CV_64F
    sums = cv2.integral(difference, sdepth=depth)[_tile_corners(*difference.shape)]
    return (sums[1:, 1:] - sums[:-1, 1:] - sums[1:, :-1] + sums[:-1, :-1]) * (_TILES**2 / difference.size)


@lru_cache(maxsize=32)
def _tile_corners(rows: int, columns: int) -> tuple[np.ndarray, ...]:
    return np.ix_(*(np.arange(_TILES + 1) * side // _TILES for side in (rows, columns)))
