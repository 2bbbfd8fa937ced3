"""What each stage promises, on pictures made for the purpose."""

from dataclasses import replace

import numpy as np
import pytest
from flights import MASTS, PERIOD_NS, SHORT, azimuths, frames_of, networks, replay, true_azimuths

from thermobs_ros.core.candidates.ridge_lines import find_ridge_lines
from thermobs_ros.core.candidates.stage import CandidateFinder
from thermobs_ros.core.classify.classifier import Classifier
from thermobs_ros.core.classify.variants import LINE_FEATURES
from thermobs_ros.core.confirm.temporal_filter import TemporalFilter
from thermobs_ros.core.data import TrackPatches
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.geometry.lines import BASE_Y, STRENGTH, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.geometry.odometry import OwnMotion
from thermobs_ros.core.ingest.stage import Ingest
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import CANDIDATES, Pipeline
from thermobs_ros.core.preprocess.clean import clean
from thermobs_ros.core.preprocess.dead_pixels import repair_isolated
from thermobs_ros.core.status import Reason, Status
from thermobs_ros.core.track.tracker import Tracker
from thermobs_ros.sim.flight import Flight, Mast


def noise(seed=0):
    return np.random.default_rng(seed).normal(8000, 6, (256, 320))


def strongest_line(picture):
    return find_ridge_lines(picture.astype(np.uint16), 1.0, Config().candidates)[0][0]


def ids(report):
    return [one.id for one in report.obstacles]


def test_one_pixel_pole_survives_dead_pixel_repair():
    picture = noise().astype(np.uint16)
    picture[50:150, 100] += 500
    picture[20, 20], picture[200, 200] = 0, 16383
    repaired = repair_isolated(picture)
    assert repaired[50:150, 100].min() > 8450
    assert abs(repaired[[20, 200], [20, 200]] - 8000.0).max() < 20


def test_a_frame_comes_out_cleaned_whether_or_not_it_was_searched():
    pipeline, searched = Pipeline(Config(), networks(), Camera(hfov_deg=SHORT.hfov_deg)), set()
    for index, pixels in enumerate(frames_of()[:12]):
        given = np.frombuffer(b"\0" + pixels.tobytes(), np.uint16, offset=1).reshape(pixels.shape)  # as in a message
        frame, _ = pipeline.step(given, index * PERIOD_NS)
        searched.add(pipeline.sent[CANDIDATES].is_searched)
        assert np.array_equal(frame.counts, clean(pixels, Config().preprocess))
    assert searched == {True, False}


def test_stripes_go_and_a_pole_dead_ahead_stays():
    picture = noise() + np.random.default_rng(1).normal(0, 10, 320)
    picture[60:150, 160] += 40
    cleaned = clean(picture.astype(np.uint16), Config().preprocess).astype(float)
    assert np.diff(cleaned[160:].mean(0)).std() < 3
    assert cleaned[60:150, 160].mean() - cleaned[60:150, [158, 162]].mean() > 30


@pytest.mark.parametrize("contrast", [60, -60])
@pytest.mark.parametrize("width", [1, 4, 16, 48])
def test_line_is_measured_at_any_width_and_polarity(width, contrast):
    picture = noise()
    picture[40:220, 150 : 150 + width] += contrast
    line = strongest_line(picture)
    assert line[TOP_X] == pytest.approx(149.5 + width / 2, abs=1 + width / 8)
    assert line[WIDTH] == pytest.approx(width, rel=0.3, abs=0.5)
    assert line[[TOP_Y, BASE_Y]] == pytest.approx([40, 220], abs=3 + width / 8)


@pytest.mark.parametrize(
    ("flight_bank_deg", "known_bank_deg", "lean_deg"),
    [(0, 0, 0), (25, 0, 25), (25, 25, 0), (-25, -25, 0), (0, 25, 0), (25, None, 0), (-12, None, 0)],
    ids=["level", "odometry says level", "right bank", "left bank", "on a gimbal", "right by eye", "left by eye"],
)
def test_line_features_give_the_lean_from_the_true_vertical(flight_bank_deg, known_bank_deg, lean_deg):
    counts = clean(frames_of(replace(SHORT, frames=1, bank_deg=flight_bank_deg))[0], Config().preprocess)
    frame, half_rad = Ingest(Config().ingest, Camera(hfov_deg=40)).step(counts, 0), np.radians(known_bank_deg or 0) / 2
    motion = OwnMotion((0, 0, 25), (np.sin(half_rad), 0, 0, np.cos(half_rad)), (20, 0, 0), 0)
    info = replace(frame.info, own_motion=None if known_bank_deg is None else motion)
    found = CandidateFinder(Config().candidates).step(replace(frame, info=info))
    lean, length, width = np.asarray(Tracker(Config().tracker).step(found)[1].patches)[0][LINE_FEATURES] / 255
    assert np.degrees(0.75 * lean**2) == pytest.approx(lean_deg, abs=2.5)
    line = found.lines[0]
    assert [8 * 128**length, 128**width] == pytest.approx([line[BASE_Y] - line[TOP_Y], line[WIDTH]], rel=0.02)


@pytest.mark.parametrize(
    ("settings", "hits"),
    [
        ({}, [True, False, False]),
        ({"classifier.strength_weight": 0}, [True, True, False]),
        ({"classifier.gate_weight": 0}, [True, False, True]),
    ],
)
def test_faint_line_and_a_doubting_gate_each_count_against_resnet(settings, hits):
    config, patches = Config(), np.zeros((3, 64, 64), np.uint8)
    config.update(settings)
    info = Ingest(config.ingest, Camera()).step(frames_of()[0], 0).info
    classifier = Classifier(
        config.classifier, config.temporal_filter, lambda some: np.full(3, 0.83), lambda some: np.array([0.9, 0.9, 0.3])
    )
    verdicts = classifier.step(TrackPatches(info, np.arange(3), patches, np.array([8, 4.2, 8]), np.zeros(3, bool)))
    assert verdicts.is_hit[np.argsort(verdicts.ids)].tolist() == hits


def test_step_edge_is_no_line():
    picture = noise()
    picture[:, 160:] += 500
    lines, _ = find_ridge_lines(picture.astype(np.uint16), 1.0, Config().candidates)
    assert lines[:, STRENGTH].max(initial=0) < 7


@pytest.mark.parametrize(
    "flight",
    [
        Flight((Mast(0, 500),), (640, 512), frames=30),
        Flight((Mast(2, 260), Mast(2.53, 260)), (640, 512), frames=30, speed_m_s=10),
        replace(SHORT, bank_deg=30),
        Flight((Mast(-4, 130, 45, 8, 4, "chimney"),), (640, 512), frames=30, speed_m_s=10),
        replace(SHORT, masts=()),
    ],
    ids=["half a pixel wide, dead ahead", "8 px apart", "in a bank", "a wide chimney", "nothing"],
)
def test_each_obstacle_is_reported_once_within_a_second(flight):
    assert azimuths(replay(frames_of(flight)[:30])[-1]) == pytest.approx(true_azimuths(flight, 29), abs=0.3)


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda last, index: last, Reason.FROZEN),
        (lambda last, index: noise(index).astype(np.uint16), Reason.FLAT),
        (lambda last, index: np.full_like(last, 16383), Reason.SATURATED),
    ],
)
def test_unusable_pictures_are_blind_within_six_frames_and_it_recovers(spoil, reason):
    frames = frames_of()
    reports = replay([*frames[:25], *(spoil(frames[24], index) for index in range(6)), *frames[31:]])
    assert (reports[30].status, reason in reports[30].reasons) == (Status.BLIND, True)
    assert all(one.is_coasting for one in reports[30].obstacles)
    assert (reports[-1].status, ids(reports[-1])) == (Status.OK, ids(reports[24]))


@pytest.mark.parametrize("turn_deg_s", [0, 3, 6])
@pytest.mark.parametrize("is_gap", [False, True], ids=["repeats", "gap"])
def test_ids_outlast_a_shutter_freeze(turn_deg_s, is_gap):
    masts = tuple(replace(mast, azimuth_deg=mast.azimuth_deg + 1.5 * turn_deg_s) for mast in MASTS)
    frames = frames_of(replace(SHORT, masts=masts, frames=85, turn_deg_s=turn_deg_s, weave_deg=0.5))
    pipeline, reports = Pipeline(Config(), networks(), Camera(hfov_deg=40)), {}
    for index, counts in enumerate(frames):
        if not (is_gap and 30 <= index < 75):
            reports[index] = pipeline.step(frames[29] if 30 <= index < 75 else counts, index * PERIOD_NS)[1]
    assert len(ids(reports[29])) == 2
    assert [one.id for one in reports[84].obstacles if not one.is_coasting] == ids(reports[29])


@pytest.mark.parametrize("first_row", [0, 60])
def test_thin_pole_as_tall_as_the_frame_is_not_taken_for_a_stripe(first_row):
    rng, scene = np.random.default_rng(0), np.linspace(7000, 8000, 768)[:, None] + np.zeros(320)
    scene[first_row:700, 158:163] += [2, 35, 130, 35, 2]
    stripes = rng.normal(0, 4, 320)
    (obstacle,) = replay((scene + stripes + rng.normal(0, 6, scene.shape)).astype(np.uint16) for _ in range(20))[
        -1
    ].obstacles
    assert obstacle.lines["front"][[TOP_X, TOP_Y, BASE_Y]] == pytest.approx([160, first_row, 700], abs=6)


def test_forty_poles_are_all_confirmed_without_waiting_for_the_allowance():
    masts = tuple(Mast(-17 + 0.87 * number, 400, 40, 0.8, 4) for number in range(40))
    assert len(replay(frames_of(Flight(masts, frames=45, speed_m_s=10, weave_deg=0.3)))[-1].obstacles) == 40


def test_lattice_tower_keeps_one_id_as_its_legs_are_resolved():
    flight = Flight((Mast(2, 650, 50, 5, 3, "lattice_tower"),), (640, 512), fps=15, frames=110)
    assert {tuple(ids(report)) for report in replay(frames_of(flight), period_ns=2 * PERIOD_NS)[15:]} == {(1,)}


def test_pole_that_passes_in_front_of_another_gets_its_id_back():
    flight = Flight((Mast(8, 250, 45, 0.5, 4), Mast(11, 900, 70, 2, 4)), (640, 512), speed_m_s=40, frames=90)
    reports = replay(frames_of(flight))
    assert min(len(report.obstacles) for report in reports[20:]) == 1
    assert ids(reports[20]) == ids(reports[-1]) == [1, 2]


def test_one_frozen_picture_cannot_confirm_itself():
    assert not any(report.obstacles for report in replay([frames_of()[0]] * 40))


def test_time_running_backwards_starts_afresh():
    pipeline = Pipeline(Config(), networks(), Camera(hfov_deg=40))
    first, second = ([pipeline.step(c, i * PERIOD_NS)[1] for i, c in enumerate(frames_of())] for _ in range(2))
    assert (second[0].status, second[0].obstacles) == (Status.INITIALISING, [])
    assert azimuths(second[-1]) == azimuths(first[-1])
    assert not set(ids(first[-1])) & set(ids(second[-1]))


def test_gaps_in_the_stamps_are_counted_and_reported():
    ingest = Ingest(Config().ingest, Camera(hfov_deg=40))
    infos = [ingest.step(c, i * PERIOD_NS).info for i, c in enumerate(frames_of()) if i < 10 or i % 3]
    assert ingest.clock.lost_frames == 9
    assert infos[-1].reasons == {Reason.FRAMES_LOST}


def test_with_no_classifier_persistent_lines_go_out_unclassified():
    config = Config()
    config.temporal_filter.classifier_timeout_s = 0.1
    ingest, finder = Ingest(config.ingest, Camera(hfov_deg=40)), CandidateFinder(config.candidates)
    tracker, temporal = Tracker(config.tracker), TemporalFilter(config.temporal_filter)
    for index, counts in enumerate(frames_of()):
        detections = temporal.step(tracker.step(finder.step(ingest.step(counts, index * PERIOD_NS)))[0])
    assert Reason.CLASSIFIER_LOST in detections.info.reasons
    assert len(detections.ids) >= 2 and np.isnan(detections.scores).all()


def test_full_candidate_budget_is_degraded():
    config = Config()
    config.candidates.budget = 1
    assert replay(frames_of(), config)[-1].reasons == {Reason.CANDIDATE_BUDGET_FULL}
