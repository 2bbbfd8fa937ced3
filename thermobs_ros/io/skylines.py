"""Reads frames whose skyline is known."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from thermobs_ros.core.errors import InputError

_HEIGHT_COLUMNS = ("left", "mid_left", "middle", "mid_right", "right")


@dataclass(frozen=True)
class Skyline:
    path: Path
    frame: int
    shares: tuple[float, ...]  # of the height, from the top, at even steps across; over 1 where there is no ground


def read_skylines(path: Path, folders: Sequence[Path], held_out: Sequence[str]) -> list[Skyline]:
    """The file's heights are in percent, and its recordings lie in one of `folders`."""
    skylines, scenes = [], set()
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.DictReader(file, restval="", skipinitialspace=True)
        try:
            for row in rows:
                shares, frame = tuple(float(row[name]) / 100 for name in _HEIGHT_COLUMNS), int(row["frame"])
                if frame < 0 or not np.isfinite(shares).all():
                    raise ValueError("the frame must not be negative, and the heights must be finite")
                scenes.add(row["scene"])
                if row["scene"] not in held_out:
                    skylines.append(Skyline(_found(row["file"], folders), frame, shares))
        except KeyError as error:
            raise InputError(f"{path} has no column {error}") from error
        except (ValueError, csv.Error) as error:
            raise InputError(f"line {rows.line_num} of {path} is not a skyline: {error}") from error
    if unknown := sorted(set(held_out) - scenes):
        raise InputError(f"{path} has no scene {', '.join(unknown)}")
    if not skylines:
        raise InputError(f"{path} leaves no skyline to learn from")
    return skylines


def _found(name: str, folders: Sequence[Path]) -> Path:
    for folder in folders:
        if (folder / name).is_file():
            return folder / name
    raise ValueError(f"'{name}' is in no --clutter folder")
