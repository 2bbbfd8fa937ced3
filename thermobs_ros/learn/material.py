"""The real pictures that training scenes are made from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.ingest.decode import to_levels
from thermobs_ros.core.labels import Label
from thermobs_ros.io.images import list_images, read_levels
from thermobs_ros.io.labels import Record, check_scenes, read_labels, read_marks
from thermobs_ros.io.sources import open_recording

_EMPTY_FRAME_STRIDE = 20


@dataclass(frozen=True)
class Picture:
    levels: np.ndarray  # counts divided by their quantum, so grey levels for 8-bit video
    labels: tuple[Label, ...] = ()


@dataclass
class Material:
    labelled: list[Picture] = field(default_factory=list)
    empty_by_scene: list[list[Picture]] = field(default_factory=list)
    clutter: list[Picture] = field(default_factory=list)  # unlabelled, so it may hold real poles
    marked: list[Picture] = field(default_factory=list)  # clutter again, each with one line whose class is known


def load_material(
    label_files: Sequence[Path], clutter_folders: Sequence[Path], held_out: Sequence[str], marks: Path | None
) -> Material:
    records = [record for path in label_files for record in read_labels(path)]
    check_scenes(held_out, records)
    material = Material()
    empty: dict[str, list[Picture]] = defaultdict(list)
    for record in records:
        if record.scene not in held_out and record.labels is not None:
            (material.labelled if record.content == "obstacles" else empty[record.scene]).extend(pictures_of(record))
    material.empty_by_scene = list(empty.values())
    paths = [path for folder in clutter_folders for path in list_images(folder)]
    material.clutter = [Picture(read_levels(path)) for path in paths]
    by_name = {path.name: picture for path, picture in zip(paths, material.clutter, strict=True)}
    for name, label in read_marks(marks) if marks else ():
        if name not in by_name:
            raise InputError(f"{marks} names {name}, which is in no --clutter folder")
        material.marked.append(Picture(by_name[name].levels, (label,)))
    return material


def zoomed(picture: Picture, zoom: float, is_mirrored: bool = False) -> Picture:
    levels = cv2.resize(
        picture.levels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )

    def moved(point: tuple[float, float]) -> tuple[float, float]:
        x, y = ((along + 0.5) * zoom - 0.5 for along in point)
        return levels.shape[1] - 1 - x if is_mirrored else x, y

    labels = (
        replace(one, top=moved(one.top), base=moved(one.base), width_px=one.width_px * zoom) for one in picture.labels
    )
    return Picture(cv2.flip(levels, 1) if is_mirrored else levels, tuple(labels))


def pictures_of(record: Record) -> Iterator[Picture]:
    for index, shot in enumerate(open_recording(record.path).shots):
        if index == record.frame or (record.frame is None and index % _EMPTY_FRAME_STRIDE == 0):
            yield Picture(to_levels(shot.pixels), record.labels or ())
