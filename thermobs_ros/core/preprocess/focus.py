"""Sharpens a frame that is out of focus, and leaves a sharp one alone.

Blur flattens a thin pole far more than what is behind it, until it hardly stands above both flanks.
Only blur along the rows widens an upright, so only that is measured and undone.
"""

import cv2
import numpy as np

from thermobs_ros.core.kernel import inner_kernel

_SHARP, _SOFT = 0.30, 0.25  # of `sharpness`: the least of real cameras in focus, and a blur with a sigma of 1.7 px
_MOST_BOOST = 3.0  # of the detail, in an unsharp mask. More brings out noise and halos.
_DETAIL_SIGMA_PX, _DETAIL_REACH_PX = 1.6, 4
_MEASURED_ROWS = 64


def refocused(image: np.ndarray) -> np.ndarray:
    """A uint16 image, sharpened by degrees as it softens, so that no threshold makes a video flicker."""
    boost = _MOST_BOOST * min((_SHARP - sharpness(image)) / (_SHARP - _SOFT), 1)
    if boost <= 0:
        return image
    taps = -boost * cv2.getGaussianKernel(2 * _DETAIL_REACH_PX + 1, _DETAIL_SIGMA_PX).T
    taps[0, _DETAIL_REACH_PX] += 1 + boost
    return cv2.filter2D(image, -1, taps)


@inner_kernel
def sharpness(image: np.ndarray) -> float:
    """The share of a step over five columns that one column takes, from 0.2 on a ramp to 1 at a perfect edge.

    Fourth powers leave it to the strongest edges. Level ones do not count: along a row, any horizon is a ramp.
    """
    narrow = wide = np.float32(1)
    for y in range(2, len(image) - 3, max(len(image) // _MEASURED_ROWS, 1)):
        above, row, below = image[y - 2], image[y], image[y + 3]
        for x in range(len(row) - 5):
            one = np.float32(row[x + 3]) - np.float32(row[x + 2])
            five = np.float32(row[x + 5]) - np.float32(row[x])
            down = np.float32(below[x + 2]) - np.float32(above[x + 2])
            is_upright = np.float32(max(abs(one), abs(five)) > abs(down))
            narrow += is_upright * (one * one) * (one * one)
            wide += is_upright * (five * five) * (five * five)
    return float(narrow / wide) ** 0.25
