"""Picks the frames of a run that are most worth labelling, and writes them with proposed boxes in COCO."""

import heapq
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from thermobs_ros.core.data import UPRIGHT, Detections, Tracks, Verdicts
from thermobs_ros.core.frame import Frame
from thermobs_ros.core.geometry.lines import pixel_box_of
from thermobs_ros.core.geometry.overlap import shared_areas
from thermobs_ros.core.landing.boxes import sizes_of

CATEGORIES = OBSTACLE, DOUBTFUL = "obstacle", "doubtful"
_IMAGES, _COUNTS = "images", "counts"
_SPELL_S = 1.0  # gives one frame at most, since neighbours teach the same
_LEAST_SCORE = 0.3
_MOST_DOUBTFUL = 20  # boxes in a frame
_DISPLAY_QUANTILES = (0.001, 0.999)


@dataclass(frozen=True, order=True)
class _Proposal:
    doubt: float
    index: int
    counts: np.ndarray = field(compare=False)
    boxes: list[tuple[list[int], str, float]] = field(compare=False)  # edges, category, score


class Proposer:
    def __init__(self, most_frames: int) -> None:
        self._most_frames = most_frames
        self._scores: dict[int, float] = {}  # each track's latest
        self._chosen: list[_Proposal] = []  # a heap
        self._best: _Proposal | None = None  # of this spell
        self._spell = (0, 0)

    def step(self, frame: Frame, tracks: Tracks, verdicts: Verdicts, confirmed: Detections) -> None:
        """For each frame that has verdicts. `frame` is as it was before cleaning, which training does itself."""
        info = frame.info
        known = self._scores | dict(zip(verdicts.ids.tolist(), verdicts.scores.tolist(), strict=True))
        self._scores = {key: known.get(key, 0.0) for key in tracks.ids.tolist()}
        if (spell := (info.epoch, int(info.time_s / _SPELL_S))) != self._spell:
            self._spell = spell
            self._end_spell()
        is_listed = (confirmed.kinds == UPRIGHT) & ~confirmed.is_coasting
        boxes = [
            (pixel_box_of(line, info.size_px), OBSTACLE, float(np.nan_to_num(score, nan=0.5)))
            for line, score in zip(confirmed.lines[is_listed], confirmed.scores[is_listed], strict=True)
        ]
        scores = np.array([*self._scores.values()]) * ~tracks.is_coasting
        for row in np.argsort(-scores)[: min(np.count_nonzero(scores >= _LEAST_SCORE), len(boxes) + _MOST_DOUBTFUL)]:
            box = np.array([pixel_box_of(tracks.lines[row], info.size_px)])
            taken = np.array([edges for edges, _, _ in boxes]).reshape(-1, 4)
            if not (2 * shared_areas(box, taken) >= sizes_of(box).prod()).any():
                boxes.append((box[0].tolist(), DOUBTFUL, float(scores[row])))
        doubt = sum(4 * score * (1 - score) for _, _, score in boxes)
        proposal = _Proposal(doubt, info.index, frame.counts, boxes)
        self._best = max(self._best or proposal, proposal)

    def write(self, folder: Path) -> tuple[int, int]:
        """Most doubtful first, in the file and by name. Returns how many frames and boxes."""
        self._end_spell()
        images = []
        annotations: list[dict[str, object]] = []
        for part in (_IMAGES, _COUNTS):
            (folder / part).mkdir(parents=True)
        for rank, one in enumerate(sorted(self._chosen, reverse=True), 1):
            name, (rows, columns) = f"{rank:04}_frame{one.index:07}.png", one.counts.shape
            for part, pixels in ((_IMAGES, _for_display(one.counts)), (_COUNTS, one.counts)):
                (folder / part / name).write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
            images.append({"id": rank, "file_name": name, "width": columns, "height": rows})
            for (left, top, right, bottom), category, score in one.boxes:
                box = [left, top, right - left, bottom - top]
                ids = {"id": len(annotations) + 1, "image_id": rank, "category_id": CATEGORIES.index(category) + 1}
                shape = {"bbox": box, "area": box[2] * box[3], "segmentation": [], "iscrowd": 0}
                annotations.append(ids | shape | {"score": round(score, 3)})
        content = {
            "info": {"description": "Model-labelled proposals from thermobs, to be corrected"},
            "licenses": [],
            "categories": [{"id": at, "name": name, "supercategory": ""} for at, name in enumerate(CATEGORIES, 1)],
            "images": images,
            "annotations": annotations,
        }
        (folder / "labels.json").write_text(json.dumps(content, indent=1) + "\n")
        return len(images), len(annotations)

    def _end_spell(self) -> None:
        if self._best:
            keep = heapq.heappush if len(self._chosen) < self._most_frames else heapq.heappushpop
            keep(self._chosen, self._best)
        self._best = None


def counts_file_of(image: Path, folder: Path) -> Path | None:
    """The full-depth twin of an image that was written for labelling. Label Studio puts a prefix on its name."""
    name = re.search(r"\d{4}_frame\d{7}\.png$", image.name)
    return folder / _COUNTS / name[0] if name and (folder / _COUNTS / name[0]).is_file() else None


def _for_display(counts: np.ndarray) -> np.ndarray:
    """A browser shows 16-bit counts as one grey."""
    low, high = np.quantile(counts, _DISPLAY_QUANTILES)
    return (255 * np.clip((counts - low) / max(high - low, 1), 0, 1)).round().astype(np.uint8)
