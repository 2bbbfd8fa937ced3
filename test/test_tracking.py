"""Tracks that keep their ids and their depth, and a search with no blind spots."""

import math
from dataclasses import replace

import numpy as np
import pytest
from flights import (
    SLOW,
    as_flown,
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

from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.status import Status
from thermobs_ros.core.track import cues, sightings
from thermobs_ros.sim.scenery import Ridge

ONE = replace(SLOW, masts=(mast_at(300, 40),))


def assert_one_id(moments, mast=1, least_share=0.95):
    assert share_listed(moments, mast) >= least_share
    assert len(ids_of(moments, mast)) == 1


def showing(flight, other, is_shown):
    """Pixels for `watch`: so much of each frame as `is_shown` says comes from `flight`, and the rest from `other`."""
    others = frames_of(other).astype(np.float32)

    def mixed(time_s, counts):
        rest = others[round(time_s * flight.fps)]
        return np.rint(rest + is_shown(time_s) * (counts - rest)).clip(0).astype(np.uint16)

    return mixed


@with_and_without_odometry
def test_near_pole_that_jumps_40_px_at_9_hz_keeps_its_id(odometry):
    near = replace(SLOW, masts=(mast_at(121, 9, 14, 0.3),), fps=9, frames=33, speed_m_s=30, altitude_m=8)
    moments = during(watch(replace(near, size_px=(640, 256), hfov_deg=70), odometry), 1.2)
    assert np.diff([one.truths[1].label.top[0] for one in moments if one.truths]).max() > 40
    assert all(len(one.report.obstacles) == 1 for one in moments if one.truths)
    assert_one_id(moments, least_share=0.85)  # in its last 20 m, it is carried more than 3 px off between searches


@with_and_without_odometry
def test_coasting_track_is_where_the_pole_is_and_is_then_dropped(odometry):
    flight = replace(SLOW, masts=(mast_at(190, 25),), speed_m_s=25)
    moments = watch(flight, odometry, showing(flight, replace(flight, masts=(mast_at(-99, 0),)), lambda s: s < 3))
    assert all(one.listed[1].is_coasting for one in during(moments, 3.05, 3.35))
    assert not any(one.false for one in moments)
    assert not moments[-1].report.obstacles


@with_and_without_odometry
def test_mast_keeps_its_id_through_a_turn(odometry):
    turning = replace(SLOW, masts=(mast_at(300, 75),), turn_deg_s=6)
    assert_one_id(during(watch(turning, odometry), 1.2))


@with_and_without_odometry
def test_mast_keeps_its_id_through_a_second_of_blank_picture(odometry):
    moments = watch(ONE, odometry, lambda time_s, counts: np.full_like(counts, 8000) if 2 <= time_s < 3 else counts)
    assert {one.report.status for one in during(moments, 2.3, 3)} == {Status.BLIND}
    assert share_listed(during(moments, 3.2)) == 1
    assert len(ids_of(moments)) == 1


@with_and_without_odometry
def test_mast_keeps_its_id_while_its_contrast_passes_through_zero(odometry):
    flight = replace(ONE, altitude_m=60, frames=60)
    fading = showing(flight, replace(flight, masts=(mast_at(-99, 0),)), lambda s: np.clip((3 - s) / 1.5, -1, 1))
    moments = watch(flight, odometry, fading)
    assert 1 in moments[15].listed and 1 in moments[-1].listed
    assert len(ids_of(moments)) == 1


@with_and_without_odometry
def test_mast_keeps_its_id_while_a_pole_passes_in_front(odometry):
    moments = watch(replace(SLOW, masts=(mast_at(500, 70, 70, 1.2), mast_at(200, 20, 35, 0.5)), frames=60), odometry)
    gaps_px = [one.truths[2].label.top[0] - one.truths[1].label.top[0] for one in moments]
    assert gaps_px[15] < -8 and gaps_px[-1] > 8
    apart = [one for one, gap_px in zip(moments[15:], gaps_px[15:], strict=True) if abs(gap_px) > 6]
    assert_one_id(apart, 1, 0.9)
    assert_one_id(apart, 2, 0.9)


def assert_ranges_are_honest(moments, mast=1):
    ranged = [(one.listed[mast], one.truths[mast]) for one in moments if mast in one.listed]
    ranged = [(obstacle, truth) for obstacle, truth in ranged if not math.isnan(obstacle.range_m)]
    assert all(abs(one.range_m - truth.range_m) < 3 * one.range_sigma_m for one, truth in ranged)
    assert moments[-1].listed[mast].range_m == pytest.approx(moments[-1].truths[mast].range_m, rel=0.12)


@pytest.mark.parametrize("right_m", [0, 50])
def test_range_is_honest_when_a_ridge_hides_the_base(right_m):
    flight = replace(SLOW, masts=(mast_at(520, right_m, 70, 1.2),), ridges=(Ridge(300, 22),), speed_m_s=40, frames=60)
    assert_ranges_are_honest(watch(flight))


@pytest.mark.parametrize("right_m", [0, 12])
def test_mast_with_both_ends_out_of_view_gets_a_range_and_a_warning(right_m):
    last = watch(replace(SLOW, masts=(mast_at(170, right_m, 200, 1.5),), altitude_m=80))[-1]
    obstacle = last.listed[1]
    assert (obstacle.view.is_top_cut, obstacle.view.is_base_cut, obstacle.threat) == (True, True, Threat.WARNING)
    assert obstacle.range_m * math.cos(obstacle.elevation_rad) == pytest.approx(math.hypot(72, right_m), rel=0.15)


def test_crowd_is_listed_whole_and_ranged_at_9_hz():
    masts = tuple(mast_at(330, (n - 19.5) * 5.6, 35 + n % 3 * 5, 0.8) for n in range(40))
    last = watch(replace(SLOW, masts=masts, size_px=(720, 200), hfov_deg=60, fps=9, frames=40, speed_m_s=25))[-1]
    assert len(last.listed) == len(last.truths) == 40
    errors = np.array([one.range_m / last.truths[mast].range_m - 1 for mast, one in last.listed.items()])
    assert (np.abs(errors) < 0.1).mean() >= 0.9


@pytest.mark.parametrize(
    ("attitude", "odometry"),
    [({"bank_deg": bank_deg}, as_flown) for bank_deg in (60, -60)]
    + [({"mount_roll_deg": roll_deg}, odometry) for roll_deg in (90, 180) for odometry in (as_flown, no_odometry)],
)
def test_mast_is_found_at_any_bank_or_roll_of_the_camera(attitude, odometry):
    moments = during(watch(replace(ONE, frames=25, **attitude), odometry), 1.5)
    assert_one_id(moments)
    obstacle, truth = moments[-1].listed[1], moments[-1].truths[1]
    bearing_deg = np.degrees([obstacle.azimuth_rad, obstacle.elevation_rad])
    assert bearing_deg == pytest.approx([truth.azimuth_deg, truth.elevation_deg], abs=0.5)


@pytest.mark.parametrize("width_m", [0.15, 0.8])
def test_pole_as_tall_as_the_frame_is_not_erased_as_a_stripe(width_m):
    tall = replace(SLOW, masts=(mast_at(150, 0, 200, width_m, 2),), altitude_m=80, weave_deg=0, frames=40)
    assert_one_id(during(watch(tall), 1.2))


def test_every_pole_of_a_row_8_px_apart_is_listed():
    row = tuple(mast_at(400, 7.3 * (n - 4.5), 45, 0.8) for n in range(10))
    last = watch(replace(SLOW, masts=row, speed_m_s=5, frames=25))[-1]
    assert last.truths[2].label.top[0] - last.truths[1].label.top[0] == pytest.approx(8, abs=0.5)
    assert len(last.listed) == 10


PIXEL_RAD = 1e-3


def cues_of(range_m, aside_m, seed, noise_px=0.0):
    """Of a 40 m pole, seen from 25 m up over the last 80 m of a track that passes so far from it."""
    back_m, rng = np.linspace(80, 0, 12), np.random.default_rng(seed)
    views, seen = np.zeros((12, sightings.IS_USABLE + 1)), np.zeros((12, sightings.SIGHTING_FIELDS))
    views[:, sightings.IS_USABLE], views[:, sightings.TO_LEFT] = 1, back_m * aside_m / range_m
    views[:, sightings.BEHIND] = back_m * math.sqrt(1 - (aside_m / range_m) ** 2)
    depths_m, noise = range_m + views[:, sightings.BEHIND], rng.normal(0, noise_px * PIXEL_RAD, (3, 12))
    views[:, sightings.TOP_LEFT] = views[:, sightings.BASE_LEFT] = views[:, sightings.TO_LEFT] / depths_m + noise[0] / 3
    views[:, sightings.TOP_UP], views[:, sightings.BASE_UP] = 15 / depths_m + noise[1], -25 / depths_m + noise[2]
    seen[:, sightings.WIDTH_RAD], seen[:, sightings.FLUX] = (
        2 * PIXEL_RAD,
        1 / np.hypot(depths_m, views[:, sightings.TO_LEFT]),
    )
    series, measured = np.empty((12, cues.SERIES_FIELDS)), np.empty((cues.CUES, 3))
    cues.measure_cues(seen, views, (1 / 400, 1 / 400), 0.0, PIXEL_RAD, True, series, measured)
    return measured


@given(st.floats(100, 900), st.floats(10, 60))
def test_every_cue_gives_the_distance_of_an_upright_pole_which_does_not_swing(range_m, aside_m):
    measured = cues_of(range_m, aside_m, 0)
    assert measured[: cues.SWING, cues.VALUE] == pytest.approx(1 / range_m, rel=0.05)
    assert abs(measured[cues.SWING, cues.VALUE]) < 0.1 * measured[cues.SWING, cues.SIGMA]


@given(st.floats(100, 900), st.floats(0, 60), st.integers(0, 10**6))
def test_sigma_of_each_cue_covers_its_error(range_m, aside_m, seed):
    measured = cues_of(range_m, aside_m, seed, noise_px=0.7)[: cues.SWING]
    assert (abs(measured[:, cues.VALUE] - 1 / range_m) < 4 * measured[:, cues.SIGMA]).all()


def test_pole_dead_ahead_has_no_sideways_cue():
    assert cues_of(300, 0, 0)[cues.SIDEWAYS, cues.SIGMA] == cues.UNMEASURED
