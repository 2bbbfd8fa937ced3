"""Wires through the whole pipeline and the commands."""

import json
import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from flights import frames_of, networks, read_lines, refusal, replay, thermobs

from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import STAGES, WIRE_FRAMES, Pipeline
from thermobs_ros.core.status import Reason
from thermobs_ros.evaluate.wires import evaluate_real_wires, share_near
from thermobs_ros.inference.models import load_networks
from thermobs_ros.io.config import load_config
from thermobs_ros.sim.flight import Flight, Mast
from thermobs_ros.sim.odometry import odometry_by_frame
from thermobs_ros.sim.wires import Span, span_across

SMALL = Flight((), (384, 256), fps=10, frames=45, speed_m_s=40, spans=(span_across(220, 30, 0.04),))


@cache
def flown(flight):
    pipeline, shots = (
        Pipeline(Config(), networks(), Camera(hfov_deg=40)),
        zip(frames_of(flight), odometry_by_frame(flight), strict=True),
    )
    return [
        pipeline.step(pixels, round(1e9 * flight.time_s(n)), odometry)[1] for n, (pixels, odometry) in enumerate(shots)
    ]


def wires(report):
    return [one for one in report.obstacles if one.kind == "wire"]


def test_wire_across_the_path_is_one_obstacle_that_becomes_a_ranged_warning():
    reports = flown(SMALL)
    assert len({one.id for report in reports for one in wires(report)}) == 1
    assert all(wires(report)[0].threat != Threat.NONE for report in reports[20:])
    (wire,) = wires(reports[-1])
    assert share_near(SMALL.spans[0].in_view(SMALL.view(44))[0], [wire.polylines["front"]], (256, 384)) > 0.8
    assert wire.threat == Threat.WARNING
    assert abs(wire.range_m - (220 - 40 * 4.4)) < 3 * wire.range_sigma_m < 40


def test_wire_level_with_the_camera_is_a_threat_without_odometry():
    reports = replay(frames_of(replace(SMALL, spans=(span_across(260, 27, 0.04),))), period_ns=10**8)
    assert all(any(one.threat != Threat.NONE for one in wires(report)) for report in reports[20:])


def test_parallel_conductors_make_one_alert():
    reports = flown(replace(SMALL, spans=tuple(span_across(220, height_m, 0.04) for height_m in (30, 34, 38))))
    assert [len({one.threat for one in wires(reports[30])}), len(wires(reports[30]))] == [1, 3]
    assert len({report.alert.id for report in reports[20:]}) == 1


def test_wire_far_overhead_is_no_threat_once_ranged():
    high = Span((420, -200, 145), (420, 200, 145), 10, 0.08)
    flight = replace(SMALL, size_px=(384, 448), frames=60, speed_m_s=25, spans=(high,))
    ranged = [one for report in flown(flight)[-10:] for one in wires(report)]
    assert ranged and {one.threat for one in ranged} == {Threat.NONE}


def test_wire_against_terrain_is_told_by_its_parallax():
    flight = replace(SMALL, altitude_m=45, speed_m_s=25, spans=(span_across(170, 33, 0.08, 6),))
    assert all(len(wires(report)) == 1 for report in flown(flight)[-10:])


def test_lines_on_the_ground_are_no_wires():
    lines = tuple(Span((east, -200, 0), (east + 40, 200, 0), 0, 0.3, 4) for east in (200, 260, 400))
    assert not any(map(wires, flown(replace(SMALL, spans=lines))))


def test_line_fixed_to_the_camera_is_no_wire():
    frames = frames_of(replace(SMALL, spans=())).astype(np.float32)
    frames += (
        150
        * cv2.GaussianBlur(
            cv2.line(np.zeros((256, 384), np.uint8), (0, 40), (383, 70), 255, 1, cv2.LINE_AA), (0, 0), 0.6
        )
        / 255.0
    )
    pipeline = Pipeline(Config(), networks(), Camera(hfov_deg=40))
    shots = zip(frames.astype(np.uint16), odometry_by_frame(SMALL), strict=True)
    assert not any(wires(pipeline.step(pixels, n * 10**8, odometry)[1]) for n, (pixels, odometry) in enumerate(shots))


def test_bad_row_in_a_steady_camera_is_no_wire():
    frames = frames_of(replace(SMALL, spans=(), weave_deg=0)).copy()
    frames[:, 59:62] += np.array([[8], [30], [8]], np.uint16)
    assert not any(map(wires, replay(frames, period_ns=10**8)))


def test_span_between_like_poles_is_a_caution_after_they_have_left_the_view():
    poles = tuple(
        Mast(math.degrees(math.atan2(right, 420)), math.hypot(right, 420), 32, 0.9, 4) for right in (-90, -30, 30, 90)
    )
    last = flown(replace(SMALL, masts=poles, spans=(), frames=90))[-1]
    (span,) = last.obstacles
    assert (span.kind, span.is_inferred, span.threat) == ("wire", True, Threat.CAUTION)
    assert span.range_m == pytest.approx(420 - 40 * 8.9, abs=25)


def test_paper_recipe_needs_no_wire_network(tmp_path):
    config = load_config("paper")
    config.wires.model_dir = str(tmp_path)
    assert load_networks(config).wires is None


def test_still_is_detected_and_scored(tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), frames_of(SMALL)[25])
    assert thermobs("detect", tmp_path / "a.png", "--out", tmp_path / "a.jsonl") == 0
    assert [(one["kind"], one["inferred"]) for one in read_lines(tmp_path / "a.jsonl")[0]["obstacles"]] == [
        ("wire", False)
    ]
    points = SMALL.spans[0].in_view(SMALL.view(25))[0].tolist()
    record = {"file": "a.png", "wires": [{"points": points}, {"points": [[10, 240], [300, 250]]}]}
    (tmp_path / "wires.json").write_text(json.dumps({"records": [record]}))
    assert thermobs("evaluate", "--wires", "--labels", tmp_path / "wires.json", "--out", tmp_path / "out.json") == 0
    assert json.loads((tmp_path / "out.json").read_text())["real"]["wires found"] == "1/2 = 50.0%"


@pytest.mark.parametrize("wire", [{"points": [[1, 2]]}, {"points": [[1, 2], [3, "x"]]}, {"ends": []}])
def test_bad_wire_labels_are_refused_by_name(tmp_path, capsys, wire):
    (tmp_path / "wires.json").write_text(json.dumps({"records": [{"file": "a.png", "wires": [wire]}]}))
    assert "wires.json" in refusal(capsys, "evaluate", "--wires", "--labels", tmp_path / "wires.json")


def test_simulate_gives_the_truth_of_a_wire(tmp_path, capsys):
    words = "simulate", "--out", tmp_path / "f.npy", "--clear", "--frames", 1, "--size", "160x120"
    assert thermobs(*words, "--wire", "300,35") == 0
    (points,) = read_lines(tmp_path / "f.truth.jsonl")[0]["wires"]
    assert max(y for _, y in points) == pytest.approx(59.5 - 220 * 10 / 300, abs=0.5)
    assert "--wire takes" in refusal(capsys, *words, "--wire", "300,35,0.1,2,7")


def test_real_wires_are_found_in_stills(real_data):
    figures = evaluate_real_wires(real_data / "raw16/wires.json", [], Config(), networks())
    assert figures["wires found"].fraction >= 0.8
    assert figures["reported length that is true"].fraction >= 0.8


def test_silent_wire_stage_degrades_the_status():
    pipeline = Pipeline(Config(), networks(), Camera(hfov_deg=40))
    pipeline._handlers["front"][STAGES["wires"]][WIRE_FRAMES] = lambda frame: None
    reports = [pipeline.step(pixels, n * 10**8)[1] for n, pixels in enumerate(frames_of(SMALL)[:30])]
    assert Reason.WIRES_LOST in reports[-1].reasons - reports[15].reasons
