"""Reads COCO files."""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.landing.boxes import BICYCLE, BOX_FIELDS, PERSON, UNSURE, VEHICLE

# By a category's name, in lower case and without spaces or marks. Any other category is background.
_KINDS = {
    **dict.fromkeys(("person", "persons", "people", "pedestrian", "human"), PERSON),
    **dict.fromkeys(("vehicle", "vehicles", "car", "cars", "othervehicle", "truck", "bus", "van"), VEHICLE),
    **dict.fromkeys(("bicycle", "bike", "motorcycle", "motor", "scooter"), BICYCLE),
    **dict.fromkeys(("dontcare", "ignore"), UNSURE),
}


@dataclass(frozen=True)
class Annotation:
    box: tuple[float, float, float, float]  # left, top, width, height
    category: str
    is_crowd: bool


@dataclass(frozen=True)
class CocoImage:
    name: Path  # as the file gives it
    path: Path
    annotations: list[Annotation] = field(default_factory=list)


def coco_images(content: dict, folder: Path) -> list[CocoImage]:
    """Raises KeyError, TypeError or ValueError for what is not COCO."""
    categories = {str(one.get("id")): str(one.get("name")) for one in content.get("categories", ())}
    images = {}
    for image in content["images"]:
        name = Path(image["file_name"])
        images[str(image["id"])] = CocoImage(name, folder / (name if (folder / name).exists() else "images" / name))
    for one in content["annotations"]:
        if str(one["image_id"]) not in images:
            raise ValueError(f"an annotation names the image {one['image_id']}, which is not listed")
        left, top, width, height = map(float, one["bbox"])
        if not (np.isfinite(left + top + width + height) and min(width, height) >= 0):
            raise ValueError(f"{one['bbox']} is not a box of left, top, width and height")
        category = categories.get(str(one.get("category_id")), "")
        images[str(one["image_id"])].annotations.append(
            Annotation((left, top, width, height), category, bool(int(one.get("iscrowd") or 0)))
        )
    return list(images.values())


def read_boxes(path: Path) -> list[tuple[Path, np.ndarray]]:
    """Each image, with its people and vehicles as `core.landing.boxes` holds them."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a COCO file of people and vehicles")
    try:
        images = coco_images(json.loads(path.read_bytes()), path.parent)
    except KeyError as error:
        raise InputError(f"{path} is not a COCO file: an entry has no {error}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a COCO file: {error}") from error
    categories = {one.category for image in images for one in image.annotations}
    if not images:
        raise InputError(f"{path} lists no images")
    if categories and not {_kind_of(name) for name in categories} & {PERSON, VEHICLE}:
        raise InputError(f"{path} has no category such as person, car or vehicle, only {sorted(categories)[:10]}")
    if others := sorted(name for name in categories if _kind_of(name) is None):
        print(f"thermobs: in {path}, these categories count as background: {others}", file=sys.stderr)
    return [(image.path, _boxes(image.annotations)) for image in images]


def _kind_of(category: str) -> int | None:
    return _KINDS.get(re.sub("[^a-z]", "", category.lower()))


def _boxes(annotations: list[Annotation]) -> np.ndarray:
    rows = []
    for one in annotations:
        (left, top, width, height), kind = one.box, _kind_of(one.category)
        if kind is not None and width and height:
            rows.append([left, top, left + width, top + height, UNSURE if one.is_crowd else kind, 1])
    return np.array(rows, np.float32).reshape(-1, BOX_FIELDS)
