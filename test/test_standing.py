"""Lines on the ground are never listed, and the test for that delays nothing near the flight path."""

from dataclasses import replace
from itertools import product

import pytest
from flights import SLOW, during, mast_at, replay, share_listed, watch, with_and_without_odometry
from forms import compressed, grey_frames

VIEWS = {
    "level": replace(SLOW, masts=(), altitude_m=20, frames=40),
    "looking down": replace(SLOW, masts=(), altitude_m=30, frames=40, speed_m_s=10, hfov_deg=80, mount_pitch_deg=-20),
}


@with_and_without_odometry
@pytest.mark.parametrize(("lines", "view"), [("road", "level"), *product(["furrows", "water"], VIEWS)])
def test_lines_along_the_path_are_never_listed(lines, view, odometry):
    moments = watch(replace(VIEWS[view], scenery=(lines,)), odometry)
    assert [one.time_s for one in moments if one.report.obstacles] == []


@with_and_without_odometry
def test_poles_below_the_path_are_listed_and_their_shadows_are_not(odometry):
    poles = (mast_at(120, -14, 14, 0.5), mast_at(140, 18, 14, 0.5))
    moments = watch(replace(VIEWS["looking down"], masts=poles, scenery=("shadows",)), odometry)
    assert not any(one.false for one in moments)
    assert min(share_listed(during(moments, 3), mast) for mast in (1, 2)) > 0.9


@with_and_without_odometry
@pytest.mark.parametrize("height_m", [34, 40])
def test_pole_just_under_the_path_is_listed_as_soon_as_one_that_reaches_the_sky(height_m, odometry):
    masts = (mast_at(300, 6, height_m), mast_at(300, -50, 60))
    moments = watch(replace(SLOW, masts=masts, altitude_m=42, frames=20), odometry)
    low_s, high_s = (min(one.time_s for one in moments if mast in one.listed) for mast in (1, 2))
    assert low_s <= high_s + 0.25


@pytest.mark.parametrize("crf", range(21, 29))
def test_masts_stay_listed_though_compression_spoils_the_cameras_motion(crf, tmp_path):
    counts = [len(report.obstacles) for report in replay(compressed(grey_frames(), tmp_path, crf))]
    assert set(counts[counts.index(2) :]) == {2}
