"""What is kept of one structure from frame to frame."""

import math
from dataclasses import dataclass, field

import numpy as np

from thermobs_ros.core.confirm.naming import Name
from thermobs_ros.core.confirm.outline import Outline
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TOP_X, TOP_Y
from thermobs_ros.core.track.cues import UNMEASURED

_RENEWAL_S, _RENEWAL_PX = 1.0, 5.0  # an outline is due to be drawn again when it is so old, or has grown by so much
_LIFE_S, _MOST_ZOOM = 2.0, 2.0
_MOST_DROP = 0.08  # of its length. An outline whose top is lower by more is a lesser one.
_DOUBTED_ZOOM = 1.25


@dataclass
class Structure:
    outline: Outline
    drawn_s: float
    evidence: float = 0.0  # of its mesh, if it has one
    depth: np.ndarray = field(default_factory=lambda: np.array([0, UNMEASURED]))  # as in Tracks
    zoom: float = 1.0  # since it was drawn
    retry_s: float = -math.inf  # after it could not be drawn again
    members: set[int] = field(default_factory=set)  # the tracks that were its parts in the last frame
    name: Name = field(default_factory=Name)

    def lateness(self, now_s: float) -> float:
        """From 1 on, it is due to be drawn again."""
        return max((now_s - self.drawn_s) / _RENEWAL_S, (self.zoom - 1) * self.outline.length_px / _RENEWAL_PX)

    def is_alive(self, now_s: float) -> bool:
        return now_s - self.drawn_s < _LIFE_S and self.zoom < _MOST_ZOOM

    def redraw(self, outline: Outline, now_s: float, evidence: float = 0.0) -> None:
        """For a moment a lattice may show only one leg, or a head be hidden. So a lesser outline has to wait."""
        old, new = self.outline.whole.tolist(), outline.whole.tolist()
        down = complex(old[BASE_X] - old[TOP_X], old[BASE_Y] - old[TOP_Y])
        drop = (complex(new[TOP_X] - old[TOP_X], new[TOP_Y] - old[TOP_Y]) / down).real
        is_lesser = drop > _MOST_DROP or outline.is_lattice < self.outline.is_lattice
        if not is_lesser or now_s - self.drawn_s > _RENEWAL_S or self.zoom > _DOUBTED_ZOOM:
            self.outline, self.drawn_s, self.evidence, self.zoom = outline, now_s, evidence, 1.0
