import subprocess
import sys
from contextlib import closing

import av
import cv2
import numpy as np
import pytest
from flights import SHORT, assert_finds_the_masts, frames_of, read_lines, refusal, run, thermobs

from thermobs_ros.core.draw.overlay import stretched
from thermobs_ros.core.pipeline import Pipeline
from thermobs_ros.io.sources import open_recording
from thermobs_ros.io.video import VideoWriter


@pytest.fixture
def stack(tmp_path):
    np.save(tmp_path / "in.npy", frames_of())
    return tmp_path / "in.npy"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "frames").mkdir()
    for index, counts in enumerate(frames_of()):
        cv2.imwrite(str(tmp_path / f"frames/{index}.png"), counts)
    return tmp_path / "frames"


def test_run_writes_the_documented_lines_a_video_and_a_summary(stack, tmp_path, capsys):
    records = run(stack, tmp_path, "--hfov", 40, "--video", tmp_path / "out.mp4")
    assert [one["frame"] for one in records] == list(range(SHORT.frames))
    assert (records[0]["status"], records[-1]["status"], records[-1]["camera"]) == ("initialising", "ok", "front")
    assert_finds_the_masts(records[-1])
    one = records[-1]["obstacles"][0]
    left, top, right, bottom = one["box"]
    assert left <= one["top"][0] <= right and top <= one["top"][1] + 1 < one["base"][1] <= bottom
    assert (one["kind"], one["range_m"], one["coasting"]) == ("vertical", None, False)
    with av.open(str(tmp_path / "out.mp4")) as video:
        assert sum(1 for _ in video.decode()) == SHORT.frames
    assert capsys.readouterr().out.startswith("2 obstacles; 40 frames")


def test_folder_sorts_naturally_and_replays_exactly(stack, folder, tmp_path):
    assert run(folder, tmp_path) == run(stack, tmp_path)


def test_bad_frame_is_counted_and_skipped(folder, tmp_path, capsys):
    (folder / "30.png").write_bytes(b"\x89PNG")
    records = run(folder, tmp_path, "--hfov", 40)
    assert (records[30]["status"], records[30]["reasons"]) == ("blind", ["bad_frame"])
    assert_finds_the_masts(records[-1])
    assert "skipped 1 bad frames" in capsys.readouterr().err


def test_eight_bit_video(tmp_path):
    with closing(VideoWriter(tmp_path / "in.mp4", 30)) as video:
        for counts in frames_of():
            video.write(cv2.cvtColor(stretched(counts), cv2.COLOR_GRAY2BGR))
    assert_finds_the_masts(run(tmp_path / "in.mp4", tmp_path, "--hfov", 40)[-1])


def test_sixteen_bit_video_keeps_its_depth(tmp_path):
    with av.open(str(tmp_path / "in.mkv"), "w") as video:
        stream = video.add_stream("ffv1", 30, width=320, height=256, pix_fmt="gray16le")
        for counts in frames_of():
            video.mux(stream.encode(av.VideoFrame.from_ndarray(counts.copy(), format="gray16le")))
        video.mux(stream.encode())
    assert np.array_equal([shot.pixels for shot in open_recording(tmp_path / "in.mkv").shots], frames_of())
    assert_finds_the_masts(run(tmp_path / "in.mkv", tmp_path, "--hfov", 40)[-1])


def test_detect_names_each_file_as_it_was_given(folder, monkeypatch):
    monkeypatch.chdir(folder)
    assert thermobs("detect", "./0.png", "1.png", "--out", "o.jsonl", "--hfov", 40) == 0
    records = read_lines(folder / "o.jsonl")
    assert [(one["file"], one["status"]) for one in records] == [("./0.png", "ok"), ("1.png", "ok")]
    assert_finds_the_masts(records[0])


def test_paper_recipe_runs_through_the_same_stages(tmp_path):
    np.save(tmp_path / "in.npy", frames_of()[:17])
    assert run(tmp_path / "in.npy", tmp_path, "--hfov", 40, "--config", "paper")[-1]["status"] == "ok"


def test_failed_run_says_why_and_keeps_the_earlier_output(stack, tmp_path, capsys):
    out = tmp_path / "out.jsonl"
    out.write_text("earlier")
    (tmp_path / "junk.mp4").write_bytes(b"junk" * 100)
    (tmp_path / "c.yaml").write_text("classifier: {model_dir: nowhere}")
    np.save(tmp_path / "pickled.npy", np.array([{}], object))
    np.save(tmp_path / "tiny.npy", np.zeros((3, 8, 8)))
    for words, cause in [
        ([tmp_path / "missing.mp4"], "does not exist"),
        ([tmp_path / "junk.mp4"], "not a readable video"),
        ([tmp_path / "pickled.npy"], "array of numbers"),
        ([tmp_path / "tiny.npy"], "outside the limits"),
        ([stack, "--config", tmp_path / "c.yaml"], "resnet50_int8.onnx does not exist"),
        ([stack, "--config", tmp_path / "none.yaml"], "cannot read the configuration"),
        ([stack, "--hfov", 0], "hfov must be"),
    ]:
        assert cause in refusal(capsys, "run", *words, "--out", out)
    assert out.read_text() == "earlier"
    assert not list(tmp_path.glob(".*partial*"))


def test_input_is_never_overwritten(stack, capsys):
    assert "also an input" in refusal(capsys, "run", stack, "--out", stack)


def test_simulated_bag_replays_to_its_truth(tmp_path):
    assert thermobs("simulate", "--out", tmp_path / "b", "--size", "320x256", "--frames", 30, "--mast=-5,300,45,1") == 0
    (truth,) = read_lines(tmp_path / "b.truth.jsonl")[-1]["obstacles"]
    (found,) = run(tmp_path / "b", tmp_path)[-1]["obstacles"]
    for name in ("azimuth_deg", "elevation_deg"):
        assert found[name] == pytest.approx(truth[name], abs=0.3)


def test_bench_times_both_recipes(capsys):
    assert thermobs("bench", "--size", "160x120", "--frames", 6) == 0
    table = capsys.readouterr().out
    assert "paper.yaml" in table and "classifier" in table and "ratio" in table


def test_help_loads_no_heavy_library():
    code = "import sys, thermobs_ros.cli.main as m; m.build_parser(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_bench_keeps_a_recordings_stamps_lens_and_odometry(tmp_path, monkeypatch):
    assert thermobs("simulate", "--out", tmp_path / "b", "--size", "320x256", "--frames", 8, "--fps", 10) == 0
    infos, step = [], Pipeline.step

    def noted(pipeline, *arguments, **named):
        frame, report = step(pipeline, *arguments, **named)
        infos.append(frame.info)
        return frame, report

    monkeypatch.setattr(Pipeline, "step", noted)
    assert thermobs("bench", tmp_path / "b", "--size", "160x64") == 0
    assert infos[-1].period_s == pytest.approx(0.1)
    assert infos[-1].own_motion
    fx, fy, *centre_px = infos[-1].calibration.intrinsics_px
    assert fx == pytest.approx(2 * fy) and centre_px == pytest.approx([79.5, 31.5])
