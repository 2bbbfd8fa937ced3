"""One training loop for both networks, with checkpoints."""

import math
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from tqdm import tqdm

from thermobs_ros.core.variants import gamma_variants
from thermobs_ros.io.atomic import replacing
from thermobs_ros.learn.networks import ResNet50

_BATCH = 128
_CHECKPOINT_EVERY_S = 180
_SINGLE_GAMMA_SHARE = 0.05  # the paper's recipe shows the same network one gamma at a time
_DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def fit(
    network: nn.Module, patches: np.ndarray, targets: np.ndarray, epochs: float, peak_rate: float, checkpoint: Path
) -> None:
    """Train towards `targets`, which may be soft. Carries on from `checkpoint` if that exists."""
    network.to(_DEVICE, memory_format=torch.channels_last).train()
    optimiser = torch.optim.AdamW(network.parameters(), peak_rate, weight_decay=0.05, fused=True)
    steps, done = max(round(epochs * len(patches) / _BATCH), 1), 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, _DEVICE, weights_only=True)
        network.load_state_dict(saved["network"])
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    saved_at, mean_loss = time.monotonic(), 0.7
    progress = tqdm(_batches(len(patches), done, steps), checkpoint.stem, steps, initial=done, mininterval=10)
    for step, indices in progress:
        optimiser.param_groups[0]["lr"] = peak_rate * min((step + 1) / math.ceil(0.04 * steps), 1 - step / steps)
        with torch.autocast(_DEVICE, torch.bfloat16):
            logits = network(_augmented(patches[indices], np.random.default_rng(step)))
        wanted = torch.from_numpy(targets[indices].astype(np.float32)).to(_DEVICE)
        loss = functional.binary_cross_entropy_with_logits(logits.float(), wanted)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        mean_loss += (loss.item() - mean_loss) * 0.02
        progress.set_postfix(loss=f"{mean_loss:.3f}", refresh=False)
        if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_EVERY_S:
            with replacing(checkpoint) as scratch:
                torch.save(
                    {"network": network.state_dict(), "optimiser": optimiser.state_dict(), "done": step + 1}, scratch
                )
            saved_at = time.monotonic()
    network.eval()


def _batches(count: int, first_step: int, steps: int) -> Iterator[tuple[int, np.ndarray]]:
    """The order depends on the step alone, so a resumed run sees what an unbroken one would."""
    per_epoch, order = max(count // _BATCH, 1), None
    for step in range(first_step, steps):
        epoch, place = divmod(step, per_epoch)
        if order is None or place == 0:
            order = np.random.default_rng(epoch).permutation(count)
        yield step, order[place * _BATCH : (place + 1) * _BATCH]


def _augmented(patches: np.ndarray, rng: np.random.Generator) -> torch.Tensor:
    is_mirrored = rng.random(len(patches)) < 0.5
    patches[is_mirrored] = patches[is_mirrored, :, ::-1]
    variants = gamma_variants(patches)
    for index in np.flatnonzero(rng.random(len(patches)) < _SINGLE_GAMMA_SHARE):
        variants[index] = variants[index, rng.integers(3)]
    return torch.from_numpy(variants).to(_DEVICE)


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
        network.head.weight.mul_(scale.item())
        network.head.bias.mul_(scale.item()).add_(shift.item())


@torch.no_grad()
def predict(network: nn.Module, patches: np.ndarray) -> np.ndarray:
    """Scores from 0 to 1, in full precision."""
    device = next(network.parameters()).device
    batches = (torch.from_numpy(gamma_variants(patches[at : at + _BATCH])) for at in range(0, len(patches), _BATCH))
    return np.concatenate([network(batch.to(device)).sigmoid().cpu().numpy() for batch in batches])
