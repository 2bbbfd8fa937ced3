import json
import math
import pickle

import numpy as np
import pytest
from sightings import Cockpit, mast, motion_at, wire

from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.status import Reason
from thermobs_ros.io.jsonl import json_line

TOP_M, HOVER = (140, 2, 35), motion_at(100)
BLIND = [Reason.FLAT]


@pytest.fixture
def hovering():
    """40 m short of mast 1, which it has ranged."""
    cockpit = Cockpit()
    cockpit.hold(3, HOVER, mast(1, TOP_M, HOVER))
    return cockpit


def approaching(sees=lambda motion: [mast(1, (600, 0, 40), motion)], **settings):
    cockpit = Cockpit(**settings)
    cockpit.fly(0, 150, sees)
    return cockpit


def test_mast_in_view_keeps_its_range_through_a_hover(hovering):
    (seen,) = hovering.hold(30, HOVER, mast(1, TOP_M, HOVER, is_ranged=False)).obstacles
    assert (seen.range_m, seen.threat) == (pytest.approx(math.dist(TOP_M, HOVER.position_m), abs=0.1), Threat.CAUTION)


def test_mast_is_known_behind_the_aircraft_and_gets_its_id_back(hovering):
    (behind,) = hovering.turn(100, 0, 160).remembered
    assert (behind.id, behind.threat, behind.position_m) == (1, Threat.CAUTION, pytest.approx(TOP_M, abs=0.1))
    assert math.degrees(behind.azimuth_rad) == pytest.approx(157, abs=0.5)
    hovering.turn(100, 160, 12)
    again = motion_at(100, heading_deg=8)
    report = hovering.step(
        again, mast(7, TOP_M, again, is_ranged=False), mast(8, (300, 60, 40), again, is_ranged=False)
    )
    assert ([one.id for one in report.obstacles], report.remembered) == ([1, 8], [])
    assert report.obstacles[0].range_m == pytest.approx(41, abs=1)


def test_mast_taken_for_another_on_the_same_bearing_is_told_apart_once_ranged(hovering):
    far_m = (220, 6, 55)
    assert hovering.step(HOVER, mast(7, far_m, HOVER, is_ranged=False)).obstacles[0].id == 1
    report = hovering.hold(0.5, HOVER, mast(7, far_m, HOVER))
    assert (report.obstacles[0].id, report.remembered[0].position_m) == (7, pytest.approx(TOP_M, abs=0.1))


def test_no_id_is_listed_twice_when_a_lost_track_returns(hovering):
    hovering.step(HOVER, mast(7, TOP_M, HOVER))
    assert [one.id for one in hovering.step(HOVER, mast(1, TOP_M, HOVER), mast(7, TOP_M, HOVER)).obstacles] == [1, 7]


def test_what_is_missed_in_plain_view_fades_but_not_while_blind_or_looking_away(hovering):
    assert hovering.hold(20, HOVER, reasons=BLIND).remembered
    hovering.turn(100, 0, 88)
    assert hovering.hold(20, motion_at(100, heading_deg=88)).remembered
    hovering.turn(100, 88, 0)
    assert not hovering.hold(3, HOVER).remembered


@pytest.mark.parametrize("change", [{"kind": "unclassified"}, {"kind": "person"}, {"range_sigma_m": 30.0}])
def test_clutter_people_and_vague_ranges_are_not_mapped(change):
    cockpit = Cockpit()
    cockpit.hold(3, HOVER, mast(1, TOP_M, HOVER)._replace(**change))
    assert not cockpit.step(HOVER).remembered


def test_glimpse_is_not_remembered():
    cockpit = Cockpit()
    cockpit.step(HOVER, mast(1, TOP_M, HOVER))
    assert not cockpit.step(HOVER).remembered


def test_remembered_mast_warns_through_blindness_until_it_is_passed():
    cockpit = approaching()
    (ahead,) = cockpit.fly(150, 505, reasons=BLIND).remembered
    assert (ahead.threat, ahead.time_to_contact_s) == (Threat.WARNING, pytest.approx(2, abs=0.05))
    assert cockpit.fly(505, 630, reasons=BLIND).remembered[0].threat == Threat.NONE


def test_doubt_grows_with_the_distance_flown_until_it_is_forgotten():
    cockpit = approaching(map__forget_drift_m=30)
    assert cockpit.fly(150, 2150, reasons=BLIND).remembered[0].range_sigma_m == pytest.approx(math.hypot(14, 21), abs=1)
    assert not cockpit.fly(2150, 3300, reasons=BLIND).remembered


def test_short_loss_of_odometry_is_bridged_and_a_long_one_leaves_no_range():
    cockpit = approaching()
    (bridged,) = cockpit.hold(2, None).remembered
    assert (bridged.range_m, bridged.threat) == (pytest.approx(355, abs=1), Threat.WARNING)
    (lost,) = cockpit.hold(6, None).remembered
    assert math.isnan(lost.range_m) and lost.position_m == pytest.approx((600, 0, 40), abs=0.1)


@pytest.mark.parametrize("turn_deg", [0, 70])
def test_jump_of_the_odometry_moves_the_map(turn_deg):
    cockpit = approaching()
    (moved,) = cockpit.step(motion_at(-900, 300, turn_deg, 50, z_m=0), reasons=BLIND).remembered
    assert (moved.range_m, moved.azimuth_rad) == pytest.approx((math.hypot(450, 15), 0), abs=0.01)
    assert (moved.threat, cockpit.map.jumps, cockpit.map.cleared_s) == (Threat.WARNING, 1, -math.inf)


def test_heading_reset_turns_the_map_in_a_hover_and_clears_it_in_flight(hovering):
    (turned,) = hovering.step(motion_at(100, heading_deg=25)).remembered
    assert math.degrees(turned.azimuth_rad) == pytest.approx(-2.9, abs=0.1)
    cockpit = approaching()
    assert not cockpit.step(motion_at(150, 0, 25, 50)).remembered
    assert cockpit.map.cleared_s == cockpit.now_s


def test_jump_hidden_in_a_long_gap_clears_the_map():
    cockpit = approaching()
    cockpit.hold(5, None)
    assert not cockpit.step(motion_at(5000, speed_m_s=50)).remembered
    assert cockpit.map.cleared_s == cockpit.now_s


def test_top_that_leaves_the_picture_keeps_its_height(hovering):
    hovering.hold(1, HOVER, mast(1, (140, 2, 30), HOVER, is_top_cut=True))
    (landmark,) = hovering.map.landmarks
    assert (landmark.top_m[2], landmark.is_top_cut) == (pytest.approx(35, abs=0.1), False)


def test_wire_is_kept_whole_and_is_a_threat_where_the_path_crosses_it():
    cockpit = approaching(lambda motion: [wire(1, 600, 30, motion, half_m=200 - motion.position_m[0])])
    line = json.loads(json_line(cockpit.info, cockpit.reports[-1]))["obstacles"][0]
    assert (len(line["points"]), line["inferred"], line["span_m"][0]) == (5, False, [600, -55, 30])
    cockpit.step(motion_at(150, speed_m_s=50), reasons=BLIND)
    for x_m, y_m in np.linspace((155, 0), (250, 19), 20).tolist():
        (span,) = cockpit.step(motion_at(x_m, y_m, math.degrees(math.atan(0.2)), 51), reasons=BLIND).remembered
    assert np.ptp(span.landmark.points_m[:, 1]) == pytest.approx(400, abs=1)
    assert (span.position_m, span.threat) == (pytest.approx((600, 89, 30), abs=1), Threat.WARNING)


def test_span_that_was_only_inferred_is_remembered_as_a_caution():
    cockpit = approaching(lambda motion: [wire(1, 600, 30, motion)._replace(is_inferred=True)])
    assert cockpit.fly(150, 400, reasons=BLIND).remembered[0].threat == Threat.CAUTION


def test_map_and_list_stay_bounded_after_ten_thousand_obstacles():
    cockpit, sizes = Cockpit(map__drift_per_m=0), []
    for step in range(200):
        motion, batch = motion_at(250.0 * step, speed_m_s=500), step // 2
        row = (mast(100 * batch + n, (500 * batch + 600, 200 + 40 * n, 30), motion) for n in range(100))
        cockpit.now_s += 0.4
        cockpit.step(motion, *row, reasons=BLIND)
        sizes.append(len(pickle.dumps(cockpit.map)))
    assert 450 < len(cockpit.map.landmarks) <= 500 and len(cockpit.step(motion).remembered) == 16
    assert max(one.id for one in cockpit.map.landmarks) > 9900
    assert max(sizes[100:]) < 1.05 * max(sizes[:40])
