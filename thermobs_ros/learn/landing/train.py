"""The whole recipe: the context network, the detector, with a teacher if asked for, and the verifier."""

import shutil
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.landing.boxes import KIND, KINDS
from thermobs_ros.inference.models import CONTEXT_FILE, DETECTOR_FILE, VERIFIER_FILE, check_agreement, context_path_in
from thermobs_ros.inference.onnx_runtime import OnnxNetwork
from thermobs_ros.inference.ports import CONTEXTS, CROPS, LEVELS
from thermobs_ros.io.atomic import replacing
from thermobs_ros.io.coco import read_boxes
from thermobs_ros.io.images import read_levels
from thermobs_ros.io.skylines import read_skylines
from thermobs_ros.learn.export import export_float
from thermobs_ros.learn.landing.backdrops import Backdrops
from thermobs_ros.learn.landing.context import ContextNetwork, fit_context, harvest_contexts
from thermobs_ros.learn.landing.crops import Crops
from thermobs_ros.learn.landing.fit import fit_detector
from thermobs_ros.learn.landing.networks import Detector, Scored
from thermobs_ros.learn.landing.teacher import teacher_from
from thermobs_ros.learn.landing.tiles import load_tiles
from thermobs_ros.learn.landing.verifier import fit_verifier, harvest_crops, harvest_movers, new_verifier
from thermobs_ros.learn.pretrained import RESNET18, downloaded
from thermobs_ros.learn.unfold import exported_weights, unfold
from thermobs_ros.learn.work_folder import claim
from thermobs_ros.sim.walkers import cut_out_people

# The batch and the peak rate.
_FROM_SCRATCH, _FINE_TUNING, _TEACHING, _SELF_DISTILLING = (64, 6e-3), (32, 1e-3), (32, 1.5e-3), (64, 3e-4)
_TEACHER_SHARE, _SELF_DISTILLED_SHARE = 0.1, 0.05  # of the views
_MOST_VERIFIER_VIEWS, _VIEWS_PER_WALK = 30_000, 40
_FILTER_RMS = 0.1  # about where training from scratch leaves a filter


@dataclass(frozen=True)
class Recipe:
    labels: list[str]
    views: int  # 0 keeps the detector of `start`
    seed: int
    start: str | None  # a model folder to fine-tune
    has_teacher: bool
    weights: str | None  # the teacher's, as a safetensors file; None downloads ImageNet's
    added: list[str]  # parts that the default leaves out
    left_out: list[str]
    backdrops: int  # for the context network
    skylines: str | None
    clutter: list[str]  # folders that hold the skylines' recordings
    held_out: list[str]  # scenes of the skylines


def train(recipe: Recipe, out_dir: Path) -> dict[str, float]:
    """Write the three networks to `out_dir`. Training resumes from `out_dir/work`; samples are cut afresh."""
    pictures = [picture for path in recipe.labels for picture in read_boxes(Path(path))]
    counts = {
        kind: sum(int((boxes[:, KIND] == index).sum()) for _, boxes in pictures) for index, kind in enumerate(KINDS)
    }
    if not any(counts.values()):
        raise InputError("the labels hold no person and no vehicle")
    teacher_weights = Path(recipe.weights or downloaded(RESNET18)) if recipe.has_teacher else None
    claim(work := out_dir / "work", recipe)
    torch.backends.cudnn.benchmark = True
    context = _trained_context(recipe, pictures, work) if recipe.skylines else context_path_in(recipe.start or "")
    _copy(context, out_dir)
    if recipe.start and not recipe.views:
        for name in (DETECTOR_FILE, VERIFIER_FILE):
            _copy(Path(recipe.start, name), out_dir)
        return {"images": len(pictures), **counts}
    torch.manual_seed(recipe.seed)
    crops = Crops(load_tiles(pictures, recipe.seed))
    scored = Scored(_trained_detector(recipe, teacher_weights, crops, work))
    with replacing(out_dir / DETECTOR_FILE) as detector_path, replacing(out_dir / VERIFIER_FILE) as verifier_path:
        export_float(scored, detector_path, LEVELS)
        flown = OnnxNetwork(detector_path, "cpu", torch.get_num_threads(), LEVELS)
        check_agreement(lambda levels: scored(torch.from_numpy(levels)).detach().numpy(), flown, LEVELS)
        if recipe.start:
            shutil.copyfile(Path(recipe.start, VERIFIER_FILE), verifier_path)
        else:
            rng, views = np.random.default_rng(recipe.seed), min(recipe.views, _MOST_VERIFIER_VIEWS)
            harvests = harvest_crops(crops, flown, views, rng), harvest_movers(pictures, views // _VIEWS_PER_WALK, rng)
            samples, targets = map(np.concatenate, zip(*harvests, strict=True))
            fit_verifier(verifier := new_verifier(), samples, targets, work / "verifier.pt")
            export_float(verifier, verifier_path, CROPS)
    return {"images": len(pictures), **counts, "parameters": sum(one.numel() for one in scored.parameters())}


def _copy(model: Path, out_dir: Path) -> None:
    with replacing(out_dir / model.name) as path:
        shutil.copyfile(model, path)


def _trained_context(recipe: Recipe, pictures: list[tuple[Path, np.ndarray]], work: Path) -> Path:
    if recipe.skylines and not (work / CONTEXT_FILE).exists():
        skylines = read_skylines(Path(recipe.skylines), [*map(Path, recipe.clutter)], recipe.held_out)
        backdrops, people = Backdrops(skylines, pictures), cut_out_people(pictures, read_levels)
        torch.manual_seed(recipe.seed)
        network = ContextNetwork()
        contexts, targets = harvest_contexts(backdrops, people, recipe.backdrops, recipe.seed)
        fit_context(network, contexts, targets, work / "context.pt")
        with replacing(work / CONTEXT_FILE) as path:
            export_float(network, path, CONTEXTS)
    return work / CONTEXT_FILE


def _trained_detector(recipe: Recipe, teacher_weights: Path | None, crops: Crops, work: Path) -> Detector:
    weights = exported_weights(Path(recipe.start, DETECTOR_FILE), "detector") if recipe.start else {}
    has_attention = "attention" in recipe.added or any(name.startswith("transformer.") for name in weights)
    detector = Detector(has_attention and "attention" not in recipe.left_out, "fine-head" not in recipe.left_out)
    teacher = None
    if weights:
        unfold(detector, weights, crops.draw(_FINE_TUNING[0])[1], _FILTER_RMS)
    if teacher_weights:
        teacher = teacher_from(teacher_weights)
        fit_detector(teacher, None, crops, round(_TEACHER_SHARE * recipe.views), *_TEACHING, work / "teacher.pt")
    pace = _FINE_TUNING if recipe.start else _FROM_SCRATCH
    fit_detector(detector, teacher, crops, recipe.views, *pace, work / "detector.pt")
    if "self-distillation" in recipe.added:
        views = round(_SELF_DISTILLED_SHARE * recipe.views)
        fit_detector(detector, deepcopy(detector), crops, views, *_SELF_DISTILLING, work / "self_distilled.pt")
    return detector
