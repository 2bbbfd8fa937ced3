"""`thermobs simulate`."""

import json
import shutil
from argparse import Namespace
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from thermobs_ros.cli.options import check_range, size_from
from thermobs_ros.core.decode import to_counts
from thermobs_ros.core.errors import InputError
from thermobs_ros.io.atomic import refuse_overwriting, replacing
from thermobs_ros.io.images import read_image
from thermobs_ros.sim.flight import Flight, Mast, Truth, fly
from thermobs_ros.sim.shapes import OBSTACLES
from thermobs_ros.sim.textures import ground_from

_FLIGHT_LIMITS = {"frames": (1, 1_000_000), "fps": (0.1, 1000), "speed_m_s": (0, 400), "altitude_m": (1, 5000), "bank_deg": (-90, 90), "hfov_deg": (1, 170), "seed": (0, 2**32)}
_MAST_LIMITS = {"azimuth_deg": (-180, 180), "range_m": (10, 50_000), "height_m": (1, 1000), "width_m": (0.01, 100), "contrast_k": (-80, 80)}


def main(options: Namespace) -> None:
    if options.out.suffix != ".npy":
        raise InputError("--out must end in .npy")
    flight, truth_path = _flight(options), options.out.with_suffix(".truth.jsonl")
    refuse_overwriting([options.ground], [options.out, truth_path])
    write_flight(flight, options.out, truth_path, ground_from(to_counts(read_image(options.ground))) if options.ground else None)
    print(f"{flight.frames} frames in {options.out} (--hfov {flight.hfov_deg:g} --fps {flight.fps:g}); truth in {truth_path}")


def write_flight(flight: Flight, frames_path: Path, truth_path: Path, ground: np.ndarray | None = None) -> None:
    shape = (flight.frames, *flight.size_px[::-1])
    with replacing(frames_path) as frames_scratch, replacing(truth_path) as truth_scratch:
        if 2 * np.prod(shape) > shutil.disk_usage(frames_scratch.parent).free:
            raise InputError(f"the flight needs {2e-9 * np.prod(shape):.1f} GB, which is more than is free")
        with frames_scratch.open("wb") as frames, truth_scratch.open("w") as truths:
            np.lib.format.write_array_header_1_0(frames, {"descr": "<u2", "fortran_order": False, "shape": shape})
            for index, (counts, truth) in enumerate(tqdm(fly(flight, ground), "simulating", flight.frames, False, disable=None)):
                frames.write(counts.astype("<u2").data)
                truths.write(json.dumps({"frame": index, "stamp": index / flight.fps, "obstacles": [*map(_record, truth)]}) + "\n")


def _record(truth: Truth) -> dict[str, object]:
    record = asdict(truth)
    return record.pop("label") | record


def _flight(options: Namespace) -> Flight:
    given = {name: getattr(options, name) for name in _FLIGHT_LIMITS if getattr(options, name) is not None}
    for name, value in given.items():
        check_range(name, value, *_FLIGHT_LIMITS[name])
    flight = Flight(**given)
    if options.mast or options.clear:
        flight = replace(flight, masts=tuple(map(_mast, options.mast or ())))
    return replace(flight, size_px=size_from(options.size)) if options.size else flight


def _mast(text: str) -> Mast:
    parts = [part.strip() for part in text.split(",")]
    try:
        if not 2 <= len(parts) <= len(fields(Mast)):
            raise ValueError
        numbers = dict(zip(_MAST_LIMITS, map(float, parts[: len(_MAST_LIMITS)]), strict=False))
    except ValueError:
        raise InputError(f"--mast takes AZ,RANGE[,HEIGHT,WIDTH,KELVIN,KIND], not '{text}'") from None
    for name, value in numbers.items():
        check_range(name, value, *_MAST_LIMITS[name])
    kind = parts[-1] if len(parts) > len(numbers) else Mast.kind
    if kind not in OBSTACLES:
        raise InputError(f"a mast's kind is one of {', '.join(OBSTACLES)}, not '{kind}'")
    return Mast(**numbers, kind=kind)
