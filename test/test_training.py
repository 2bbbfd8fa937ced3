import json

import cv2
import numpy as np
import pytest
from flights import refusal, thermobs

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.classify.variants import LINE_FEATURES, gamma_variants
from thermobs_ros.core.params import Config
from thermobs_ros.inference.models import SHIPPED_DIR, load_mast_networks, load_wire_network
from thermobs_ros.inference.wire_port import WINDOWS
from thermobs_ros.learn.harvest import CLUTTER, DOUBTFUL, OBSTACLE, harvest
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
    train.start.resnet_from_weights(tmp_path / "run/work/weights.safetensors")
    assert "other settings" in refusal(capsys, *words, "--seed", 1)


@pytest.mark.training
def test_tiny_run_goes_on_from_a_flown_model(tmp_path, monkeypatch):
    monkeypatch.setattr("thermobs_ros.learn.train._MAX_EXPORT_ERROR", 1.0)  # too few patches for steady statistics
    (tmp_path / "clutter").mkdir()
    cv2.imwrite(str(tmp_path / "clutter/a.png"), np.random.default_rng(0).integers(0, 255, (256, 320), np.uint8))
    words = "--start", SHIPPED_DIR, "--clutter", tmp_path / "clutter", "--patches", 512, "--teacher"
    assert thermobs("train", "--out", tmp_path / "run", *words) == 0
    patches, classes = harvest(Material(), 300, np.random.default_rng(1))
    scores = load_mast_networks(ClassifierParams(model_dir=str(tmp_path / "run")))[0](gamma_variants(patches))
    assert scores[classes == OBSTACLE].mean() > scores[classes == CLUTTER].mean() + 0.1


@pytest.mark.training
def test_flown_model_scores_the_same_once_it_is_trainable_again():
    from thermobs_ros.learn.fit import predict
    from thermobs_ros.learn.start import resnet_from_model

    patches, _ = harvest(Material(), 300, np.random.default_rng(0))
    flown_scores = load_mast_networks(ClassifierParams())[0](gamma_variants(patches[200:]))
    assert np.abs(predict(resnet_from_model(SHIPPED_DIR, patches[:200]), patches[200:]) - flown_scores).mean() < 0.02


@pytest.mark.training
def test_pruning_away_channels_that_others_repeat_changes_little():
    import torch

    from thermobs_ros.learn.fit import predict
    from thermobs_ros.learn.networks import ResNet50
    from thermobs_ros.learn.prune import pruned

    torch.manual_seed(0)
    wide, (patches, _) = ResNet50(8), harvest(Material(), 200, np.random.default_rng(0))
    for name, layer in wide.named_modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.weight.data[::2] = layer.weight.data[1::2]
        elif name.endswith("bn3"):
            layer.weight.data.fill_(0.1)  # or a random network would magnify every rounding
    torch.optim.swa_utils.update_bn([torch.from_numpy(gamma_variants(patches))], wide)
    scores = predict(wide.eval(), patches)
    assert np.abs(predict(pruned(wide, 4, patches), patches) - scores).mean() < 0.1 * scores.std()


@pytest.mark.training
def test_views_keep_each_sets_share_its_class_its_line_and_its_line_features():
    import torch

    from thermobs_ros.learn.views import Views

    torch.manual_seed(0)
    patches = np.zeros((1010, 64, 64), np.uint8)
    patches[:, 12:52, 31:33] = 255
    patches[:1000][LINE_FEATURES], patches[1000:][LINE_FEATURES] = (10, 20, 30), (40, 50, 60)
    many, few = (patches[:1000], np.full(1000, OBSTACLE, np.int8)), (patches[1000:], np.full(10, DOUBTFUL, np.int8))
    variants, classes = (one.cpu().numpy() for one in Views([(many, 1), (few, 3)]).draw(1000))
    assert (classes == DOUBTFUL).mean() == pytest.approx(0.75, abs=0.05)
    assert (np.rint(255 * variants[LINE_FEATURES][..., 0]) == np.where(classes == OBSTACLE, 10, 40)[:, None]).all()
    assert np.abs(variants[:, 0, 12:52].mean(1).argmax(1) - 31.5).max() < 4


@pytest.mark.training
def test_student_learns_from_its_teacher_where_there_is_no_label(tmp_path):
    import torch

    from thermobs_ros.learn.fit import distil, predict
    from thermobs_ros.learn.networks import Gate
    from thermobs_ros.learn.views import Views

    torch.manual_seed(0)
    patches = np.zeros((2, 64, 64), np.uint8)
    patches[0, :, 30:34] = patches[1, :, 8:56] = 255
    source = Views([((patches, np.full(2, DOUBTFUL, np.int8)), 1)])
    teacher = lambda variants: 20 * (0.4 - variants[:, 0].mean((1, 2)))  # noqa: E731
    distil([gate := Gate()], teacher, source, 12_000, 1e-2, tmp_path / "gate.pt")
    assert predict(gate, patches).round().tolist() == [1, 0]


@pytest.mark.training
def test_dino_tells_obstacles_from_clutter_among_patches_whose_classes_it_was_not_told():
    from thermobs_ros.learn import dino, pretrained

    patches, classes = harvest(Material(), 300, np.random.default_rng(0))
    logits = dino.dino_logits(pretrained.downloaded(pretrained.DINO), patches, classes[:200])
    assert ((logits > 0) == classes)[200:].mean() > 0.85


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
