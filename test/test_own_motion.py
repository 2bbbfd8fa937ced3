"""The camera's own motion: on whole flights, and as properties of the two fits."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest
from flights import (
    SLOW,
    during,
    frames_of,
    ids_of,
    mast_at,
    no_odometry,
    share_listed,
    watch,
    with_and_without_odometry,
)
from hypothesis import given
from hypothesis import strategies as st

from thermobs_ros.core.ego import two_view
from thermobs_ros.core.ego.ground import fit_ground
from thermobs_ros.core.ego.parallax import Parallax
from thermobs_ros.core.geometry.calibration import from_hfov
from thermobs_ros.core.geometry.rotation import angle_between, rotation_by, unit, vector_of
from thermobs_ros.core.status import Status

ONE = replace(SLOW, masts=(mast_at(300, 12),))
HARD_FLIGHTS = {
    "empty sky": replace(ONE, masts=(mast_at(300, 12, 140),), mount_pitch_deg=19),
    "water": replace(ONE, scenery=("water",)),
    "hover": replace(ONE, speed_m_s=0),
    "traffic": replace(ONE, scenery=("traffic",), altitude_m=15),
    "hover over traffic": replace(ONE, scenery=("traffic",), altitude_m=15, speed_m_s=0),
    "fast yaw": replace(ONE, swing_deg_s=90, fps=30, frames=90),
    "wide lens": replace(ONE, masts=(mast_at(160, 12),), hfov_deg=100),
    "trees and buildings": replace(ONE, scenery=("trees", "buildings")),
}
seeds = st.integers(0, 10**6)


@with_and_without_odometry
@pytest.mark.parametrize("name", HARD_FLIGHTS)
def test_mast_keeps_one_id_and_no_fault_is_claimed(name, odometry):
    moments = during(watch(HARD_FLIGHTS[name], odometry), 1.2)
    assert share_listed(moments) > 0.95
    assert len(ids_of(moments)) == 1
    # With the sky alone in view, the path truly is not.
    assert name == "empty sky" or {one.report.status for one in moments} == {Status.OK}


@pytest.mark.parametrize("name", ["hover", "traffic", "hover over traffic", "wide lens"])
def test_rotation_comes_from_the_picture_alone(name):
    flight = HARD_FLIGHTS[name]
    turn = flight.view(0).world_from_optical.T @ flight.view(flight.frames - 1).world_from_optical
    off_rad = np.linalg.norm(vector_of(turn.T @ watch(flight, no_odometry)[-1].ego.rotation))
    assert math.degrees(off_rad) < 1


@pytest.mark.parametrize("crab_deg", [0, 12, -25])
def test_direction_of_travel_comes_from_the_picture_alone(crab_deg):
    flight = replace(ONE, crab_deg=crab_deg, hfov_deg=70)
    ego = watch(flight, no_odometry)[-1].ego
    off_rad = angle_between(ego.travel, flight.view(flight.frames - 1).world_from_optical[0])
    assert off_rad < min(3 * ego.travel_sigma_rad, math.radians(2.5))


def two_views(seed, moving_share=0.0):
    """Corners at 40 to 300 m, seen before and after 6 m of travel and a turn, with 0.1 px of noise."""
    rng, count, noise = np.random.default_rng(seed), 80, 2e-4
    turn, travel = rotation_by(rng.normal(0, 0.02, 3)), unit(np.append(rng.normal(0, 0.15, 2), 1))
    then, depths_m = rng.uniform(-0.4, 0.4, (count, 2)), rng.uniform(40, 300, count)
    after = (np.column_stack([then, np.ones(count)]) * depths_m[:, None] - 6 * travel) @ turn
    now = after[:, :2] / after[:, 2:] + rng.normal(0, noise, (count, 2))
    now[: round(moving_share * count)] += rng.normal(0, 0.02, (round(moving_share * count), 2))
    pairs = np.zeros((count, two_view.PAIR_FIELDS))
    pairs[:, : two_view.WEIGHT_XX] = np.column_stack([then, now])
    pairs[:, [two_view.WEIGHT_XX, two_view.WEIGHT_YY]], pairs[:, two_view.PRIOR_SIGMA] = noise**-2, 1
    guess = rotation_by(rng.normal(0, 0.002, 3)) @ turn, unit(travel + rng.normal(0, 0.04, 3))
    return pairs, two_view.fit_views(pairs, guess, guess, (0.1, 0.5), 8), turn, travel, 6 / (depths_m - 6 * travel[2])


@given(seeds)
def test_two_views_give_the_turn_and_the_travel_within_their_sigmas(seed):
    _, (turn, travel, turn_sigma_rad, travel_sigma_rad, _), true_turn, true_travel, _ = two_views(seed)
    assert turn @ turn.T == pytest.approx(np.eye(3), abs=1e-9)
    assert np.linalg.norm(vector_of(turn.T @ true_turn)[:2]) < min(6 * turn_sigma_rad, 1e-3)
    assert angle_between(travel, true_travel) < min(6 * travel_sigma_rad, math.radians(1))


@given(seeds)
def test_each_corner_slides_by_the_travel_over_its_depth(seed):
    pairs, *_, slides = two_views(seed)
    assert (pairs[:, two_view.SLIDE] >= 0).all()
    assert np.median(abs(pairs[:, two_view.SLIDE] / slides - 1)) < 0.05


@given(seeds, st.integers(1, 5))
def test_inverse_is_that_of_numpy(seed, size):
    root = np.random.default_rng(seed).normal(size=(size + 3, size))
    two_view.invert(inverse := root.T @ root)
    assert inverse == pytest.approx(np.linalg.inv(root.T @ root))


def ground_under(plane, rng, standing_share=0.0):
    rays = rng.uniform([-0.4, 0.1], [0.4, 0.4], (60, 2))
    inverse_depths = (rays @ plane[:2] + plane[2]) * rng.normal(1, 0.02, 60)
    inverse_depths *= np.where(rng.random(60) < standing_share, rng.uniform(1.3, 3, 60), 1)
    return fit_ground(rays, inverse_depths, 0.02 * abs(inverse_depths), np.array([0.0, -1, 0]), 0.4, np.zeros(3))


@given(seeds, st.floats(3, 300), st.sampled_from([0.0, 0.3]))
def test_ground_is_found_at_any_height_under_what_stands_on_it(seed, height_m, standing_share):
    rng = np.random.default_rng(seed)
    plane = np.array([rng.uniform(-0.05, 0.05), 1, rng.uniform(-0.04, 0.04)]) / height_m
    found, doubt = ground_under(plane, rng, standing_share)
    assert found @ [0, 0.25, 1] == pytest.approx(plane @ [0, 0.25, 1], rel=min(doubt, 0.1))


@given(seeds)
def test_wall_ahead_is_not_taken_for_the_ground(seed):
    found, doubt = ground_under(np.array([0, 0, 0.02]), np.random.default_rng(seed))
    assert not found.any() and doubt == 1


def test_up_is_found_again_after_a_long_freeze_that_began_in_a_roll():
    level, frames = replace(ONE, frames=110, speed_m_s=10), frames_of(replace(ONE, frames=110, speed_m_s=10))

    def rolling_then_frozen(time_s, counts):
        if 1 <= time_s < 9:
            turn = cv2.getRotationMatrix2D((160, 128), 60 * (min(time_s, 1.4) - 1), 1)
            still = frames[min(round(time_s * level.fps), 14)]
            return cv2.warpAffine(still, turn, still.shape[::-1], borderMode=cv2.BORDER_REFLECT)
        return counts

    last = watch(level, no_odometry, rolling_then_frozen)[-1]
    assert last.ego.up[1] < -0.95
    assert 1 in last.listed


def test_corners_are_followed_through_a_jolt_after_a_calm():
    texture = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 1, (192, 256)), (0, 0), 2)
    texture += 2 * cv2.GaussianBlur(texture, (0, 0), 5)
    image = cv2.normalize(texture, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    parallax, lens, still = Parallax(), from_hfov(40, (256, 192)), (np.eye(3), np.zeros(3))
    parallax.start_keyframe(image, lens, 1, np.zeros(3), 0.0)
    parallax.accept(image, calm := parallax.follow(image, lens, 1, *still))
    jolted = parallax.follow(np.roll(image, 9, axis=1), lens, 1, *still)
    fit = parallax.fit(jolted, *still, (0.1, 1.0))
    assert len(jolted) > 0.7 * len(calm)
    assert abs(vector_of(fit.turn)[1]) * lens.intrinsics_px[0] == pytest.approx(9, rel=0.1)


@given(st.tuples(*[st.floats(-1.7, 1.7)] * 3))
def test_a_rotations_vector_is_the_one_that_made_it(vector_rad):
    assert vector_of(rotation_by(np.array(vector_rad))) == pytest.approx(vector_rad, abs=1e-7)
