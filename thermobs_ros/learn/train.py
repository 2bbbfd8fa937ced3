"""The whole recipe: mine patches, train ResNet50, distil its gate, export and check."""

import json
import shutil
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import save_file

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.classify.variants import gamma_variants
from thermobs_ros.core.errors import InputError
from thermobs_ros.inference.models import CLASSIFIER_FILE, GATE_FILE
from thermobs_ros.inference.onnx_runtime import OnnxNetwork
from thermobs_ros.io.atomic import replacing
from thermobs_ros.learn.export import export_float, export_int8
from thermobs_ros.learn.fit import calibrate, fit, predict
from thermobs_ros.learn.lessons import Lessons, Scorer
from thermobs_ros.learn.material import load_material
from thermobs_ros.learn.networks import Gate
from thermobs_ros.learn.prune import pruned
from thermobs_ros.learn.start import PRETRAINED, resnet_from_model, resnet_from_weights
from thermobs_ros.learn.work_folder import claim

_MAX_EXPORT_ERROR = 0.03  # mean difference in score between the int8 and the float network
_SAMPLE_PATCHES, _NORM_PATCHES = 1024, 4096
_PRUNED_INNER_CHANNELS = 24
_MINER_EPOCHS, _GATE_EPOCHS = 6, 4
_MINER_RATE, _RESNET_RATE, _GATE_RATE = 4e-3, 6e-4, 3e-3


@dataclass(frozen=True)
class Recipe:
    labels: list[str]
    clutter: list[str]
    held_out: list[str]
    patches: int
    epochs: float
    seed: int
    weights: str | None  # a safetensors file; None downloads PRETRAINED
    start: str | None  # a model folder, in place of `weights`
    marks: str | None
    is_pruned: bool
    edition: int = 3  # of the patches and the networks, so that no run resumes from what it cannot use


def train(recipe: Recipe, out_dir: Path) -> dict[str, float]:
    """Write both networks and `training.json` to `out_dir`. Every step resumes from `out_dir/work`."""
    labels, clutter = ([*map(Path, paths)] for paths in (recipe.labels, recipe.clutter))
    material = cache(
        lambda: load_material(labels, clutter, recipe.held_out, Path(recipe.marks) if recipe.marks else None)
    )
    work = out_dir / "work"
    if not (work / "recipe.json").exists():
        material()  # so that a mistyped input is refused before the folder is tied to it
    claim(work, recipe)
    torch.manual_seed(recipe.seed)
    lessons, start = Lessons(work, material, recipe.patches, recipe.seed), Path(recipe.start) if recipe.start else None
    if start:
        miner = _scorer(start / GATE_FILE)
    else:
        resnet = resnet_from_weights(Path(recipe.weights or hf_hub_download(PRETRAINED, "model.safetensors")))
        fit(gate := Gate(), *lessons.plain(), _MINER_EPOCHS, _MINER_RATE, work / "miner.pt")
        miner = partial(predict, gate)
    (patches, classes), (check_patches, check_classes) = lessons.main(miner), lessons.check(miner)
    if start:
        resnet = resnet_from_model(start, patches[:_SAMPLE_PATCHES])
    if recipe.is_pruned:
        resnet = pruned(resnet, _PRUNED_INNER_CHANNELS, patches[:_SAMPLE_PATCHES])
    fit(resnet, patches, classes, recipe.epochs, _RESNET_RATE, work / "resnet50.pt")
    finishing = lessons.finishing((patches, classes), miner, _scorer(start / CLASSIFIER_FILE) if start else None)
    fit(resnet, *finishing, recipe.epochs, _RESNET_RATE, work / "finished.pt")
    with replacing(work / "weights.safetensors") as scratch:
        save_file({name: value.contiguous() for name, value in resnet.state_dict().items()}, scratch)
    if not start:  # else it has its teacher's scale, and so keeps the settings that suited that
        calibrate(resnet, check_patches, check_classes)
    float_scores = predict(resnet, check_patches)

    with replacing(out_dir / CLASSIFIER_FILE) as resnet_path, replacing(out_dir / GATE_FILE) as gate_path:
        export_int8(resnet, finishing[0][:_NORM_PATCHES], resnet_path)
        scores = (flown := _scorer(resnet_path))(check_patches)
        export_error = float(np.abs(scores - float_scores).mean())
        if export_error > _MAX_EXPORT_ERROR:
            raise InputError(f"the int8 scores differ from the float ones by {export_error:.3f}; train for longer")
        if start:  # it is worth most to the score while it errs elsewhere than ResNet50 does
            shutil.copyfile(start / GATE_FILE, gate_path)
        else:
            # Half from the labels, since a pure copy of ResNet50 would add nothing to its score.
            fit(gate, patches, (flown(patches) + classes) / 2, _GATE_EPOCHS, _GATE_RATE, work / "gate.pt")
            export_float(gate, gate_path)
        gate_scores = _scorer(gate_path)(check_patches)
    report = {"export_error": export_error, **_curves(scores, gate_scores, check_classes == 1)}
    with replacing(out_dir / "training.json") as scratch:
        scratch.write_text(json.dumps(report, indent=1) + "\n")
    return report


def _scorer(path: Path) -> Scorer:
    network = OnnxNetwork(path, "cpu", torch.get_num_threads())

    def scores(patches: np.ndarray) -> np.ndarray:
        batches = (network(gamma_variants(patches[at : at + 256])) for at in range(0, len(patches), 256))
        return np.concatenate([np.empty(0, np.float32), *batches])

    return scores


def _curves(scores: np.ndarray, gate_scores: np.ndarray, is_obstacle: np.ndarray) -> dict[str, float]:
    """Shares of fresh mined patches that pass each threshold."""

    def share(passes: np.ndarray, among: np.ndarray) -> float:
        return round(float(passes[among].sum() / max(among.sum(), 1)), 4)

    curves = {}
    for threshold in (0.5, 0.6, 0.7, 0.8, 0.9, 0.95):
        curves[f"obstacles_over_{threshold}"] = share(scores >= threshold, is_obstacle)
        curves[f"hard_clutter_over_{threshold}"] = share(scores >= threshold, ~is_obstacle)
    for threshold in (0.05, 0.1, 0.2, 0.3):
        curves[f"hits_kept_by_gate_at_{threshold}"] = share(
            gate_scores >= threshold, scores >= ClassifierParams.min_score
        )
    return curves
