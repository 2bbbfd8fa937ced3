"""Random views of patches, as other lenses, sensors and scenes would show them. A GPU need not wait for the CPU."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from thermobs_ros.core.classify.variants import GAMMAS, LINE_FEATURES, PATCH_PX
from thermobs_ros.learn.draws import chance, log_uniform, sign, uniform
from thermobs_ros.learn.optimise import DEVICE

# Shares of the views.
_WARPED, _OVERLAID, _BENT_GREY, _REFOCUSED, _NOISY = 0.6, 0.3, 0.5, 0.3, 0.25
_SINGLE_GAMMA = 0.03  # the paper's recipe shows the same network one gamma at a time
_LENGTHENED, _LONG_LINE = 0.3, 4 / 7  # the second is 128 px, as a line feature
_MOST_OVERLAY = 0.6
_BOW_PX, _SLANT_PX, _SHIFT_PX = 0.8, 0.5, 0.3  # standard deviations; lenses bend real poles


class Views:
    def __init__(self, sets: Sequence[tuple[Sequence[np.ndarray], float]]) -> None:
        """A set is patches and what is known of each, such as its class. It comes with its share of the views."""
        sets = [(one, share) for one, share in sets if len(one[1])]
        columns = zip(*(one for one, _ in sets), strict=True)
        self._patches, *self._known = (
            torch.cat([torch.from_numpy(one).to(DEVICE) for one in parts]) for parts in columns
        )
        odds = torch.cat([torch.full((len(one[1]),), share / len(one[1]), dtype=torch.float64) for one, share in sets])
        self._quantiles = (odds.cumsum(0) / odds.sum()).to(DEVICE)
        self._gammas = torch.tensor(GAMMAS, device=DEVICE).view(1, -1, 1, 1)

    def draw(self, count: int) -> tuple[Tensor, ...]:
        """Gamma variants (count, 3, 64, 64), and what is known of them."""
        chosen = torch.searchsorted(self._quantiles[:-1], torch.rand(count, dtype=torch.float64, device=DEVICE))
        patches = self._patches[chosen][:, None] / 255
        line_features = _lengthened(patches[LINE_FEATURES])
        patches[LINE_FEATURES] = patches[..., 1, : line_features.shape[-1]]
        views = _stretched(_recorded(_overlaid(_warped(patches))))
        one_gamma = self._gammas.flatten()[torch.randint(len(GAMMAS), (count, 1, 1, 1), device=DEVICE)]
        variants = views ** torch.where(chance(_each(views), _SINGLE_GAMMA), one_gamma, self._gammas)
        variants[LINE_FEATURES] = line_features
        return variants, *(one[chosen] for one in self._known)


def _each(patches: Tensor) -> tuple[int, ...]:
    return len(patches), 1, 1, 1


def _lengthened(line_features: Tensor) -> Tensor:
    """Scenes are small, to be quick to draw. The patch of a line in a far larger frame looks much the same."""
    lean, length, width = line_features.unbind(2)
    is_lengthened = (length > _LONG_LINE) & chance(length.shape, _LENGTHENED)
    return torch.stack(
        [lean, torch.lerp(length, torch.ones_like(length), uniform(length.shape, 0, 1) * is_lengthened), width], 2
    )


def _warped(patches: Tensor) -> Tensor:
    each, places = (len(patches), 1, 1), torch.linspace(-1, 1, PATCH_PX, device=DEVICE)
    is_warped, along = chance(each, _WARPED), places[:, None] * 1.6  # the line's ends are at -1 and 1
    bow, slant, shift = torch.randn(3, *each, device=DEVICE) * is_warped * 2 / PATCH_PX
    across_zoom, along_zoom = log_uniform((2, *each), 0.8, 1) ** is_warped
    xs = places * sign(each, 0.5) * across_zoom + _BOW_PX * bow * (along**2 - 1 / 3) + _SLANT_PX * slant * along
    ys = places[:, None] * along_zoom + (1 - along_zoom) * uniform(each, -1, 1)
    grid = torch.stack(torch.broadcast_tensors(xs + _SHIFT_PX * shift, ys), 3)
    return functional.grid_sample(patches, grid, "bicubic", "border", align_corners=True)


def _overlaid(patches: Tensor) -> Tensor:
    """In real scenes a pole is seldom the brightest thing about. Another patch, on its side, adds no upright line."""
    each = _each(patches)
    rows = torch.arange(PATCH_PX, device=DEVICE)[:, None] * uniform(each, 0.4, 0.7) + uniform(each, 0, 0.3 * PATCH_PX)
    rows = rows.expand_as(patches)
    others = patches.roll(1, 0).mT
    others = torch.lerp(
        others.gather(2, rows.long()), others.gather(2, rows.long() + 1 * (rows < PATCH_PX - 1)), rows.frac()
    )
    return torch.lerp(patches, others * sign(each, 0.3), uniform(each, 0, _MOST_OVERLAY) * chance(each, _OVERLAID))


def _recorded(patches: Tensor) -> Tensor:
    each = _each(patches)
    patches = _stretched(patches) ** (log_uniform(each, 0.5, 2) ** chance(each, _BENT_GREY))
    smooth = functional.avg_pool2d(patches, 3, 1, 1, count_include_pad=False)
    patches = torch.lerp(patches, smooth, uniform(each, -1, 1) * chance(each, _REFOCUSED))
    return patches + torch.randn_like(patches) * log_uniform(each, 0.003, 0.04) * chance(each, _NOISY)


def _stretched(patches: Tensor) -> Tensor:
    """From 0 to 1 in 8 bits, as patches are cut."""
    low, high = patches.amin((2, 3), keepdim=True), patches.amax((2, 3), keepdim=True)
    return (255 * (patches - low) / (high - low + 1e-6)).round() / 255
