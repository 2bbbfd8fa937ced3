"""The whole recipe: mine patches, train a wide ResNet50, distil the flown networks from it, export and check."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import Tensor, nn

from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.errors import InputError
from thermobs_ros.inference.models import CLASSIFIER_FILE, GATE_FILE
from thermobs_ros.io.atomic import replacing
from thermobs_ros.learn import dino, start
from thermobs_ros.learn.export import export_float, export_int8
from thermobs_ros.learn.fit import calibrate, distil, fit, predict
from thermobs_ros.learn.harvest import OBSTACLE, PatchSet
from thermobs_ros.learn.lessons import Lessons, scorer
from thermobs_ros.learn.material import load_material
from thermobs_ros.learn.muon import suits_muon
from thermobs_ros.learn.networks import Gate, ResNet50
from thermobs_ros.learn.pretrained import DINO, RESNET50, downloaded
from thermobs_ros.learn.prune import pruned
from thermobs_ros.learn.views import Views
from thermobs_ros.learn.work_folder import claim

_MAX_EXPORT_ERROR = 0.03  # mean difference in score between the int8 and the float network
_SAMPLE_PATCHES, _NORM_VIEWS = 2048, 8192  # for statistics
_FLOWN_WIDTH = 32
_MINER_EPOCHS = 6
_RESNET_SHARE, _FINISHING_SHARE = 0.4, 0.3  # of the students' views
_DINO_SHARE = 0.2  # of the patches
_MARK_WEIGHT, _MOST_MARKS_SHARE = 3.0, 0.15  # a mark is shown so many times as often as a mined patch
_UNLABELLED_SHARE = 0.7  # of the mined patches' views
_MINER_RATE, _RESNET_RATE, _STUDENT_RATE, _FINISHING_RATE = 4e-3, 6e-4, 1e-3, 4e-4

Shares = list[tuple[PatchSet, float]]  # each set, with its share of the views


@dataclass(frozen=True)
class Recipe:
    labels: list[str]
    clutter: list[str]
    held_out: list[str]
    patches: int
    epochs: float
    seed: int
    weights: str | None  # a safetensors file; None downloads ImageNet's
    start: str | None  # a model folder, in place of `weights`
    marks: str | None
    has_dino: bool
    edition: int = 4  # of the patches and the networks, so that no run resumes from what it cannot use


def train(recipe: Recipe, out_dir: Path) -> dict[str, float]:
    """Write both networks and `training.json` to `out_dir`. Every step resumes from `out_dir/work`."""
    labels, clutter = ([*map(Path, paths)] for paths in (recipe.labels, recipe.clutter))
    material = load_material(labels, clutter, recipe.held_out, Path(recipe.marks) if recipe.marks else None)
    claim(work := out_dir / "work", recipe)
    torch.manual_seed(recipe.seed)
    torch.backends.cudnn.benchmark = True
    run = _Run(recipe, Lessons(work, material, recipe.patches, recipe.seed), work, out_dir)
    if recipe.start:
        return run.from_model(Path(recipe.start))
    return run.from_weights(Path(recipe.weights or downloaded(RESNET50)))


@dataclass(frozen=True)
class _Patches:
    mined: PatchSet
    marked: PatchSet
    unlabelled: PatchSet
    check: PatchSet  # never learnt from

    @property
    def labelled_shares(self) -> Shares:
        marks_share = min(_MARK_WEIGHT * len(self.marked[1]) / len(self.mined[1]), _MOST_MARKS_SHARE)
        return [(self.mined, 1.0), (self.marked, marks_share)]

    @property
    def shares(self) -> Shares:
        return [*self.labelled_shares, (self.unlabelled, _UNLABELLED_SHARE)]

    @property
    def sample(self) -> np.ndarray:
        return self.mined[0][:_SAMPLE_PATCHES]


class _Run:
    def __init__(self, recipe: Recipe, lessons: Lessons, work: Path, out_dir: Path) -> None:
        self._lessons, self._work, self._out_dir = lessons, work, out_dir
        self._views = round(recipe.epochs * recipe.patches)
        self._dino_weights = downloaded(DINO) if recipe.has_dino else None  # now, not after hours of work

    def from_model(self, folder: Path) -> dict[str, float]:
        """The student takes its teacher's scale, so the settings that suited that still do.

        The gate is kept: it is worth most to the score while it errs elsewhere than ResNet50 does.
        """
        patches = self._patches(gate := folder / GATE_FILE)
        resnet = pruned(start.resnet_from_model(folder, patches.sample), _FLOWN_WIDTH, patches.sample)
        variants = self._distil([resnet], start.flown_teacher(folder), patches)
        return _export(resnet, gate, variants, patches.check, self._out_dir)

    def from_weights(self, weights: Path) -> dict[str, float]:
        patches = self._patches(_trained_miner(self._lessons.plain(), self._work))
        teacher = _trained_teacher(weights, Views(patches.labelled_shares), self._views, self._work)
        resnet, gate = pruned(teacher, _FLOWN_WIDTH, patches.sample), Gate()
        variants = self._distil([resnet, gate], teacher, patches)
        for network in (resnet, gate):
            calibrate(network, *patches.check)
        export_float(gate, gate_path := self._work / GATE_FILE)
        return _export(resnet, gate_path, variants, patches.check, self._out_dir)

    def _patches(self, miner: Path) -> _Patches:
        lessons = self._lessons
        return _Patches(lessons.mined(miner), lessons.marks(), lessons.unlabelled(miner), lessons.check(miner))

    def _distil(self, students: list[nn.Module], teacher: Callable[[Tensor], Tensor], patches: _Patches) -> Tensor:
        """Returns views like the last that they learnt from."""
        views, work = self._views, self._work
        distil(students, teacher, source := Views(patches.shares), views, _STUDENT_RATE, work / "students.pt")
        if self._dino_weights:
            source = _with_second_opinion(self._dino_weights, patches, work)
            distil(students, teacher, source, round(_FINISHING_SHARE * views), _FINISHING_RATE, work / "finished.pt")
        return source.draw(min(views, _NORM_VIEWS))[0].cpu()


def _trained_miner(plain: PatchSet, work: Path) -> Path:
    """A gate that has learnt from patches as they come. Those that fool it are the ones worth keeping."""
    if not (path := work / "miner.onnx").exists():
        fit(miner := Gate(), Views([(plain, 1)]), _MINER_EPOCHS * len(plain[1]), _MINER_RATE, work / "miner.pt")
        with replacing(path) as scratch:
            export_float(miner, scratch)
    return path


def _trained_teacher(weights: Path, source: Views, views: int, work: Path) -> ResNet50:
    resnet = start.resnet_from_weights(weights)
    fit(resnet, source, round(_RESNET_SHARE * views), _RESNET_RATE, work / "resnet50.pt", _repays_muon)
    with replacing(work / "weights.safetensors") as scratch:
        save_file({name: value.contiguous() for name, value in resnet.state_dict().items()}, scratch)
    return resnet


def _with_second_opinion(dino_weights: Path, sets: _Patches, work: Path) -> Views:
    """A part of each set, since DINOv2 is slow. It learns from the mined ones alone: marks show too few things."""
    count = round(_DINO_SHARE * len(sets.mined[1]))
    parts = [[column[: round(count * share)] for column in one] for one, share in sets.shares]
    patches, classes = map(np.concatenate, zip(*parts, strict=True))
    if not (path := work / "dino.npy").exists():
        with replacing(path) as scratch:
            np.save(scratch, dino.dino_logits(dino_weights, patches, classes[:count]))
    return Views([((patches, classes, np.load(path)), 1)])


def _repays_muon(weight: Tensor) -> bool:
    """On a CPU, ResNet50's largest layers would spend as long in Muon as on its gradients."""
    return suits_muon(weight) and weight.numel() < 2**19


def _export(resnet: nn.Module, gate: Path, variants: Tensor, check: PatchSet, out_dir: Path) -> dict[str, float]:
    patches, classes = check
    float_scores = predict(resnet, patches)
    with replacing(out_dir / CLASSIFIER_FILE) as resnet_path, replacing(out_dir / GATE_FILE) as gate_path:
        export_int8(resnet, variants, resnet_path)
        shutil.copyfile(gate, gate_path)
        scores, gate_scores = (scorer(path, torch.get_num_threads())(patches) for path in (resnet_path, gate_path))
        export_error = float(np.abs(scores - float_scores).mean())
        if export_error > _MAX_EXPORT_ERROR:
            raise InputError(f"the int8 scores differ from the float ones by {export_error:.3f}; train for longer")
    report = {"export_error": export_error, **_curves(scores, gate_scores, classes == OBSTACLE)}
    with replacing(out_dir / "training.json") as scratch:
        scratch.write_text(json.dumps(report, indent=1) + "\n")
    return report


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
