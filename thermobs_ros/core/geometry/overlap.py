"""The overlap of two boxes, each of which starts with its left, top, right and bottom."""

from collections.abc import Sequence

import numpy as np

from thermobs_ros.core.kernel import inlined

Box = Sequence[float] | np.ndarray  # each edge may also be an array, and they broadcast


@inlined
def shared_area(a: Box, b: Box) -> float:
    width = np.maximum(np.minimum(a[2], b[2]) - np.maximum(a[0], b[0]), 0)
    return width * np.maximum(np.minimum(a[3], b[3]) - np.maximum(a[1], b[1]), 0)


@inlined
def iou(a: Box, b: Box) -> float:
    shared = shared_area(a, b)
    return shared / ((a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]) - shared + 1e-6)


def shared_areas(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b))."""
    return np.asarray(shared_area(a.T[:, :, None], b.T))


def ious(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """(len(a), len(b))."""
    return np.asarray(iou(a.T[:, :, None], b.T))
