import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest
from flights import PEOPLE_PX, PERIOD_NS, SHORT, frames_of, read_lines, refusal, run, thermobs, with_people
from hypothesis import given
from hypothesis import strategies as st

from thermobs_ros.core.candidates.params import CandidateParams
from thermobs_ros.core.candidates.stage import CandidateFinder
from thermobs_ros.core.fuse.obstacle import Threat
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.geometry.lines import box_of
from thermobs_ros.core.geometry.overlap import ious
from thermobs_ros.core.ingest.params import IngestParams
from thermobs_ros.core.ingest.stage import Ingest
from thermobs_ros.core.landing.boxes import BICYCLE, PERSON, SCORE, UNSURE, VEHICLE, centres_of
from thermobs_ros.core.landing.detector import detect
from thermobs_ros.core.landing.ground_motion import GroundMotion
from thermobs_ros.core.landing.levels import levels_of
from thermobs_ros.core.landing.motion import MotionFinder
from thermobs_ros.core.landing.suppression import soft_nms
from thermobs_ros.core.params import Config
from thermobs_ros.core.pipeline import ZONE_FRAMES, Pipeline
from thermobs_ros.core.status import Reason, Status
from thermobs_ros.evaluate.average_precision import average_precisions
from thermobs_ros.evaluate.landing_zone import evaluate_stills, evaluate_walkers
from thermobs_ros.inference.models import CONTEXT_FILE, DETECTOR_FILE, SHIPPED_DIR, VERIFIER_FILE, load_networks
from thermobs_ros.io.coco import read_boxes
from thermobs_ros.io.config import load_config
from thermobs_ros.sim.textures import farmland
from thermobs_ros.sim.walkers import walk

STILL = replace(SHORT, frames=30, speed_m_s=0, weave_deg=0)


def config_with(**values):
    config = Config()
    config.update({f"landing_zone.{name}": value for name, value in ({"enabled": True} | values).items()})
    return config


@cache
def zone_networks():
    return load_networks(config_with())


def networks_with(**stand_ins):
    return zone_networks()._replace(landing_zone=zone_networks().landing_zone._replace(**stand_ins))


def replay(frames, networks=None, period_ns=PERIOD_NS, **values):
    pipeline = Pipeline(config_with(**values), networks or zone_networks(), Camera(hfov_deg=40))
    return [pipeline.step(pixels, index * period_ns)[1] for index, pixels in enumerate(frames)]


def people_in(report):
    return [one for one in report.obstacles if one.kind == "person"]


@cache
def walkers():
    rng = np.random.default_rng(0)
    return [*zip(*walk(1000 + 40 * farmland(rng, 512), [], 60, rng), strict=True)]


def people_px(record):
    boxes = np.array(sorted(one["box"] for one in record["obstacles"] if one["kind"] == "person"), float)
    return centres_of(boxes.reshape(-1, 4))


def test_run_adds_standing_people_and_leaves_the_masts_as_they_were(tmp_path):
    np.save(tmp_path / "scene.npy", with_people(frames_of(STILL)))
    off, on = (run(tmp_path / "scene.npy", tmp_path, "--hfov", 40, *mode) for mode in ([], ["--landing-zone"]))
    assert people_px(on[-1]) == pytest.approx(np.array(PEOPLE_PX), abs=3)
    for without, with_mode in zip(off, on, strict=True):
        masts = [one | {"id": 0} for one in with_mode["obstacles"] if one["kind"] == "vertical"]
        assert masts == [one | {"id": 0} for one in without["obstacles"]]
        assert with_mode["status"] == without["status"]
    assert thermobs("report", tmp_path / "out.jsonl") == 0
    assert "person" in (tmp_path / "out.html").read_text()


@pytest.mark.parametrize("scale", [1, 4, 5])
def test_detect_gives_input_pixels_at_any_size(tmp_path, scale):
    picture = cv2.resize(with_people(frames_of(STILL))[0], None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    cv2.imwrite(str(tmp_path / "a.png"), picture)
    words = "detect", tmp_path / "a.png", "--out", tmp_path / "out.jsonl", "--landing-zone", "--min-score", 0.3
    assert thermobs(*words) == 0
    found = people_px(*read_lines(tmp_path / "out.jsonl")) / scale
    assert all(np.abs(found - place).max(1).min() < 4 for place in PEOPLE_PX)


def test_walkers_keep_their_ids_and_boxes_between_detections():
    frames, truths = walkers()
    ids = set()
    for report, truth in zip(replay(frames)[30:], truths[30:], strict=True):
        boxes = np.array([box_of(one.lines["front"]) for one in people_in(report)]) + 0.5
        assert (ious(truth, boxes).max(1) > 0.2).sum() >= 4
        assert all(np.isnan(one.range_m) and one.threat == Threat.CAUTION for one in people_in(report))  # no odometry
        ids |= {one.id for one in people_in(report)}
    assert len(ids) <= 6


def test_motion_finds_what_a_detector_misses():
    frames, _ = walkers()
    networks = networks_with(detector=lambda levels: np.zeros((1, 6, 1)))
    assert len(people_in(replay(frames, networks)[-1])) >= 4
    assert not people_in(replay(frames, networks, motion=False)[-1])


def test_moving_camera_alone_is_not_motion():
    ground, rng = 1000 + 40 * farmland(np.random.default_rng(1), 512), np.random.default_rng(2)
    ingest, candidates = Ingest(IngestParams(), Camera()), CandidateFinder(CandidateParams())
    motion, finder, blobs = GroundMotion(), MotionFinder(), 0
    for step in range(30):
        to_view = cv2.getRotationMatrix2D((160, 128), 0.3 * step, 1 + 0.004 * step) - [
            [0, 0, 20 + 4.3 * step],
            [0, 0, 60],
        ]
        frame = ingest.step(cv2.warpAffine(ground, to_view, (320, 256)) + rng.normal(0, 2, (256, 320)), step * 10**8)
        blobs += len(
            finder.step(frame.info, levels_of(frame.counts), motion.step(frame.info, candidates.step(frame).ego))
        )
    assert blobs <= 3


def test_people_outlast_the_last_mast():
    bare = frames_of(replace(STILL, masts=()))
    report = replay(with_people(np.concatenate([frames_of(STILL), bare])))[-1]
    assert [one.kind for one in report.obstacles] == ["person"] * len(PEOPLE_PX)


def test_overflow_is_degraded():
    report = replay(with_people(frames_of(STILL)), most_objects=1)[-1]
    assert (len(people_in(report)), report.status, report.reasons) == (
        1,
        Status.DEGRADED,
        {Reason.LANDING_ZONE_CROWDED},
    )


def test_people_coast_through_a_freeze_and_then_go():
    frames = with_people(frames_of(STILL))
    reports = replay([*frames, *[frames[-1]] * 60])
    assert [one.is_coasting for one in people_in(reports[45])] == [True] * len(PEOPLE_PX)
    assert (reports[-1].status, people_in(reports[-1])) == (Status.BLIND, [])


@pytest.mark.parametrize("fps", [5, 9, 60])
def test_any_frame_rate_confirms(fps):
    report = replay(with_people(frames_of(STILL)), period_ns=round(1e9 / fps))[-1]
    assert (len(people_in(report)), report.status) == (len(PEOPLE_PX), Status.OK)


def test_odd_frames_do_no_harm():
    rng, scene = np.random.default_rng(0), with_people(frames_of(STILL))
    odd = [
        rng.integers(0, 255, shape, np.uint8)
        for shape in [(32, 32), (32, 4096), (4096, 32), (121, 163)]
        for _ in range(4)
    ]
    flat = [np.full((64, 64), level, np.uint8) for level in range(4)]
    assert len(people_in(replay([*odd, *flat, np.zeros(3), *scene])[-1])) == len(PEOPLE_PX)


def test_off_loads_nothing_and_a_missing_model_is_named(tmp_path, capsys):
    np.save(tmp_path / "a.npy", frames_of()[:2])
    (tmp_path / "c.yaml").write_text("landing_zone: {model_dir: /no/such}")
    words = "run", tmp_path / "a.npy", "--out", tmp_path / "o.jsonl", "--config", tmp_path / "c.yaml"
    assert thermobs(*words) == 0
    assert "detector.onnx does not exist" in refusal(capsys, *words, "--landing-zone")
    (tmp_path / "c.yaml").write_text("landing_zone: true")
    assert load_config(str(tmp_path / "c.yaml")).landing_zone.enabled


def test_folder_without_a_context_network_uses_the_shipped_one(tmp_path):
    for name in (DETECTOR_FILE, VERIFIER_FILE):
        shutil.copy(SHIPPED_DIR / name, tmp_path)
    networks = load_networks(config_with(model_dir=str(tmp_path)))
    assert len(people_in(replay(with_people(frames_of(STILL)), networks)[-1])) == len(PEOPLE_PX)


def test_branch_runs_without_numba():
    script = """
import pickle, sys
from thermobs_ros.core.landing.stage import LandingZone
from thermobs_ros.core.networks import LandingNetworks
from thermobs_ros.core.params import Config
from thermobs_ros.inference.models import load_landing_networks

zone = LandingZone(Config().landing_zone, LandingNetworks(*load_landing_networks(Config())))
found = [zone.step(frame) for frame in pickle.load(sys.stdin.buffer)]
print(len(found[-1].ids), "numba" in sys.modules)
"""
    pipeline, frames = Pipeline(config_with(), zone_networks(), Camera(hfov_deg=40)), []
    for index, pixels in enumerate(with_people(frames_of(STILL))):
        pipeline.step(pixels, index * PERIOD_NS)
        frames += filter(None, [pipeline.sent[ZONE_FRAMES]])
    done = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(frames), capture_output=True, check=True)
    assert done.stdout.split() == [b"%d" % len(PEOPLE_PX), b"False"]


def test_shipped_models_fit_their_budget():
    assert sum(path.stat().st_size for path in SHIPPED_DIR.glob("*.onnx")) <= 35e6


@given(
    st.lists(
        st.tuples(*[st.integers(0, 40)] * 2, *[st.integers(2, 20)] * 2, st.booleans(), st.floats(0.2, 1)), max_size=12
    )
)
def test_soft_nms_keeps_the_best_score_and_raises_none(rows):
    boxes = np.array([[x, y, x + w, y + h, kind, score] for x, y, w, h, kind, score in rows], np.float32).reshape(-1, 6)
    kept = soft_nms(boxes, 0.1)
    assert kept[:, SCORE].max(initial=0) == boxes[:, SCORE].max(initial=0)
    assert (kept[:, SCORE] <= np.sort(boxes[:, SCORE])[::-1][: len(kept)]).all()


def test_soft_nms_drops_a_twin_and_keeps_a_neighbour():
    boxes = np.array([[0, 0, 10, 20, 0, 0.9], [0, 1, 10, 21, 0, 0.8], [5, 0, 15, 20, 0, 0.8]], np.float32)
    assert soft_nms(boxes, 0.3)[:, 0] == pytest.approx([0, 5])


def coco(folder, *categories, **changes):
    cv2.imwrite(str(folder / "a.png"), with_people(frames_of(STILL))[0])
    content = {
        "images": [{"id": 5, "file_name": "a.png"}],
        "categories": [{"id": number, "name": name} for number, name in enumerate(categories)],
        "annotations": [
            {"image_id": 5, "category_id": number, "bbox": [x - 6, y - 11, 12, 22]} | changes
            for number, (x, y) in zip(range(len(categories)), PEOPLE_PX * 3, strict=False)
        ],
    }
    (folder / "coco.json").write_text(json.dumps(content), encoding="utf-8-sig")
    return folder / "coco.json"


def test_categories_go_by_name(tmp_path, capsys):
    ((_, boxes),) = read_boxes(coco(tmp_path, "Pedestrian", "other_vehicle", "Bicycle", "DontCare", "dog", iscrowd="0"))
    assert "background: ['dog']" in capsys.readouterr().err
    assert boxes[:, 4].tolist() == [PERSON, VEHICLE, BICYCLE, UNSURE]


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("0", {}, "no category such as person"),
        ("car", {"bbox": [1, 2, -3, 4]}, "not a box"),
        ("car", {"image_id": 1}, "not listed"),
    ],
)
def test_bad_coco_is_refused(tmp_path, capsys, name, changes, cause):
    assert cause in refusal(capsys, "evaluate", "--landing-zone", "--labels", coco(tmp_path, name, **changes))


def test_bicycles_count_neither_way():
    person, bicycle = [0, 0, 10, 20, PERSON, 0.5], [50, 0, 80, 20, BICYCLE, 1]
    found = [np.array([person, [55, 0, 65, 20, PERSON, 0.9]])]
    assert average_precisions(found, [np.array([person, bicycle])])["person AP50"] == 1
    assert average_precisions(found, [np.array([person])]) | {"mean AP50:95": 0} == {
        "mean AP50": 0.5,
        "person AP50": 0.5,
        "vehicle AP50": None,
        "mean AP50:95": 0,
    }


def test_evaluate_scores_a_coco_file(tmp_path):
    labels = coco(tmp_path, "person", "people")
    assert thermobs("evaluate", "--landing-zone", "--labels", labels, "--out", tmp_path / "f.json") == 0
    assert json.loads((tmp_path / "f.json").read_text())["real stills"]["person recall"] == "2/2 = 100.0%"


def test_dates_left_out_of_training(real_data):
    pictures, config = read_boxes(real_data / "hit-uav/val.json"), config_with()
    assert float(evaluate_stills(pictures[::4], config, zone_networks())["mean AP50"]) >= 0.765  # these score 0.777
    walkers = evaluate_walkers(1, pictures, config, zone_networks())
    assert min(float(one["F1 of tracks"]) for one in walkers.values()) >= 0.8


def skylines(folder, row="clip.npy,1,field,40,40,45,40,40"):
    np.save(folder / "clip.npy", frames_of(STILL)[:2])
    (folder / "sky.csv").write_text(f"file,frame,scene,left,mid_left,middle,mid_right,right\n{row}\n")
    return "--skylines", folder / "sky.csv", "--clutter", folder, "--backdrops", 8


def training_words(folder):
    return "train", "--landing-zone", "--labels", coco(folder, "person", "car"), "--out", folder / "run", "--views", 64


@pytest.mark.parametrize(
    ("row", "options", "cause"),
    [
        ("clip.npy,1,field,40,high,45,40,40", [], "line 2"),
        ("other.npy,1,field,40,40,45,40,40", [], "in no --clutter folder"),
        ("clip.npy,1,field,40,40,45,40,40", ["--hold-out", "feild"], "no scene feild"),
        ("clip.npy,1,field,40,40,45,40,40", ["--hold-out", "field"], "no skyline to learn from"),
        ("clip.npy,1,field,40,40,45,40,40", ["--start", "/no/such"], "detector.onnx does not exist"),
        ("clip.npy,1,field,40,40,45,40,40", ["--with", "attention", "--without", "attention"], "both name"),
    ],
)
def test_bad_training_inputs_are_refused_without_torch(tmp_path, capsys, row, options, cause):
    assert cause in refusal(capsys, *training_words(tmp_path), *skylines(tmp_path, row), *options)


@pytest.mark.training
def test_training_from_scratch_with_the_papers_parts_can_be_flown(tmp_path):
    assert (
        thermobs(*training_words(tmp_path), "--with", "attention", "self-distillation", "--without", "fine-head") == 0
    )
    config = config_with(model_dir=str(tmp_path / "run"))
    assert Pipeline(config, load_networks(config)).step(frames_of()[0], 0)[1].status == Status.INITIALISING
    assert (tmp_path / "run/work/self_distilled.pt").exists()
    assert (tmp_path / "run" / CONTEXT_FILE).read_bytes() == (SHIPPED_DIR / CONTEXT_FILE).read_bytes()


@pytest.mark.training
def test_fine_tuning_keeps_what_was_known_and_resumes(tmp_path, capsys):
    words = *training_words(tmp_path), *skylines(tmp_path), "--start", SHIPPED_DIR
    assert thermobs(*words) == 0
    tuned = load_networks(config_with(model_dir=str(tmp_path / "run"))).landing_zone
    boxes = detect(tuned.detector, levels_of(with_people(frames_of(STILL))[0]), 0.3)
    assert all(np.abs(centres_of(boxes) - place).max(1).min() < 4 for place in PEOPLE_PX)
    saved = {path: path.stat().st_mtime_ns for path in (tmp_path / "run/work").glob("*.pt")}
    assert thermobs(*words) == 0
    assert {path.stem for path in saved if path.stat().st_mtime_ns == saved[path]} == {"context", "detector"}
    assert "other settings" in refusal(capsys, *words, "--seed", 1)


@pytest.mark.training
def test_no_views_keeps_the_detector_and_trains_the_context_network(tmp_path):
    assert thermobs(*training_words(tmp_path), *skylines(tmp_path), "--start", SHIPPED_DIR, "--views", 0) == 0
    names = DETECTOR_FILE, VERIFIER_FILE, CONTEXT_FILE
    is_kept = [(tmp_path / "run" / name).read_bytes() == (SHIPPED_DIR / name).read_bytes() for name in names]
    assert is_kept == [True, True, False]


@pytest.mark.training
def test_unfolded_detector_answers_as_the_exported_one():
    import torch

    from thermobs_ros.learn.landing.networks import Detector, Scored
    from thermobs_ros.learn.unfold import exported_weights, unfold

    levels, detector = (
        levels_of(with_people(frames_of(STILL))[0])[None, None, :256, :256].copy(),
        Detector(has_attention=True),
    )
    unfold(detector, exported_weights(SHIPPED_DIR / DETECTOR_FILE, "detector"), torch.from_numpy(levels), 0.1)
    answer = Scored(detector)(torch.from_numpy(levels)).detach().numpy()
    assert answer == pytest.approx(zone_networks().landing_zone.detector(levels), abs=0.02)
