"""Thin marks of one level that run exactly along a row or a column, as a camera draws them."""

import math
from dataclasses import dataclass
from operator import itemgetter

import cv2
import numpy as np

from thermobs_ros.core.ingest.region import Region

_WIDEST_SHARE = 1 / 70  # of the picture's width
_LEAST_CONTRAST = 24
_SHORTEST_PX = 17
_MOST_STROKES = 12  # of each ink and direction
WHITE, BLACK = 224, 26  # television range, less what compression takes
_FLANK_PX = 3  # the background is read this far out
# As shares of a stroke's contrast: how uneven it may be along its length, how much it may change and still be the
# same, and how much may spill into the pixels on its two sides together.
_MOST_UNEVEN, _MOST_CHANGE, _HARD_FRINGE, _SOFT_FRINGE = 0.2, 0.15, 0.25, 0.9
_EVEN_SHARE = 0.85  # of its pixels
_STUB_PX, _STUB_CONTRAST = 5, 12
_LONGEST_ARM_SHARE = 0.25  # of the picture's height
_LEAST_SYMMETRY = 0.75


@dataclass(eq=False)
class Stroke:
    core: Region
    is_upright: bool
    level: float
    contrast: float
    spills: np.ndarray  # into the pixels on each side, in levels
    ways: frozenset[bool] = frozenset()  # in which the scene has slid across it

    @property
    def is_pure(self) -> bool:
        """White or black, with edges harder than a lens gives."""
        is_ink = self.level >= WHITE if self.contrast > 0 else self.level <= BLACK
        return is_ink and bool(np.maximum(self.spills / self.contrast, 0).sum() <= _HARD_FRINGE)

    def is_steady(self, levels: np.ndarray) -> bool:
        """A shift of a fifth of a pixel, or growing as much wider, is enough to fail."""
        profile = _profile(levels, self.core, self.is_upright)
        changes = (profile[_FLANK_PX:-_FLANK_PX].mean() - self.level, *(_spills(profile) - self.spills))
        return bool(max(map(abs, changes)) <= _MOST_CHANGE * abs(self.contrast))

    def still_shows(self, levels: np.ndarray) -> bool:
        """Whatever passes behind it."""
        return abs(cv2.mean(self.core.of(levels))[0] - self.level) <= _MOST_UNEVEN * abs(self.contrast)

    def hides_a_line(self, levels: np.ndarray) -> bool:
        """Whether an upright line comes out from behind one of its ends, as a mast dead ahead does of a crosshair."""
        left, right = self.core.left - 2 * _FLANK_PX, self.core.right + 2 * _FLANK_PX
        for top in (self.core.top - _FLANK_PX - _STUB_PX, self.core.bottom + _FLANK_PX) if self.is_upright else ():
            stub = levels[max(top, 0) : top + _STUB_PX, max(left, 0) : right].astype(np.int16)
            if stub.shape == (_STUB_PX, right - left):
                over = [stub[:, _FLANK_PX:-_FLANK_PX] - flank[:, None] for flank in (stub[:, 0], stub[:, -1])]
                if max(np.minimum(*over).min(axis=0).max(), -np.maximum(*over).max(axis=0).min()) >= _STUB_CONTRAST:
                    return True
        return False

    def meets(self, other: "Stroke") -> bool:
        """End to end, at a corner."""
        ends = [(one.core[:2], one.core[2:]) for one in (self, other)]
        gap_px = min(math.dist(own, others) for own in ends[0] for others in ends[1])
        return self.is_upright != other.is_upright and gap_px <= 2 * _FLANK_PX

    def marks_in(self, levels: np.ndarray) -> np.ndarray:
        slack = 1.2 * _MOST_UNEVEN * abs(self.contrast)
        return cv2.inRange(levels, self.level - slack, self.level + slack)


def find_strokes(levels: np.ndarray) -> list[Stroke]:
    """White and black are searched apart from the rest, so that a mast behind a crosshair is no part of it."""
    shape = np.ones((max(int(levels.shape[1] * _WIDEST_SHARE), 7) | 1,) * 2, np.uint8)
    bright, dark = (
        cv2.compare(cv2.morphologyEx(levels, kind, shape), _LEAST_CONTRAST, cv2.CMP_GE)
        for kind in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT)
    )
    pure = (bright & cv2.compare(levels, WHITE, cv2.CMP_GE), dark & cv2.compare(levels, BLACK, cv2.CMP_LE))
    strokes: list[Stroke] = []
    for marks in (pure[0] | pure[1], bright ^ pure[0], dark ^ pure[1]):
        for is_upright in (True, False):
            found = (_stroke(levels, box, is_upright) for box in _runs(marks, is_upright))
            strokes += [one for one in found if one]
    return strokes


def is_crosshair(upright: Stroke, level: Stroke, levels: np.ndarray) -> bool:
    """Whether the two are arms of a figure that is the same after a quarter turn, as nothing that stands is."""
    x2, y2 = upright.core.left + upright.core.right, level.core.top + level.core.bottom  # twice its centre
    reach2 = max(abs(2 * end - y2) for end in upright.core[1::2])
    if abs(max(abs(2 * end - x2) for end in level.core[::2]) - reach2) > 8 or reach2 > 2 * _LONGEST_ARM_SHARE * len(
        levels
    ):
        return False
    (left, top), side = ((middle - reach2) // 2 for middle in (x2, y2)), reach2
    marks = upright.marks_in(levels[max(top, 0) : top + side, max(left, 0) : left + side])
    if marks.shape != (side, side) or np.mean(marks > 0) > 0.3:
        return False
    turned = cv2.dilate(cv2.rotate(marks, cv2.ROTATE_90_CLOCKWISE), None, iterations=2)
    return bool(cv2.countNonZero(marks & turned) >= _LEAST_SYMMETRY * cv2.countNonZero(marks))


def with_branches(stroke: Stroke, levels: np.ndarray) -> tuple[Region, np.ndarray]:
    """A stroke with the ticks and corners that join it in the same ink: a region, and which of its pixels."""
    area = stroke.core.grown(_SHORTEST_PX).within(Region(0, 0, *levels.shape[::-1]))
    marks = stroke.marks_in(area.of(levels))
    marks = cv2.morphologyEx(marks, cv2.MORPH_TOPHAT, np.ones((7, 7), np.uint8))  # not a patch of scene as bright
    drawn = np.zeros_like(marks)
    stroke.core.moved(-area.left, -area.top).of(drawn)[:] = 255
    for _ in range(_SHORTEST_PX):
        drawn |= cv2.dilate(drawn, None) & marks
    return area, drawn


def _runs(marks: np.ndarray, is_upright: bool) -> list[Region]:
    shape = (_SHORTEST_PX, 1) if is_upright else (1, _SHORTEST_PX)
    runs, (down, along) = cv2.erode(marks, np.ones(shape, np.uint8), borderValue=0), (side // 2 for side in shape)
    if not cv2.countNonZero(runs):
        return []
    boxes = map(cv2.boundingRect, cv2.findContours(runs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    longest = sorted(boxes, key=itemgetter(3 if is_upright else 2), reverse=True)[:_MOST_STROKES]
    return [Region(x - along, y - down, x + width + along, y + height + down) for x, y, width, height in longest]


def _stroke(levels: np.ndarray, box: Region, is_upright: bool) -> Stroke | None:
    start, end = box[not is_upright :: 2]
    if start < _FLANK_PX or end > levels.shape[is_upright] - _FLANK_PX:
        return None
    profile = _profile(levels, box, is_upright)
    values = profile.tolist()  # numpy is slow on so few
    excess = [value - (values[0] + values[-1]) / 2 for value in values[_FLANK_PX:-_FLANK_PX]]
    contrast = max(excess, key=abs)
    if abs(contrast) < _LEAST_CONTRAST:
        return None
    inked = [step for step, value in enumerate(excess) if value / contrast > 0.8]
    first, last = inked[0], inked[-1]
    start, end = start + first, start + last + 1
    core = box._replace(left=start, right=end) if is_upright else box._replace(top=start, bottom=end)
    level = sum(values[_FLANK_PX + first : _FLANK_PX + last + 1]) / (last + 1 - first)
    slack = _MOST_UNEVEN * abs(contrast)
    if cv2.countNonZero(cv2.inRange(core.of(levels), level - slack, level + slack)) < _EVEN_SHARE * math.prod(
        core.size_px
    ):
        return None
    spills = _spills(profile[first : last + 1 + 2 * _FLANK_PX])
    return Stroke(core, is_upright, level, contrast, spills) if spills.sum() / contrast <= _SOFT_FRINGE else None


def _profile(levels: np.ndarray, core: Region, is_upright: bool) -> np.ndarray:
    """The mean along a stroke, at each step across it and its flanks."""
    left, top, right, bottom = core
    x, y = (_FLANK_PX, 0) if is_upright else (0, _FLANK_PX)
    strip = levels[top - y : bottom + y, left - x : right + x]
    return cv2.reduce(strip, int(not is_upright), cv2.REDUCE_AVG, dtype=cv2.CV_32F).ravel()


def _spills(profile: np.ndarray) -> np.ndarray:
    return profile[[_FLANK_PX - 1, -_FLANK_PX]] - profile[[0, -1]]
