"""The whole recipe: mine patches, prune and train ResNet50, distil its gate, export and check."""

import json
import math
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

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
from thermobs_ros.learn.harvest import bend, harvest, harvest_marks, harvest_unlabelled
from thermobs_ros.learn.material import load_material
from thermobs_ros.learn.networks import Gate
from thermobs_ros.learn.prune import pruned
from thermobs_ros.learn.start import PRETRAINED, networks_from_model, resnet_from_weights
from thermobs_ros.learn.work_folder import claim

_MAX_EXPORT_ERROR = 0.03  # mean difference in score between the int8 and the float network
_PATCHES_IN_A_FILE = 50_000  # an interrupted run loses no more
_CORRUPTED_SHARE = 0.2
_VIEWS_OF_EACH_MARK = 12
_SAMPLE_PATCHES, _NORM_PATCHES = 1024, 4096
_INNER_CHANNELS = 24
_MINER_EPOCHS, _GATE_EPOCHS = 6, 4
_MINER_RATE, _RESNET_RATE, _GATE_RATE = 4e-3, 6e-4, 3e-3

PatchSet = tuple[np.ndarray, np.ndarray]  # patches and their classes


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

    def patch_set(name: str, make: Callable[..., PatchSet], count: int, **options: Any) -> PatchSet:
        path = work / f"{name}.npz"
        if not path.exists():
            rng = np.random.default_rng([recipe.seed, *name.encode()])
            patches, classes = make(material(), count, rng, **options)
            bend(patches, rng)
            with replacing(path) as scratch:
                np.savez(scratch, patches=patches, classes=classes)
        with np.load(path) as saved:
            return saved["patches"], saved["classes"]

    if recipe.start:
        miner = partial(_scores, OnnxNetwork(Path(recipe.start, GATE_FILE), "cpu", 1))
    else:
        resnet = resnet_from_weights(Path(recipe.weights or hf_hub_download(PRETRAINED, "model.safetensors")))
        gate = Gate()
        plain = patch_set("plain", harvest, min(recipe.patches // 8, _PATCHES_IN_A_FILE))
        fit(gate, *plain, _MINER_EPOCHS, _MINER_RATE, work / "miner.pt")
        miner = partial(predict, gate)
    mined = partial(harvest, miner=miner, corrupted_share=_CORRUPTED_SHARE)
    parts = math.ceil(recipe.patches / _PATCHES_IN_A_FILE)
    marks = patch_set("marks", harvest_marks, _VIEWS_OF_EACH_MARK)
    patches, classes = _joined(marks, *(patch_set(f"mined_{n}", mined, recipe.patches // parts) for n in range(parts)))
    check_patches, check_classes = patch_set("check", mined, min(max(recipe.patches // 20, 16), 5000))
    if recipe.start:
        resnet, gate = networks_from_model(Path(recipe.start), patches[:_SAMPLE_PATCHES])
    resnet = pruned(resnet, _INNER_CHANNELS, patches[:_SAMPLE_PATCHES])
    fit(resnet, patches, classes, recipe.epochs, _RESNET_RATE, work / "resnet50.pt")

    def scores_by(name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
        if not (path := work / f"{name}.npy").exists():
            with replacing(path) as scratch:
                np.save(scratch, make())
        return np.load(path)

    def own_scores() -> np.ndarray:
        calibrate(teacher := deepcopy(resnet), check_patches, check_classes)
        export_int8(teacher, patches[:_NORM_PATCHES], work / CLASSIFIER_FILE)
        return _scores_of(work / CLASSIFIER_FILE, patches)

    # Half from the labels, since a pure copy of ResNet50 would add nothing to its score.
    fit(gate, patches, (scores_by("own_scores", own_scores) + classes) / 2, _GATE_EPOCHS, _GATE_RATE, work / "gate.pt")

    # What is real comes last, and in plenty: simulation alone carries over badly to other cameras.
    some, truths = patches[: recipe.patches // 4], classes[: recipe.patches // 4]
    for network, name, epochs, rate in (
        (gate, GATE_FILE, _GATE_EPOCHS, _GATE_RATE),
        (resnet, CLASSIFIER_FILE, recipe.epochs, _RESNET_RATE),
    ):
        lessons = [marks, (some, truths)]
        if recipe.start:  # what that model knew of real pictures is learnt again from its scores
            teach = partial(_scores_of, Path(recipe.start, name))
            real, _ = patch_set("real", harvest_unlabelled, recipe.patches // 6, miner=miner)
            lessons = [marks, (some, (teach(some) + truths) / 2), (real, teach(real))]
        shown, targets = _joined(*((part, wanted.astype(np.float32)) for part, wanted in lessons))
        fit(network, shown, targets, epochs, rate, work / f"finished_{Path(name).stem}.pt")
    with replacing(work / "weights.safetensors") as scratch:
        save_file({name: value.contiguous() for name, value in resnet.state_dict().items()}, scratch)
    if not recipe.start:  # else it keeps that model's scale, and so the settings that suited it
        calibrate(resnet, check_patches, check_classes)
    float_scores = predict(resnet, check_patches)

    with replacing(out_dir / CLASSIFIER_FILE) as resnet_path, replacing(out_dir / GATE_FILE) as gate_path:
        export_int8(resnet, shown[:_NORM_PATCHES], resnet_path)
        export_float(gate, gate_path)
        scores, gate_scores = (_scores_of(path, check_patches) for path in (resnet_path, gate_path))
        export_error = float(np.abs(scores - float_scores).mean())
        if export_error > _MAX_EXPORT_ERROR:
            raise InputError(f"the int8 scores differ from the float ones by {export_error:.3f}; train for longer")
    report = {"export_error": export_error, **_curves(scores, gate_scores, check_classes == 1)}
    with replacing(out_dir / "training.json") as scratch:
        scratch.write_text(json.dumps(report, indent=1) + "\n")
    return report


def _joined(*sets: PatchSet) -> PatchSet:
    """Shuffled into place, since a further copy would take gigabytes."""
    ends = np.cumsum([len(classes) for _, classes in sets])
    patches, classes = (np.empty((ends[-1], *part.shape[1:]), part.dtype) for part in sets[0])
    order = np.random.default_rng(ends).permutation(ends[-1])  # with an epoch's seed, `fit` would undo the shuffle
    for part, slots in zip(sets, np.split(order, ends[:-1]), strict=True):
        patches[slots], classes[slots] = part
    return patches, classes


def _scores(network: OnnxNetwork, patches: np.ndarray) -> np.ndarray:
    batches = (network(gamma_variants(patches[at : at + 256])) for at in range(0, len(patches), 256))
    return np.concatenate([np.empty(0, np.float32), *batches])


def _scores_of(path: Path, patches: np.ndarray) -> np.ndarray:
    return _scores(OnnxNetwork(path, "cpu", torch.get_num_threads()), patches)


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
