"""One training loop for every network, with checkpoints."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from tqdm import tqdm

from thermobs_ros.io.atomic import replacing
from thermobs_ros.learn.muon import HAS_BFLOAT16, Muon, suits_muon

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
_WEIGHT_DECAY = 0.05
_CHECKPOINT_EVERY_S = 180
_STEPS_PER_READING = 50  # reading the loss makes the CPU wait for the GPU
_STEPS_BEFORE_CAPTURE = 3


def optimise(
    network: nn.Module,
    loss_at: Callable[[int], Tensor],
    steps: int,
    peak_rate: float,
    checkpoint: Path,
    is_for_muon: Callable[[Tensor], bool] = suits_muon,
    is_all_torch: bool = False,
) -> None:
    """Lower the loss that `loss_at` gives for each step. Carries on from `checkpoint` if that exists.

    `is_all_torch` promises that `loss_at` makes the same torch calls at each step, so that a GPU can replay them.
    """
    network.to(DEVICE, memory_format=torch.channels_last).train()
    rate = torch.tensor(peak_rate, device=DEVICE)
    by_muon, by_adam = ([one for one in network.parameters() if is_for_muon(one) == wanted] for wanted in (True, False))
    parts = {
        "network": network,
        "optimiser": torch.optim.AdamW(
            by_adam, rate, weight_decay=_WEIGHT_DECAY, fused=True, capturable=DEVICE == "cuda"
        ),
        "muon": Muon(by_muon, rate, _WEIGHT_DECAY),
    }
    optimisers, done = list(parts.values())[1:], 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, DEVICE, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
        done = saved["done"]
    saved_at, summed_loss = time.monotonic(), torch.zeros((), device=DEVICE)

    def learn(step: int) -> None:
        network.zero_grad()
        loss = loss_at(step)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 10.0)
        for optimiser in optimisers:
            optimiser.step()
        summed_loss.add_(loss.detach())

    take_step = _replayed(learn) if is_all_torch and DEVICE == "cuda" else learn
    progress = tqdm(range(done, steps), checkpoint.stem, steps, initial=done, mininterval=10)
    for count, step in enumerate(progress, 1):
        rate.fill_(peak_rate * min((step + 1) / math.ceil(0.04 * steps), 1 - step / steps))
        take_step(step)
        if count % _STEPS_PER_READING == 0:
            progress.set_postfix(loss=f"{summed_loss.item() / _STEPS_PER_READING:.3f}", refresh=False)
            summed_loss.zero_()
        if step + 1 == steps or time.monotonic() - saved_at > _CHECKPOINT_EVERY_S:
            with replacing(checkpoint) as scratch:
                torch.save({name: part.state_dict() for name, part in parts.items()} | {"done": step + 1}, scratch)
            saved_at = time.monotonic()
    network.eval()


def _replayed(learn: Callable[[int], None]) -> Callable[[int], None]:
    """As a CUDA graph. A small network's kernels finish sooner than Python can start them."""
    graph, stream, calls = torch.cuda.CUDAGraph(), torch.cuda.Stream(), 0

    def replay(step: int) -> None:
        nonlocal calls
        calls += 1
        if calls < _STEPS_BEFORE_CAPTURE:
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):
                learn(step)
            torch.cuda.current_stream().wait_stream(stream)
            return
        if calls == _STEPS_BEFORE_CAPTURE:
            with torch.cuda.graph(graph, stream=stream):
                learn(step)
        graph.replay()

    return replay


def bfloat16() -> torch.autocast:
    return torch.autocast(DEVICE, torch.bfloat16, HAS_BFLOAT16, cache_enabled=False)  # a CUDA graph cannot use a cache
