"""The sets of patches that one run learns from. Each is made once, on every core, and kept in the run's work folder."""

import math
import os
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from thermobs_ros.core.classify.variants import gamma_variants
from thermobs_ros.inference.onnx_runtime import OnnxNetwork
from thermobs_ros.io.atomic import replacing
from thermobs_ros.learn.harvest import PatchSet, Scorer, harvest, harvest_marks, harvest_unlabelled
from thermobs_ros.learn.material import Material

_PATCHES_IN_A_FILE, _MARK_VIEWS_IN_A_FILE = 2500, 500
_MOST_PLAIN_PATCHES, _MOST_CHECK_PATCHES = 80_000, 20_000
_VIEWS_OF_EACH_MARK = 24
_PATCHES_PER_MARK_VIEW = 4  # a small run has no use for every view

_material = Material()  # in a worker, which shares it with its parent


class Lessons:
    def __init__(self, work: Path, material: Material, count: int, seed: int) -> None:
        self._work, self._material, self._count, self._seed = work, material, count, seed

    def plain(self) -> PatchSet:
        return self._kept("plain", harvest, min(self._count // 8, _MOST_PLAIN_PATCHES))

    def marks(self) -> PatchSet:
        views = min(_VIEWS_OF_EACH_MARK * len(self._material.marked), self._count // _PATCHES_PER_MARK_VIEW)
        return self._kept("marks", harvest_marks, views, each=_MARK_VIEWS_IN_A_FILE)

    def mined(self, miner: Path) -> PatchSet:
        return self._kept("mined", harvest, self._count, miner)

    def check(self, miner: Path) -> PatchSet:
        return self._kept("check", harvest, min(max(self._count // 20, 16), _MOST_CHECK_PATCHES), miner)

    def unlabelled(self, miner: Path) -> PatchSet:
        return self._kept("unlabelled", harvest_unlabelled, self._count // 2, miner)

    def _kept(
        self,
        name: str,
        make: Callable[..., PatchSet],
        count: int,
        miner: Path | None = None,
        each: int = _PATCHES_IN_A_FILE,
    ) -> PatchSet:
        paths = [self._work / f"{name}_{part}.npz" for part in range(max(math.ceil(count / each), 1))]
        if missing := [path for path in paths if not path.exists()]:
            cv2.setNumThreads(0)  # its threads would not survive the fork
            cores = min(len(os.sched_getaffinity(0)), len(missing))
            with ProcessPoolExecutor(cores, get_context("fork"), _share, (self._material,)) as pool:
                made = pool.map(partial(_make, make, count // len(paths), miner, self._seed), missing)
                list(tqdm(made, name, len(missing), unit="file", mininterval=10))
        patches, classes = (np.concatenate([np.load(path)[key] for path in paths]) for key in ("patches", "classes"))
        return patches, classes


def scorer(network_path: Path, threads: int) -> Scorer:
    network = OnnxNetwork(network_path, "cpu", threads)

    def scores(patches: np.ndarray) -> np.ndarray:
        batches = (network(gamma_variants(patches[at : at + 256])) for at in range(0, len(patches), 256))
        return np.concatenate([np.empty(0, np.float32), *batches])

    return scores


def _share(material: Material) -> None:
    global _material
    _material = material


def _make(make: Callable[..., PatchSet], count: int, miner: Path | None, seed: int, path: Path) -> None:
    rng = np.random.default_rng([seed, *path.stem.encode()])
    patches, classes = make(_material, count, rng, *([scorer(miner, 1)] if miner else []))
    with replacing(path) as scratch:
        np.savez(scratch, patches=patches, classes=classes)
