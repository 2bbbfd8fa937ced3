"""Trains, calibrates and runs the networks that judge patches of lines."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from thermobs_ros.core.classify.variants import gamma_variants
from thermobs_ros.learn.harvest import DOUBTFUL
from thermobs_ros.learn.muon import suits_muon
from thermobs_ros.learn.optimise import bfloat16, optimise
from thermobs_ros.learn.views import Views

_SMALLEST_BATCH, _LARGEST_BATCH, _ENOUGH_STEPS = 256, 1024, 3000
_TEMPERATURE = 2.0  # softened scores tell more of how plain a case is
_LABEL_WEIGHT = 0.4  # beside the teacher's
_JOINT_WEIGHT = 0.65  # two opinions that agree are surer than their mean


def fit(
    network: nn.Module,
    source: Views,
    views: int,
    peak_rate: float,
    checkpoint: Path,
    is_for_muon: Callable[[Tensor], bool] = suits_muon,
) -> None:
    """Train on the labels."""
    batch, steps = _pace(views)

    def loss_at(step: int) -> Tensor:
        variants, classes = source.draw(batch)
        with bfloat16():
            return _label_loss(network(variants), classes)

    optimise(network, loss_at, steps, peak_rate, checkpoint, is_for_muon, is_all_torch=True)


def distil(
    students: Sequence[nn.Module],
    teacher: Callable[[Tensor], Tensor],
    source: Views,
    views: int,
    peak_rate: float,
    checkpoint: Path,
) -> None:
    """Train to score each view as the teacher does. That needs no labels, so any real patch serves.

    After the classes, `source` may give logits from elsewhere, as a second opinion.
    """
    batch, steps = _pace(views)

    def loss_at(step: int) -> Tensor:
        variants, classes, *opinion = source.draw(batch)
        with bfloat16():
            with torch.no_grad():
                lesson = teacher(variants).float()
                lesson = _JOINT_WEIGHT * (lesson + opinion[0]) if opinion else lesson
            answers = torch.stack([student(variants).float() for student in students])
        wanted = (lesson / _TEMPERATURE).sigmoid().expand_as(answers)
        copying = _TEMPERATURE**2 * functional.binary_cross_entropy_with_logits(answers / _TEMPERATURE, wanted)
        return copying + _LABEL_WEIGHT * _label_loss(answers, classes.expand_as(answers))

    is_all_torch = isinstance(teacher, nn.Module)
    optimise(nn.ModuleList(students), loss_at, steps, peak_rate, checkpoint, is_all_torch=is_all_torch)


def _pace(views: int) -> tuple[int, int]:
    """The batch, and the steps. Large batches keep a GPU busy, but a short run needs its steps."""
    batch = int(np.clip(views // _ENOUGH_STEPS // _SMALLEST_BATCH * _SMALLEST_BATCH, _SMALLEST_BATCH, _LARGEST_BATCH))
    return batch, max(round(views / batch), 1)


def _label_loss(logits: Tensor, classes: Tensor) -> Tensor:
    is_known = (classes != DOUBTFUL).float()
    return functional.binary_cross_entropy_with_logits(logits.float(), classes * is_known, is_known)


def calibrate(network: nn.Module, patches: np.ndarray, classes: np.ndarray) -> None:
    """Platt scaling, folded into the last layer: of fresh patches that score 0.8, about 80% are then obstacles."""
    logits = torch.from_numpy(predict(network, patches)).logit(1e-6)
    scale, shift = torch.ones((), requires_grad=True), torch.zeros((), requires_grad=True)
    optimiser = torch.optim.Adam([scale, shift], 0.01)
    for _ in range(300):
        optimiser.zero_grad()
        _label_loss(scale * logits + shift, torch.from_numpy(classes)).backward()
        optimiser.step()
    with torch.no_grad():
        network.head.last.weight.mul_(scale.item())
        network.head.last.bias.mul_(scale.item()).add_(shift.item())


@torch.no_grad()
def predict(network: nn.Module, patches: np.ndarray) -> np.ndarray:
    """Scores from 0 to 1, in full precision."""
    device = next(network.parameters()).device
    batches = map(gamma_variants, np.array_split(patches, len(patches) // _SMALLEST_BATCH + 1))
    return np.concatenate([network(torch.from_numpy(batch).to(device)).sigmoid().cpu().numpy() for batch in batches])
