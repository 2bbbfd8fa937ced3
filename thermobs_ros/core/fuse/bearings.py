"""From one camera's confirmed lines to obstacles with angles and range."""

import math

import numpy as np

from thermobs_ros.core.data import UPRIGHT, Detections
from thermobs_ros.core.fuse.obstacle import WIDEST_RANGE_DOUBT, Obstacle, View
from thermobs_ros.core.fuse.params import FusionParams
from thermobs_ros.core.fuse.path import FlightPath
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TOP_X, TOP_Y, WIDTH, cut_ends, from_edge_px
from thermobs_ros.core.landing.boxes import KINDS

_SCALE_ERROR = 0.025  # of the odometry and the lens together
_TOP_BASE_TOP = np.array([TOP_X, TOP_Y, BASE_X, BASE_Y, TOP_X, TOP_Y])
_FURTHEST_M = 15_000.0


def obstacles_of(detections: Detections, path: FlightPath | None, params: FusionParams) -> list[Obstacle]:
    """Those that lie within the limits, still under the camera's own ids."""
    info, lines = detections.info, detections.lines
    if not len(lines):
        return []
    pixels = lines.take(_TOP_BASE_TOP, axis=1)
    pixels[:, -2] += lines[:, WIDTH]
    if info.calibration:
        directions = info.calibration.directions(pixels.reshape(-1, 2)).reshape(-1, 3, 3)
    else:
        directions = np.full((len(lines), 3, 3), np.nan)
    depths = detections.depths
    if path and info.calibration:  # from the level distance to the range of the top
        depths = depths * np.sqrt(np.maximum(1 - (directions[:, 0] @ path.axes[2]) ** 2, 0.05))[:, None]
    in_input = lines.copy()
    if any(info.origin_px):
        in_input[:, TOP_X : BASE_Y + 1] += 2 * info.origin_px
    obstacles, has_metres = [], bool(path and path.is_metric and info.calibration)
    columns = detections.ids, detections.kinds, detections.scores, detections.is_coasting, depths, directions
    rows = zip(*(one.tolist() for one in (*columns, cut_ends(lines, *info.size_px))), strict=True)
    for row, (number, kind, score, is_coasting, (inverse, sigma), (top, base, edge), is_cut) in enumerate(rows):
        ahead, left, up = top
        azimuth_rad, elevation_rad = math.atan2(-left, ahead), math.atan2(up, math.hypot(ahead, left))
        if _is_outside(azimuth_rad, elevation_rad, params) or (
            params.margin_px and from_edge_px(lines[row], info.size_px) < params.margin_px
        ):
            continue
        is_ranged = has_metres and sigma < WIDEST_RANGE_DOUBT * inverse and inverse * _FURTHEST_M > 1
        ends, stamp_s = directions[row, :2], info.stamp_ns * 1e-9
        obstacles.append(
            Obstacle(
                id=number,
                kind=_kind_name(kind, score),
                score=score,
                azimuth_rad=azimuth_rad,
                elevation_rad=elevation_rad,
                width_rad=_angle_rad(top, edge),
                height_rad=_angle_rad(top, base),
                is_coasting=is_coasting,
                lines={info.camera: in_input[row]},
                view=View(
                    info.camera,
                    stamp_s,
                    ends,
                    is_cut[0],
                    is_cut[1],
                    info.own_motion,
                    info.is_fresh,
                    path,
                    inverse,
                    sigma,
                ),
                range_m=1 / inverse if is_ranged else math.nan,
                range_sigma_m=math.hypot(sigma / (inverse - sigma), _SCALE_ERROR) / inverse if is_ranged else math.nan,
            )
        )
    return obstacles


def _angle_rad(a: list[float], b: list[float]) -> float:
    """Between two unit vectors. Unlike the arc cosine, it is exact for the smallest."""
    return 2 * math.asin(min(math.dist(a, b) / 2, 1))


def _is_outside(azimuth_rad: float, elevation_rad: float, params: FusionParams) -> bool:
    """False for unknown angles."""
    aside_deg, up_deg = abs(math.degrees(azimuth_rad)), math.degrees(elevation_rad)
    return aside_deg > params.max_azimuth_deg or up_deg < params.min_elevation_deg or up_deg > params.max_elevation_deg


def _kind_name(kind: int, score: float) -> str:
    if kind != UPRIGHT:
        return KINDS[kind]
    return "unclassified" if math.isnan(score) else "vertical"
