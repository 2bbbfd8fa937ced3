"""What tells a person on the ground from what flies, how far off they are, and the views that training lacked."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from flights import PEOPLE_PX, frames_of, with_people
from test_landing_zone import STILL, networks_with, people_in, replay, walkers, zone_networks

from thermobs_ros.core.data import Detections
from thermobs_ros.core.ego.state import Ego
from thermobs_ros.core.frame import FrameInfo
from thermobs_ros.core.fuse.bearings import obstacles_of
from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.fuse.params import FusionParams, ThreatParams
from thermobs_ros.core.fuse.path import path_of
from thermobs_ros.core.fuse.threats import ThreatAssessor
from thermobs_ros.core.geometry.calibration import from_hfov
from thermobs_ros.core.geometry.lines import LINE_FIELDS, WIDTH, box_of, no_lines
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.geometry.overlap import ious
from thermobs_ros.core.geometry.rotation import camera_rotation
from thermobs_ros.core.landing.boxes import PERSON
from thermobs_ros.core.landing.decoys import decoy_chances
from thermobs_ros.core.landing.joiner import Joiner
from thermobs_ros.core.landing.levels import levels_of
from thermobs_ros.core.landing.params import LandingZoneParams
from thermobs_ros.core.landing.tracker import BoxTracker
from thermobs_ros.sim.textures import farmland
from thermobs_ros.sim.walkers import drawn_person

SIZE_PX, HEIGHT_M, SPEED_M_S = (320, 256), 30.0, 10.0


def info_at(index, pitch_deg=0.0):
    lens = replace(from_hfov(50, SIZE_PX), mount_rad=(0.0, np.radians(pitch_deg), 0.0))
    return FrameInfo("front", 0, index, index * 10**8, index / 10, 0.1, SIZE_PX, 1, True, frozenset(), lens)


def skyline(flyer_x=100):
    """Cold sky over rough ground, with something warm and wide in each."""
    rng = np.random.default_rng(0)
    picture = np.random.default_rng(flyer_x).normal(1000, 4, SIZE_PX[::-1])
    picture[180:] += 600 + cv2.GaussianBlur(rng.normal(0, 300, (76, 320)), (0, 0), 1)
    for centre in ((flyer_x, 80), (200, 220)):
        cv2.ellipse(picture, centre, (5, 3), 0, 0, 360, 2300, -1)
    return picture.astype(np.uint16)


BOXES = np.array([[94, 76, 107, 85], [194, 216, 207, 225]], np.float32)


def are_decoys(picture, boxes, info=None, polarity=1):
    context = zone_networks().landing_zone.context
    return (decoy_chances(context, info or info_at(0), picture, levels_of(picture), polarity, boxes) > 0.5).tolist()


@pytest.mark.parametrize("polarity", [1, -1])
def test_only_the_thing_above_the_skyline_is_a_decoy(polarity):
    assert are_decoys(skyline() if polarity > 0 else 4000 - skyline(), BOXES, polarity=polarity) == [True, False]


@pytest.mark.parametrize("warmth", [900, -400])
def test_person_close_by_who_stands_against_the_sky_is_no_decoy(warmth):
    picture = skyline().astype(np.float32)
    picture[88:216, 200:] += warmth * cv2.resize(drawn_person(22, np.random.default_rng(0))(0.2), (120, 128))
    assert are_decoys(picture, np.array([[240, 106, 280, 198]], np.float32)) == [False]


def test_burnt_in_text_is_a_decoy():
    picture = cv2.normalize(farmland(np.random.default_rng(0), 320)[:256], None, 0, 180, cv2.NORM_MINMAX, cv2.CV_8U)
    cv2.putText(picture, "ALT 118 m", (10, 246), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 255)
    assert are_decoys(picture, np.array([[40, 233, 52, 249]], np.float32)) == [True]


def test_attitude_clears_what_lies_on_calm_water():
    level = OwnMotion((0, 0, 0), (0, 0, 0, 1), (0, 0, 0), 0.0)
    assert are_decoys(skyline(), BOXES[:1], replace(info_at(0), own_motion=level)) == [True]
    assert are_decoys(skyline(), BOXES[:1], replace(info_at(0, pitch_deg=-60), own_motion=level)) == [False]


def test_bird_is_not_reported():
    def aloft(networks):
        reports = replay([skyline(60 + index) for index in range(30)], networks, min_score=0.2)
        return [one for one in people_in(reports[-1]) if box_of(one.lines["front"])[3] < 150]

    assert not aloft(zone_networks())
    assert aloft(networks_with(context=lambda contexts: np.zeros((len(contexts), 2))))


def test_aircraft_that_sinks_to_the_skyline_is_listed_only_once_it_is_plainly_on_the_ground():
    tracker, box = BoxTracker(LandingZoneParams(), 1), np.array([[94, 76, 107, 85, PERSON, 0.9]], np.float32)
    listed = [
        len(tracker.step(info_at(index), box, lambda _, chance=chance: np.array([chance]), np.eye(3)))
        for index, chance in enumerate([0.9] * 20 + [0.35] * 40 + [0.0] * 10)
    ]
    assert (max(listed[:60]), listed[-1]) == (0, 1)


def test_black_hot_video_gives_the_same_people():
    frames, truths = walkers()
    found = people_in(replay([4000 - frame for frame in frames[:30]])[-1])
    assert (ious(truths[29], np.array([box_of(one.lines["front"]) for one in found]) + 0.5).max(1) > 0.2).sum() >= 4
    assert len(people_in(replay(30000 - with_people(frames_of(STILL)))[-1])) == len(PEOPLE_PX)


def test_person_close_by_has_one_box_of_their_whole_height():
    rng = np.random.default_rng(0)
    ground = 1000 + 20 * farmland(rng, 512)
    ground[190:318, 190:318] += 300 * cv2.resize(drawn_person(22, rng)(0.2), (128, 128), interpolation=cv2.INTER_CUBIC)
    found = people_in(replay([ground + rng.normal(0, 2, ground.shape) for _ in range(18)])[-1])
    heights_px = [box_of(one.lines["front"])[3] - box_of(one.lines["front"])[1] for one in found]
    assert max(heights_px) == pytest.approx(88, rel=0.25)


def joined(place_at, pitch_deg, steps):
    """What is listed, from level flight, of a thing 1.8 m tall whose foot is at `place_at(seconds)` in world axes."""
    joiner, mount = Joiner(LandingZoneParams()), camera_rotation(0, np.radians(pitch_deg), 0)
    for index in range(steps):
        info, here_m, up = info_at(index, pitch_deg), np.array([SPEED_M_S * index / 10, 0, HEIGHT_M]), mount[2]
        ego = Ego(mount, here_m, mount[0], 0.01, SPEED_M_S, True, up, 0.01, -up / HEIGHT_M, 0.05, True, 0.01, 0.0, 0)
        ends_m = place_at(index / 10) + np.array([[0, 0, 1.8], [0, 0, 0]]) - here_m
        line = np.zeros((1, LINE_FIELDS), np.float32)
        line[0, :WIDTH], line[0, WIDTH] = info.calibration.pixels_at(ends_m).ravel(), 4
        one, none = np.ones(1, np.int64), np.ones(0, np.int64)
        joiner.accept(Detections(info, one, line, one * 0.9, one < 0, one * PERSON, np.full((1, 2), np.nan)))
        listed = joiner.step(Detections(info, none, no_lines(), none * 0.0, none < 0, none, ego=ego), np.eye(3))
    return obstacles_of(listed, path_of(listed.info, listed.ego), FusionParams()), np.linalg.norm(ends_m[0])


@pytest.mark.parametrize(("pitch_deg", "ahead_m"), [(0, 200), (-30, 70), (-90, 12)])
def test_runner_is_ranged_on_the_ground_plane(pitch_deg, ahead_m):
    (runner,), range_m = joined(lambda seconds: np.array([ahead_m, 5 * seconds - 5, 0]), pitch_deg, 20)
    assert runner.id > 0
    assert runner.range_m == pytest.approx(range_m, rel=0.07)


def test_threat_follows_the_range():
    def threat_of(place_m):
        (person,) = ThreatAssessor(ThreatParams(clearance_m=40)).step(joined(lambda _: np.array(place_m), -20, 2)[0])
        return person.threat

    assert (threat_of([60, 0, 0]), threat_of([250, 90, 0])) == (Threat.WARNING, Threat.NONE)


def test_what_races_over_the_ground_is_dropped():
    def gull_at(seconds):
        return np.array([35 - 8 * seconds, 0, 20])

    assert joined(gull_at, -30, 5)[0]
    assert not joined(gull_at, -30, 12)[0]
