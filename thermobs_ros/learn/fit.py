"""Trains, calibrates and runs the networks that judge patches of lines."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from thermobs_ros.core.classify.variants import LINE_FEATURES, gamma_variants
from thermobs_ros.learn.muon import suits_muon
from thermobs_ros.learn.networks import ResNet50
from thermobs_ros.learn.optimise import DEVICE, bfloat16, optimise

_BATCH = 256
_SINGLE_GAMMA_SHARE = 0.05  # the paper's recipe shows the same network one gamma at a time


def fit(
    network: nn.Module, patches: np.ndarray, targets: np.ndarray, epochs: float, peak_rate: float, checkpoint: Path
) -> None:
    """Train towards `targets`, which may be soft. A batch depends on its step alone, so a resumed run is the same."""
    order_in = lru_cache(1)(lambda epoch: np.random.default_rng(epoch).permutation(len(patches)))

    def loss_at(step: int) -> torch.Tensor:
        epoch, place = divmod(step, max(len(patches) // _BATCH, 1))
        indices = order_in(epoch)[place * _BATCH : (place + 1) * _BATCH]
        with bfloat16():
            logits = network(_augmented(patches[indices], np.random.default_rng(step)))
        wanted = torch.from_numpy(targets[indices].astype(np.float32)).to(DEVICE)
        return functional.binary_cross_entropy_with_logits(logits.float(), wanted)

    optimise(network, loss_at, max(round(epochs * len(patches) / _BATCH), 1), peak_rate, checkpoint, _repays_muon)


def _repays_muon(weight: torch.Tensor) -> bool:
    """On a CPU, ResNet50's largest layers would spend as long in Muon as on its gradients."""
    return suits_muon(weight) and weight.numel() < 2**19


def _augmented(patches: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
    is_mirrored, line_features = rng.random(len(patches)) < 0.5, patches[LINE_FEATURES].copy()
    patches[is_mirrored] = patches[is_mirrored, :, ::-1]
    patches[LINE_FEATURES] = line_features
    variants = gamma_variants(patches)
    for index in np.flatnonzero(rng.random(len(patches)) < _SINGLE_GAMMA_SHARE):
        variants[index] = variants[index, rng.integers(3)]
    return torch.from_numpy(variants).to(DEVICE)


def calibrate(network: ResNet50, patches: np.ndarray, classes: np.ndarray) -> None:
    """Platt scaling, folded into the last layer: of fresh patches that score 0.8, about 80% are then obstacles."""
    logits = torch.from_numpy(predict(network, patches)).logit(1e-6)
    scale, shift = torch.ones((), requires_grad=True), torch.zeros((), requires_grad=True)
    optimiser = torch.optim.Adam([scale, shift], 0.01)
    for _ in range(300):
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(
            scale * logits + shift, torch.from_numpy(classes).float()
        ).backward()
        optimiser.step()
    with torch.no_grad():
        network.head.last.weight.mul_(scale.item())
        network.head.last.bias.mul_(scale.item()).add_(shift.item())


@torch.no_grad()
def predict(network: nn.Module, patches: np.ndarray) -> np.ndarray:
    """Scores from 0 to 1, in full precision."""
    device = next(network.parameters()).device
    batches = (torch.from_numpy(gamma_variants(patches[at : at + _BATCH])) for at in range(0, len(patches), _BATCH))
    return np.concatenate([network(batch.to(device)).sigmoid().cpu().numpy() for batch in batches])
