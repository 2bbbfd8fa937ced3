"""Random labelled views of the tiles. They are made in torch, so that a GPU need not wait for the CPU."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from thermobs_ros.core.landing.boxes import KIND, PERSON, UNSURE, VEHICLE
from thermobs_ros.learn.draws import chance, log_uniform, sign, uniform
from thermobs_ros.learn.landing.tiles import TILE_SHAPE, Tiles
from thermobs_ros.learn.optimise import DEVICE

CROP_PX = 256
_MOST_OBJECTS = 40
_LEAST_VISIBLE_SHARE = 0.4
_SMALLEST_SIDE_PX = 5.0  # of the longer side
# Shares of the views.
_AIMED = 0.6  # at an object
_BENT, _CORRUPTED, _NOISY, _INVERTED = 0.3, 0.12, 0.3, 0.04
_CLOSE, _BANKED, _TURNED, _MIXED = 0.05, 0.12, 0.25, 0.15
_SCALES = (0.55, 1.4)


class Crops:
    def __init__(self, tiles: Tiles) -> None:
        self._levels, self._labels, self._sizes_px = (
            torch.from_numpy(part).to(DEVICE) for part in (tiles.levels, tiles.labels, tiles.sizes_px)
        )
        self._tile_px = torch.tensor(TILE_SHAPE[::-1], device=DEVICE)
        # The root evens out crowded and lonely pictures, and each kind gets the same share of the views.
        kinds = self._labels[..., KIND]
        odds = [
            (kinds == kind) / (kinds == kind).sum(1, keepdim=True).clamp(min=1).sqrt() for kind in (PERSON, VEHICLE)
        ]
        summed_odds = torch.add(*(one / one.sum().clamp(min=1e-6) for one in odds)).flatten().cumsum(0)
        self._object_quantiles = summed_odds / summed_odds[-1]

    def draw(self, count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Plain views (count, 1, 256, 256), the same views made harder, and their labels (count, objects, 5)."""
        tile, rotation, zoom, centre = self._views(count)
        version = torch.maximum(chance(count, _BENT).long(), 2 * chance(count, _CORRUPTED))
        sources = torch.stack([self._levels[tile, 0], self._levels[tile, version]], 1).float()
        across, down = (rotation / zoom[:, None] * 2 / self._tile_px)[:, :, None, None].unbind(1)
        offsets = torch.arange(CROP_PX, device=DEVICE)[:, None] - (CROP_PX - 1) / 2
        grid = (2 * centre / self._tile_px - 1)[:, None, None] + across * offsets + down * offsets[:, None]
        views = functional.grid_sample(sources, grid, "bicubic", align_corners=False)
        # Black-hot video, and people on ground that the sun has made hotter than they are.
        views = views * sign((count, 1, 1, 1), _INVERTED)
        labels = self._moved(self._labels[tile], self._sizes_px[tile], rotation * zoom[:, None], centre)
        views, labels = self._mixed(views, labels)
        return views[:, :1], self._hardened(views[:, 1:]), labels

    def _views(self, count: int) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each view's tile, rotation (count, 2, 2), zoom along the tile's two axes, and centre in the tile."""
        chosen = torch.searchsorted(self._object_quantiles, uniform(count, 1e-6, 1))
        is_aimed = chance(count, _AIMED)
        anywhere = torch.randint(len(self._labels), (count,), device=DEVICE)
        tile = torch.where(is_aimed, chosen // self._labels.shape[1], anywhere)
        # On the last metres of an approach, things are far larger than in any training set.
        is_close = chance(count, _CLOSE)
        scale = torch.where(is_close, log_uniform(count, _SCALES[1], 4), log_uniform(count, *_SCALES))
        reach = (CROP_PX / 2 / scale)[:, None]
        box = self._labels.flatten(0, 1)[chosen]
        aim = (box[:, :2] + box[:, 2:KIND]) / 2 + reach * uniform((count, 2), -0.95, 0.95)
        sizes_px = self._sizes_px[tile]
        centre = torch.where(is_aimed[:, None], aim, sizes_px * uniform((count, 2), 0, 1))
        centre = centre.maximum(0.9 * reach).minimum(sizes_px - 0.9 * reach)
        turn = uniform(count, -0.55, 0.55) * chance(count, _BANKED)
        turn = turn + math.pi / 2 * uniform(count, 1, 4).floor() * chance(count, _TURNED)
        mirror = sign(count, 0.5)
        rotation = torch.stack([turn.cos() * mirror, -turn.sin() * mirror, turn.sin(), turn.cos()], 1).view(-1, 2, 2)
        return tile, rotation, scale[:, None] * log_uniform((count, 2), 0.87, 1.15), centre

    def _moved(self, labels: Tensor, sizes_px: Tensor, to_view: Tensor, centre: Tensor) -> Tensor:
        """A turned box is drawn around the turned ellipse within it. What is mostly cut off counts neither way."""
        starts, ends = labels[..., :2].clamp(min=0), labels[..., 2:KIND].minimum(sizes_px[:, None])
        middles = ((starts + ends) / 2 - centre[:, None]) @ to_view.mT + CROP_PX / 2
        halves = (((ends - starts) / 2).square() @ to_view.mT.square()).sqrt()
        starts, ends = (middles - halves).clamp(0, CROP_PX), (middles + halves).clamp(0, CROP_PX)
        visible = torch.mul(*((ends - starts) / (2 * halves + 1e-6)).unbind(2))
        is_sure = (visible >= _LEAST_VISIBLE_SHARE) & (2 * halves.amax(2) >= _SMALLEST_SIDE_PX)
        kinds = (
            labels[..., KIND].masked_fill(~is_sure, UNSURE).masked_fill((visible <= 0) | (labels[..., KIND] < 0), -1)
        )
        return torch.cat([starts, ends, kinds[..., None]], 2)

    def _mixed(self, views: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        """Some views are laid over their neighbour, which puts known things on new ground."""
        is_mixed = chance(len(views), _MIXED)
        views = torch.where(is_mixed.view(-1, 1, 1, 1), 0.7 * (views + views.roll(1, 0)), views)
        labels = torch.cat([labels, labels.roll(1, 0).masked_fill(~is_mixed.view(-1, 1, 1), -1)], 1)
        rank = labels[..., KIND].masked_fill(labels[..., KIND] < 0, UNSURE + 1)
        kept = rank.topk(_MOST_OBJECTS, largest=False).indices
        return views, labels.gather(1, kept[..., None].expand(-1, -1, KIND + 1))

    def _hardened(self, views: Tensor) -> Tensor:
        """Another lens, gain and sensor."""
        each = (len(views), 1, 1, 1)
        smooth = functional.avg_pool2d(views, 3, 1, 1)
        views = torch.lerp(views, smooth, uniform(each, -0.7, 1) * chance(each, _NOISY))
        views = views * log_uniform(each, 0.65, 1.5) + uniform(each, -0.3, 0.3)
        stripes = torch.randn_like(views[:, :, :1]) * uniform(each, 0, 0.6)
        sigmas = log_uniform(each, 0.015, 0.2) * chance(each, _NOISY)
        return views + (torch.randn_like(views) + stripes) * sigmas
