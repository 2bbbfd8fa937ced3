"""Configuration and rig files, as people type them."""

import json
import math
from itertools import accumulate

import pytest

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.params import Config, misspellings
from thermobs_ros.io.config import CONFIG_DIR, load_config
from thermobs_ros.io.rig import load_rig
from thermobs_ros.nodes.runtime import settings
from thermobs_ros.nodes.runtime.settings import ARGUMENTS, settings_from
from thermobs_ros.nodes.runtime.watchdog import Life


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_configuration_reads_alike_however_it_was_saved(encoding, tmp_path):
    (tmp_path / "c.yaml").write_bytes("classifier:\r\n  min_score: 9e-1 # 90°\r\ntracker:\r\n".encode(encoding))
    assert load_config(str(tmp_path / "c.yaml")).classifier.min_score == 0.9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("classifier: {min_scor: 0.9}", "did you mean 'classifier.min_score'"),
        ("classifier: {min_score: 90}", "from 0.0 to 1.0, not 90"),
        ("candidates: {budget: 1.5}", "whole number"),
        ("tracker: {flow: dense}", "one of sparse, farneback"),
        ("temporal_filter: {hits: 9}", "cannot exceed"),
        ("/**: {ros__parameters: {classifier: {min_scor: 0.9}}}", "did you mean 'classifier.min_score'"),
        ("detector: {ros__parameters: {classifier.min_score: 0.9}}", "only for other nodes"),
        ("tracker:\n\tflow: sparse", "line 2"),
        ("fusion: {gate_deg: 1, gate_deg: 2}", "duplicate"),
    ],
)
def test_mistake_in_a_configuration_is_named(text, cause, tmp_path):
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_config(str(tmp_path / "c.yaml"))


@pytest.mark.parametrize(
    "text",
    [
        "/**: {ros__parameters: {classifier: {min_score: 0.9}, use_sim_time: true}}",
        "/uav/classifier: {ros__parameters: {classifier.min_score: 0.9}}\ndriver: {ros__parameters: {tracker.on: 1}}",
        "uav: {classifier: {ros__parameters: {classifier.min_score: 0.9}}}\n"
        "/**: {ros__parameters: {classifier.min_score: 0.1}}",
    ],
)
def test_ros_parameter_file_loads(text, tmp_path):
    (tmp_path / "c.yaml").write_text(text)
    assert load_config(str(tmp_path / "c.yaml")) == Config(classifier=ClassifierParams(min_score=0.9))


def test_paths_in_a_configuration_start_at_its_file(tmp_path):
    names = [name for name in Config().declarations() if name.endswith(".model_dir")]
    (tmp_path / "a.npy").touch()
    given = dict.fromkeys(names, "mine") | {"source": "a.npy", "hvof": 40, "fps": 9}
    (tmp_path / "c.yaml").write_text(json.dumps({"/**": {"ros__parameters": given}}))
    settings = settings_from({"config": tmp_path / "c.yaml", "fps": 25})
    assert {settings.config.get(name) for name in names} == {str(tmp_path / "mine")}
    assert (settings.feeds[0].source, settings.fps) == (str(tmp_path / "a.npy"), 25)
    assert [remark.endswith("did you mean 'hfov'?") for remark in settings.remarks] == [True]


def test_near_misses_are_remarked_on_and_others_names_are_not():
    ours = ["image_topik", "hfov_deg", "odom_topic", "HFOV", "calib"]
    theirs = ["fcu_url", "log_level", "world", "tgt_system", "gui", "ros_namespace", "global_params", "respawn"]
    assert [remark.split("'")[1] for remark in misspellings(ours + theirs, ARGUMENTS)] == ours


def test_restarts_back_off_until_a_process_has_lasted():
    lives = list(accumulate([100, 3, 3, 3, 3, 3, 100], Life.next_after, initial=Life()))
    assert [life.delay_s for life in lives[1:]] == [0.5, 1, 2, 4, 8, 8, 0.5]


def test_refused_update_changes_nothing():
    config = Config()
    with pytest.raises(InputError):
        config.update({"candidates.budget": 5, "classifier.min_score": 2})
    assert config == Config()


def test_shipped_files_load():
    assert load_config("default") == Config() != load_config("paper")
    assert [len(load_rig(CONFIG_DIR / f"{name}_rig.yaml")) for name in ("dual", "triple")] == [2, 3]


def test_rig_paths_start_at_the_rig_file(tmp_path):
    (tmp_path / "rig.yaml").write_text("cameras: {left: {source: a.npy, hfov: 40, mount: {yaw: -35}}}")
    (feed,) = load_rig(tmp_path / "rig.yaml")
    assert (feed.source, feed.camera.mount_rad) == (str(tmp_path / "a.npy"), (math.radians(-35), 0, 0))


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ("left: {image_topik: /a}", "camera left: unknown setting 'image_topik'; did you mean 'image_topic'"),
        ("left: {image_topic: /a, mount: {yaw: }}", "yaw must be a number"),
        ("left-1: {image_topic: /a}", "cannot name a camera"),
        ("left: {hfov: 40}", "image_topic or a source"),
    ],
)
def test_mistake_in_a_rig_is_named(camera, cause, tmp_path):
    (tmp_path / "rig.yaml").write_text(f"cameras: {{{camera}}}")
    with pytest.raises(InputError, match=cause):
        load_rig(tmp_path / "rig.yaml")


@pytest.mark.parametrize(
    ("limit", "localhost_only", "profile"),
    [
        ("4194304", "0", "fastdds_udp.xml"),
        ("212992", "0", "fastdds.xml"),
        ("4194304", "1", "fastdds.xml"),
        (None, "0", "fastdds.xml"),
    ],
)
def test_frames_come_by_udp_only_where_a_socket_can_hold_them(tmp_path, monkeypatch, limit, localhost_only, profile):

    if limit:
        (tmp_path / "rmem_max").write_text(limit)
    monkeypatch.setattr(settings, "SOCKET_LIMIT_FILE", tmp_path / "rmem_max")
    monkeypatch.setenv("ROS_LOCALHOST_ONLY", localhost_only)
    for name in ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"):
        monkeypatch.delenv(name, raising=False)
    assert settings.large_frame_environment(hears_a_driver=True)["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith(
        f"/{profile}"
    )
