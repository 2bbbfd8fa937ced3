"""The small picture of a proposal that the verifier judges. Training and flight both use this file."""

import cv2
import numpy as np

from thermobs_ros.core.landing.boxes import centres_of, sizes_of

CROP_PX = 32
_CONTEXT = 2.0  # times the longer side of the box
_LEAST_SPAN_PX = 28.0


def cut_crops(levels: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """float32 (n, 1, 32, 32)."""
    return cut_squares(levels, centres_of(boxes), np.maximum(_CONTEXT * sizes_of(boxes).max(1), _LEAST_SPAN_PX))


def cut_squares(image: np.ndarray, centres_px: np.ndarray, spans_px: np.ndarray) -> np.ndarray:
    """float32 (n, channels, 32, 32), with zeros beyond the image."""
    crops = np.empty((len(centres_px), np.atleast_3d(image).shape[2], CROP_PX, CROP_PX), np.float32)
    for crop, (x, y), step in zip(crops, centres_px - 0.5, spans_px / CROP_PX, strict=True):
        samples = min(max(round(step + 0.2), 1), 4)  # for each pixel of the crop, and each way
        side, step = samples * CROP_PX, step / samples
        to_image = np.array([[step, 0, x - step * (side - 1) / 2], [0, step, y - step * (side - 1) / 2]])
        view = cv2.warpAffine(image, to_image, (side, side), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        crop[:] = np.atleast_3d(cv2.resize(view, (CROP_PX, CROP_PX), interpolation=cv2.INTER_AREA)).transpose(2, 0, 1)
    return crops
