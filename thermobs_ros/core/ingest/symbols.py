"""What a camera draws on its picture: strokes and panels that stay put while the scene slides past them.

Staying put is not enough, since poles do so before a fixed camera and a mast does dead ahead. So each trial keeps a
picture, checks its strokes in later ones, and waits for the scene to slide.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from thermobs_ros.core.ingest.painting import Painter
from thermobs_ros.core.ingest.panels import find_panels, still_shows
from thermobs_ros.core.ingest.region import Region
from thermobs_ros.core.ingest.slide import Slide
from thermobs_ros.core.ingest.strokes import Stroke, find_strokes, is_crosshair, with_branches

NOTE = "symbols drawn on the picture are painted out; ingest.remove_symbols decides"
_CHECK_EVERY_S = 0.09
_FIRST_VERDICT_S, _LONGEST_TRIAL_S = 0.18, 2.5  # each later verdict of a trial waits half as long again
_SHORTEST_REST_S, _FIRST_REST_S, _LONGEST_REST_S = 0.4, 1.6, 6.4  # between trials; it grows while they find nothing
_ASIDE_SHARE = 0.22  # of a side, from its end: aircraft are seldom flown at what is there
_CENTRE_SHARE = 0.05
_SAME_INK_LEVELS = 12
_HALO_PX = 2  # compression rings round a stroke


@dataclass
class _Trial:
    started_s: float
    levels: np.ndarray
    strokes: list[Stroke]  # those that have been steady at every check
    panels: list[Region] | None = None
    verdict_s: float = _FIRST_VERDICT_S


class SymbolRemover:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.painter: Painter | None = None
        self._strokes: dict[Stroke, tuple[Region, np.ndarray]] = {}  # each with the pixels to paint
        self._arms: list[Stroke] = []  # of crosshairs
        self._panels: list[Region] = []
        self._suspects: list[Stroke] = []  # the scene has slid past them one way
        self._spared: list[Region] = []  # left on the picture, to stand for the masts that they hide
        self._trial: _Trial | None = None
        self._check_s = self._trial_s = -np.inf  # when each is next due
        self._rest_s = _FIRST_REST_S

    def step(self, levels: np.ndarray, time_s: float) -> None:
        """Takes each fresh 8-bit picture, which must not change afterwards, and keeps `painter` up to date."""
        if time_s < self._check_s:
            return
        self._check_s, known = time_s + _CHECK_EVERY_S, [*self._strokes, *self._panels]
        self._strokes = {one: pixels for one, pixels in self._strokes.items() if one.still_shows(levels)}
        self._panels = [one for one in self._panels if still_shows(one, levels)]
        self._suspects = [one for one in self._suspects if one.still_shows(levels)]
        if self._trial and self._is_over(self._trial, levels, time_s):
            is_open = self._suspects or any(one.is_pure for one in self._trial.strokes)  # as in a hover
            self._trial, self._trial_s = None, time_s + (_SHORTEST_REST_S if is_open else self._rest_s)
            self._rest_s = min(4 * self._rest_s, _LONGEST_REST_S)
        elif not self._trial and time_s >= self._trial_s:
            self._trial = self._new_trial(levels, time_s)
        has_changed = [*self._strokes, *self._panels] != known
        if has_changed:
            self._rest_s, self._trial_s = _SHORTEST_REST_S, min(self._trial_s, time_s + _SHORTEST_REST_S)
        spared = [one.core for one in self._strokes if self._is_a_sight(one, levels) and one.hides_a_line(levels)]
        if has_changed or spared != self._spared:
            self._spared = spared
            self.painter = self._painter(levels.shape)

    def _new_trial(self, levels: np.ndarray, time_s: float) -> _Trial:
        """A crosshair needs no motion to prove it, and nor does what is drawn aside in the same ink."""
        strokes = [one for one in find_strokes(levels) if not self._is_painted(one.core)]
        for stroke, earlier in product(strokes, self._suspects):
            if stroke.is_upright == earlier.is_upright and min(stroke.core.within(earlier.core).size_px) > 0:
                stroke.ways |= earlier.ways
        for pair in product(*([one for one in strokes if one.is_upright == wanted] for wanted in (True, False))):
            if abs(pair[0].level - pair[1].level) <= _SAME_INK_LEVELS and is_crosshair(pair[0], pair[1], levels):
                self._strokes |= {one: with_branches(one, levels) for one in pair}
                self._arms = [one for one in (*self._arms, *pair) if one in self._strokes]
        for stroke in strokes:
            if stroke.is_pure and _is_aside(stroke, levels) and self._in_the_ink_of(stroke):
                self._strokes[stroke] = with_branches(stroke, levels)
        return _Trial(time_s, levels, [one for one in strokes if one not in self._strokes])

    def _is_over(self, trial: _Trial, levels: np.ndarray, time_s: float) -> bool:
        trial.strokes, age_s = [one for one in trial.strokes if one.is_steady(levels)], time_s - trial.started_s
        if age_s < trial.verdict_s:
            return False
        trial.verdict_s = 1.5 * age_s
        earlier = trial.panels
        trial.panels = [
            one
            for one in (find_panels(trial.levels, levels) if earlier != [] else ())
            if not self._is_painted(one) and (earlier is None or one[::2] in (other[::2] for other in earlier))
        ]
        if trial.strokes or trial.panels:
            drawn = [*(one.core for one in (*self._strokes, *trial.strokes)), *self._panels, *trial.panels]
            slide = Slide(trial.levels, levels, drawn)
            self._judge_strokes(trial, slide)
            if earlier and slide.is_sideways:  # a panel hides much, so it must be found twice
                self._panels, trial.panels = self._panels + trial.panels, []
        return age_s > _LONGEST_TRIAL_S or not (trial.strokes or trial.panels)

    def _judge_strokes(self, trial: _Trial, slide: Slide) -> None:
        if not slide.is_clear:
            return
        for stroke in trial.strokes:
            shift = slide.past(stroke.core, axis=int(not stroke.is_upright))
            stroke.ways |= {shift > 0} if shift else set()
        while drawn := [one for one in trial.strokes if self._is_drawn(one, trial.levels)]:
            self._strokes |= {one: with_branches(one, trial.levels) for one in drawn}
            trial.strokes = [one for one in trial.strokes if one not in drawn]
        suspects = {one.core: one for one in (*self._suspects, *trial.strokes) if one.ways and one not in self._strokes}
        self._suspects, trial.strokes = [*suspects.values()], [one for one in trial.strokes if not one.ways]

    def _is_drawn(self, stroke: Stroke, levels: np.ndarray) -> bool:
        """Clouds slide past a real pole too, but only one way, and it is not pure white or black with hard edges."""
        alike = self._in_the_ink_of(stroke)
        looks_drawn, should_move = stroke.is_pure or alike, stroke.ways or _is_aside(stroke, levels)
        return len(stroke.ways) == 2 or bool(looks_drawn and should_move) or any(map(stroke.meets, alike))

    def _in_the_ink_of(self, stroke: Stroke) -> list[Stroke]:
        return [one for one in self._strokes if abs(one.level - stroke.level) <= _SAME_INK_LEVELS]

    def _is_a_sight(self, stroke: Stroke, levels: np.ndarray) -> bool:
        """Whether a pilot may hold it on a mast."""
        return stroke in self._arms or abs(stroke.core.left / levels.shape[1] - 0.5) < _CENTRE_SHARE

    def _is_painted(self, region: Region) -> bool:
        is_spared = any(min(region.within(one).size_px) > 0 for one in self._spared)
        return is_spared or bool(self.painter and region.of(self.painter.is_hidden).all())

    def _painter(self, shape: tuple[int, ...]) -> Painter | None:
        hidden = np.zeros(shape, np.uint8)
        for area, drawn in self._strokes.values():
            area.of(hidden)[:] |= drawn
        for panel in self._panels:
            panel.of(hidden)[:] = 1
        hidden = cv2.dilate(hidden, np.ones((2 * _HALO_PX + 1,) * 2, np.uint8))
        for core in self._spared:
            hidden[core.top : core.bottom, core.left - _HALO_PX : core.right + _HALO_PX] = 0
        return Painter(hidden > 0) if self._strokes or self._panels else None


def _is_aside(stroke: Stroke, levels: np.ndarray) -> bool:
    share = stroke.core.left / levels.shape[1] if stroke.is_upright else stroke.core.top / len(levels)
    return not _ASIDE_SHARE < share < 1 - _ASIDE_SHARE
