"""One wire from search to search: where it was, and what speaks for it."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from thermobs_ros.core.ego.state import Ego
from thermobs_ros.core.wires.rows import POINTS
from thermobs_ros.core.wires.verdict import Sighting

WINDOW_SEARCHES = 8
_KEPT_SEARCHES = 32
_FEWEST_SLIDES, _LEAST_SLIDE_PX, _ENOUGH_SLIDE_PX = 3, 0.2, 2.0


@dataclass(frozen=True)
class Mark:
    """A past sighting."""

    time_s: float
    ego: Ego
    rays: np.ndarray  # unit, (POINTS, 3), in the pose's axes
    contrast: float  # NaN unless it is thinner than a pixel or two


def _window() -> deque:
    return deque(maxlen=WINDOW_SEARCHES)


@dataclass(eq=False)
class WireTrack:
    id: int
    sighting: Sighting
    marks: deque[Mark] = field(default_factory=lambda: deque(maxlen=_KEPT_SEARCHES))
    hits: deque[bool] = field(default_factory=_window)
    has_sky: deque[bool] = field(default_factory=_window)
    slides_px: deque[float] = field(default_factory=_window)  # of its backdrop, positive if that is further away
    stuck_searches: int = 0  # in which it kept its pixels while the camera turned
    stripe_px: np.ndarray | None = None  # where it first was, for as long as it may be a row or column of the sensor
    is_confirmed: bool = False
    span: int = 0
    # Each is one over a distance, in the pose's units.
    last_nearness: float | None = None  # from the last two sightings alone
    nearness: np.ndarray = field(default_factory=lambda: np.zeros(POINTS))  # of each point; 0 while unknown
    doubt: float = np.inf  # as a share of `nearness`

    @property
    def hangs_clear(self) -> bool:
        """Whether the sky is behind it, or what is behind it slides past."""
        if len(self.has_sky) >= 2 and sum(self.has_sky) >= 0.7 * len(self.has_sky):
            return True
        sliding = sum(slide_px > _LEAST_SLIDE_PX for slide_px in self.slides_px)
        is_steady = sliding >= max(_FEWEST_SLIDES, 0.75 * len(self.slides_px))
        return is_steady and sum(self.slides_px) - max(self.slides_px) >= _ENOUGH_SLIDE_PX

    def seen_from(self, ego: Ego, nearness: np.ndarray | float) -> np.ndarray:
        """Its points in optical axes, (POINTS, 3), as shares of their last distance, were they so near."""
        mark = self.marks[-1]
        return (mark.rays - np.multiply.outer(nearness, ego.position - mark.ego.position)) @ ego.rotation


def plane_of(rays: np.ndarray) -> np.ndarray:
    """x/z and y/z. What is behind the camera lands far outside the picture."""
    return rays[..., :2] / np.maximum(rays[..., 2:], 0.02)
