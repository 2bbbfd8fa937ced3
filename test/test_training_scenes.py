"""The made-up scenes, and the patches cut from them. None of this needs torch."""

import numpy as np
import pytest

from thermobs_ros.core.classify.variants import LINE_FEATURES, gamma_variants
from thermobs_ros.core.geometry.rotation import camera_rotation
from thermobs_ros.core.labels import Label
from thermobs_ros.learn.harvest import CLUTTER, OBSTACLE, classify_lines, harvest
from thermobs_ros.learn.material import Material
from thermobs_ros.sim.faces import Face, Panes, draw_face
from thermobs_ros.sim.solids import X, Y, Z, building
from thermobs_ros.sim.town import Town
from thermobs_ros.sim.world import Structure, View, World

VIEW = View(np.array([0, 0, 5.0]), camera_rotation(0, 0, 0), 500, (256, 320))
NO_TEXTURE = np.zeros((8, 8), np.float32)


def drawn(*faces):
    image = np.zeros(VIEW.shape, np.float32)
    for face in faces:
        draw_face(image, face, VIEW.matrix(), NO_TEXTURE)
    return image


@pytest.mark.parametrize(
    ("width_m", "look", "covered_share"),
    [
        (8, {}, 1),
        (0.03, {}, 1),
        (8, {"taper": 1}, 0.5),
        (8, {"panes": Panes((2, 2), (0.5, 0.5)), "is_solid": False}, 0.25),
        (8, {"panes": Panes((0.05, 0.05), (0.5, 0.5)), "is_solid": False}, 0.25),
    ],
    ids=["wall", "thinner than a pixel", "gable", "railing", "mesh finer than a pixel"],
)
def test_face_covers_its_area_in_perspective(width_m, look, covered_share):
    image = drawn(Face(100 * X + 0.37 * Y, (width_m * Y, 6 * Z), 1.0, **look))
    assert image.sum() == pytest.approx(covered_share * width_m * 6 * 5**2, rel=0.02)


def test_road_that_passes_under_the_camera_stays_below_the_horizon():
    image = drawn(Face(-500 * X - 5 * Y, (1000 * X, 10 * Y), 1.0))
    assert image[:128].max() == 0 and image[-1, 160] == 1


@pytest.mark.parametrize("seed", range(6))
def test_faces_of_a_building_look_up_or_outwards(seed):
    for face in building(np.random.default_rng(seed))[:5]:
        assert np.cross(*face.sides_m) @ (face.corner_m + sum(face.sides_m) / 2 - Z) > 0


def test_only_the_part_of_a_pole_that_shows_is_labelled():
    def standing(kind, range_m, height_m, width_m, heat):
        members = np.array([[0, 0, 0, height_m, width_m, width_m, heat, heat]], float)
        return Structure(kind, range_m * X, height_m, width_m, members)

    town = Town(VIEW, 5, 1, np.random.default_rng(0))
    town._standing = [standing("pole", 100, 20, 0.4, 3), standing("building", 50, 5, 10, 1)]
    _, labels = town.render(World(NO_TEXTURE, 1, NO_TEXTURE, -10, -2, 1e4))
    (sure,) = (label for label in labels if not label.ignore)
    assert [*sure.top, *sure.base] == pytest.approx([159.5, 52.5, 159.5, 127.5], abs=3)


def test_strut_of_a_near_pylon_is_clutter_but_its_leg_is_not():
    axis, leg, strut = [160, 10, 160, 240, 40], [150, 20, 135, 240, 3], [150, 100, 156, 130, 2]
    lines = np.pad(np.array([axis, leg, strut], np.float32), ((0, 0), (0, 2)))
    assert classify_lines(lines, [Label((160, 0), (160, 250), 50, "pylon")]).tolist() == [OBSTACLE, OBSTACLE, CLUTTER]


def test_harvest_gives_both_classes_and_their_line_features_outlast_gammas():
    patches, classes = harvest(Material(), 300, np.random.default_rng(0))
    assert set(classes) == {CLUTTER, OBSTACLE}
    assert np.allclose(255 * gamma_variants(patches)[LINE_FEATURES], patches[LINE_FEATURES][:, None])
