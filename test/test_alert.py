import math
from itertools import groupby

import numpy as np
import pytest
from sightings import Cockpit, mast, motion_at, wire

from thermobs_ros.core.alert.speech import Heard, Speech
from thermobs_ros.core.alert.words import Words
from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.status import Reason

HOVER = motion_at(0)


def changes(cockpit, part):
    return [value for value, _ in groupby(part(report.alert) for report in cockpit.reports)]


def test_alert_names_the_soonest_collision_and_the_climb_that_clears_it():
    tops_m = {1: (700, 0, 90), 2: (550, 5, 42), 3: (300, 120, 60)}
    alert = Cockpit().fly(0, 150, lambda motion: [mast(n, top, motion) for n, top in tops_m.items()]).alert
    assert (alert.level, alert.id) == (Threat.WARNING, 2)
    assert alert.text == "Mast, twelve o'clock, 400 metres. Climb 40 metres"


def test_no_climb_is_given_for_a_top_that_was_never_seen():
    alert = Cockpit().fly(0, 150, lambda motion: [mast(1, (550, 0, 42), motion, is_top_cut=True)]).alert
    assert alert.text == "Mast, twelve o'clock, 400 metres"


def test_masts_well_aside_raise_nothing():
    cockpit = Cockpit()
    cockpit.fly(0, 400, lambda motion: [mast(1, (550, 90, 42), motion)])
    assert changes(cockpit, lambda alert: (alert.level, alert.id, alert.text)) == [(Threat.NONE, None, "")]


def test_noisy_rivals_and_dropouts_make_one_announcement():
    cockpit, rng = Cockpit(), np.random.default_rng(0)
    cockpit.fly(
        0,
        450,
        lambda motion: [
            mast(n, (550 + rng.normal(0, 3), 8 * n - 12, 40), motion) for n in (1, 2) if rng.random() > 0.2
        ],
    )
    assert changes(cockpit, lambda alert: (alert.level, alert.serial))[-1:] == [(Threat.WARNING, 1)]
    assert len(changes(cockpit, lambda alert: alert.text)) <= 9


def test_parallel_conductors_make_one_alert_whose_climb_clears_the_highest():
    cockpit = Cockpit()
    cockpit.fly(0, 100, lambda motion: [wire(n, 550 + n, 20 + 10 * n, motion) for n in (1, 2, 3)])
    assert cockpit.reports[-1].alert.text == "Wires, twelve o'clock, 400 metres. Climb 50 metres"
    cockpit.fly(100, 400, lambda motion: [wire(n, 550 + n, 20 + 10 * n, motion) for n in (2, 3)])
    assert changes(cockpit, lambda alert: alert.serial) == [1]


def test_warning_ends_once_the_mast_is_passed():
    cockpit = Cockpit()
    cockpit.fly(0, 200, lambda motion: [mast(1, (300, 20, 40), motion)])
    assert cockpit.fly(200, 295).alert.text.startswith("Mast, eleven o'clock")
    assert cockpit.fly(295, 325).alert.level == Threat.NONE


def test_passing_caution_is_not_announced():
    cockpit = Cockpit()
    cockpit.step(HOVER)
    cockpit.hold(0.3, HOVER, mast(1, (300, 0, 40), HOVER, is_ranged=False)._replace(threat=Threat.CAUTION))
    cockpit.hold(2, HOVER)
    assert changes(cockpit, lambda alert: alert.level) == [Threat.NONE]


def test_loss_of_sight_is_announced_until_it_sees_again_and_a_shutter_is_not():
    cockpit = Cockpit()
    for seconds, reasons in [(0.6, [Reason.FROZEN]), (3, [])] + [(0.4, [Reason.FLAT]), (0.1, [])] * 8:
        cockpit.hold(seconds, HOVER, reasons=reasons)
    assert cockpit.reports[36].alert.text == ""
    assert cockpit.hold(2, HOVER, reasons=[Reason.WARMING_UP]).alert.level == Threat.CAUTION
    cockpit.hold(2, HOVER)
    assert changes(cockpit, lambda alert: alert.text) == ["", "Obstacle sensor blind", ""]


def test_blindness_is_told_beside_a_remembered_hazard():
    cockpit = Cockpit()
    cockpit.fly(0, 100, lambda motion: [mast(1, (600, 0, 40), motion)])
    alert = cockpit.fly(100, 200, reasons=[Reason.FLAT]).alert
    assert (alert.level, alert.id) == (Threat.WARNING, 1)
    assert alert.text.startswith("Mast") and alert.text.endswith(". Obstacle sensor blind")


@pytest.mark.parametrize(
    ("azimuth_deg", "range_m", "text"),
    [
        (60, 1234, "Mast, two o'clock, 1200 metres"),
        (-95, 3, "Mast, nine o'clock, 10 metres"),
        (math.nan, math.nan, "Mast"),
    ],
)
def test_words_say_only_what_is_known(azimuth_deg, range_m, text):
    assert str(Words().updated("vertical", math.radians(azimuth_deg), range_m, math.nan)) == text


def test_words_do_not_flicker_at_a_boundary():
    words, said = Words(), set()
    for sign in (1, -1) * 5:
        said.add(words := words.updated("vertical", math.radians(15 + 2 * sign), 450 - 10 * sign, 30 + sign))
    assert len(said) == 1


def spoken(script, speaks_cautions=False):
    """`script` holds an alert, or None for silence, for each half second. Each utterance lasts two seconds."""
    speech, said, ends_s, saying = Speech(speaks_cautions, 0), [], 0, None
    for step, alert in enumerate(script):
        if alert:
            speech.hear(alert, True, step / 2)
        if utterance := speech.next(saying if step / 2 < ends_s else None, step / 2):
            saying, ends_s = utterance, step / 2 + 2
            said.append((step / 2, utterance.text))
    return said


QUIET, CAUTION, WARNING = Heard(0, "", "", 0), Heard(1, "Mast, aside", "", 1), Heard(2, "Mast, ahead", "", 2)


def test_warnings_are_spoken_and_repeated_and_cautions_are_not():
    assert spoken([QUIET] + [CAUTION] * 5 + [WARNING] * 12) == [(3, "Mast, ahead"), (8, "Mast, ahead")]


def test_warning_cuts_a_caution_short():
    assert spoken([CAUTION, WARNING], speaks_cautions=True) == [(0, "Mast, aside"), (0.5, "Mast, ahead")]


def test_silence_of_the_graph_is_spoken_once_and_so_is_its_return():
    assert spoken([QUIET] + [None] * 19 + [QUIET] * 9) == [(1.5, "Obstacle sensor blind"), (10, "Obstacle sensor back")]


def test_avenue_of_poles_is_not_called_out_one_by_one():
    def sees(motion):
        poles = ((n, 12 * n - motion.position_m[0]) for n in range(1, 40))
        return [mast(n, (12 * n, 14 * (n % 2) - 7, 30), motion) for n, ahead_m in poles if 15 < ahead_m < 80]

    cockpit = Cockpit()
    cockpit.fly(0, 225, sees, speed_m_s=15)
    assert changes(cockpit, lambda alert: alert.level) == [Threat.WARNING]
    assert len(changes(cockpit, lambda alert: alert.serial)) <= 5


def test_words_never_put_it_further_off_than_rounding_does():
    cockpit = Cockpit()
    cockpit.fly(0, 700, lambda motion: [mast(1, (800, 0, 40), motion)], speed_m_s=70)
    said_m = [(int(one.alert.text.split(", ")[2].split()[0]), one.obstacles[0].range_m) for one in cockpit.reports]
    assert all(-130 < words_m - true_m <= 50 for words_m, true_m in said_m)
