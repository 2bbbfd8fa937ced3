"""The sets of patches that one run learns from. Each is made once, and kept in the run's work folder."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from thermobs_ros.io.atomic import replacing
from thermobs_ros.learn.harvest import bend, harvest, harvest_marks, harvest_unlabelled
from thermobs_ros.learn.material import Material

_PATCHES_IN_A_FILE = 50_000  # an interrupted run loses no more
_CORRUPTED_SHARE = 0.2
_VIEWS_OF_EACH_MARK = 12

PatchSet = tuple[np.ndarray, np.ndarray]  # patches, and the score that each should get
Scorer = Callable[[np.ndarray], np.ndarray]


class Lessons:
    def __init__(self, work: Path, material: Callable[[], Material], count: int, seed: int) -> None:
        self._work, self._material, self._count, self._seed = work, material, count, seed

    def plain(self) -> PatchSet:
        return self._kept("plain", harvest, min(self._count // 8, _PATCHES_IN_A_FILE))

    def main(self, miner: Scorer) -> PatchSet:
        parts = math.ceil(self._count / _PATCHES_IN_A_FILE)
        mined = (self._mined(f"mined_{part}", self._count // parts, miner) for part in range(parts))
        return joined(self._marks(), *mined)

    def check(self, miner: Scorer) -> PatchSet:
        return self._mined("check", min(max(self._count // 20, 16), 5000), miner)

    def finishing(self, main: PatchSet, miner: Scorer, teacher: Scorer | None) -> PatchSet:
        """Rich in real pictures, since simulation alone carries over badly to other cameras."""
        some, classes = (part[: self._count // 4] for part in main)
        sets = [self._marks(), (some, classes)]
        if teacher:
            real, _ = self._kept("real", partial(harvest_unlabelled, miner=miner), self._count // 6)
            sets[1:] = (some, (teacher(some) + classes) / 2), (real, teacher(real))
        return joined(*((patches, wanted.astype(np.float32)) for patches, wanted in sets))

    def _marks(self) -> PatchSet:
        return self._kept("marks", harvest_marks, _VIEWS_OF_EACH_MARK)

    def _mined(self, name: str, count: int, miner: Scorer) -> PatchSet:
        return self._kept(name, partial(harvest, miner=miner, corrupted_share=_CORRUPTED_SHARE), count)

    def _kept(self, name: str, make: Callable[..., PatchSet], count: int) -> PatchSet:
        path = self._work / f"{name}.npz"
        if not path.exists():
            rng = np.random.default_rng([self._seed, *name.encode()])
            patches, classes = make(self._material(), count, rng)
            bend(patches, rng)
            with replacing(path) as scratch:
                np.savez(scratch, patches=patches, classes=classes)
        with np.load(path) as saved:
            return saved["patches"], saved["classes"]


def joined(*sets: PatchSet) -> PatchSet:
    """Shuffled into place, since a further copy would take gigabytes."""
    ends = np.cumsum([len(classes) for _, classes in sets])
    patches, classes = (np.empty((ends[-1], *part.shape[1:]), part.dtype) for part in sets[0])
    order = np.random.default_rng(ends).permutation(ends[-1])  # with an epoch's seed, `fit` would undo the shuffle
    for part, slots in zip(sets, np.split(order, ends[:-1]), strict=True):
        patches[slots], classes[slots] = part
    return patches, classes
