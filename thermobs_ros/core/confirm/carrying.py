"""Moves structures from one frame to the next, as own motion and their depths demand."""

from collections.abc import Sequence

import numpy as np

from thermobs_ros.core.confirm.structure import Structure
from thermobs_ros.core.ego.state import Ego
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.geometry.lines import BASE_Y
from thermobs_ros.core.kernel import kernel

_LEAST_DEPTH = 0.5  # of that in the frame before


def carry(structures: Sequence[Structure], before: Ego, after: Ego, lens: Calibration) -> None:
    ends = lens.to_plane(np.array([one.outline.whole[: BASE_Y + 1] for one in structures], np.float64).reshape(-1, 2))
    inverses = np.array([one.depth[0] * (before.leg == after.leg) for one in structures])
    ends = _moved(ends, inverses, before.up, before.rotation, after.rotation, after.position - before.position)
    for one, (top, base) in zip(structures, lens.to_pixels(ends).view(complex).reshape(-1, 2).tolist(), strict=True):
        zoom = one.outline.move_to(top, base)
        one.zoom, one.depth = one.zoom * zoom, one.depth * zoom


@kernel
def _moved(
    ends: np.ndarray, inverses: np.ndarray, up: np.ndarray, before: np.ndarray, after: np.ndarray, step: np.ndarray
) -> np.ndarray:
    moved = np.empty((len(ends), 2))
    for index in range(len(ends)):
        x, y = ends[index, 0], ends[index, 1]
        level = np.sqrt(max(x * x + y * y + 1 - (x * up[0] + y * up[1] + up[2]) ** 2, 0))
        right = down = ahead = 0.0
        for k in range(3):
            ray = before[k, 0] * x + before[k, 1] * y + before[k, 2] - max(inverses[index // 2], 0) * level * step[k]
            right, down, ahead = right + ray * after[k, 0], down + ray * after[k, 1], ahead + ray * after[k, 2]
        moved[index, 0], moved[index, 1] = right / max(ahead, _LEAST_DEPTH), down / max(ahead, _LEAST_DEPTH)
    return moved
