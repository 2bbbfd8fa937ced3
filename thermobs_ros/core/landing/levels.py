"""What the landing zone's networks are shown. Training and flight both use this file."""

import cv2
import numpy as np

SIDE_STEP_PX = 128  # one attention window
STRIDES = (4, 8, 16, 32)  # of the heads
LARGEST_SIDE_PX = 1280

_BACKGROUND_PX = 161
_KNEE_SIGMAS = 10.0  # levels approach this and never pass it


def levels_of(counts: np.ndarray) -> np.ndarray:
    """float32 contrast against the surroundings, in standard deviations. Raw counts and 8-bit video then look alike."""
    detail = counts.astype(np.float32)
    scratch = cv2.blur(detail, (_BACKGROUND_PX, _BACKGROUND_PX), borderType=cv2.BORDER_REFLECT)
    detail -= scratch
    np.abs(detail, out=scratch)
    scratch += np.float32(_KNEE_SIGMAS * cv2.norm(detail) / np.sqrt(detail.size) + 1e-3)
    return cv2.divide(detail, scratch, detail, _KNEE_SIGMAS)


def shrunk(counts: np.ndarray) -> tuple[np.ndarray, int]:
    """A picture that fits the detector, and how many input pixels go into each of its own."""
    shrink = -(-max(counts.shape) // LARGEST_SIDE_PX)
    if shrink == 1:
        return counts, 1
    return cv2.resize(counts, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA), shrink
