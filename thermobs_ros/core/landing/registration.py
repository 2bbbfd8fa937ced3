"""Lays a frame over the background model. Own motion errs by part of a pixel a step, and in a model that adds up."""

import cv2
import numpy as np

_GRID_PX = 5
_STEPS = 3
_OUTLIER_ERRORS, _LEAST_OUTLIER = 4.0, 0.025  # times the mean error, and in levels
_DAMPING = 0.02  # over bare ground, own motion stands
_FREE_ENTRIES = 8  # of a homography


def laid_over(model: np.ndarray, view: np.ndarray, to_view: np.ndarray) -> np.ndarray:
    """The view in the model's pixels. Where it does not reach, it is the model."""
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(view, to_view, model.shape[::-1], model.copy(), flags, cv2.BORDER_TRANSPARENT)


def registered(model: np.ndarray, view: np.ndarray, to_view: np.ndarray) -> np.ndarray:
    """`to_view`, mended by a few Gauss-Newton steps on a grid of pixels. It must be right to about a pixel."""
    step, rows = _GRID_PX, len(model)
    grid, from_grid = model[1:-1:step, 1:-1:step], np.array([[step, 0, 1], [0, step, 1], [0, 0, 1]])
    across = (model[1:-1:step, 2::step] - model[1:-1:step, :-2:step]) / 2
    down = (model[2::step, 1:-1:step] - model[:-2:step, 1:-1:step]) / 2
    ys, xs = (np.indices(grid.shape, np.float32) * step + 1) / rows  # in heights, so that all entries weigh alike
    slopes = [slope * place for slope in (across, down, -across * xs - down * ys) for place in (xs, ys, 1)]
    terms, to_px = np.reshape(slopes[:_FREE_ENTRIES], (_FREE_ENTRIES, -1)), np.array([rows, rows, 1])
    for _ in range(_STEPS if grid.size else 0):
        errors = (grid - laid_over(grid, view, to_view @ from_grid)).ravel()
        weighed = terms / (1 + (errors / (_OUTLIER_ERRORS * np.abs(errors).mean() + _LEAST_OUTLIER)) ** 2)
        change = np.linalg.solve(weighed @ terms.T + _DAMPING * np.eye(_FREE_ENTRIES), weighed @ errors) / rows
        to_view = to_view @ (np.eye(3) + np.append(change, 0).reshape(3, 3) * to_px[:, None] / to_px)
    return to_view
