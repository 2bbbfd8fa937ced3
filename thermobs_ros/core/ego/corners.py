"""Corners spread over a small picture, followed from frame to frame."""

import cv2
import numpy as np

from thermobs_ros.core.arrays import halved, norm, quartered
from thermobs_ros.core.kernel import inner_kernel, kernel

_CELLS = 60
_WINDOW_PX = 13
_SEARCHED_WINDOW_PX = (16, 11)  # OpenCV takes eight columns at a time, and any left over one by one
_BACKGROUND_PX = 15  # the side of the square whose mean a flow image leaves out
_MEAN_LEVELS = 16  # of a flow image's pixels from its middle grey
_PYRAMID_LEVELS = 2
_CLOSE_PX, _CLOSE_SHARE = 1.0, 0.9
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 6, 0.03)
_LEAST_SHARPNESS = 0.35  # grey levels a pixel
_LEAST_LIKENESS = 0.6  # correlation of a window with its match
_PIXELS_PER_ERROR = 12.0  # neighbouring pixels of a window err together
_LEAST_NOISE_PX, _MOST_NOISE_PX = 0.04, 10.0
_EDGE_SHARE = 0.02  # an edge's own roughness tells nothing of where along it a window lies


def flow_image(counts: np.ndarray, max_columns: int) -> np.ndarray:
    """Small, 8-bit and of even contrast, so that a change in the camera's gain is not taken for motion."""
    while counts.shape[1] > max_columns and len(counts) >= 32:
        is_far_larger = counts.shape[1] // 2 > max_columns and len(counts) >= 64
        counts = quartered(counts) if is_far_larger else halved(counts)
    return _evened(cv2.copyMakeBorder(counts, *[_BACKGROUND_PX // 2] * 4, cv2.BORDER_REFLECT_101))


@kernel
def _evened(bordered: np.ndarray) -> np.ndarray:
    side = _BACKGROUND_PX
    detail = np.empty((len(bordered) - side + 1, bordered.shape[1] - side + 1), np.float32)
    total = _fill_detail(bordered, np.zeros((2, bordered.shape[1]), np.int32), detail)
    gain, levels = np.float32(_MEAN_LEVELS / (total / detail.size + 0.1)), np.empty(detail.shape, np.uint8)
    values, out = detail.reshape(-1), levels.reshape(-1)
    for at in range(len(out)):
        out[at] = np.int32(min(max(values[at] * gain + np.float32(128.5), np.float32(0)), np.float32(255)))
    return levels


@inner_kernel
def _fill_detail(bordered: np.ndarray, scratch: np.ndarray, detail: np.ndarray) -> float:
    """Each pixel less the mean of the square round it. Gives the sum of their sizes."""
    side, downs, fives, total = _BACKGROUND_PX, scratch[0], scratch[1], 0.0
    for y in range(len(bordered)):
        newest, oldest, is_full = bordered[y], bordered[max(y - side, 0)], np.int32(y >= side)
        for x in range(len(downs)):
            downs[x] += newest[x] - is_full * oldest[x]
        if y < side - 1:
            continue
        for x in range(len(downs) - 4):
            fives[x] = downs[x] + downs[x + 1] + downs[x + 2] + downs[x + 3] + downs[x + 4]
        middle, out, in_row = bordered[y - side // 2, side // 2 :], detail[y - side + 1], np.float32(0)
        for x in range(len(out)):
            excess = np.int32(middle[x] * (side * side) - fives[x] - fives[x + 5] - fives[x + 10])
            out[x] = np.float32(excess) * np.float32(1 / side**2)
            in_row += abs(out[x])
        total += float(in_row)
    return total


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
    before: np.ndarray, after: np.ndarray, places_px: np.ndarray, guesses_px: np.ndarray, are_close: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Where the corners went, and the covariance of that as xx, xy and yy. It is zero for one that was lost.

    Guesses that are within a pixel or two need no pyramid, which is over half of the work.
    """
    moved_px, is_found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        places_px,
        guesses_px.astype(np.float32),
        winSize=_SEARCHED_WINDOW_PX,
        maxLevel=0 if are_close else _PYRAMID_LEVELS,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW | cv2.OPTFLOW_LK_GET_MIN_EIGENVALS,
    )
    return moved_px, _covariances(before, after, places_px, moved_px, is_found)


@inner_kernel
def were_close(guesses_px: np.ndarray, moved_px: np.ndarray, covariances: np.ndarray) -> bool:
    """Whether nearly all the corners were found, and where they were expected."""
    close = 0
    for index in range(len(moved_px)):
        off_px = norm(moved_px[index, 0] - guesses_px[index, 0], moved_px[index, 1] - guesses_px[index, 1])
        close += covariances[index, 0] > 0 and off_px < _CLOSE_PX
    return close >= _CLOSE_SHARE * len(moved_px)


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
