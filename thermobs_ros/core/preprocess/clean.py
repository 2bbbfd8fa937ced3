"""Dead pixels, stripes, blur and, if asked for, the paper's bilateral filter."""

import cv2
import numpy as np

from thermobs_ros.core.arrays import read_only
from thermobs_ros.core.preprocess.dead_pixels import repair_by_median, repair_isolated
from thermobs_ros.core.preprocess.focus import refocused
from thermobs_ros.core.preprocess.params import PreprocessParams
from thermobs_ros.core.preprocess.stripes import remove_stripes


def clean(image: np.ndarray, params: PreprocessParams) -> np.ndarray:
    """A cleaned copy of a uint16 image."""
    if params.dead_pixels == "isolated":
        image = repair_isolated(read_only(image))
    elif params.dead_pixels == "median":
        image = repair_by_median(image, params.median_counts)
    else:
        image = image.copy()
    if params.destripe:
        remove_stripes(image)
    if params.refocus:
        image = refocused(image)
    if params.bilateral:
        smooth = cv2.bilateralFilter(
            image.astype(np.float32), 5, params.bilateral_sigma_counts, params.bilateral_sigma_px
        )
        image = np.rint(smooth).astype(np.uint16)
    return image
