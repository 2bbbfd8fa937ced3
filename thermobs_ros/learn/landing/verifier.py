"""The verifier: four convolutions that judge a proposal's crop, and the crops that they learn from."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from thermobs_ros.core.candidates.params import CandidateParams
from thermobs_ros.core.ego.corners import flow_image
from thermobs_ros.core.ego.estimator import EgoEstimator
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.geometry.overlap import ious, shared_areas
from thermobs_ros.core.ingest.params import IngestParams
from thermobs_ros.core.ingest.stage import Ingest
from thermobs_ros.core.landing.boxes import KIND, KINDS, PERSON, UNSURE, centres_of, sizes_of
from thermobs_ros.core.landing.crops import CROP_PX, cut_crops
from thermobs_ros.core.landing.detector import detect
from thermobs_ros.core.landing.ground_motion import GroundMotion
from thermobs_ros.core.landing.levels import levels_of, shrunk
from thermobs_ros.core.landing.motion import MotionFinder
from thermobs_ros.core.networks import Network
from thermobs_ros.io.images import read_levels
from thermobs_ros.learn.landing.crops import Crops
from thermobs_ros.learn.landing.networks import convolution
from thermobs_ros.learn.optimise import DEVICE, bfloat16, optimise
from thermobs_ros.sim.walkers import cut_out_people, walk

_DRAWN_AT_ONCE = 32
_LEAST_PROPOSAL = 0.06
_BLOBS_PER_VIEW = 3
_FRAMES_PER_WALK, _FRAMES_PER_S = 20, 10
_KEPT_WALKER_SHARE = 0.5
_BATCH, _EPOCHS, _PEAK_RATE = 256, 5, 5e-3


def new_verifier() -> nn.Module:
    """From crops (n, 1, 32, 32) to a logit for each kind."""
    layers = [convolution(1, 16, 3), convolution(16, 32, 3, 2), convolution(32, 48, 3, 2), convolution(48, 64, 3, 2)]
    return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.2), nn.Linear(64 * (CROP_PX // 8) ** 2, len(KINDS)))


def harvest_crops(source: Crops, detector: Network, views: int, rng: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Crops and their targets: labels, the detector's proposals, and the sharp details that leak into motion."""
    crops, targets = [], []
    for _ in trange(-(-views // _DRAWN_AT_ONCE), desc="crops", disable=None):
        _, hard, labels = (part.cpu().numpy() for part in source.draw(_DRAWN_AT_ONCE))
        for (levels,), known in zip(hard, labels, strict=True):
            known = known[known[:, KIND] >= 0]
            objects = rng.permutation(known[known[:, KIND] != UNSURE])[:4]
            proposals = detect(detector, levels, _LEAST_PROPOSAL)[:, :KIND]
            boxes = np.concatenate([_loosened(objects, rng), proposals, _details(levels, rng)])
            is_match = ious(boxes, known) * (known[:, KIND] != UNSURE) > 0.4
            is_match[: len(objects)] = (objects[:, None] == known).all(2)
            is_clear = shared_areas(boxes, known).sum(1) < 0.25 * sizes_of(boxes).prod(1)
            is_kept = is_clear | (
                is_match.any(1) & ((np.arange(len(boxes)) < len(objects)) | (rng.random(len(boxes)) < 0.3))
            )
            crops.append(cut_crops(levels, boxes[is_kept]).astype(np.float16))
            targets.append(is_match[is_kept] @ (known[:, KIND, None] == np.arange(len(KINDS))))
    return np.concatenate(crops), np.concatenate(targets)


def harvest_movers(
    pictures: Sequence[tuple[Path, np.ndarray]], walks: int, rng: Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Crops and targets of what the motion branch really proposes, as labelled people walk over the pictures."""
    people = cut_out_people(pictures, read_levels)
    grounds = [path for path, boxes in pictures if PERSON not in boxes[:, KIND]]
    crops, targets = [np.empty((0, 1, CROP_PX, CROP_PX), np.float16)], [np.empty((0, len(KINDS)), bool)]
    for _ in trange(walks * bool(people and grounds), desc="movers", disable=None):
        ingest, estimator = Ingest(IngestParams(), Camera()), EgoEstimator()
        motion, finder = GroundMotion(), MotionFinder()
        ground, _ = shrunk(read_levels(grounds[rng.integers(len(grounds))]))
        for index, (pixels, walkers) in enumerate(walk(ground, people, _FRAMES_PER_WALK, rng, _FRAMES_PER_S)):
            frame = ingest.step(pixels, round(index * 1e9 / _FRAMES_PER_S))
            levels = levels_of(frame.counts)
            info, ego = estimator.step(frame.info, flow_image(frame.counts, CandidateParams.flow_image_columns))
            blobs = finder.step(info, levels, motion.step(info, ego))
            overlap = ious(blobs, walkers).max(1)
            is_kept = (overlap < 0.05) | ((overlap > 0.3) & (rng.random(len(blobs)) < _KEPT_WALKER_SHARE))
            crops.append(cut_crops(levels, blobs[is_kept]).astype(np.float16))
            targets.append((overlap[is_kept, None] > 0.3) & (np.arange(len(KINDS)) == PERSON))
    return np.concatenate(crops), np.concatenate(targets)


def _loosened(boxes: np.ndarray, rng: Generator) -> np.ndarray:
    """A moving blob is a poorer box than a label."""
    sizes = sizes_of(boxes)
    centres, halves = (
        centres_of(boxes) + sizes * rng.normal(0, 0.08, sizes.shape),
        sizes / 2 * rng.lognormal(-0.1, 0.2, sizes.shape),
    )
    return np.column_stack([centres - halves, centres + halves])


def _details(levels: np.ndarray, rng: Generator) -> np.ndarray:
    odds = np.square(levels - cv2.blur(levels, (5, 5))).cumsum(dtype=np.float64)
    odds = odds / max(odds[-1], 1e-9) * 0.8 + np.linspace(0, 0.2, len(odds))  # and bare ground, which a mover has left
    centres = np.column_stack(divmod(odds.searchsorted(rng.random(_BLOBS_PER_VIEW)), levels.shape[1])[::-1])
    halves = rng.lognormal(1.8, 0.6, (_BLOBS_PER_VIEW, 1)) * rng.lognormal(0, 0.3, centres.shape)
    return np.column_stack([centres - halves, centres + halves])


def fit_verifier(verifier: nn.Module, crops: np.ndarray, targets: np.ndarray, checkpoint: Path) -> None:
    inputs, wanted = (torch.from_numpy(part).to(DEVICE) for part in (crops, targets))

    def loss_at(step: int) -> Tensor:
        chosen = torch.randint(len(inputs), (_BATCH,), device=DEVICE)
        batch = inputs[chosen].float()
        with bfloat16():
            logits = verifier(torch.cat([batch[: _BATCH // 2], batch[_BATCH // 2 :].flip(3)]))
        cross_entropy = functional.binary_cross_entropy_with_logits(
            logits.float(), wanted[chosen].float(), reduction="none"
        )
        return (cross_entropy * (1 - (-cross_entropy).exp()).square()).sum(1).mean()  # focal loss, with a gamma of 2

    optimise(verifier, loss_at, _EPOCHS * len(crops) // _BATCH + 1, _PEAK_RATE, checkpoint, is_all_torch=True)
