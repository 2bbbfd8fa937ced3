"""Every parameter, declared once. YAML validation, ROS declarations and the reference derive from here."""

import difflib
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields
from typing import Any

from thermobs_ros.core.errors import InputError


def _number(default: float, low: float, high: float, text: str, fixed: bool = False) -> Any:
    return field(default=default, metadata={"range": (low, high), "text": text, "fixed": fixed})


def _choice(choices: tuple[str, ...], text: str, fixed: bool = False) -> Any:
    return field(default=choices[0], metadata={"choices": choices, "text": text, "fixed": fixed})


def _free(default: bool | str, text: str, fixed: bool = False) -> Any:
    return field(default=default, metadata={"text": text, "fixed": fixed})


@dataclass
class IngestParams:
    frozen_after_s: float = _number(0.15, 0.0, 10.0, "A picture that repeats for longer than this is frozen.")
    saturated_fraction: float = _number(0.9, 0.1, 1.0, "Share of pixels at full scale that blinds the camera.")
    lost_fraction: float = _number(0.1, 0.0, 1.0, "Share of recent frames that may be lost before it is reported.")


@dataclass
class PreprocessParams:
    dead_pixels: str = _choice(
        ("isolated", "median", "none"), "Repair pixels unlike all eight neighbours, or unlike their 3x3 median."
    )
    median_counts: int = _number(50, 0, 65535, "With `median`: the deviation that marks a dead pixel.")
    destripe: bool = _free(True, "Estimate and remove column stripes.")
    bilateral: bool = _free(False, "Apply a 5x5 bilateral filter.")
    bilateral_sigma_px: float = _number(2.0, 0.1, 10.0, "Spatial sigma of the bilateral filter.")
    bilateral_sigma_counts: float = _number(20.0, 0.1, 10000.0, "Intensity sigma of the bilateral filter.")


@dataclass
class CandidateParams:
    method: str = _choice(("ridge", "big_small"), "Centre against both flanks, or the paper's above against below.")
    budget: int = _number(128, 1, 1000, "Most candidates kept from one frame.")
    min_strength: float = _number(4.4, 1.0, 50.0, "With `ridge`: least evidence along a line, in units of local noise.")
    min_length_px: float = _number(14.0, 8.0, 1000.0, "With `ridge`: shortest line kept.")
    step_counts: int = _number(1, 0, 65535, "With `big_small`: least step between above and below.")
    min_edge_pixels: int = _number(10, 1, 120, "With `big_small`: least edge pixels in a 20x6 window.")
    patches_every_n_frames: int = _number(5, 1, 100, "Patches go to the classifier on every Nth fresh frame.")
    patches_every_s: float = _number(0.18, 0.01, 100.0, "A slow camera sends patches sooner, after this long.")
    flow_image_columns: int = _number(256, 64, 4096, "The image for optical flow is halved until it is this narrow.")


@dataclass
class ClassifierParams:
    model_dir: str = _free("", "Folder written by `thermobs train`. Empty means the shipped model.", fixed=True)
    backend: str = _choice(
        ("auto", "tensorrt", "cuda", "cpu"), "What runs ResNet50. Only `auto` falls back.", fixed=True
    )
    threads: int = _number(1, 1, 64, "CPU threads for the networks.", fixed=True)
    gammas: str = _choice(("stacked", "best_of_three"), "The three gammas as one input, or as three passes.")
    gate_score: float = _number(0.2, 0.0, 1.0, "The gate drops patches under this score. 0 turns it off.")
    min_score: float = _number(0.75, 0.0, 1.0, "Score that makes a verdict a hit.")
    gate_weight: float = _number(0.4, 0.0, 1.0, "The gate's share in the score. ResNet50 has the rest.")
    strength_weight: float = _number(2.0, 0.0, 10.0, "How far a line's strength sways its score. 0 leaves it alone.")
    schedule: str = _choice(("by_need", "all"), "Judge only tracks that need a verdict, or every candidate.")
    patches_per_round: int = _number(
        3, 1, 1000, "With `by_need`: ResNet50 patches spent on clutter a round, on average."
    )
    burst_patches: int = _number(24, 1, 1000, "With `by_need`: most ResNet50 patches in one round.")


@dataclass
class TrackerParams:
    flow: str = _choice(("sparse", "farneback"), "Camera motion from sparse flow, or the paper's dense flow.")
    association: str = _choice(("sideways", "iou"), "Sideways distance with vertical overlap, or plain box IoU.")
    sideways_gate_px: float = _number(5.0, 0.5, 200.0, "Furthest that a candidate may lie beside its track.")
    vertical_gate_px: float = _number(60.0, 1.0, 1000.0, "With `iou`: furthest above or below its track.")
    max_tracks: int = _number(1000, 1, 10000, "Most tracks kept.")
    coast_s: float = _number(0.5, 0.0, 10.0, "How long a track outlives its last candidate while frames are usable.")
    blind_coast_s: float = _number(2.0, 0.0, 10.0, "How long tracks are held while the camera is blind.")


@dataclass
class TemporalParams:
    hits: int = _number(4, 1, 64, "Hits within the window that confirm a track.")
    hold_hits: int = _number(2, 1, 64, "Hits within the window that keep a track confirmed.")
    window: int = _number(8, 1, 64, "Verdicts remembered for each track.")
    count_predictions: bool = _free(False, "Repeat the last verdict on every frame, as the paper does.")
    suppression_px: float = _number(0.0, 0.0, 1000.0, "Merge obstacles this close. 0 merges only pieces of one line.")
    classifier_timeout_s: float = _number(1.0, 0.1, 60.0, "Silence after which the classifier counts as lost.")


@dataclass
class FusionParams:
    gate_deg: float = _number(0.5, 0.0, 45.0, "Sightings this close are one obstacle.")
    merge_within_camera: bool = _free(False, "Apply the gate within one camera too, as the paper does.")
    max_azimuth_deg: float = _number(180.0, 0.0, 180.0, "Obstacles further left or right are left out.")
    min_elevation_deg: float = _number(-90.0, -90.0, 90.0, "Obstacles lower than this are left out.")
    max_elevation_deg: float = _number(90.0, -90.0, 90.0, "Obstacles higher than this are left out.")
    margin_px: float = _number(0.0, 0.0, 200.0, "Obstacles centred this near the frame's edge are left out.")
    silence_s: float = _number(0.15, 0.02, 10.0, "A camera that is silent for this long is blind.")


@dataclass
class ThreatParams:
    warning_s: float = _number(12.0, 1.0, 120.0, "Time to contact that raises a warning.")
    corridor_m: float = _number(30.0, 1.0, 1000.0, "Passing closer than this to the side raises a warning.")
    clearance_m: float = _number(15.0, 0.0, 1000.0, "Passing less than this over the top raises a warning.")
    path_deg: float = _number(5.0, 0.5, 90.0, "With no range: an obstacle this near the flight path is on it.")
    hold_s: float = _number(3.0, 0.0, 60.0, "A level is held for this long after its cause has gone.")


@dataclass
class LandingZoneParams:
    enabled: bool = _free(False, "Look for people and vehicles too, as `landing_zone:=true` does.", fixed=True)
    model_dir: str = _free(
        "", "Folder written by `thermobs train --landing-zone`. Empty means the shipped models.", fixed=True
    )
    every_n_frames: int = _number(3, 1, 100, "The branch looks at every Nth fresh frame.")
    every_s: float = _number(0.1, 0.01, 100.0, "With a slow camera it looks sooner, after this long.")
    motion: bool = _free(True, "Take proposals from background subtraction too.")
    min_score: float = _number(0.4, 0.0, 1.0, "Score that makes a sighting a hit.")
    hits: int = _number(5, 1, 8, "Hits within the last eight looks that confirm a track.", fixed=True)
    most_objects: int = _number(100, 1, 250, "Most objects reported in one camera's video. People come first.")

    def look_period_s(self, frame_period_s: float) -> float:
        return max(min(self.every_n_frames * frame_period_s, self.every_s), frame_period_s)


@dataclass
class Config:
    ingest: IngestParams = field(default_factory=IngestParams)
    preprocess: PreprocessParams = field(default_factory=PreprocessParams)
    candidates: CandidateParams = field(default_factory=CandidateParams)
    classifier: ClassifierParams = field(default_factory=ClassifierParams)
    tracker: TrackerParams = field(default_factory=TrackerParams)
    temporal_filter: TemporalParams = field(default_factory=TemporalParams)
    fusion: FusionParams = field(default_factory=FusionParams)
    threat: ThreatParams = field(default_factory=ThreatParams)
    landing_zone: LandingZoneParams = field(default_factory=LandingZoneParams)

    def declarations(self) -> dict[str, Field[Any]]:
        """Each parameter under its full name, such as `candidates.budget`."""
        return {f"{part.name}.{one.name}": one for part in fields(self) for one in fields(getattr(self, part.name))}

    def get(self, name: str) -> Any:
        section, key = name.split(".")
        return getattr(getattr(self, section), key)

    def update(self, values: Mapping[str, object]) -> None:
        """Set parameters by full name: all of them or, with an InputError, none."""
        declared = self.declarations()
        # A section that can be switched takes `true` in place of its settings.
        values = {f"{name}.enabled" if f"{name}.enabled" in declared else name: one for name, one in values.items()}
        refuse_unknown(values, declared)
        checked = {name: _checked(name, declared[name], value) for name, value in values.items()}
        hits, window = (
            checked.get(name, self.get(name)) for name in ("temporal_filter.hits", "temporal_filter.window")
        )
        if hits > window:
            raise InputError(f"temporal_filter.hits ({hits}) cannot exceed temporal_filter.window ({window})")
        for name, value in checked.items():
            section, key = name.split(".")
            setattr(getattr(self, section), key, value)


def refuse_unknown(names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"unknown setting '{name}'{nearest_hint(name, known)}")


def nearest_hint(name: str, known: Iterable[str]) -> str:
    return "".join(f"; did you mean '{match}'?" for match in difflib.get_close_matches(name, list(known), 1, 0.4))


def _checked(name: str, declared: Field[Any], value: Any) -> Any:
    kind: Any = type(declared.default)
    if "range" in declared.metadata:
        low, high = declared.metadata["range"]
        with suppress(ValueError):
            value = float(value) if isinstance(value, str) else value
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if not (is_number and low <= value <= high and kind(value) == value):
            wanted = "a whole number" if kind is int else "a number"
            raise InputError(f"{name} must be {wanted} from {low} to {high}, not {value!r}")
        return kind(value)
    choices = declared.metadata.get("choices")
    value = str(value).lower() if choices else value
    if choices and value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {'true or false' if kind is bool else 'text'}, not {value!r}")
    return value
