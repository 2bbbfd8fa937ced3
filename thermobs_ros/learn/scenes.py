"""Random training frames with known obstacles: real pictures, made-up landscapes and mixtures of the two."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.core.geometry.rotation import camera_rotation
from thermobs_ros.core.labels import Label
from thermobs_ros.learn.material import Material, Picture
from thermobs_ros.learn.pasting import paste
from thermobs_ros.sim.chance import log_uniform, pick
from thermobs_ros.sim.city import City
from thermobs_ros.sim.scenery import Scenery
from thermobs_ros.sim.sensor import Sensor, SensorModel, as_video, compressed
from thermobs_ros.sim.shapes import CLUTTER, OBSTACLES, random_obstacle_kind
from thermobs_ros.sim.textures import farmland, fractal_noise, ground_from, standardised
from thermobs_ros.sim.town import Town
from thermobs_ros.sim.world import Structure, View, World

SHAPE = (256, 320)
_FOLLOWED_FEATURES, _FOLLOWING_SHARE = ("road", "road", "furrows", "water"), 0.4  # of the flights
Scene = tuple[np.ndarray, list[Label]]


def random_scene(material: Material, rng: Generator) -> Scene:
    """Pixels as a camera would send them, and the obstacles in them."""
    recipes = {
        _labelled_scene: 0.12 * bool(material.labelled),
        _empty_scene: 0.13 * bool(material.empty_by_scene),
        _clutter_scene: 0.2 * bool(material.clutter),
        _skyline_scene: 0.1,
        flight_scene: 0.13,
        _town_scene: 0.14,
        city_scene: 0.22,
    }
    return pick(rng, recipes)(material, rng)


def _bank(rng: Generator) -> float:
    return rng.choice([rng.normal(0, 0.02), rng.normal(0, 0.08), rng.uniform(-0.55, 0.55)], p=[0.63, 0.15, 0.22]).item()


def _one_of(pictures: list[Picture], rng: Generator) -> Picture:
    return pictures[rng.integers(len(pictures))]


def _warped(picture: Picture, turn_rad: float, scale: float, centre: np.ndarray, rng: Generator) -> Scene:
    """A view of a picture, turned clockwise and perhaps mirrored. Labels move with it; what is outside is padding."""
    cos, sin = np.cos(turn_rad), np.sin(turn_rad)
    stretch = np.diag([rng.choice([-1, 1]), rng.uniform(0.85, 1.2)]) * scale
    linear = np.array([[cos, -sin], [sin, cos]]) @ stretch
    shift = np.array(SHAPE[::-1]) / 2 - linear @ centre
    source = picture.levels.astype(np.float32)
    if scale < 0.8:
        source = cv2.GaussianBlur(source, (0, 0), 0.35 / scale)
    image = cv2.warpAffine(
        source, np.column_stack([linear, shift]), SHAPE[::-1], flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    labels = []
    size = np.array(source.shape[::-1])
    for label in picture.labels:
        ends = np.array([label.top, label.base])
        # The padding mirrors the picture, obstacles included; their mirror images count neither way.
        for flip_x in (ends[:, 0], -1 - ends[:, 0], 2 * size[0] - 1 - ends[:, 0]):
            for flip_y in (ends[:, 1], -1 - ends[::-1, 1], 2 * size[1] - 1 - ends[::-1, 1]):
                is_upright = np.array_equal(flip_y, ends[:, 1])
                points = np.column_stack([flip_x if is_upright else flip_x[::-1], flip_y])
                top, base = points @ linear.T + shift
                ignore = label.ignore or not is_upright
                labels.append(
                    replace(label, top=tuple(top), base=tuple(base), width_px=label.width_px * scale, ignore=ignore)
                )
    return image, labels


def _centre_within(picture: Picture, scale: float, rng: Generator) -> np.ndarray:
    size = np.array(picture.levels.shape[::-1])
    slack = np.maximum(size - np.array(SHAPE[::-1]) / scale, 0) / 2
    return size / 2 + slack * np.array([rng.uniform(-1, 1), min(rng.uniform(-0.5, 2), 1)])


def _labelled_scene(material: Material, rng: Generator) -> Scene:
    picture, bank, scale = _one_of(material.labelled, rng), _bank(rng), log_uniform(rng, 0.8, 2.2)
    image, labels = _warped(picture, bank, scale, _centre_within(picture, scale, rng), rng)
    labels += paste(image, bank, rng.choice([0, 0, 1, 3]), 0, 0.6, rng)
    return _rerecorded(image, rng), labels


def marked_scene(material: Material, rng: Generator) -> Scene:
    """A view of one marked line. Nothing is known of the other lines in it."""
    picture = _one_of(material.marked, rng)
    centre = np.mean([picture.labels[0].top, picture.labels[0].base], axis=0) + rng.normal(0, 10, 2)
    image, labels = _warped(picture, _bank(rng) / 2, log_uniform(rng, 0.7, 2.2), centre, rng)
    return _rerecorded(image, rng), labels[:1]


def _empty_scene(material: Material, rng: Generator) -> Scene:
    picture, bank = _one_of(material.empty_by_scene[rng.integers(len(material.empty_by_scene))], rng), _bank(rng)
    if rng.random() < 0.3:  # untouched, with the camera's own stripes and borders
        return picture.levels[:, :: rng.choice([-1, 1])], []
    scale = log_uniform(rng, 0.9, 1.8)
    image, _ = _warped(picture, bank, scale, _centre_within(picture, scale, rng), rng)
    labels = paste(image, bank, rng.integers(0, 7), rng.integers(0, 3), 0.6, rng)
    return _rerecorded(image, rng), labels


def clutter_view(material: Material, turn_rad: float, scale: float, rng: Generator) -> np.ndarray:
    picture = _one_of(material.clutter, rng)
    return _warped(picture, turn_rad, scale, _centre_within(picture, scale, rng), rng)[0]


def unlabelled_view(material: Material, rng: Generator) -> np.ndarray:
    """The right way up, with whatever poles it holds."""
    return _rerecorded(clutter_view(material, _bank(rng) / 2, log_uniform(rng, 0.55, 1.8), rng), rng)


def _clutter_on_its_side(material: Material, rng: Generator) -> np.ndarray:
    """Unlabelled pictures may hold real poles. On their side they hold no upright ones."""
    turn = rng.choice([-1, 1]) * np.pi / 2 + rng.choice([0, rng.uniform(-0.5, 0.5)])
    return clutter_view(material, turn, log_uniform(rng, 0.55, 1.3), rng)


def _clutter_scene(material: Material, rng: Generator) -> Scene:
    image = _clutter_on_its_side(material, rng)
    labels = paste(image, _bank(rng), rng.integers(0, 5), rng.integers(0, 2), 0.6, rng)
    return _rerecorded(image, rng), labels


def _rerecorded(levels: np.ndarray, rng: Generator) -> np.ndarray:
    """A picture in grey levels, as another camera might have sent it."""
    if rng.random() < 0.25:
        levels = cv2.GaussianBlur(levels, (0, 0), rng.uniform(0.4, 1.0))
    if rng.random() < 0.6:
        levels = levels + log_uniform(rng, 0.2, 3) * rng.standard_normal(SHAPE, np.float32)
    if rng.random() < 0.3:
        levels = levels + log_uniform(rng, 0.1, 1.5) * rng.standard_normal(SHAPE[1], np.float32)
    if rng.random() < 0.3:
        return levels
    is_video = levels.mean() < 255 and rng.random() < 0.65
    return _finished_video(
        np.clip(np.rint(levels), 0, 255).astype(np.uint8) if is_video else as_video(levels, rng), rng
    )


def _finished_video(video: np.ndarray, rng: Generator) -> np.ndarray:
    if rng.random() < 0.1:  # on-screen text
        for _ in range(4):
            text = "".join(rng.choice(list("HILTENR01147:|[] "), 8))
            origin = (int(rng.integers(SHAPE[1])), int(rng.choice([20, SHAPE[0] - 8, rng.integers(SHAPE[0])])))
            cv2.putText(
                video, text, origin, cv2.FONT_HERSHEY_SIMPLEX, rng.uniform(0.4, 1), (255,), int(rng.integers(1, 3))
            )
    if rng.random() < 0.1:  # a border left by a frame grabber
        video[:, :: rng.choice([-1, 1])][:, : rng.integers(1, 9)] = rng.choice([0, 16, 255])
    return compressed(video, rng) if rng.random() < 0.5 else video


def _exposed(scene_k: np.ndarray, noise_k: float, rng: Generator, video_share: float = 0.4) -> np.ndarray:
    model = SensorModel(
        log_uniform(rng, 0.35, 1.3), noise_k, noise_k * log_uniform(rng, 0.1, 2), log_uniform(rng, 2e-4, 6e-3)
    )
    counts = Sensor(model, SHAPE, rng).expose(scene_k, rng)
    return counts if rng.random() < 1 - video_share else _finished_video(as_video(counts, rng), rng)


def _skyline_scene(material: Material, rng: Generator) -> Scene:
    """Made-up sky over terrain, with hills or woods between them."""
    bank, noise_k = _bank(rng), log_uniform(rng, 0.02, 0.12)
    rows, columns = np.indices(SHAPE, np.float32)
    skyline = fractal_noise(rng, 4, SHAPE[1], rng.uniform(0.4, 0.9))[0] * rng.choice(
        [0, log_uniform(rng, 0.5, 14)], p=[0.2, 0.8]
    )
    below = rows - SHAPE[0] * rng.uniform(0.2, 1.0) - skyline - np.tan(bank) * (columns - SHAPE[1] / 2)
    clouds = cv2.resize(
        fractal_noise(rng, SHAPE[0], SHAPE[1] // rng.integers(1, 6)), SHAPE[::-1], interpolation=cv2.INTER_CUBIC
    )
    sky = (
        below / SHAPE[0] * rng.uniform(0, 15)
        - log_uniform(rng, 0.3, 25)
        + np.tanh(clouds * rng.uniform(0.3, 3)) * log_uniform(rng, 0.02, 3)
    )
    if material.clutter and rng.random() < 0.65:
        squash = rng.integers(1, 4)  # foreshortening
        terrain = np.vstack([_clutter_on_its_side(material, rng) for _ in range(squash)])
        terrain = standardised(cv2.resize(terrain, SHAPE[::-1], interpolation=cv2.INTER_AREA))
    else:
        terrain = fractal_noise(rng, *SHAPE, rng.uniform(0.5, 0.95))
    scene = (sky + np.clip(below + 0.5, 0, 1) * (terrain * log_uniform(rng, 0.08, 3) - sky)).astype(np.float32)
    labels = paste(scene, bank, rng.integers(0, 7), rng.integers(0, 7), noise_k * 0.7, rng)
    return _exposed(scene, noise_k, rng), labels


def _random_world(material: Material, contrast_k: float, metres_per_texel: float, rng: Generator) -> World:
    if material.clutter and rng.random() < 0.6:
        ground = ground_from(_one_of(material.clutter, rng).levels)
    else:
        ground = farmland(rng, 512)
    sky_k, clouds = -log_uniform(rng, 3, 30), fractal_noise(rng, 128, 128) * log_uniform(rng, 0.05, 3)
    return World(
        ground * contrast_k, metres_per_texel, clouds, sky_k, sky_k * rng.uniform(0, 0.4), log_uniform(rng, 2e3, 3e4)
    )


def _town_scene(material: Material, rng: Generator) -> Scene:
    """A built-up place, from the street, from low over its roofs or looking down."""
    focal_px, scale_px, contrast_k = log_uniform(rng, 400, 1400), log_uniform(rng, 2, 10), log_uniform(rng, 0.5, 4)
    down_rad = rng.choice([0, rng.uniform(0.1, 0.8), rng.uniform(0.8, 1.55)], p=[0.4, 0.45, 0.15])
    height_m = focal_px / scale_px * np.sin(down_rad) if down_rad else log_uniform(rng, 1.5, 12)
    turn = camera_rotation(rng.uniform(0, 2 * np.pi), rng.uniform(-20, 80) / focal_px - down_rad, _bank(rng))
    view = View(np.array([*rng.uniform(0, 1000, 2), height_m]), turn, focal_px, SHAPE)
    world = _random_world(material, contrast_k * log_uniform(rng, 0.25, 1), log_uniform(rng, 0.7, 3) / scale_px, rng)
    scene_k, labels = Town(view, scale_px, contrast_k, rng).render(world)
    return _exposed(scene_k, log_uniform(rng, 0.02, 0.08), rng), labels


def city_scene(material: Material, rng: Generator) -> Scene:
    """From 50 to 300 m up, over kilometres of town and haze."""
    focal_px, height_m, contrast_k = log_uniform(rng, 600, 2600), log_uniform(rng, 50, 300), log_uniform(rng, 0.5, 4)
    down_rad = rng.choice([rng.uniform(-30, 130) / focal_px, rng.uniform(0.1, 0.5)])
    turn = camera_rotation(rng.uniform(0, 2 * np.pi), -down_rad, _bank(rng) / 2)
    view = View(np.array([*rng.uniform(0, 1000, 2), height_m]), turn, focal_px, SHAPE)
    world = _random_world(material, contrast_k * log_uniform(rng, 0.4, 1.2), log_uniform(rng, 0.4, 3), rng)
    scene_k, labels = City(view, contrast_k, rng).render(world)
    return _exposed(scene_k, log_uniform(rng, 0.02, 0.08), rng, video_share=0.7), labels


def flight_scene(material: Material, rng: Generator) -> Scene:
    """A view from the air, in which roads and field borders run away from the camera."""
    world = _random_world(material, log_uniform(rng, 0.15, 3), log_uniform(rng, 0.15, 3), rng)
    yaw, focal_px = rng.uniform(0, 2 * np.pi), log_uniform(rng, 400, 1800)
    position = np.array([*rng.uniform(0, 1000, 2), log_uniform(rng, 5, 120)])
    features = [rng.choice(_FOLLOWED_FEATURES)] * (rng.random() < _FOLLOWING_SHARE)
    if features:  # right over a road, its edges look like a tower's legs
        yaw, position[1] = rng.normal(0, 50 / focal_px), position[2] * rng.normal(0, rng.choice([0.03, 0.3]))
    view = View(position, camera_rotation(yaw, rng.uniform(-170, 60) / focal_px, _bank(rng)), focal_px, SHAPE)
    kinds = [
        *rng.choice(["tree", "tree", "building"], rng.integers(0, 6)),
        *(random_obstacle_kind(rng) for _ in range(rng.integers(0, 8))),
    ]
    for kind in kinds:
        shape, stout, slender = (OBSTACLES | CLUTTER)[kind]
        height_m = log_uniform(rng, 10, 90) if kind in OBSTACLES else rng.uniform(5, 22)
        width_m = height_m / log_uniform(rng, stout, slender)
        range_m = height_m * focal_px / log_uniform(rng, *((18, 250) if kind in OBSTACLES else (8, 80)))
        heading = yaw + rng.uniform(-0.5, 0.5) * SHAPE[1] / focal_px
        foot = np.array([position[0] + range_m * np.cos(heading), position[1] - range_m * np.sin(heading), 0])
        members = np.array(shape(rng, height_m, width_m))
        members[:, -2:] *= rng.choice([1, -1], p=[0.75, 0.25]) * log_uniform(rng, 1, 8)
        world.structures.append(Structure(kind, foot, height_m, width_m, members))
    labels = [label for one in world.structures if one.kind in OBSTACLES and (label := view.label(one))]
    scene_k = Scenery(world, features, (), 0, rng).render(view, 0) if features else world.render(view)
    return _exposed(scene_k, log_uniform(rng, 0.02, 0.1), rng), labels
