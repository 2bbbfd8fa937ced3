"""Reads a folder of labelled clips and stills. docs/training.md gives the format."""

import csv
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.labels import Label
from thermobs_ros.core.params import nearest_hint
from thermobs_ros.io.coco import coco_images


@dataclass(frozen=True)
class Record:
    path: Path
    scene: str
    content: str  # "obstacles", "clear" or "trees"
    frame: int | None
    labels: tuple[Label, ...] | None  # None where the file shows obstacles that nobody marked


def read_labels(path: Path) -> list[Record]:
    """`path` is a labels file of our own or COCO's form, or the folder that holds `labels.json`."""
    path = path / "labels.json" if path.is_dir() else path
    try:
        content = json.loads(path.read_bytes())
        entries = _coco_entries(content, path.parent) if "images" in content else content["records"]
        return [_record(entry, path.parent) for entry in entries]
    except KeyError as error:
        raise InputError(f"{path}: a record has no {error}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a labels file: {error}") from error


def read_marks(path: Path) -> list[tuple[str, Label]]:
    """Single lines in otherwise unlabelled images, by file name. Each label's kind is `obstacle` or `clutter`."""
    marks = []
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.DictReader(file, skipinitialspace=True)
        for row in rows:
            try:
                top, base = (_point([row[f"{end}_x"], row[f"{end}_y"]]) for end in ("top", "base"))
                if row["class"] not in ("obstacle", "clutter"):
                    raise ValueError(f"class must be obstacle or clutter, not {row['class']!r}")
                marks.append((row["file"], Label(top, base, float(row["width_px"]), row["class"])))
            except (KeyError, ValueError, TypeError) as error:
                problem = f"it has no column {error}" if isinstance(error, KeyError) else error
                raise InputError(f"line {rows.line_num} of {path} is not a mark: {problem}") from error
    return marks


def check_scenes(names: Sequence[str], records: Sequence[Record]) -> None:
    scenes = {record.scene for record in records}
    for name in set(names) - scenes:
        raise InputError(f"no scene is called '{name}'{nearest_hint(name, scenes)}")


def _coco_entries(content: dict, folder: Path) -> list[dict]:
    """Every box is an upright obstacle, and a crowd counts neither way. An image's folder is its scene."""
    entries = []
    for image in coco_images(content, folder):
        obstacles = []
        for one in image.annotations:
            left, top, width, height = one.box
            x = left + width / 2 - 0.5  # COCO counts from the first pixel's corner, and we from its centre
            ends = {"top": [x, top - 0.5], "base": [x, top + height - 0.5]}
            obstacles.append(ends | {"width_px": width, "ignore": one.is_crowd})
        entries.append(
            {
                "file": image.path.absolute(),
                "scene": image.name.parent.name,
                "content": "obstacles" if obstacles else "clear",
                "obstacles": obstacles,
            }
        )
    return entries


def _record(entry: dict, folder: Path) -> Record:
    if entry["content"] not in ("obstacles", "clear", "trees"):
        raise ValueError(f"content must be obstacles, clear or trees, not {entry['content']!r}")
    labels = tuple(
        Label(
            _point(one["top"]),
            _point(one["base"]),
            float(one["width_px"]),
            one.get("kind", "pole"),
            bool(one.get("ignore")),
            str(one.get("background", "")),
        )
        for one in entry.get("obstacles", ())
    )
    is_unmarked = entry["content"] == "obstacles" and "obstacles" not in entry
    return Record(
        folder / entry["file"], entry["scene"], entry["content"], entry.get("frame"), None if is_unmarked else labels
    )


def _point(pair: Sequence[float | str]) -> tuple[float, float]:
    x, y = pair
    return float(x), float(y)
