import json

import cv2
import numpy as np
import pytest
from flights import refusal, thermobs

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.classify.variants import gamma_variants
from thermobs_ros.core.params import Config
from thermobs_ros.inference.models import SHIPPED_DIR, load_mast_networks, load_wire_network
from thermobs_ros.inference.wire_port import WINDOWS
from thermobs_ros.learn.harvest import harvest
from thermobs_ros.learn.lessons import joined
from thermobs_ros.learn.material import Material


@pytest.mark.training
def test_tiny_run_exports_both_networks_and_resumes(tmp_path, capsys, monkeypatch):
    import torch
    from safetensors.torch import save_file

    from thermobs_ros.learn import train

    monkeypatch.setattr(train, "_MAX_EXPORT_ERROR", 1.0)  # two steps from random weights give no steady scores
    save_file({"conv1.weight": torch.randn(64, 3, 7, 7) / 20}, tmp_path / "start.safetensors")
    words = "train", "--out", tmp_path / "run", "--weights", tmp_path / "start.safetensors", "--patches", 256
    assert thermobs(*words) == 0
    assert load_mast_networks(ClassifierParams(model_dir=str(tmp_path / "run"), backend="cpu"))[0].backend == "cpu"
    assert "export_error" in json.loads((tmp_path / "run/training.json").read_text())
    saved = {path: path.stat().st_mtime_ns for path in (tmp_path / "run/work").glob("*.pt")}
    assert thermobs(*words) == 0
    assert saved == {path: path.stat().st_mtime_ns for path in saved} != {}
    train.resnet_from_weights(tmp_path / "run/work/weights.safetensors")
    assert "other settings" in refusal(capsys, *words, "--seed", 1)


@pytest.mark.training
def test_tiny_run_from_a_flown_model_keeps_its_gate(tmp_path, monkeypatch):
    monkeypatch.setattr("thermobs_ros.learn.train._MAX_EXPORT_ERROR", 1.0)  # too few patches for steady statistics
    (tmp_path / "clutter").mkdir()
    cv2.imwrite(str(tmp_path / "clutter/a.png"), np.random.default_rng(0).integers(0, 255, (256, 320), np.uint8))
    words = "--start", SHIPPED_DIR, "--clutter", tmp_path / "clutter", "--patches", 512, "--prune"
    assert thermobs("train", "--out", tmp_path / "run", *words) == 0
    assert (tmp_path / "run/gate.onnx").read_bytes() == (SHIPPED_DIR / "gate.onnx").read_bytes()
    assert json.loads((tmp_path / "run/training.json").read_text())["obstacles_over_0.5"] > 0.3


@pytest.mark.training
def test_flown_model_scores_the_same_once_it_is_trainable_again_and_nearly_so_when_pruned():
    from thermobs_ros.learn.fit import predict
    from thermobs_ros.learn.prune import pruned
    from thermobs_ros.learn.start import resnet_from_model

    patches, _ = harvest(Material(), 300, np.random.default_rng(0))
    resnet = resnet_from_model(SHIPPED_DIR, patches[:200])
    flown_resnet = load_mast_networks(ClassifierParams())[0](gamma_variants(patches[200:]))
    assert np.abs(predict(resnet, patches[200:]) - flown_resnet).mean() < 0.02
    assert np.abs(predict(pruned(resnet, 40, patches[:200]), patches[200:]) - flown_resnet).mean() < 0.15


@pytest.mark.training
def test_each_batch_mixes_the_sets_of_patches(tmp_path):
    from thermobs_ros.learn import fit, train

    sets = [(np.full((512, 64, 64), level, np.uint8), np.zeros(512)) for level in (0, 255)]
    seen, gate = [], train.Gate()
    gate.register_forward_pre_hook(lambda _, inputs: seen.append(float(inputs[0].mean())))
    fit.fit(gate, *joined(*sets), 1, 1e-3, tmp_path / "gate.pt")
    assert seen == pytest.approx([0.5] * 4, abs=0.15)


@pytest.mark.training
def test_tiny_wire_run_exports_a_network_that_loads(tmp_path):
    assert thermobs("train", "--wires", "--out", tmp_path, "--windows", 256, "--passes", 1) == 0
    config = Config()
    config.update({"wires.enabled": True, "wires.model_dir": str(tmp_path)})
    assert load_wire_network(config)(WINDOWS.trial()).shape == WINDOWS.output_shape((4,))


def test_run_does_not_write_over_the_weights_that_it_starts_from(tmp_path, capsys):
    (weights := tmp_path / "work/weights.safetensors").parent.mkdir()
    weights.write_bytes(b"kept")
    assert "write over" in refusal(capsys, "train", "--out", tmp_path, "--weights", weights)
    assert weights.read_bytes() == b"kept"
