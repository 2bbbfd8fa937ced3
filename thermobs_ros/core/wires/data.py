"""What passes from the wire stage."""

from dataclasses import dataclass

import numpy as np

from thermobs_ros.core.ego.state import Ego
from thermobs_ros.core.frame import FrameInfo

COAST_S = 1.5  # a wire that is no longer seen is kept for so long


@dataclass(frozen=True)
class Wires:
    """Those that are confirmed after one search."""

    info: FrameInfo
    rows: np.ndarray  # of `core.wires.rows`, but each point is a vector from the camera, in the pose's axes
    ego: Ego
