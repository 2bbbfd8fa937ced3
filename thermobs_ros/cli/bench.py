"""`thermobs bench`."""

from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from thermobs_ros.cli.options import check_range, size_from
from thermobs_ros.core.decode import quantum_of, to_counts
from thermobs_ros.core.errors import InputError
from thermobs_ros.evaluate.timing import TimedPeer, TimedPipeline
from thermobs_ros.io.config import load_config
from thermobs_ros.io.sources import open_recording
from thermobs_ros.sim.flight import Flight, fly

_TURN_FRAMES = 15  # contenders take turns, so that a change in the machine's load falls on them all


def main(options: Namespace) -> None:
    check_range("frames", options.frames, 1, 100_000)
    size_px = size_from(options.size)
    cv2.setNumThreads(1)
    frames = (
        _recorded(options.input, size_px)
        if options.input
        else (counts for counts, _ in fly(Flight(size_px=size_px, frames=options.frames)))
    )
    frames = iter(tqdm(islice(frames, options.frames), total=options.frames, unit="frame", disable=None, leave=False))
    contenders: dict[str, TimedPipeline | TimedPeer] = {
        "configured" if options.config else "default": TimedPipeline(load_config(options.config)),
        "paper.yaml": TimedPipeline(load_config("paper")),
    }
    if options.peer:
        contenders[options.peer.name] = TimedPeer(options.peer)
    count = 0
    while turn := list(islice(frames, _TURN_FRAMES)):
        count += len(turn)
        for contender in contenders.values():
            for pixels in turn:
                contender.step(pixels)
    if not count:
        raise InputError(f"{options.input} holds no frames")
    print(
        f"CPU ms per frame on one thread: {count} frames of {options.input or 'a simulated flight'} at {options.size}\n"
    )
    _print_table({name: contender.stage_ms for name, contender in contenders.items()})


def _recorded(path: Path, size_px: tuple[int, int]) -> Iterator[np.ndarray]:
    for shot in open_recording(path).shots:
        if isinstance(shot.pixels, InputError):
            raise shot.pixels
        counts = to_counts(shot.pixels)
        yield cv2.resize(counts // int(quantum_of(counts)), size_px, interpolation=cv2.INTER_CUBIC)


def _print_table(timings: dict[str, dict[str, list[float]]]) -> None:
    totals_ms = [np.sum(list(stages.values()), axis=0) for stages in timings.values()]
    rows = {
        stage: [np.mean(stages.get(stage, np.nan)) for stages in timings.values()]
        for stage in next(iter(timings.values()))
    }
    rows["total"] = [total.mean() for total in totals_ms]
    rows["worst frame"] = [total.max() for total in totals_ms]
    rows["ratio"] = [total.mean() / totals_ms[0].mean() for total in totals_ms]
    print(f"{'':16}" + "".join(f"{name:>16}" for name in timings))
    for name, values in rows.items():
        print(f"{name:16}" + "".join(f"{'' if np.isnan(value) else f'{value:.2f}':>16}" for value in values))
