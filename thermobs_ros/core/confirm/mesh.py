"""Finds lattices by their triangular openings, with no need of a line, a verdict or a calm background."""

from dataclasses import dataclass

import numpy as np

from thermobs_ros.core.arrays import halved
from thermobs_ros.core.confirm.openings import (
    AREA,
    DEPTH,
    OPENING_FIELDS,
    TELLING,
    XX,
    XY,
    YY,
    X,
    Y,
    openings_in,
    reach_px,
)
from thermobs_ros.core.kernel import inner_kernel, kernel

_COARSEST_PX = 64
_SAME_PLACE = 0.15  # of an opening's area, as a squared distance from its centre
_MEMBER_PX, _MEMBER_PER_SIZE = 3.0, 0.8  # between neighbours; the second is of the root of the smaller area
_LOST_OPENINGS = 2.0  # two triangles may be so many times further apart
_MOST_DEPTH_RATIO = 3.5
_MOST_AREA_RATIO = 12.0  # what is so much larger than its neighbour, and no triangle, lies between wires or outside
_LEAST_EVIDENCE, _LEAST_TRIANGLES = 6.0, 0.15  # the second is a share of the openings


@dataclass(frozen=True)
class Mesh:
    openings: np.ndarray  # in the picture's pixels
    evidence: float


def meshes_in(counts: np.ndarray, quantum_counts: float, finest_columns: int) -> list[Mesh]:
    """The plainest first. The picture is searched at each half of its size that has at most `finest_columns`."""
    openings, image, scale = np.empty((0, OPENING_FIELDS), np.float32), counts, 1
    while min(image.shape) >= _COARSEST_PX:
        if image.shape[1] <= finest_columns:
            openings = _with_coarser(openings, openings_in(image, quantum_counts), scale)
        image, scale = halved(image), 2 * scale
    owners, evidences = _clusters(openings)
    meshes = (Mesh(openings[owners == one], float(evidences[one])) for one in np.flatnonzero(evidences))
    return sorted(meshes, key=lambda one: -one.evidence)


@kernel
def _with_coarser(known: np.ndarray, coarser: np.ndarray, scale: int) -> np.ndarray:
    """Both, in the picture's pixels. An opening counts once, at the finest scale that shows it."""
    count = 0
    for opening in coarser:
        opening[X], opening[Y] = (opening[X] + 0.5) * scale - 0.5, (opening[Y] + 0.5) * scale - 0.5
        for field in (XX, XY, YY, AREA):
            opening[field] *= scale**2
        is_new = True
        for other in known:
            is_new &= (other[X] - opening[X]) ** 2 + (other[Y] - opening[Y]) ** 2 > _SAME_PLACE * other[AREA]
        if is_new:
            for field in range(OPENING_FIELDS):
                coarser[count, field] = opening[field]
            count += 1
    return np.concatenate((known, coarser[:count]))


@kernel
def _clusters(openings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each opening, the triangle that its cluster grew from, or -1. And for that one, the evidence, if enough."""
    owners, evidences = np.full(len(openings), -1), np.zeros(len(openings))
    queue = np.empty(len(openings), np.int64)
    for seed in range(len(openings)):
        if owners[seed] >= 0 or not openings[seed, TELLING]:
            continue
        owners[seed], queue[0], count, done, triangles, evidence = seed, seed, 1, 0, 0, 0.0
        while done < count:
            own, done = openings[queue[done]], done + 1
            triangles, evidence = triangles + (own[TELLING] > 0), evidence + own[TELLING]
            for other in range(len(openings)):
                if owners[other] < 0 and _are_neighbours(own, openings[other]):
                    owners[other], queue[count], count = seed, other, count + 1
        evidences[seed] = evidence * (evidence >= _LEAST_EVIDENCE and triangles >= _LEAST_TRIANGLES * count)
    return owners, evidences


@inner_kernel
def _are_neighbours(a: np.ndarray, b: np.ndarray) -> bool:
    if not 1 / _MOST_DEPTH_RATIO < a[DEPTH] / b[DEPTH] < _MOST_DEPTH_RATIO:
        return False
    if b[AREA] > _MOST_AREA_RATIO * a[AREA] and not b[TELLING]:
        return False
    way = complex(b[X] - a[X], b[Y] - a[Y]) + 1e-3
    apart_px = np.sqrt(way.real**2 + way.imag**2)
    gap_px = apart_px - reach_px(a, way / apart_px) - reach_px(b, way / apart_px)
    member_px = _MEMBER_PX + _MEMBER_PER_SIZE * np.sqrt(min(a[AREA], b[AREA]))
    return gap_px < member_px * (_LOST_OPENINGS if a[TELLING] and b[TELLING] else 1)
