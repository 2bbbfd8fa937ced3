"""Kilometres of town, woods and hills as they look from 50 to 300 m up, with tall structures among them."""

import numpy as np
from numpy.random import Generator

from thermobs_ros.core.labels import Label
from thermobs_ros.sim import faces
from thermobs_ros.sim.chance import contrast, log_uniform
from thermobs_ros.sim.draw import HEAT0
from thermobs_ros.sim.shapes import LARGE_KINDS, OBSTACLES
from thermobs_ros.sim.sight import Sight
from thermobs_ros.sim.textures import fractal_noise
from thermobs_ros.sim.world import Structure, View, World

_UP = np.array([0.0, 0.0, 1.0])
_FARTHEST_M = 7000.0
_KINDS = (*LARGE_KINDS, "mast", "mast", "pylon", "tower_crane", "lamp_post")
_ROOF_KINDS = ("mast", "radio_mast", "tower_crane", "luffing_crane")
_LARGEST_BLOCK_PX = 160  # anything nearer would hide the scene


class City:
    """Hundreds of blocks, so their faces are laid out in arrays. Heats are in units of `contrast_k`."""

    def __init__(self, view: View, contrast_k: float, rng: Generator) -> None:
        self._view, self._contrast_k, self._rng = view, contrast_k, rng
        heading = rng.uniform(0, np.pi / 2)
        self._axes = np.array([[np.cos(heading), np.sin(heading), 0], [-np.sin(heading), np.cos(heading), 0]])
        self._districts = fractal_noise(rng, 32, 32, 0.7)
        self._district_m = log_uniform(rng, 40, 250)
        # For each face: the range that orders it, its corner and two sides, and its style.
        self._ranges_m: list[np.ndarray] = []
        self._frames_m: list[np.ndarray] = []
        self._styles: list[np.ndarray] = []
        built_up = rng.normal(0.5, 1)
        self._lay_roads(rng.integers(0, 14))
        roofs_m = self._build(self._spots(int(log_uniform(rng, 60, 900)), built_up, 1))
        self._heap(self._spots(int(log_uniform(rng, 20, 900)), -built_up + 0.5, -1), (6, 22), (0.7, 2.5))
        self._heap(self._spots(rng.choice([0, 4, 12]), 9, 1), (20, 160), (6, 16))
        self._structures = [self._structure(foot_m, _KINDS) for foot_m in self._spots(rng.integers(8, 18), 9, 1)]
        self._structures += [self._structure(roof_m, _ROOF_KINDS) for roof_m in roofs_m[: rng.integers(3)]]

    def render(self, world: World) -> tuple[np.ndarray, list[Label]]:
        """Kelvin, and labels for the parts of structures that nothing hides."""
        view, ranges_m = self._view, np.concatenate(self._ranges_m)
        order = np.argsort(-ranges_m, kind="stable")
        ranges_m, frames_m, styles = (
            ranges_m[order],
            np.concatenate(self._frames_m)[order],
            np.concatenate(self._styles)[order],
        )
        matrix = view.matrix()
        projections = np.ascontiguousarray((frames_m @ matrix[:, :3].T).transpose(0, 2, 1))
        projections[:, :, 2] += matrix[:, 3]
        clear = np.exp(-projections[:, 2, 2].clip(0) / world.visibility_m)
        styles[:, [faces.HEAT, faces.MOTTLE, faces.PANE_HEAT, faces.SCATTER]] *= self._contrast_k * clear[:, None]
        styles[:, faces.HEAT] += world.horizon_k * (1 - clear)
        image, texture = world.render(view), world.ground_k / world.ground_k.std()
        air = fractal_noise(self._rng, *view.shape, 0.9) * self._contrast_k * log_uniform(self._rng, 0.02, 0.25)
        sight, painted = Sight(image), 0
        for structure in sorted(self._structures, key=lambda one: -self._range_m(one.foot_m)):
            further = np.searchsorted(-ranges_m, -self._range_m(structure.foot_m), "right")
            faces.draw_faces(image, projections[painted:further], styles[painted:further], texture)
            world.draw(image, air + world.horizon_k, structure, view, self._rng.normal(0, 0.2) * self._contrast_k)
            sight.note(view.label(structure))
            painted = int(further)
        faces.draw_faces(image, projections[painted:], styles[painted:], texture)
        return image, sight.labels()

    def _range_m(self, places_m: np.ndarray) -> np.ndarray:
        return np.linalg.norm((places_m - self._view.position_m)[..., :2], axis=-1)

    def _spots(self, count: int, level: float, sign: int) -> np.ndarray:
        """Places on the ground in view, in the districts whose noise, times `sign`, lies under `level`."""
        view, rng = self._view, self._rng
        rows, columns = view.shape
        dip_rad = np.arcsin(-view.world_from_optical[2, 2]) + np.array([0.8, -0.5]) * rows / view.focal_px
        near_m, far_m = view.position_m[2] / np.tan(np.maximum(dip_rad, view.position_m[2] / _FARTHEST_M))
        ranges_m = rng.uniform(far_m**-0.3, near_m**-0.3, count) ** (-1 / 0.3)
        ahead = view.world_from_optical[:, 2]
        bearings = np.arctan2(ahead[1], ahead[0]) + rng.uniform(-0.6, 0.6, count) * columns / view.focal_px
        spots_m = (view.position_m + (ranges_m * [np.cos(bearings), np.sin(bearings), bearings]).T) * (1 - _UP)
        cells = (spots_m[:, :2] // self._district_m).astype(int) % len(self._districts)
        return spots_m[sign * self._districts[tuple(cells.T)] < level]

    def _add(
        self, ranges_m: np.ndarray, frames_m: tuple[np.ndarray, ...], heats: np.ndarray, mottle: float
    ) -> np.ndarray:
        """Faces from their two sides and corner. Gives their styles, for more to be filled in."""
        frame_m, styles = np.stack(frames_m, 1), np.zeros((len(heats), faces.STYLE_FIELDS))
        styles[:, faces.HEAT], styles[:, faces.MOTTLE], styles[:, faces.SOLID] = heats, mottle, 1
        pixel_m = np.linalg.norm(frame_m[:, 2] - self._view.position_m, axis=1) / self._view.focal_px
        styles[:, faces.SIZE_U :] = np.linalg.norm(frame_m[:, :2], axis=2) / (3 * pixel_m[:, None])
        self._ranges_m.append(ranges_m)
        self._frames_m.append(frame_m)
        self._styles.append(styles)
        return styles

    def _lay_roads(self, count: int) -> None:
        rng, centres_m = self._rng, self._spots(count, 9, 1)
        ways = rng.integers(2, size=count)
        along = self._axes[ways] * rng.uniform(0.1, 0.9, (count, 1)) * self._range_m(centres_m)[:, None]
        across = self._axes[1 - ways] * rng.uniform(3, 25, (count, 1))
        self._add(np.full(count, np.inf), (along, across, centres_m - along / 2), rng.normal(1, 0.8, count), 0.3)

    def _build(self, feet_m: np.ndarray) -> np.ndarray:
        """Estates of like blocks, among odd ones. Gives the middles of the roofs."""
        rng = self._rng
        feet_m = feet_m[self._range_m(feet_m) * _LARGEST_BLOCK_PX > 30 * self._view.focal_px]
        count, ranges_m = len(feet_m), self._range_m(feet_m)
        estates = rng.integers(rng.integers(2, 30), size=count)

        def alike(low: float, high: float) -> np.ndarray:
            return np.exp(rng.uniform(np.log(low), np.log(high), 30))[estates]

        is_high_rise = alike(0.01, 1) < rng.choice([0, 0.02, 0.1])
        heights_m = np.where(is_high_rise, alike(35, 110), alike(4, 22)) * rng.uniform(0.85, 1.15, count)
        lengths_m = np.maximum([alike(9, 70), alike(8, 22)], heights_m / 4)
        turned = rng.integers(2, size=30)[estates]
        x, y = self._axes[turned] * lengths_m[0, :, None], self._axes[1 - turned] * lengths_m[1, :, None]
        x, y = (side * np.sign(((feet_m - self._view.position_m) * side).sum(1))[:, None] for side in (x, y))
        near_m, z, heats = (
            feet_m - (x + y) / 2,
            heights_m[:, None] * _UP,
            np.log(alike(0.5, 5)) + rng.normal(0, 0.3, count),
        )
        for run, length_m, sun in zip((x, y), lengths_m, rng.normal(0, 0.5, 2), strict=True):
            styles = self._add(ranges_m, (run, z, near_m), heats + sun, log_uniform(rng, 0.05, 0.35))
            styles[:, faces.PERIOD_U], styles[:, faces.PERIOD_V] = alike(2, 14) / length_m, 3.1 / heights_m
            styles[:, faces.SHARE_U], styles[:, faces.SHARE_V] = alike(0.15, 0.9), alike(0.35, 1.5).clip(0, 1)
            styles[:, faces.PANE_HEAT], styles[:, faces.SCATTER] = np.log(alike(0.2, 4)), alike(0.03, 0.7)
        self._add(
            ranges_m, (x, y, near_m + z), np.log(alike(0.1, 8)) + rng.normal(0, 0.4, count), log_uniform(rng, 0.1, 0.8)
        )
        has_shed = rng.random(count) < 0.5
        shed = (x * rng.uniform(0.1, 0.4, (count, 1)), 0 * z + 3 * _UP, feet_m + z - x / 4)
        self._add(ranges_m[has_shed], tuple(one[has_shed] for one in shed), heats[has_shed] + rng.normal(), 0.2)
        return feet_m + z

    def _heap(self, feet_m: np.ndarray, heights_m: tuple[float, float], spreads: tuple[float, float]) -> None:
        """Copses or hills: rough mounds that face the camera, each `spreads` times as wide as high."""
        rng, count, ranges_m = self._rng, len(feet_m), self._range_m(feet_m)
        tall_m = np.minimum(rng.uniform(*heights_m, count), 50 * ranges_m / self._view.focal_px)[:, None]
        across = self._view.world_from_optical[:, 0] * (1 - _UP) * tall_m * rng.uniform(*spreads, (count, 1))
        frames_m = (across, tall_m * _UP + across * rng.normal(0, 0.08, (count, 1)), feet_m - across / 2)
        styles = self._add(
            ranges_m, frames_m, rng.normal(rng.normal(-0.3, 0.6), 0.15, count), log_uniform(rng, 0.15, 0.7)
        )
        styles[:, faces.TAPER] = rng.uniform(0.4, 0.95, count)

    def _structure(self, foot_m: np.ndarray, kinds: tuple[str, ...]) -> Structure:
        rng, kind = self._rng, kinds[self._rng.integers(len(kinds))]
        shape, stout, slender = OBSTACLES[kind]
        height_px = log_uniform(rng, 20, 70 if rng.random() < 0.7 else 200)
        height_m = height_px * float(self._range_m(foot_m)) / self._view.focal_px
        width_m = height_m / log_uniform(rng, stout, min(slender, 60))
        members = np.array(shape(rng, height_m, width_m))
        members[:, HEAT0:] = (
            members[:, HEAT0:] * contrast(rng, 0.8, 4, 0.75) + rng.normal(0.3, 0.4)
        ) * self._contrast_k
        return Structure(kind, foot_m, height_m, width_m, members)
