"""The Muon optimiser. torch's own takes only two-dimensional weights."""

import torch
from torch import Tensor

# A CPU without it emulates bfloat16, twenty times slower than float32.
HAS_BFLOAT16 = torch.cuda.is_available() or torch.cpu._is_avx512_bf16_supported()
_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ADAM_STEP_SIZE = 0.2  # the usual root mean square of Adam's steps, so that one rate serves both


def suits_muon(weight: Tensor) -> bool:
    """Matrices that mix many channels into many."""
    return weight.ndim > 1 and min(weight.shape[:2]) >= 16


class Muon(torch.optim.Optimizer):
    """Steps along the orthogonal matrix nearest to the momentum, so rare directions are learnt as fast as common."""

    def __init__(self, weights: list[Tensor], rate: Tensor, weight_decay: float) -> None:
        super().__init__([{"params": weights}], {"lr": rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        by_shape: dict[torch.Size, list[Tensor]] = {}
        for weight in group["params"]:
            by_shape.setdefault(weight.shape, []).append(weight)
        for weights in by_shape.values():
            gradients, state = torch.stack([weight.grad.flatten(1) for weight in weights]), self.state[weights[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            ahead = gradients.lerp_(state["momentum"].lerp_(gradients, 1 - _MOMENTUM), _MOMENTUM)
            moves = _orthogonal(ahead) * (group["lr"] * _ADAM_STEP_SIZE * max(ahead.shape[1:]) ** 0.5)
            kept_share = 1 - group["lr"] * group["weight_decay"]
            for weight, move in zip(weights, moves, strict=True):
                weight.mul_(kept_share).sub_(move.view(weight.shape))


def _orthogonal(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT.contiguous()
    first, second, third = _NEWTON_SCHULZ
    result = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    result = result.bfloat16() if HAS_BFLOAT16 else result
    for _ in range(5):
        gram = result @ result.mT
        result = torch.baddbmm(result, torch.baddbmm(gram, gram, gram, beta=second, alpha=third), result, beta=first)
    return result.float()
