"""Sharpens a frame that is out of focus, and leaves a sharp one alone.

Blur flattens a thin pole far more than what is behind it, until it hardly stands above both flanks.
Only blur along the rows widens an upright, so only that is measured and undone.
"""

import cv2
import numpy as np

from thermobs_ros.core.arrays import greatest_first
from thermobs_ros.core.kernel import inner_kernel, kernel

_SHARP, _SOFT = 0.30, 0.26  # of `sharpness`: the least of real cameras in focus, and a blur with a sigma of 1.5 px
_MOST_BOOST = 3.0  # of the detail, in an unsharp mask. More brings out noise and halos.
_DETAIL_SIGMA_PX, _DETAIL_REACH_PX = 1.6, 4
_MEASURED_ROWS, _LEADING_ROWS = 64, 8


def refocused(image: np.ndarray) -> np.ndarray:
    """A uint16 image, sharpened by degrees as it softens, so that no threshold makes a video flicker."""
    boost = _MOST_BOOST * min((_SHARP - sharpness(image)) / (_SHARP - _SOFT), 1)
    if boost <= 0:
        return image
    taps = -boost * cv2.getGaussianKernel(2 * _DETAIL_REACH_PX + 1, _DETAIL_SIGMA_PX).T
    taps[0, _DETAIL_REACH_PX] += 1 + boost
    return cv2.filter2D(image, -1, taps)


@kernel
def sharpness(image: np.ndarray) -> float:
    """The share of a step over five columns that one column takes, from 0.2 on a ramp to 1 at a perfect edge.

    Fourth powers leave it to the strongest edges. But one hot thing blooms in any lens, so no row weighs more than
    the least of the leading ones.
    """
    rows = range(2, len(image) - 3, max(len(image) // _MEASURED_ROWS, 1))
    narrow, wide = np.empty(len(rows)), np.empty(len(rows), np.float32)
    for index, y in enumerate(rows):
        narrow[index], wide[index] = _step_powers(image[y - 2], image[y], image[y + 3])
    most = wide[greatest_first(wide)[:_LEADING_ROWS][-1]]
    weights = np.minimum(wide, most)
    return float((weights * (narrow / wide)).sum() / weights.sum()) ** 0.25


@inner_kernel
def _step_powers(above: np.ndarray, row: np.ndarray, below: np.ndarray) -> tuple[np.float32, np.float32]:
    """Summed fourth powers of steps over one column and five. Level edges do not count: any horizon is a ramp."""
    narrow = wide = np.float32(1)
    for x in range(len(row) - 5):
        one = np.float32(row[x + 3]) - np.float32(row[x + 2])
        five = np.float32(row[x + 5]) - np.float32(row[x])
        down = np.float32(below[x + 2]) - np.float32(above[x + 2])
        is_upright = np.float32(max(abs(one), abs(five)) > abs(down))
        narrow += is_upright * (one * one) * (one * one)
        wide += is_upright * (five * five) * (five * five)
    return narrow, wide
