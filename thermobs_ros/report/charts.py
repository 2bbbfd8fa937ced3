"""The page's three charts, as SVG with no script."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import numpy as np

from thermobs_ros.report.summary import Encounter, Summary

_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 1000, 64, 20, 10, 40
_PLOT_WIDTH = _WIDTH - _LEFT - _RIGHT
_LEAST_SPELL_WIDTH = 1.5  # a moment of blindness must show in an hour
_DRAWING_ORDER = ("ok", "initialising", "degraded", "blind")


@dataclass
class _Axes:
    across: tuple[float, float]
    up: tuple[float, float]
    height: int

    def x(self, value: float) -> float:
        return _LEFT + _PLOT_WIDTH * (value - self.across[0]) / (self.across[1] - self.across[0])

    def y(self, value: float) -> float:
        return _TOP + self.height * (self.up[1] - value) / (self.up[1] - self.up[0])

    def points(self, pairs: Iterable[tuple[float, float]]) -> str:
        return " ".join(dict.fromkeys(f"{self.x(a):.1f},{self.y(b):.1f}" for a, b in pairs))

    def svg(self, name: str, across_title: str, up_title: str, marks: Iterable[str]) -> str:
        bottom = _TOP + self.height
        parts = [f'<svg id="{name}" viewBox="0 0 {_WIDTH} {bottom + _BOTTOM}" role="img" aria-label="{name} chart">']
        for tick in _ticks(*self.across):
            parts.append(
                f'<path class="grid" d="M{self.x(tick):.1f} {_TOP}V{bottom}"/>'
                f'<text x="{self.x(tick):.1f}" y="{bottom + 16}">{tick:.8g}</text>'
            )
        for tick in _ticks(*self.up) if up_title else ():
            parts.append(
                f'<path class="grid" d="M{_LEFT} {self.y(tick):.1f}h{_PLOT_WIDTH}"/>'
                f'<text class="left" x="{_LEFT - 6}" y="{self.y(tick) + 4:.1f}">{tick:.8g}</text>'
            )
        parts.append(f'<text x="{_LEFT + _PLOT_WIDTH / 2}" y="{bottom + 34}">{across_title}</text>')
        parts.append(f'<text transform="translate(12 {_TOP + self.height / 2}) rotate(-90)">{up_title}</text>')
        return "".join([*parts, *marks, "</svg>"])


def _ticks(low: float, high: float) -> list[float]:
    decade = 10 ** math.floor(math.log10((high - low) / 8))
    step = next(size * decade for size in (1, 2, 5, 10) if (high - low) / (size * decade) <= 9)
    return [index * step for index in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _time_span(summary: Summary) -> tuple[float, float]:
    return 0.0, max(summary.duration_s, 0.1)


def _linked(encounter: Encounter, shape: str) -> str:
    title = f"<title>#{encounter.id}, {encounter.threat}</title>"
    return f'<a href="#o{encounter.id}" class="{encounter.threat}">{title}{shape}</a>'


def status_chart(summary: Summary) -> str:
    axes, marks = _Axes(_time_span(summary), (0, 1), 28), []
    for status in _DRAWING_ORDER:
        for spell in (spell for spell in summary.spells if spell.status == status):
            width = max(axes.x(spell.end_s) - axes.x(spell.start_s), _LEAST_SPELL_WIDTH)
            title = f"{spell.start_s:.1f} to {spell.end_s:.1f} s: {status} {escape(spell.reasons)}"
            marks.append(
                f'<rect class="{status}" x="{axes.x(spell.start_s):.1f}" y="{_TOP}" width="{width:.1f}" height="28">'
                f"<title>{title}</title></rect>"
            )
    return axes.svg("status", "Time (s)", "", marks)


def azimuth_chart(summary: Summary) -> str:
    tracks = [one for one in summary.encounters.values() if one.azimuths]
    if not tracks:
        return "<p>No obstacle has an azimuth: none was seen, or the camera had no calibration.</p>"
    reach_deg = 1.1 * max(5, *(abs(azimuth) for one in tracks for _, azimuth in one.azimuths))
    axes = _Axes(_time_span(summary), (-reach_deg, reach_deg), 300)
    marks = (_linked(one, f'<path class="track" d="M{axes.points(one.azimuths)}h0"/>') for one in tracks)
    return axes.svg("azimuth", "Time (s)", "Azimuth (°, positive right)", marks)


def plan_chart(summary: Summary) -> str:
    if not summary.path:
        return "<p>The run had no odometry, so there are no positions.</p>"
    path = [(x, y) for _, x, y in summary.path]
    placed = [(one, one.position_m) for one in summary.encounters.values() if one.position_m]
    places, height = np.array(path + [position for _, position in placed]), 460
    centre, box = (places.min(0) + places.max(0)) / 2, np.array([_PLOT_WIDTH, height])
    half = box * max(0.55 * (np.ptp(places, axis=0) / box).max(), 0.05)  # the same scale both ways
    axes = _Axes((centre[0] - half[0], centre[0] + half[0]), (centre[1] - half[1], centre[1] + half[1]), height)
    marks = [
        f'<path class="track" d="M{axes.points(path)}"/>',
        f'<text x="{axes.x(path[0][0]):.1f}" y="{axes.y(path[0][1]) - 8:.1f}">start</text>',
    ]
    marks += [_linked(one, f'<circle cx="{axes.x(x):.1f}" cy="{axes.y(y):.1f}" r="5"/>') for one, (x, y) in placed]
    return axes.svg("plan", "Odometry x (m)", "Odometry y (m)", marks)
