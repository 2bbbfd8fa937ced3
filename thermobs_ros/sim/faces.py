"""Draws flat faces in perspective, plain or with a grid of panes: walls, roofs, roads and their markings."""

from typing import NamedTuple

import numpy as np

from thermobs_ros.core.kernel import kernel
from thermobs_ros.sim.draw import overlap
from thermobs_ros.sim.textures import mirrored

# Periods and shares of panes are parts of the face's two sides. Sizes say how much texture it spans, at 3 texels each.
HEAT, MOTTLE, TAPER, SOLID, PERIOD_U, PERIOD_V, SHARE_U, SHARE_V, PANE_HEAT, SCATTER, SIZE_U, SIZE_V = range(12)
STYLE_FIELDS = 12


class Panes(NamedTuple):
    """Windows, paving, solar cells or painted bars. Each has the face's heat plus `heat`."""

    periods_m: tuple[float, float] = (1.0, 1.0)
    shares: tuple[float, float] = (0.0, 0.0)  # of each period
    heat: float = 0.0
    scatter: float = 0.0  # from pane to pane


class Face(NamedTuple):
    corner_m: np.ndarray
    sides_m: tuple[np.ndarray, np.ndarray]
    heat: float
    mottle: float = 0.0
    panes: Panes = Panes()
    taper: float = 0.0  # 1 makes a triangle
    is_solid: bool = True  # else only its panes are there, as in a railing


def placed(faces: list[Face], foot_m: np.ndarray, heading_rad: float, unit_k: float) -> list[Face]:
    """Those of `sim.solids`, in the world's axes and in kelvin."""
    cos, sin = np.cos(heading_rad), np.sin(heading_rad)
    turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
    return [
        face._replace(
            corner_m=foot_m + turn @ face.corner_m,
            sides_m=(turn @ face.sides_m[0], turn @ face.sides_m[1]),
            heat=face.heat * unit_k,
            mottle=face.mottle * unit_k,
            panes=face.panes._replace(heat=face.panes.heat * unit_k, scatter=face.panes.scatter * unit_k),
        )
        for face in faces
    ]


def is_facing(face: Face, eye_m: np.ndarray) -> bool:
    return bool(np.linalg.det([*face.sides_m, eye_m - face.corner_m]) > 0)


def draw_face(image: np.ndarray, face: Face, pixels_from_world: np.ndarray, texture: np.ndarray) -> None:
    """`pixels_from_world` is the camera's 3x4 matrix."""
    (corner, (first, second)), matrix = face[:2], pixels_from_world[:, :3]
    projection = np.column_stack([matrix @ first, matrix @ second, matrix @ corner + pixels_from_world[:, 3]])
    sides_m = (float(first @ first) ** 0.5, float(second @ second) ** 0.5)
    periods_m, shares, heat, scatter = face.panes
    periods = (periods_m[0] / sides_m[0], periods_m[1] / sides_m[1])
    style = np.array([face.heat, face.mottle, face.taper, face.is_solid, *periods, *shares, heat, scatter, *sides_m])
    _draw(image, projection, style, texture)


@kernel
def draw_faces(image: np.ndarray, projections: np.ndarray, styles: np.ndarray, texture: np.ndarray) -> None:
    """Many at once, in order. A style has the columns that are named above."""
    for index in range(len(styles)):
        _draw(image, projections[index], styles[index], texture)


@kernel
def _draw(image: np.ndarray, projection: np.ndarray, style: np.ndarray, texture: np.ndarray) -> None:
    """`projection` takes the unit square to pixels. Edges and panes are averaged over each pixel's footprint."""
    heat, mottle, taper, solid, period_u, period_v, share_u, share_v, pane_heat, scatter, side_u_m, side_v_m = style
    a, b, c = projection[:, 0].copy(), projection[:, 1].copy(), projection[:, 2].copy()
    to_u, to_v, to_w = np.cross(b, c), np.cross(c, a), np.cross(a, b)
    volume = (a * to_u).sum()
    left, top, right, bottom = _bounds(projection, *image.shape)
    for y in range(top, bottom):
        for x in range(left, right):
            w = to_w[0] * x + to_w[1] * y + to_w[2]
            if w * volume <= 0:
                continue
            u, v = (to_u[0] * x + to_u[1] * y + to_u[2]) / w, (to_v[0] * x + to_v[1] * y + to_v[2]) / w
            du = np.sqrt((to_u[0] - u * to_w[0]) ** 2 + (to_u[1] - u * to_w[1]) ** 2) / abs(w) + 1e-9
            dv = np.sqrt((to_v[0] - v * to_w[0]) ** 2 + (to_v[1] - v * to_w[1]) ** 2) / abs(w) + 1e-9
            if not (-du < u < 1 + du and -dv < v < 1 + dv):
                continue
            inset = taper * v / 2
            cover = overlap(u / du, inset / du, (1 - inset) / du) * overlap(v / dv, 0.0, 1 / dv)
            pane = 0.0
            if share_u:
                pane = _in_pane(u / period_u, du / period_u, share_u) * _in_pane(v / period_v, dv / period_v, share_v)
            value = heat + mottle * mirrored(texture, 3 * u * side_u_m + 97 * heat, 3 * v * side_v_m)
            if pane > 0:
                own = mirrored(texture, 131.0 * int(u / period_u), 173.0 * int(v / period_v))
                value += (pane if solid else 1.0) * (pane_heat + scatter * own)
            image[y, x] += cover * (1.0 if solid else pane) * (value - image[y, x])


@kernel
def _bounds(projection: np.ndarray, rows: int, columns: int) -> tuple[int, int, int, int]:
    xs, ys, behind = np.empty(4), np.empty(4), 0
    for corner in range(4):
        point = projection[:, 0] * (corner % 2) + projection[:, 1] * (corner // 2) + projection[:, 2]
        behind += point[2] < 0.1
        xs[corner], ys[corner] = point[0] / max(point[2], 0.1), point[1] / max(point[2], 0.1)
    if behind:
        return 0, 0, columns, rows * (behind < 4)
    return max(int(xs.min()), 0), max(int(ys.min()), 0), min(int(xs.max()) + 2, columns), min(int(ys.max()) + 2, rows)


@kernel
def _in_pane(centre: float, span: float, share: float) -> float:
    """The part of a span, given in periods, that lies on panes."""
    return (_pane_length(centre + span / 2, share) - _pane_length(centre - span / 2, share)) / span


@kernel
def _pane_length(end: float, share: float) -> float:
    whole = np.floor(end)
    return whole * share + min(max(end - whole - (1 - share) / 2, 0.0), share)
