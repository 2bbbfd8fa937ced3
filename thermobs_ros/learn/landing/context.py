"""The context network: three small towers, for a box, its neighbourhood and the whole picture."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from thermobs_ros.core.landing.context import CLOSE, DECOYS, FLYER, NEAR, SYMBOL, WIDE
from thermobs_ros.core.landing.crops import CROP_PX
from thermobs_ros.learn.landing.backdrops import Backdrops
from thermobs_ros.learn.landing.networks import convolution
from thermobs_ros.learn.landing.staging import Staging
from thermobs_ros.learn.optimise import DEVICE, bfloat16, optimise

_VIEWS = (CLOSE, NEAR, WIDE)
_BATCH, _EPOCHS, _PEAK_RATE = 128, 6, 5e-3
_LOST_PERSON_COSTS = {FLYER: 3.0, SYMBOL: 8.0}  # in false reports; symbols are rarer in flight than here
_BLANKED_SHARE = 0.1  # of the wide views, or the few real scenes would be learnt by heart


class ContextNetwork(nn.Module):
    """From contexts to a logit for each decoy."""

    def __init__(self) -> None:
        super().__init__()
        self.towers = nn.ModuleList(
            nn.Sequential(
                convolution(view.stop - view.start, 16, 5, 2),
                convolution(16, 32, 3, 2),
                convolution(32, 32, 3),
                convolution(32, 32, 3, 2),
                nn.Flatten(),
            )
            for view in _VIEWS
        )
        features = len(_VIEWS) * 32 * (CROP_PX // 8) ** 2
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(features, 64), nn.ReLU(), nn.Linear(64, len(DECOYS)))

    def forward(self, contexts: Tensor) -> Tensor:
        return self.head(
            torch.cat([tower(contexts[:, view]) for tower, view in zip(self.towers, _VIEWS, strict=True)], 1)
        )


def harvest_contexts(
    backdrops: Backdrops, people: Sequence[np.ndarray], scenes: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(seed)
    parts = [
        Staging(backdrops.draw(rng), people, rng).contexts() for _ in trange(scenes, desc="contexts", disable=None)
    ]
    contexts, targets = map(np.concatenate, zip(*parts, strict=True))
    return contexts, targets


def fit_context(network: ContextNetwork, contexts: np.ndarray, targets: np.ndarray, checkpoint: Path) -> None:
    """A target of NaN teaches nothing."""
    inputs, wanted = (torch.from_numpy(part).to(DEVICE) for part in (contexts, targets))
    costs = torch.tensor([_LOST_PERSON_COSTS[decoy] for decoy in DECOYS], device=DEVICE)

    def loss_at(step: int) -> Tensor:
        chosen = torch.randint(len(inputs), (_BATCH,), device=DEVICE)
        batch = inputs[chosen].float()
        batch[::2] = batch[::2].flip(3)
        batch[: round(_BLANKED_SHARE * _BATCH), WIDE] = 0
        with bfloat16():
            logits = network(batch)
        losses = functional.binary_cross_entropy_with_logits(
            logits.float(), wanted[chosen].nan_to_num(), reduction="none"
        )
        return (losses * ((wanted[chosen] == 1) + costs * (wanted[chosen] == 0))).sum(1).mean()

    optimise(network, loss_at, _EPOCHS * len(contexts) // _BATCH + 1, _PEAK_RATE, checkpoint, is_all_torch=True)
