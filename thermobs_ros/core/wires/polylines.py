"""Geometry of polylines, (n, 2) in pixels."""

import math
from functools import lru_cache

import numpy as np

from thermobs_ros.core.kernel import kernel


@kernel
def offsets_from(polyline: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far right of a polyline each point lies, and beside which place on it, counted in its points.

    The first and last pieces run on without end, so a place may be under 0 or past the last point.
    """
    offsets, places, last = np.empty(len(points)), np.empty(len(points)), len(polyline) - 2
    for index in range(len(points)):
        least = 1e30
        for piece in range(last + 1):
            run_x, run_y = polyline[piece + 1, 0] - polyline[piece, 0], polyline[piece + 1, 1] - polyline[piece, 1]
            x, y = points[index, 0] - polyline[piece, 0], points[index, 1] - polyline[piece, 1]
            squared = run_x * run_x + run_y * run_y + 1e-9
            share = (x * run_x + y * run_y) / squared
            within = min(max(share, 0.0), 1.0)
            distance = (x - within * run_x) ** 2 + (y - within * run_y) ** 2
            if distance < least:
                is_past_end = (piece == 0 and share < 0) or (piece == last and share > 1)
                least, places[index] = distance, piece + (share if is_past_end else within)
                offsets[index] = (y * run_x - x * run_y) / math.sqrt(squared)
    return offsets, places


def at_places(polyline: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Points between a polyline's own, with any number of coordinates."""
    first = np.minimum(np.maximum(places.astype(int), 0), len(polyline) - 2)
    starts = polyline.take(first, axis=0)
    return starts + (places - first)[:, None] * (polyline.take(first + 1, axis=0) - starts)


def resampled(polyline: np.ndarray, count: int) -> np.ndarray:
    return _resampling(len(polyline), count) @ polyline


@lru_cache(maxsize=128)
def _resampling(points: int, count: int) -> np.ndarray:
    """The weights, (count, points), that spread so many points evenly from the first to the last."""
    return np.maximum(1 - np.abs(np.linspace(0, points - 1, count)[:, None] - np.arange(points)), 0)
