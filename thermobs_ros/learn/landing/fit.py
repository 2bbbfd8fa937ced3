"""Trains a detector on labels and, given a teacher, on that one's answers and features too."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from thermobs_ros.learn.landing.crops import CROP_PX, Crops
from thermobs_ros.learn.landing.loss import detection_loss, disagreement
from thermobs_ros.learn.landing.networks import Detector
from thermobs_ros.learn.optimise import bfloat16, optimise

_ANSWER_WEIGHT = 0.5
_FEATURE_WEIGHT = 4.0


def fit_detector(
    student: Detector,
    teacher: Detector | None,
    crops: Crops,
    views: int,
    batch: int,
    peak_rate: float,
    checkpoint: Path,
) -> None:
    """The teacher sees each view plain, and the student must answer alike on the hard one."""
    # Features are worth copying only from a wider network than the student itself.
    is_wider = teacher is not None and teacher.head_widths != student.head_widths
    pairs = zip(student.head_widths[::-1], teacher.head_widths[::-1], strict=False) if teacher and is_wider else ()
    adapters = nn.ModuleList(nn.Conv2d(own, other, 1) for own, other in pairs)

    def loss_at(step: int) -> Tensor:
        plain, hard, labels = crops.draw(batch)
        with bfloat16():
            answer, features = student(hard)
        loss = detection_loss(answer, labels, student.strides, CROP_PX)
        if teacher is None:
            return loss
        with bfloat16():
            with torch.no_grad():
                lesson, shown = teacher(plain)
            trios = zip(adapters, features[::-1], shown[::-1], strict=False)
            errors = [_copying_error(adapt(own), other) for adapt, own, other in trios]
        disagreeing = disagreement(answer, lesson[..., -answer.shape[2] :])  # a student may lack the finest head
        return loss + _ANSWER_WEIGHT * disagreeing + _FEATURE_WEIGHT * sum(errors) / len(features)

    steps = max(views // batch, 1)
    optimise(nn.ModuleList([student, adapters]), loss_at, steps, peak_rate, checkpoint, is_all_torch=True)


def _copying_error(features: Tensor, wanted: Tensor) -> Tensor:
    """Each of the teacher's channels counts the same."""
    return functional.mse_loss(features, functional.batch_norm(wanted, None, None, training=True, eps=1e-3))
