"""Random pictures in which sky and ground are known."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.ingest.decode import to_levels
from thermobs_ros.core.landing.boxes import KIND, KINDS, PERSON, centres_of, sizes_of
from thermobs_ros.core.landing.levels import shrunk
from thermobs_ros.io.images import read_levels
from thermobs_ros.io.skylines import Skyline
from thermobs_ros.io.sources import open_recording
from thermobs_ros.sim.chance import log_uniform, pick
from thermobs_ros.sim.textures import farmland, fractal_noise, standardised

_SHAPE = (256, 320)
_LABEL_DOUBT = 0.025  # of the height, for a skyline that was labelled
_DRAWN_DOUBT_PX = 2.0
_FAR_PX = 1e4


@dataclass(frozen=True)
class Backdrop:
    image: np.ndarray  # float32, white-hot, with a standard deviation of about 1
    below_px: np.ndarray  # how far each pixel lies under the skyline; negative in the sky
    doubt_px: float = _DRAWN_DOUBT_PX
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, KIND)))  # real things to learn from
    may_be_water: bool = False  # nothing tells its sky from calm water, or a flat field, seen from above
    is_bare: bool = False  # nothing tells its ground from sky


class Backdrops:
    def __init__(self, skylines: Sequence[Skyline], aerial: Sequence[tuple[Path, np.ndarray]]) -> None:
        self._ground_views, self._aerial = [_ground_view(one) for one in skylines], aerial

    def draw(self, rng: Generator) -> Backdrop:
        return pick(
            rng,
            {
                self._from_ground: 0.33,
                self._joined: 0.27,
                self._from_above: 0.22,
                self._other_ground: 0.12,
                _bare: 0.06,
            },
        )(rng)

    def _from_ground(self, rng: Generator) -> Backdrop:
        view = self._ground_views[rng.integers(len(self._ground_views))]
        return _reframed(view, np.array(_SHAPE), log_uniform(rng, 1, 1.7), rng)

    def _from_above(self, rng: Generator) -> Backdrop:
        path, boxes = max((self._aerial[at] for at in rng.integers(len(self._aerial), size=2)), key=_people_in)
        image, shrink = shrunk(read_levels(path))
        things = boxes[boxes[:, KIND] < len(KINDS), :KIND] / shrink
        whole = Backdrop(_standard(image), np.full(image.shape, _FAR_PX, np.float32), boxes=things)
        share = rng.choice([0.5, 0.75, 1])
        return _reframed(whole, np.array(image.shape) * share, log_uniform(rng, 1, 1.3 / share), rng)

    def _other_ground(self, rng: Generator) -> Backdrop:
        """Ground that one camera's pictures lack: sharper or smoother, of the other polarity, or in rows."""
        image = self._terrain(rng) if rng.random() < 0.7 else farmland(rng, _SHAPE[1])[: _SHAPE[0]]
        if rng.random() < 0.3:
            stripes = np.sin(np.arange(_SHAPE[0], dtype=np.float32) / rng.uniform(2, 12))[:, None]
            image = image + np.sign(stripes + rng.uniform(-0.7, 0.7)) * rng.uniform(0.5, 3)
        whole = Backdrop(_standard(image), np.full(_SHAPE, _FAR_PX, np.float32))
        return _reframed(whole, np.array(_SHAPE), log_uniform(rng, 1, 2), rng)

    def _terrain(self, rng: Generator) -> np.ndarray:
        terrain = np.rot90(read_levels(self._aerial[rng.integers(len(self._aerial))][0]), rng.integers(4))
        terrain = np.tile(terrain, (rng.integers(1, 4), 1))  # foreshortened
        terrain = _standard(cv2.resize(terrain, _SHAPE[::-1], interpolation=cv2.INTER_AREA))
        return cv2.GaussianBlur(terrain, (0, 0), log_uniform(rng, 0.2, 2)) * np.float32(rng.choice([-1, 1]))

    def _joined(self, rng: Generator) -> Backdrop:
        """Real or made-up sky over other ground, perhaps with water this side of a far shore."""
        rows = np.arange(_SHAPE[0], dtype=np.float32)[:, None]
        relief = fractal_noise(rng, 4, _SHAPE[1], rng.uniform(0.4, 0.9))[0] * log_uniform(rng, 0.2, 16)
        below_px = rows - np.float32(_SHAPE[0] * rng.uniform(0.1, 1.15)) - relief
        is_cloudy, warmth = rng.random() < 0.6, log_uniform(rng, 0.3, 6)
        sky = rows / _SHAPE[0] * rng.uniform(-0.2, 1) * warmth
        sky = sky + self._clouds(rng) * (log_uniform(rng, 0.1, 1) if is_cloudy else log_uniform(rng, 0.01, 0.06))
        terrain = self._terrain(rng) if rng.random() < 0.6 else _streaks(rng)
        ground = sky[np.abs(below_px).argmin(0), np.arange(_SHAPE[1])].mean() + warmth
        ground = ground + terrain * warmth * log_uniform(rng, 0.03, 0.5)
        if rng.random() < 0.3:
            water = ground.mean() - warmth * rng.uniform(0.4, 1.3) + _streaks(rng) * log_uniform(rng, 0.01, 0.2)
            ground = np.where(below_px + relief > np.abs(relief).max() + log_uniform(rng, 2, 40), water, ground)
        image = sky + np.clip(below_px / rng.uniform(1, 3) + 0.5, 0, 1) * (ground - sky)
        joined = Backdrop(_standard(image), below_px, may_be_water=not is_cloudy)
        return _reframed(joined, np.array(_SHAPE), 1.0, rng)

    def _clouds(self, rng: Generator) -> np.ndarray:
        view = self._ground_views[rng.integers(len(self._ground_views))]
        sky = view.image[: max(int((view.below_px.max(1) < -3 * view.doubt_px).sum()), 1)]
        if len(sky) < len(view.image) / 2 or rng.random() < 0.4:
            return np.tanh(_streaks(rng) * rng.uniform(0.3, 2))
        return _standard(cv2.resize(sky, _SHAPE[::-1], interpolation=cv2.INTER_CUBIC))


def _people_in(picture: tuple[Path, np.ndarray]) -> int:
    return int(np.count_nonzero(picture[1][:, KIND] == PERSON))


def _ground_view(skyline: Skyline) -> Backdrop:
    shot = next(islice(open_recording(skyline.path).shots, skyline.frame, None), None)
    if shot is None:
        raise InputError(f"{skyline.path} has no frame {skyline.frame}")
    image, _ = shrunk(to_levels(shot.pixels))
    rows, columns = image.shape
    skyline_px = rows * np.interp(np.arange(columns), np.linspace(0, columns - 1, len(skyline.shares)), skyline.shares)
    below_px = (np.arange(rows)[:, None] - skyline_px).astype(np.float32)
    view = Backdrop(_standard(image), below_px, _LABEL_DOUBT * rows, may_be_water=min(skyline.shares) > 1)
    return replace(view, boxes=_plainest_in_sky(view))


def _plainest_in_sky(view: Backdrop) -> np.ndarray:
    """The box of the warm thing that stands out most. In clips of birds and aircraft, that is the subject."""
    smooth = cv2.GaussianBlur(view.image, (0, 0), 0.8)
    warmth = cv2.morphologyEx(smooth, cv2.MORPH_TOPHAT, np.ones((21, 21), np.uint8))
    warmth[view.below_px > -2 * view.doubt_px] = 0
    _, parts, extents, _ = cv2.connectedComponentsWithStats((warmth > 0.4 * warmth.max()).astype(np.uint8))
    left, top, width, height, _ = extents[parts.flat[warmth.argmax()]]
    is_compact = max(width, height) < len(warmth) / 4
    return np.array([[left, top, left + width, top + height]], float)[: int(is_compact)]


def _bare(rng: Generator) -> Backdrop:
    """Calm water or a flat field from above: little but the sensor's own noise and shading."""
    down, across = np.indices(_SHAPE, np.float32) / _SHAPE[0] - 0.55
    shading = rng.normal() * down + rng.normal() * across + 2 * rng.normal() * (down**2 + across**2)
    image = shading + _streaks(rng) * log_uniform(rng, 0.03, 1) + rng.normal(0, log_uniform(rng, 0.02, 0.7), _SHAPE)
    return Backdrop(_standard(image), np.full(_SHAPE, _FAR_PX, np.float32), is_bare=True)


def _streaks(rng: Generator) -> np.ndarray:
    texture = fractal_noise(rng, _SHAPE[0], _SHAPE[1] // rng.integers(1, 6), rng.uniform(0.45, 0.9))
    return cv2.resize(texture, _SHAPE[::-1], interpolation=cv2.INTER_CUBIC)


def _standard(image: np.ndarray) -> np.ndarray:
    return standardised(image.astype(np.float32))


def _reframed(whole: Backdrop, shape: np.ndarray, zoom: float, rng: Generator) -> Backdrop:
    """A part of it, 1 / `zoom` as wide, perhaps banked and mirrored."""
    size, own_size = shape[::-1].astype(int), np.array(whole.image.shape[::-1])
    scale, bank_deg = zoom * size[0] / own_size[0], rng.normal(0, 18 if rng.random() < 0.2 else 2)
    linear = cv2.getRotationMatrix2D((0, 0), bank_deg, scale)[:, :2] * [rng.choice([-1, 1]), 1]
    centre = own_size / 2 * (1 + (1 - 1 / zoom) * np.array([rng.uniform(-1, 1), min(rng.uniform(-1, 2), 1)]))
    to_view = np.column_stack([linear, size / 2 - linear @ centre])
    image, below_px = (
        cv2.warpAffine(one, to_view, size.tolist(), borderMode=cv2.BORDER_REFLECT)
        for one in (whole.image, whole.below_px)
    )
    centres, halves = (
        (centres_of(whole.boxes) - 0.5) @ linear.T + to_view[:, 2] + 0.5,
        sizes_of(whole.boxes) * scale / 2,
    )
    boxes = np.column_stack([centres - halves, centres + halves])[((centres > 0) & (centres < size)).all(1)]
    return replace(whole, image=image, below_px=below_px * scale, doubt_px=whole.doubt_px * scale, boxes=boxes)
