"""What the context network is shown of a box. Training and flight both use this file.

On its own, a bird or a letter looks much like a person seen from above. What lies round it tells them apart.
"""

import cv2
import numpy as np

from thermobs_ros.core.landing.boxes import centres_of, sizes_of
from thermobs_ros.core.landing.crops import CROP_PX, cut_crops, cut_squares

# The network's answers: what hangs in the sky, and what the camera has written on its picture.
DECOYS = FLYER, SYMBOL = range(2)
# Its channels: the verifier's crop, then the level and the detail of the neighbourhood, and of the whole picture.
CLOSE, NEAR, WIDE = slice(0, 1), slice(1, 3), slice(3, 5)
CONTEXT_CHANNELS = WIDE.stop

_DETAIL_SIDE_PX = 320  # detail is measured at one size, so that it does not depend on the sensor's
_NEAR_SHARE, _WIDE_SHARE = 0.3, 1.3  # of the picture's longer side
_NEAR_BOXES = 3.0  # for a large box, times its longer side
_LEAST_DETAIL, _USUAL_DETAIL = 0.002, 0.05  # in standard deviations of the picture


def cut_contexts(counts: np.ndarray, levels: np.ndarray, boxes: np.ndarray, polarity: float) -> np.ndarray:
    """float32 (n, CONTEXT_CHANNELS, 32, 32), each centred on its box. A `polarity` of -1 inverts the picture."""
    small = _resized(counts.astype(np.float32), _DETAIL_SIDE_PX)
    small = (small - small.mean()) * np.float32(polarity / (small.std() + 1e-3))
    detail = np.abs(small - cv2.blur(small, (3, 3)))
    parts, side_px = [cut_crops(levels, boxes) * np.float32(polarity)], max(counts.shape)
    for share, least_spans_px in ((_NEAR_SHARE, _NEAR_BOXES * sizes_of(boxes).max(1)), (_WIDE_SHARE, 0)):
        level, rough = (_resized(one, round(CROP_PX / share)) for one in (small, detail))
        layers = cv2.merge([np.arcsinh(level), np.log((rough + _LEAST_DETAIL) / _USUAL_DETAIL)])
        scale = np.array(level.shape[::-1]) / counts.shape[::-1]
        spans_px = np.maximum(np.full(len(boxes), share * side_px), least_spans_px)
        parts.append(cut_squares(layers, centres_of(boxes) * scale, spans_px * scale.mean()))
    return np.concatenate(parts, 1)


def _resized(image: np.ndarray, longer_side_px: int) -> np.ndarray:
    size = np.maximum(np.rint(np.array(image.shape[::-1]) * longer_side_px / max(image.shape)), 1).astype(int)
    return cv2.resize(image, size.tolist(), interpolation=cv2.INTER_AREA)
