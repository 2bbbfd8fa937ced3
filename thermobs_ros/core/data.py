"""What passes from one stage to the next. Arrays of lines have the columns of `core.geometry.lines`."""

from dataclasses import dataclass, field

import numpy as np

from thermobs_ros.core.candidates.patch_source import PatchSource
from thermobs_ros.core.ego.state import Ego, ground_homography, lens_of
from thermobs_ros.core.frame import FrameInfo

UPRIGHT = -1


def no_pixels() -> np.ndarray:
    return np.empty((0, 0), np.uint16)


@dataclass(frozen=True)
class Candidates:
    info: FrameInfo
    ego: Ego
    is_searched: bool  # for lines. If not, there are none, and tracks are only predicted.
    lines: np.ndarray
    flow_image: np.ndarray  # uint8; empty unless own motion was measured in this frame
    is_round: bool  # whether the classifier is due
    counts: np.ndarray = field(default_factory=no_pixels)  # the frame's, if it was searched


@dataclass(frozen=True)
class PosedFrame:
    """A frame for a branch to search, with the camera's own motion."""

    info: FrameInfo
    ego: Ego
    counts: np.ndarray


@dataclass(frozen=True)
class Tracks:
    info: FrameInfo
    ids: np.ndarray
    lines: np.ndarray
    sightings: np.ndarray  # how many frames each has been seen in
    is_coasting: np.ndarray
    is_round: bool
    is_placed: np.ndarray  # seen lately enough for its place to be sure
    is_standing: np.ndarray  # shown to stand up, or too near the flight path to wait for that
    is_solid: np.ndarray  # parallax has shown a fixed, upright thing at one distance
    depths: np.ndarray  # (n, 2): one over the level distance, in the lengths of `ego`, and its sigma
    ego: Ego | None = None
    ego_before: Ego | None = None  # of the frame before
    counts: np.ndarray = field(default_factory=no_pixels)  # as in Candidates

    @property
    def motion(self) -> np.ndarray:
        """Of the ground's pixels since the frame before."""
        if not (self.ego and self.ego_before):
            return np.eye(3)
        return ground_homography(self.ego_before, self.ego, lens_of(self.info))


@dataclass(frozen=True)
class TrackPatches:
    info: FrameInfo
    ids: np.ndarray
    patches: np.ndarray | PatchSource  # one for each id. Between processes, they are all cut.
    strengths: np.ndarray
    is_solid: np.ndarray  # as in Tracks


@dataclass(frozen=True)
class Verdicts:
    info: FrameInfo  # of the frame that the patches were cut from
    ids: np.ndarray
    scores: np.ndarray
    is_hit: np.ndarray


@dataclass(frozen=True)
class Detections:
    """The obstacles that one camera has confirmed."""

    info: FrameInfo
    ids: np.ndarray
    lines: np.ndarray
    scores: np.ndarray  # NaN for an unclassified one
    is_coasting: np.ndarray
    kinds: np.ndarray  # UPRIGHT, or a kind of `core.landing.boxes`
    depths: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # as in Tracks
    ego: Ego | None = None
    wires: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # rows of `core.wires.rows`
