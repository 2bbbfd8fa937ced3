"""Which places answer for which object, and what a wrong answer costs."""

import torch
from torch import Tensor
from torch.nn import functional

from thermobs_ros.core.landing.boxes import KIND, KINDS, UNSURE

_PLACES_PER_OBJECT = 7
_BOX_WEIGHT = 2.5


def detection_loss(answer: Tensor, labels: Tensor, strides: tuple[int, ...], side_px: int) -> Tensor:
    """`labels` are (n, objects, 5), padded with a negative kind."""
    places = _places_near(labels, strides, side_px)  # (n, objects, candidates)
    near = answer.gather(2, places.flatten(1)[:, None].expand(-1, answer.shape[1], -1))
    near = near.unflatten(2, places.shape[1:]).permute(0, 2, 3, 1)
    iou, generalised_iou = _overlaps(near[..., :KIND], labels[:, :, None, :KIND])
    kinds = labels[..., KIND].long()
    is_object = (kinds >= 0) & (kinds < len(KINDS))
    kinds = kinds.clamp(0, len(KINDS) - 1)[..., None].expand_as(places)
    with torch.no_grad():
        scores = near[..., KIND:].gather(3, kinds[..., None])[..., 0].sigmoid()
        quality = _aligned_quality(iou * is_object[..., None], scores, places, answer.shape[2])
        targets = torch.zeros_like(answer[:, KIND:]).flatten(1)
        targets.scatter_reduce_(1, (places + kinds * answer.shape[2]).flatten(1), quality.flatten(1), "amax")
        targets = targets.unflatten(1, (len(KINDS), -1))
        counts = (targets > 0) | ~_is_unsure(labels, strides, side_px)[:, None]
    loss = (_focal(answer[:, KIND:], targets) * counts).sum() + _BOX_WEIGHT * ((1 - generalised_iou) * quality).sum()
    return loss / quality.sum().clamp(min=1)


def disagreement(answer: Tensor, lesson: Tensor) -> Tensor:
    """How far scores and boxes are from a teacher's. Unlike labels, a teacher's boxes are all equally tight."""
    scores = lesson[:, KIND:].sigmoid()
    weights = scores.amax(1).square()
    _, generalised_iou = _overlaps(answer[:, :KIND].mT, lesson[:, :KIND].mT)
    loss = _focal(answer[:, KIND:], scores).sum() + _BOX_WEIGHT * ((1 - generalised_iou) * weights).sum()
    return loss / weights.sum().clamp(min=1)


def _focal(logits: Tensor, targets: Tensor) -> Tensor:
    """Quality focal loss: a score learns how well its box fits."""
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    return cross_entropy * (logits.sigmoid() - targets).square()


def _places_near(labels: Tensor, strides: tuple[int, ...], side_px: int) -> Tensor:
    """The 3x3 cells around each object's centre, at every stride."""
    centres, steps = (labels[..., :2] + labels[..., 2:KIND]) / 2, torch.arange(-1, 2, device=labels.device)
    places, first = [], 0
    for stride in strides:
        cells = side_px // stride
        xs, ys = ((centres / stride).long().clamp(1, cells - 2)[..., None] + steps).unbind(2)
        places.append((first + ys[..., None] * cells + xs[..., None, :]).flatten(2))
        first += cells * cells
    return torch.cat(places, 2)


def _aligned_quality(iou: Tensor, scores: Tensor, places: Tensor, place_count: int) -> Tensor:
    """Task-aligned assignment: the places that already do best answer for an object."""
    merit = scores.sqrt() * iou**6
    merit = merit * (merit >= merit.topk(_PLACES_PER_OBJECT, 2).values[..., -1:])
    claims, flat = (iou * (merit > 0)).flatten(1), places.flatten(1)
    best_claims = claims.new_zeros(len(iou), place_count).scatter_reduce_(1, flat, claims, "amax").gather(1, flat)
    merit = merit * (claims >= best_claims).view_as(merit)  # a place serves one object
    return merit / (merit.amax(2, keepdim=True) + 1e-20) * (iou * (merit > 0)).amax(2, keepdim=True)


def _overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    def area(starts: Tensor, ends: Tensor) -> Tensor:
        width, height = (ends - starts).clamp(min=0).unbind(-1)
        return width * height

    (a_start, a_end), (b_start, b_end) = a.split(2, -1), b.split(2, -1)
    shared = area(a_start.maximum(b_start), a_end.minimum(b_end))
    union = area(a_start, a_end) + area(b_start, b_end) - shared + 1e-3
    hull = area(a_start.minimum(b_start), a_end.maximum(b_end)) + 1e-3
    return shared / union, shared / union - (hull - union) / hull


def _is_unsure(labels: Tensor, strides: tuple[int, ...], side_px: int) -> Tensor:
    covers = []
    for stride in strides:
        middles = torch.arange(stride / 2, side_px, stride, device=labels.device)
        is_within = (middles > labels[..., :2, None] - stride / 2) & (middles < labels[..., 2:KIND, None] + stride / 2)
        across, down = (is_within & (labels[..., KIND] == UNSURE)[..., None, None]).float().unbind(2)
        covers.append((down.transpose(1, 2) @ across).flatten(1) > 0)
    return torch.cat(covers, 1)
