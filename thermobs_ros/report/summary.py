"""Boils a run down to what the page shows. Times are seconds from the run's start."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from thermobs_ros.core.errors import InputError

THREATS = ("none", "caution", "warning")
_POINT_EVERY_S = 0.25
_GAP_S = 2.0  # with no frames
_PASSING_S = 60.0  # an obstacle leaves the picture before it is passed


@dataclass
class Spell:
    start_s: float
    end_s: float
    status: str
    reasons: str


@dataclass
class Encounter:
    id: int
    first_s: float
    first_frame: int
    first_azimuth_deg: float | None
    last_s: float = 0.0
    kind: str = ""
    threat: str = "none"  # the highest
    cameras: set[str] = field(default_factory=set)
    first_range_m: float | None = None
    warned_s: float | None = None
    warning_time_s: float | None = None  # time to contact when the warning was raised
    position_m: tuple[float, float] | None = None
    closest_m: float | None = None
    azimuths: list[tuple[float, float]] = field(default_factory=list)
    thumbnail: str = ""

    def add(self, time_s: float, camera: str, seen: dict[str, Any]) -> None:
        self.last_s, self.kind = time_s, str(seen["kind"])
        self.threat = max(self.threat, seen.get("threat", "none"), key=THREATS.index)
        self.cameras.add(camera)
        if self.first_range_m is None:
            self.first_range_m = _number(seen["range_m"])
        if self.warned_s is None and self.threat == "warning":
            self.warned_s, self.warning_time_s = time_s, _number(seen["time_to_contact_s"])
        if seen.get("position_m"):
            self.position_m = (float(seen["position_m"][0]), float(seen["position_m"][1]))
        if seen["azimuth_deg"] is not None and (not self.azimuths or time_s - self.azimuths[-1][0] >= _POINT_EVERY_S):
            self.azimuths.append((time_s, float(seen["azimuth_deg"])))


@dataclass
class Summary:
    frames: int = 0
    duration_s: float = 0.0
    spells: list[Spell] = field(default_factory=list)
    encounters: dict[int, Encounter] = field(default_factory=dict)
    path: list[tuple[float, float, float]] = field(default_factory=list)  # time, x, y
    _stamp_s: float | None = None

    def add(self, record: dict[str, Any]) -> None:
        if record["stamp"] is None:
            raise ValueError("it comes from `detect`, which has no time line")
        self._advance(float(record["stamp"]))
        time_s, state = self.duration_s, (str(record["status"]), ", ".join(record["reasons"]))
        if not self.spells or (self.spells[-1].status, self.spells[-1].reasons) != state:
            self.spells.append(Spell(time_s, time_s, *state))
        if record.get("own_position_m") and (not self.path or time_s - self.path[-1][0] >= _POINT_EVERY_S):
            self.path.append((time_s, float(record["own_position_m"][0]), float(record["own_position_m"][1])))
        for seen in record["obstacles"]:
            number = int(seen["id"])
            if number not in self.encounters:
                self.encounters[number] = Encounter(number, time_s, int(record["frame"]), _number(seen["azimuth_deg"]))
            self.encounters[number].add(time_s, str(record["camera"]), seen)
        for number, thumbnail in record.get("thumbnails", {}).items():
            self.encounters[int(number)].thumbnail = str(thumbnail)
        self.frames += 1

    def _advance(self, stamp_s: float) -> None:
        gap_s = 0.0 if self._stamp_s is None else max(stamp_s - self._stamp_s, 0.0)  # a looping bag goes on
        if gap_s > _GAP_S:
            self.spells.append(Spell(self.duration_s, self.duration_s, "blind", "no_frames"))
        self._stamp_s, self.duration_s = stamp_s, self.duration_s + gap_s
        if self.spells:
            self.spells[-1].end_s = self.duration_s

    def measure_closest_approaches(self) -> None:
        path = np.array(self.path).reshape(-1, 3)
        for one in self.encounters.values():
            first, last = np.searchsorted(path[:, 0], [one.first_s, one.last_s + _PASSING_S])
            if one.position_m and last - first > 1:
                starts, legs = path[first : last - 1, 1:] - one.position_m, np.diff(path[first:last, 1:], axis=0)
                shares = np.clip(-(starts * legs).sum(1) / ((legs**2).sum(1) + 1e-9), 0, 1)
                one.closest_m = float(np.linalg.norm(starts + shares[:, None] * legs, axis=1).min())


def _number(value: Any) -> float | None:
    return None if value is None or not math.isfinite(value) else float(value)


def summarise(path: Path) -> Summary:
    summary = Summary()
    with path.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    summary.add(json.loads(line))
            except (ValueError, TypeError, KeyError, IndexError, AttributeError) as error:
                problem = f"it has no {error}" if isinstance(error, KeyError) else error
                raise InputError(f"line {number} of {path} is not a line of `thermobs run`: {problem}") from error
    if not summary.frames:
        raise InputError(f"{path} is empty")
    summary.measure_closest_approaches()
    return summary
