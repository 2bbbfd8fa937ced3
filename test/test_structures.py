"""A pylon, a crane and a turbine are one obstacle each, and poles that stand close stay apart."""

import math

import cv2
import numpy as np
import pytest
from flights import networks

from thermobs_ros.core.confirm.body import body_of
from thermobs_ros.core.confirm.outline import outline_of
from thermobs_ros.core.confirm.portal import shares_footing
from thermobs_ros.core.confirm.towers import towers_of
from thermobs_ros.core.geometry.camera import DEFAULT_CAMERA, Camera
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, STRENGTH, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.networks import Networks
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import Pipeline
from thermobs_ros.core.stills import detect_still
from thermobs_ros.sim.flight import Flight, Mast, fly

STEM = ((200, 150), (200, 270))


def drawn(*members, contrast=300):
    picture = np.zeros((320, 400), np.float32)
    for start, end in members:
        cv2.line(picture, start, end, contrast, 2)
    return (
        5000 + cv2.GaussianBlur(picture, (0, 0), 0.7) + np.random.default_rng(0).normal(0, 8, picture.shape)
    ).astype(np.uint16)


def line_of(member, contrast=300):
    return np.array([*member[0], *member[1], 3, contrast, 20, 0], np.float32)


def outline(picture, member, *others, contrast=300, lean_rad=0.0):
    """Round the first member. The others have been found too, and are listed."""
    lines = np.array([line_of(one, contrast) for one in (member, *others)])
    return outline_of(picture, lines[0], lines, np.ones(len(lines), bool), lean_rad)


def holds(structure, member):
    return structure is not None and structure.covers(line_of(member)[None])[0]


def truss(start, end, depth_px, bays):
    """Two chords, and crossed braces between them."""
    run = np.subtract(end, start)
    aside = run[::-1] * [1, -1] * depth_px / 2 / np.hypot(*run)
    joints = [
        [tuple(np.int32(start + run * bay / bays + side * aside).tolist()) for bay in range(bays + 1)]
        for side in (-1, 1)
    ]
    braces = [(joints[side][bay], joints[1 - side][bay + 1]) for side in (0, 1) for bay in range(bays)]
    return [(chord[0], chord[-1]) for chord in joints] + braces


def before_cloud(picture):
    cloud = cv2.GaussianBlur(np.random.default_rng(1).normal(0, 1, picture.shape), (0, 0), 5)
    return (picture + 120 * cloud / cloud.std()).astype(np.uint16)


def listed_in(picture, score):
    """With networks that give every patch this score."""
    config = Config()
    config.wires.enabled = False

    def network(patches):
        return np.full(len(patches), score)

    report = detect_still(picture, config, Networks(network, network), Camera())[1]
    return [one.lines[DEFAULT_CAMERA] for one in report.obstacles]


@pytest.mark.parametrize("contrast", [300, -300])
def test_blades_give_the_top_and_the_width(contrast):
    picture = drawn(STEM, ((200, 150), (250, 110)), ((200, 150), (145, 125)), contrast=contrast)
    whole = outline(picture, STEM, contrast=contrast).whole
    assert whole[[TOP_X, TOP_Y]] == pytest.approx([200, 109], abs=3)
    assert whole[WIDTH] == pytest.approx(112, abs=6)


@pytest.mark.parametrize("contrast", [300, -300])
@pytest.mark.parametrize("found", [((208, 150), (197, 270)), ((204, 150), (204, 270))], ids=["askew", "aside"])
def test_axis_is_that_of_the_stem_though_a_blade_has_pulled_its_line(found, contrast):
    picture = drawn(STEM, ((200, 150), (215, 100)), ((200, 150), (145, 160)), contrast=contrast)
    whole = outline(picture, found, contrast=contrast).whole
    assert whole[[TOP_X, BASE_X]] == pytest.approx([200, 200], abs=1.5)


def test_outline_follows_a_roll_of_the_camera():
    picture = np.rot90(drawn(STEM, ((200, 150), (250, 110)))).copy()  # its base is now to the right
    whole = outline(picture, ((150, 199), (270, 199)), lean_rad=math.pi / 2).whole
    assert whole[[TOP_X, TOP_Y]] == pytest.approx([109, 199], abs=3)


def test_plain_pole_has_no_outline_even_with_a_wire_or_a_kerb():
    wire, kerb, neighbour = ((0, 155), (399, 165)), ((200, 268), (230, 268)), ((230, 160), (230, 268))
    for members in ([], [wire], [kerb, neighbour]):
        assert outline(drawn(STEM, *members), STEM) is None


@pytest.mark.parametrize("seed", range(3))
def test_thin_pole_is_not_widened_by_the_terrain_that_it_crosses(seed):
    flight = Flight((Mast(0, 420, 45, 0.3, 1.5),), (640, 512), fps=1, frames=6, altitude_m=25 + 10 * seed, seed=seed)
    for pixels, (truth,) in fly(flight):
        assert outline(pixels, (truth.label.top, truth.label.base)) is None


@pytest.mark.parametrize("gap_px", [6, 10, 20])
def test_poles_that_stand_close_stay_apart(gap_px):
    other = ((200 + gap_px, 150), (200 + gap_px, 270))
    assert not holds(outline(drawn(STEM, other), STEM, other), other)


def test_body_ends_where_its_legs_meet_though_one_runs_on():
    left, right = ((215, 110), (183, 270)), ((204, 190), (217, 270))
    lines = np.array([line_of(left), line_of(right)])
    sides, is_lattice = body_of(drawn(left, right), 1 + 0j, lines[0], lines, np.ones(2, bool))
    assert is_lattice
    assert sides[:, [TOP_X, TOP_Y]] == pytest.approx(np.array([[202, 176]] * 2), abs=3)


def test_mast_is_not_the_head_of_a_far_fainter_body_that_it_touches():
    left, right, *braces = truss((207, 150), (207, 270), 14, 10)
    arm, mast = ((207, 152), (232, 152)), ((232, 90), (232, 156))
    picture = drawn(left, right, *braces, arm, contrast=150) + drawn(mast, contrast=700) - 5000
    lines = np.array([line_of(left, 150), line_of(right, 150), line_of(mast, 700)])
    lines[2, STRENGTH] *= 2
    assert outline_of(picture, lines[0], lines, np.ones(3, bool), 0.0).covers(lines).tolist() == [True, True, False]


def test_braces_join_two_legs_and_a_touching_arm_does_not():
    left, right, *braces = truss((207, 150), (207, 270), 14, 10)
    tower = outline(drawn(left, right, *braces), left, right)
    assert holds(tower, right)
    assert tower.whole[TOP_X] == pytest.approx(207, abs=2)
    other = ((230, 150), (230, 270))
    assert not holds(outline(drawn(STEM, other, ((150, 148), (230, 152))), STEM, other), other)


@pytest.mark.parametrize("half_px", [4, 0, -3], ids=["apart", "meeting", "crossing"])
def test_legs_that_lean_together_are_one_tower_though_no_brace_shows(half_px):
    left, right = ((200 - half_px, 150), (184, 270)), ((200 + half_px, 150), (216, 270))
    tower = outline(drawn(left, right), left, right)
    assert holds(tower, right)
    assert tower.whole[[TOP_X, BASE_X]] == pytest.approx([200, 200], abs=2)


def test_hoist_is_part_of_its_crane_and_a_pole_under_the_jib_is_not():
    mast, jib = truss((200, 150), (200, 270), 10, 12), ((180, 155), (300, 155))
    hoist, pole = ((280, 156), (280, 210)), ((250, 200), (250, 270))
    crane = outline(drawn(*mast, jib, hoist, pole), *mast[:2], hoist, pole)
    assert holds(crane, hoist)
    assert not holds(crane, pole)


def test_hoist_leads_to_a_jib_that_clutter_hides():
    jib, hoist = ((200, 160), (290, 155)), ((280, 157), (280, 215))
    clutter = [((x, y), (x + 12, y + 5)) for x in range(60, 190, 25) for y in range(60, 230, 14)]
    picture = drawn(STEM, jib, *clutter) + drawn(hoist, contrast=50) - 5000
    lines = np.array([line_of(STEM), line_of(hoist, 50)])
    crane = outline_of(picture, lines[0], lines, np.ones(2, bool), 0.0)
    assert crane.covers(lines).all()
    assert crane.whole[WIDTH] == pytest.approx(160, abs=10)


def test_further_tower_that_a_pole_s_arm_touches_does_not_hang_from_it():
    other = ((235, 152), (235, 205))
    lines = np.array([line_of(STEM), line_of(other)])
    lines[0, WIDTH] = 8
    picture = drawn(*(((x, 150), (x, 270)) for x in range(197, 204)), ((200, 150), (245, 150)), other)
    assert outline_of(picture, lines[0], lines, np.ones(2, bool), 0.0).covers(lines).tolist() == [True, False]


def test_cranes_whose_jibs_overlap_are_listed_each_on_its_own_tower():
    towers = [member for x in (120, 280) for member in truss((x, 70), (x, 300), 30, 7)]
    picture = before_cloud(drawn(*towers, *truss((135, 85), (265, 85), 24, 5), contrast=600))
    bases = [line[BASE_X] for line in listed_in(picture, 0.0)]
    assert sorted(bases) == pytest.approx([120, 280], abs=4)


@pytest.mark.parametrize(
    ("apart_px", "run_on_px"), [(50, 0), (160, 90)], ids=["as close as a portal's legs", "a leg runs on"]
)
def test_two_towers_under_one_mesh_are_parted(apart_px, run_on_px):
    jib = [(left, 50, left + 10, 70) for left in range(100, 100 + apart_px, 10)]
    cabs = [(x - 5, 70, x + 5, 170) for x in (100, 100 + apart_px)]
    legs = [((x, 70), (x, 250)) for x in (97, 103, 97 + apart_px)]
    legs.append(((103 + apart_px, 70), (103 + apart_px, 250 + run_on_px)))
    towers = towers_of(np.array(jib + cabs, np.float32), np.array([line_of(one) for one in legs]), 100.0)
    assert [own_legs[:, BASE_X].mean() for _, own_legs in towers] == [100, 100 + apart_px]


def test_lattice_on_a_portal_reaches_down_to_its_feet():
    legs = [((x, 200), (x, 300)) for x in (178, 222)]
    (whole,) = listed_in(before_cloud(drawn(*truss((200, 40), (200, 200), 44, 4), *legs, contrast=600)), 0.0)
    assert whole[[BASE_X, BASE_Y]] == pytest.approx([200, 300], abs=6)


def test_back_leg_that_is_stayed_to_the_mast_is_no_second_obstacle():
    mast, back_leg = ((220, 130), (220, 280)), ((170, 190), (170, 280))
    picture = drawn(mast, back_leg, ((170, 190), (220, 130)), ((220, 130), (270, 150)))
    whole, leg = outline(picture, mast, back_leg), outline(picture, back_leg, mast)
    assert leg.is_stayed_to(whole)
    assert not whole.is_stayed_to(leg)


def test_pole_whose_arm_touches_the_next_is_not_stayed_to_it():
    other = ((240, 150), (240, 270))
    picture = drawn(STEM, other, ((200, 150), (240, 150)), ((240, 150), (270, 145)))
    first, second = outline(picture, STEM, other), outline(picture, other, STEM)
    assert not (first.is_stayed_to(second) or second.is_stayed_to(first))


@pytest.mark.parametrize(
    ("leg", "depth", "crane_sigma", "is_part"),
    [
        (((170, 210), (170, 268)), (0.004, 2e-4), 2e-4, True),
        (((170, 210), (170, 268)), (-0.001, 1e-3), 2e-4, True),
        (((170, 210), (170, 268)), (0.009, 2e-4), 2e-4, False),
        (((170, 210), (170, 268)), (0.004, 2e-4), 1.0, False),
        (((140, 210), (140, 268)), (0.004, 2e-4), 2e-4, False),
        (((170, 130), (170, 268)), (0.004, 2e-4), 2e-4, False),
        (((170, 210), (170, 310)), (0.004, 2e-4), 2e-4, False),
    ],
    ids=["leg", "sliding brace", "nearer", "unranged crane", "beside", "taller", "on nearer ground"],
)
def test_only_what_a_ranged_box_covers_on_the_same_ground_is_a_leg(leg, depth, crane_sigma, is_part):
    crane = line_of(STEM)
    crane[WIDTH] = 100
    assert shares_footing(crane, np.array([0.004, crane_sigma]), line_of(leg), np.array(depth)) == is_part


def test_large_opening_does_not_raise_the_top():
    apex, left, right = (200, 170), (170, 120), (230, 120)
    picture = drawn(*truss(apex, (200, 300), 36, 3), (apex, left), (apex, right), (left, right), contrast=600)
    assert min(line[TOP_Y] for line in listed_in(picture, 0.0)) == pytest.approx(120, abs=3)


def test_arms_are_not_taken_for_the_horizon():
    arms = [((160, y), (240, y)) for y in range(178, 181)]
    left, right, *braces = truss((200, 150), (200, 270), 14, 10)
    picture = drawn(left, right, *braces) + drawn(*arms, ((200, 150), (200, 130)), contrast=900) - 5000
    assert outline(picture, left, right).whole[TOP_Y] == pytest.approx(129, abs=3)


@pytest.mark.parametrize("score", [0.0, 1.0], ids=["no line passes", "every line passes"])
@pytest.mark.parametrize("contrast", [600, -600])
def test_near_lattice_before_cloud_is_one_obstacle_whatever_the_classifier_says(contrast, score):
    picture = before_cloud(
        drawn(*truss((200, 60), (200, 300), 40, 6), *truss((220, 80), (320, 80), 20, 4), contrast=contrast)
    )
    (whole,) = [
        line
        for line in listed_in(picture, score)
        if 175 < line[TOP_X] < 225 and line[BASE_Y] > 100 and line[TOP_Y] < 280
    ]
    assert whole[[TOP_X, TOP_Y, BASE_X, BASE_Y]] == pytest.approx([200, 60, 200, 300], abs=12)
    assert whole[WIDTH] == pytest.approx(240, rel=0.15)


def test_windows_and_a_roof_truss_need_the_classifier():
    windows = [((x, 60), (x, 300)) for x in range(150, 260, 20)] + [((150, y), (250, y)) for y in range(60, 310, 30)]
    for members in (windows, truss((40, 100), (360, 100), 30, 10)):
        assert not listed_in(before_cloud(drawn(*members, contrast=600)), 0.0)


def test_lattice_that_the_classifier_rejects_is_listed_in_flight_with_one_id():
    flight = Flight((Mast(1, 130, 45, 9, 4, "lattice_tower"),), (320, 256), 30, 10, 25, 15, altitude_m=30, seed=1)
    config, ids = Config(), []
    config.wires.enabled = False
    pipeline = Pipeline(config, Networks(*[lambda patches: np.zeros(len(patches))] * 2), Camera(hfov_deg=30))
    for index, (pixels, _) in enumerate(fly(flight)):
        ids.append(tuple(one.id for one in pipeline.step(pixels, index * 10**8)[1].obstacles))
    assert set(ids[10:]) == {(1,)}


@pytest.mark.parametrize("frame", [12, 14])
def test_leg_that_shows_later_gets_no_id_of_its_own(frame):
    left, right = ((196, 150), (184, 270)), ((208, 150), (220, 270))
    config, rng, ids = Config(), np.random.default_rng(0), set()
    config.wires.enabled = False
    pipeline = Pipeline(config, Networks(*[lambda patches: np.ones(len(patches))] * 2), Camera())
    for index in range(frame + 12):
        picture = drawn(left, *[right] * (index >= frame)) + rng.integers(20, size=(320, 400), dtype=np.uint16)
        listed = pipeline.step(picture, index * 10**8)[1].obstacles
        ids.update(one.id for one in listed)
    assert ids == {1}
    assert listed[0].lines[DEFAULT_CAMERA][BASE_X] == pytest.approx(202, abs=3)


@pytest.mark.parametrize(("kind", "width_m"), [("pylon", 8), ("crane", 3), ("turbine", 3.5)])
def test_structure_keeps_one_id_as_it_comes_apart_into_lines(kind, width_m):
    flight = Flight((Mast(0.3, 480, 45, width_m, 3, kind),), (320, 256), 24, 10, 45, altitude_m=40, seed=1)
    pipeline, reports = Pipeline(Config(), networks(), Camera(hfov_deg=24)), []
    for index, (pixels, _) in enumerate(fly(flight)):
        reports.append([one for one in pipeline.step(pixels, index * 10**8)[1].obstacles if one.kind == "vertical"])
    assert {len(one) for one in reports[15:]} == {1}
    assert len({one.id for (one,) in reports[15:]}) == 1
    assert reports[-1][0].width_rad * (480 - 6 * 44) > 1.4 * width_m  # arms, jib or blades
