"""A made-up street, yard or farm, in which obstacles stand among the things that pass for them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from thermobs_ros.core.labels import Label
from thermobs_ros.sim import solids
from thermobs_ros.sim.chance import contrast, log_uniform, pick
from thermobs_ros.sim.draw import HEAT0
from thermobs_ros.sim.faces import Face, draw_face, is_facing, placed
from thermobs_ros.sim.members import Members
from thermobs_ros.sim.plants import tree
from thermobs_ros.sim.shapes import LARGE_KINDS, OBSTACLES, person, random_obstacle_kind
from thermobs_ros.sim.sight import Sight
from thermobs_ros.sim.textures import fractal_noise, standardised
from thermobs_ros.sim.world import Structure, View, World

_TREE_SHAPES = 600
_STREET_FURNITURE = {"lamp_post": 6.0, "utility_pole": 3, "headed_post": 2, "pole": 2}
_LARGEST_CLUTTER_PX = 300  # anything nearer would hide the scene


@dataclass(frozen=True)
class _Solid:
    foot_m: np.ndarray
    faces: list[Face]


@lru_cache(_TREE_SHAPES)
def _unit_tree(number: int) -> np.ndarray:
    rng = np.random.default_rng(number)
    return tree(rng, 1.0, rng.uniform(0.35, 1.0))


class Town:
    """Laid out to fill one view, round the place where a metre spans `scale_px` pixels."""

    def __init__(self, view: View, scale_px: float, contrast_k: float, rng: Generator) -> None:
        self._view, self._contrast_k, self._rng = view, contrast_k, rng
        self._range_m = view.focal_px / scale_px
        ahead = view.world_from_optical[:, 2] - view.world_from_optical[:, 1]
        self._heading = np.arctan2(ahead[1], ahead[0]) + rng.normal(0, rng.choice([0.15, 2]))
        self._flat: list[Face] = []
        self._standing: list[Structure | _Solid] = []
        self._leaves, self._wood = rng.normal(-0.2, 0.8), log_uniform(rng, 0.5, 2)
        built_up, wooded = rng.random() ** 0.7, rng.random()
        for solid in [solids.paving] * rng.integers(7) + [solids.path] * rng.integers(4):
            self._flat += self._placed(solid(rng), self._spot(), self._square())
        for _ in range(rng.choice([0, 1, 1, 2])):
            self._street(self._spot(), built_up, wooded)
        for solid, most in ((solids.building, 12), (solids.vehicle, 5), (solids.wall, 4), (solids.solar_farm, 0.5)):
            for _ in range(rng.poisson(most * built_up * rng.random())):
                self._build(solid, self._spot(1.7 if solid is solids.building else 1), self._square())
        for _ in range(rng.poisson(9 * wooded)):
            spot = self._spot(1.5)
            for _ in range(rng.choice([1, 1, 3, 8])):
                self._plant(spot + np.append(rng.normal(0, 6, 2), 0), log_uniform(rng, 3, 20))
        for _ in range(rng.poisson(built_up)):
            self._stand("person", self._spot(0.5), 1.75, 0.48, _heated(person(rng, 1.75, 0.48), 3))
        for _ in range(rng.integers(3, 12)):
            kind = random_obstacle_kind(rng)
            self._stand(kind, self._spot(2.5 if kind in LARGE_KINDS else 0.8), *self._obstacle(kind))

    def render(self, world: World) -> tuple[np.ndarray, list[Label]]:
        """Kelvin, and labels for the parts of obstacles that nothing hides."""
        view, rng = self._view, self._rng
        image, matrix = world.render(view), view.matrix()
        grain = fractal_noise(rng, *view.shape, 0.9) * self._contrast_k * log_uniform(rng, 0.02, 0.25)
        paved, weathered = world.ground_k / self._contrast_k, standardised(world.clouds_k)
        backdrop = grain + world.horizon_k
        for face in self._flat:
            draw_face(image, face, matrix, paved)
        sight = Sight(image)
        for thing in sorted(self._standing, key=lambda one: -np.linalg.norm(one.foot_m - view.position_m)):
            if isinstance(thing, _Solid):
                for face in thing.faces:
                    draw_face(image, face, matrix, weathered)
                continue
            world.draw(image, backdrop, thing, view, rng.normal(0, 0.25) * self._contrast_k)
            if thing.kind in OBSTACLES:
                sight.note(view.label(thing))
        return image, sight.labels()

    def _spot(self, further: float = 1.0) -> np.ndarray:
        """A place on the ground in view, or just outside it."""
        view, rng = self._view, self._rng
        pixel = rng.uniform(-0.6, [0.6, 0.7]) * view.shape[::-1]
        ray = view.world_from_optical @ np.append(pixel / view.focal_px, 1)
        reach_m = self._range_m * further * log_uniform(rng, 0.5, 3.5)
        if view.world_from_optical[2, 2] < -0.3 or ray[2] * reach_m < -view.position_m[2] * 2:
            reach_m = view.position_m[2] / max(-ray[2], 0.03)
        return (view.position_m + ray * reach_m) * [1, 1, 0]

    def _square(self) -> float:
        return self._heading + self._rng.integers(4) * np.pi / 2 + self._rng.normal(0, self._rng.choice([0, 0.3]))

    def _placed(self, faces: list[Face], foot_m: np.ndarray, heading: float) -> list[Face]:
        """Those that face the camera, in the world's axes and in kelvin."""
        faces = placed(faces, foot_m, heading, self._contrast_k)
        return [face for face in faces if is_facing(face, self._view.position_m)]

    def _is_in_view(self, foot_m: np.ndarray, size_m: float) -> bool:
        (pixel,), (depth_m,) = self._view.project(foot_m[None])
        half = np.array(self._view.shape[::-1]) / 2
        size_px = size_m * self._view.focal_px / max(depth_m, 1e-3)
        return size_px < _LARGEST_CLUTTER_PX and bool((abs(pixel - half) < half + size_px).all())

    def _build(self, solid: solids.Solid, foot_m: np.ndarray, heading: float) -> None:
        if self._is_in_view(foot_m, 25 if solid is solids.building else 8):
            self._standing.append(_Solid(foot_m, self._placed(solid(self._rng), foot_m, heading)))

    def _stand(self, kind: str, foot_m: np.ndarray, height_m: float, width_m: float, members: np.ndarray) -> None:
        self._standing.append(Structure(kind, foot_m, height_m, width_m, _heated(members, self._contrast_k)))

    def _plant(self, foot_m: np.ndarray, height_m: float) -> None:
        if self._is_in_view(foot_m, height_m):
            side = self._rng.choice([-1, 1])
            members = _unit_tree(self._rng.integers(_TREE_SHAPES)) * [side, 1, side, 1, 1, 1, 1, 1]
            members[:, :HEAT0] *= height_m
            members[:, HEAT0:] = (members[:, HEAT0:] - 0.8) * self._wood + self._leaves + self._rng.normal(0, 0.2)
            self._stand("tree", foot_m, height_m, height_m, members)

    def _obstacle(self, kind: str) -> tuple[float, float, np.ndarray]:
        rng, (shape, stout, slender) = self._rng, OBSTACLES[kind]
        height_m = log_uniform(rng, *((15, 60) if kind in LARGE_KINDS else (4, 16)))
        width_m = height_m / log_uniform(rng, stout if kind in LARGE_KINDS else 18, min(slender, 110))
        members = np.array(shape(rng, height_m, width_m))
        members[:, HEAT0:] = members[:, HEAT0:] * contrast(rng, 0.5, 3, 0.75) + rng.normal(0, 0.4)
        return height_m, width_m, members

    def _street(self, centre_m: np.ndarray, built_up: float, wooded: float) -> None:
        rng = self._rng
        heading, width_m = self._heading + rng.choice([0, 0, np.pi / 2]), log_uniform(rng, 3, 20)
        along, across = (np.array([np.cos(angle), np.sin(angle), 0]) for angle in (heading, heading + np.pi / 2))
        self._flat += self._placed(solids.road(rng, width_m), centre_m, heading)

        def row(aside_m: float, spacing_m: float, odds: float) -> list[np.ndarray]:
            steps = np.arange(-6, 9) + rng.random() if rng.random() < odds else ()
            return [centre_m + aside_m * across + step * spacing_m * along for step in steps]

        for side in (-1, 1):
            kerb_m = side * width_m / 2
            kind = pick(rng, _STREET_FURNITURE)
            post = self._obstacle(kind)
            for foot_m in row(kerb_m + side * rng.uniform(0.3, 2), rng.uniform(15, 45), 0.6):
                self._stand(kind, foot_m, *post)
            height_m = rng.uniform(5, 15)
            for foot_m in row(kerb_m + side * rng.uniform(2, 7), rng.uniform(6, 20), wooded):
                self._plant(foot_m, height_m * rng.uniform(0.8, 1.25))
            for foot_m in row(kerb_m + side * rng.uniform(16, 30), rng.uniform(25, 50), built_up * 0.7):
                self._build(solids.building, foot_m, heading)
            for foot_m in row(kerb_m * rng.uniform(0.2, 0.8), rng.uniform(6, 40), built_up * 0.6):
                self._build(solids.vehicle, foot_m, heading)


def _heated(members: Members | np.ndarray, factor: float) -> np.ndarray:
    heated = np.array(members, float)
    heated[:, HEAT0:] *= factor
    return heated
