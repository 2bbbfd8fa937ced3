"""Corners spread over a small picture, followed from frame to frame."""

import cv2
import numpy as np

from thermobs_ros.core.arrays import halved
from thermobs_ros.core.kernel import inner_kernel, kernel

_CELLS = 60
_WINDOW_PX = 13
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)
_LEAST_SHARPNESS = 0.35  # grey levels a pixel
_LEAST_LIKENESS = 0.6  # correlation of a window with its match
_PIXELS_PER_ERROR = 12.0  # neighbouring pixels of a window err together
_LEAST_NOISE_PX, _MOST_NOISE_PX = 0.04, 10.0
_EDGE_SHARE = 0.02  # an edge's own roughness tells nothing of where along it a window lies


def flow_image(counts: np.ndarray, max_columns: int) -> np.ndarray:
    """Small, 8-bit and of even contrast, so that a change in the camera's gain is not taken for motion."""
    while counts.shape[1] > max_columns and len(counts) >= 32:
        counts = halved(counts)
    detail = cv2.subtract(counts, cv2.blur(counts, (15, 15)), dtype=cv2.CV_16S)
    gain = 16 / (cv2.norm(detail, cv2.NORM_L1) / detail.size + 0.1)
    return cv2.addWeighted(detail, gain, detail, 0, 128, dtype=cv2.CV_8U)


def shrink_of(size_px: tuple[int, int], image: np.ndarray) -> int:
    """Input pixels for each pixel of a flow image."""
    return round(size_px[0] / image.shape[1])


def spread_corners(image: np.ndarray, old_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One corner for each cell: which of the old ones stay, and the best new one of each cell that has none.

    The best of the whole picture would all lie in trees and towns, and leave the ground unmeasured.
    """
    return _best_in_cells(cv2.cornerMinEigenVal(cv2.pyrDown(image), 5), old_px)


@kernel
def _best_in_cells(eigenvalues: np.ndarray, old_px: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = eigenvalues.shape
    side = max(int(np.sqrt(rows * columns / _CELLS)), 6)
    across, down = max(columns // side, 1), max(rows // side, 1)
    is_taken = np.zeros((down, across), np.bool_)
    is_kept = np.empty(len(old_px), np.bool_)
    for index, (x, y) in enumerate(old_px):
        j, i = min(int(y / 2 * down / rows), down - 1), min(int(x / 2 * across / columns), across - 1)
        is_kept[index], is_taken[j, i] = not is_taken[j, i], True
    found, count = np.empty((down * across, 2), np.float32), 0
    for j in range(down):
        for i in range(across):
            if is_taken[j, i]:
                continue
            best = 0.0
            for y in range(max(j * rows // down + 1, 4), min((j + 1) * rows // down - 1, rows - 4)):
                for x in range(max(i * columns // across + 1, 4), min((i + 1) * columns // across - 1, columns - 4)):
                    if eigenvalues[y, x] > best:
                        best, found[count, 0], found[count, 1] = eigenvalues[y, x], 2 * x, 2 * y
            count += 255 * np.sqrt(best) / 4 > _LEAST_SHARPNESS  # OpenCV scales its gradients to a full range of 1
    return is_kept, found[:count]


def follow(
    before: np.ndarray, after: np.ndarray, places_px: np.ndarray, guesses_px: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the corners went, and the covariance of that as xx, xy and yy. It is zero for one that was lost."""
    moved_px, is_found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        places_px,
        guesses_px.astype(np.float32),
        winSize=(_WINDOW_PX, _WINDOW_PX),
        maxLevel=2,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
    )
    return moved_px, _covariances(before, after, places_px, moved_px, is_found)


@kernel
def _covariances(
    before: np.ndarray, after: np.ndarray, places_px: np.ndarray, moved_px: np.ndarray, is_found: np.ndarray
) -> np.ndarray:
    """From the gradients that both windows share, since those of noise are no help."""
    covariances = np.zeros((len(places_px), 3))
    a, b = np.empty((_WINDOW_PX, _WINDOW_PX), np.float32), np.empty((_WINDOW_PX, _WINDOW_PX), np.float32)
    for index in range(len(places_px)):
        if not (is_found[index, 0] and _cut(before, places_px[index], a) and _cut(after, moved_px[index], b)):
            continue
        xx = xy = yy = shared = power = np.float32(0)
        for y in range(1, _WINDOW_PX - 1):
            for x in range(1, _WINDOW_PX - 1):
                ax, ay, bx, by = (
                    a[y, x + 1] - a[y, x - 1],
                    a[y + 1, x] - a[y - 1, x],
                    b[y, x + 1] - b[y, x - 1],
                    b[y + 1, x] - b[y - 1, x],
                )
                xx, xy, yy = xx + ax * bx, xy + ax * by + ay * bx, yy + ay * by
                shared, power = shared + a[y, x] * b[y, x], power + a[y, x] ** 2 + b[y, x] ** 2
        if 2 * shared > _LEAST_LIKENESS * power:
            noise = 4 * _PIXELS_PER_ERROR * (power - 2 * shared + 1) / (_WINDOW_PX - 2) ** 2
            mean, half_gap = (xx + yy) / 2, np.hypot(xx - yy, xy) / 2 + 1e-9
            sharp, blunt = mean + half_gap, mean - half_gap - _EDGE_SHARE * (mean + half_gap)
            least = _LEAST_NOISE_PX**2 + noise / max(sharp, noise / _MOST_NOISE_PX**2)
            most = _LEAST_NOISE_PX**2 + noise / max(blunt, noise / _MOST_NOISE_PX**2)
            cos, sin = (xx - yy) / 2 / half_gap, xy / 2 / half_gap  # of twice the sharp direction
            covariances[index, 0] = (least + most + (least - most) * cos) / 2
            covariances[index, 1] = (least - most) * sin / 2
            covariances[index, 2] = (least + most - (least - most) * cos) / 2
    return covariances


@inner_kernel
def _cut(image: np.ndarray, centre_px: np.ndarray, window: np.ndarray) -> bool:
    """Fill `window`, less its mean. False if it does not lie within the image."""
    left, top = centre_px[0] - _WINDOW_PX // 2, centre_px[1] - _WINDOW_PX // 2
    if not (0 <= left < image.shape[1] - _WINDOW_PX and 0 <= top < image.shape[0] - _WINDOW_PX):
        return False
    right_share, lower_share, total = np.float32(left - int(left)), np.float32(top - int(top)), np.float32(0)
    for y in range(_WINDOW_PX):
        upper, lower = image[int(top) + y, int(left) :], image[int(top) + y + 1, int(left) :]
        for x in range(_WINDOW_PX):
            first = np.float32(upper[x]) + lower_share * (np.float32(lower[x]) - np.float32(upper[x]))
            second = np.float32(upper[x + 1]) + lower_share * (np.float32(lower[x + 1]) - np.float32(upper[x + 1]))
            window[y, x] = first + right_share * (second - first)
            total += window[y, x]
    for y in range(_WINDOW_PX):
        for x in range(_WINDOW_PX):
            window[y, x] -= total / np.float32(_WINDOW_PX**2)
    return True
