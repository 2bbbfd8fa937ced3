"""Which stretches of which curves look like wires."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thermobs_ros.core.kernel import kernel
from thermobs_ros.core.networks import Network
from thermobs_ros.core.wires.curves import Curve, Effort
from thermobs_ros.core.wires.polylines import offsets_from, resampled
from thermobs_ros.core.wires.rows import POINTS
from thermobs_ros.core.wires.strips import WINDOW_STEPS, window_starts, windows_of
from thermobs_ros.core.wires.trace import STEP_PX

_WORTH_READING = 0.25  # the best step of the first window
_CONVINCING = 2.0  # log-odds, for a line as long as the picture
_FEWEST_STEPS = 6
_SAME_PX, _SAME_SHARE = 1.5, 0.7


@dataclass(frozen=True)
class Sighting:
    curve: Curve
    pixels: np.ndarray  # (POINTS, 2), of the stretch that looks like a wire
    length_px: float
    score: float


def judge(curves: Sequence[Curve], network: Network, effort: Effort, lean_rad: float, least: float) -> list[Sighting]:
    """Stretches that score `least` or more, best first. `curves` come in the order in which to judge them."""
    curves = curves[: effort.most_curves]
    scores = _step_scores(
        curves, network, lean_rad, 1 if effort.most_wires < effort.most_curves else effort.most_windows
    )
    chosen = [(curve, own) for curve, own in zip(curves, scores, strict=True) if own.max() > min(_WORTH_READING, least)]
    if effort.most_wires < effort.most_curves:
        best = sorted(chosen, key=lambda pair: -pair[1].mean() * pair[0].strength)[: effort.most_wires]
        long = [curve for curve, _ in best if len(curve.points) > 1.5 * WINDOW_STEPS]
        chosen = [pair for pair in best if len(pair[0].points) <= 1.5 * WINDOW_STEPS]
        chosen += zip(long, _step_scores(long, network, lean_rad, effort.most_windows), strict=True)
    sightings = [one for curve, own in chosen for one in _stretches(curve, own, least, effort.longest_gap_steps)]
    return _without_repeats(sorted(sightings, key=lambda one: -one.score * one.length_px))


def _step_scores(curves: Sequence[Curve], network: Network, lean_rad: float, most_windows: int) -> list[np.ndarray]:
    if not curves:
        return []
    starts = [window_starts(len(curve.points), most_windows) for curve in curves]
    windows = [windows_of(curve, own, lean_rad) for curve, own in zip(curves, starts, strict=True)]
    answers, scores, done = network(np.concatenate(windows)), [], 0
    for curve, own in zip(curves, starts, strict=True):
        count, answer = len(curve.points), answers[done : done + len(own)]
        scores.append(_spread(answer, own, count))
        done += len(own)
    return scores


@kernel
def _spread(answers: np.ndarray, starts: np.ndarray, count: int) -> np.ndarray:
    """Each step's score. One that no window covers has the mean of those that one does."""
    sums, reads = np.zeros(count), np.zeros(count)
    for window in range(len(starts)):
        for step in range(min(count, WINDOW_STEPS)):
            sums[starts[window] + step] += answers[window, step]
            reads[starts[window] + step] += 1
    mean = sums.sum() / reads.sum()
    for step in range(count):
        sums[step] = sums[step] / reads[step] if reads[step] else mean
    return sums


def convincing(sightings: Sequence[Sighting], size_px: tuple[int, int]) -> bool:
    """With no second frame, only a long and sure line shows that a picture has wires at all. They come in company."""
    return any(
        math.log(one.score / max(1 - one.score, 1e-5)) * math.sqrt(min(one.length_px / max(size_px), 1)) >= _CONVINCING
        for one in sightings
        if one.score > 0
    )


def _stretches(curve: Curve, scores: np.ndarray, least: float, longest_gap: int) -> list[Sighting]:
    return [
        Sighting(
            curve,
            curve.in_pixels(resampled(curve.points[first : last + 1], POINTS)),
            float(last - first) * STEP_PX * curve.scale,
            score,
        )
        for first, last, score in _runs(scores, least, longest_gap)
    ]


@kernel
def _runs(scores: np.ndarray, least: float, longest_gap: int) -> list[tuple[int, int, float]]:
    """The first and last step of each long run of hits, and their mean score."""
    runs = []
    first, last, hits, total = 0, 0, 0, 0.0
    for step in range(len(scores) + 1):
        if step == len(scores) or step - last > longest_gap + 1:
            if hits >= _FEWEST_STEPS:
                runs.append((first, last, total / hits))
            hits, total = 0, 0.0
        if step < len(scores) and scores[step] >= least:
            first, last, hits, total = first if hits else step, step, hits + 1, total + scores[step]
    return runs


def _without_repeats(sightings: list[Sighting]) -> list[Sighting]:
    """Two levels may both find one wire."""
    kept: list[Sighting] = []
    for one in sightings:
        is_covered = np.zeros(POINTS, bool)
        for other in kept:
            offsets, places = offsets_from(other.pixels, one.pixels)
            reach_px = _SAME_PX * max(one.curve.scale, other.curve.scale)
            is_covered |= (np.abs(offsets) < reach_px) & (np.abs(2 * places / (POINTS - 1) - 1) < 1.05)
        if is_covered.mean() < _SAME_SHARE:
            kept.append(one)
    return kept
