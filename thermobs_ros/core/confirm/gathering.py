"""One frame's groups of confirmed lines, as structures take them for their parts."""

import numpy as np

from thermobs_ros.core.arrays import norm
from thermobs_ros.core.confirm.merging import are_apart
from thermobs_ros.core.confirm.outline import Outline, outline_of
from thermobs_ros.core.confirm.portal import shares_footing, span_both
from thermobs_ros.core.confirm.structure import Structure
from thermobs_ros.core.data import Tracks
from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TOP_X, TOP_Y, WIDTH
from thermobs_ros.core.kernel import inner_kernel, kernel

_LEAST_LENGTH = 0.7  # of a line; a shorter outline is only that of a piece of it
_LOOSE_DEPTH = 0.15  # the members of a structure hide each other, so their depths are worse than they claim


class Gathering:
    """`groups` are rows of the tracks, by their leader's index in `lines` and `depths`. All three change in place."""

    def __init__(self, tracks: Tracks, groups: dict[int, list[int]], lines: np.ndarray, depths: np.ndarray) -> None:
        self.lines, self.depths, self._tracks, self._groups = lines, depths, tracks, groups
        self._keys, is_seen, sizes = tracks.ids.tolist(), (~tracks.is_coasting).tolist(), _sizes(lines).tolist()
        self.seen = {leader for leader, rows in groups.items() for row in rows if is_seen[row]}
        self.free = sorted(groups, key=lambda one: sizes[one] if one in self.seen else -1 / sizes[one], reverse=True)
        self.wholes: dict[int, Structure] = {}  # by leader

    def key_of(self, leader: int) -> int:
        return self._keys[self._groups[leader][0]]

    def outline_round(self, leader: int, lean_rad: float) -> Outline | None:
        if leader not in self.seen:
            return None
        tracks, is_seen, is_listed = self._tracks, ~self._tracks.is_coasting, np.zeros(len(self._keys), bool)
        is_listed[[row for rows in self._groups.values() for row in rows]] = True
        return outline_of(tracks.counts, self.lines[leader], tracks.lines[is_seen], is_listed[is_seen], lean_rad)

    def parts_of(self, structure: Structure) -> list[int]:
        """The leaders, largest first."""
        is_covered, parts = structure.outline.covers(self.lines).tolist(), []
        whole = structure.outline.whole
        for leader in self.free:
            if is_covered[leader]:
                if self._is_as_far(structure, leader):
                    parts.append(leader)
            elif shares_footing(whole, structure.depth, self.lines[leader], self.depths[leader]):
                parts.append(leader)
            elif leader not in self.seen and self.key_of(leader) in structure.members:
                parts.append(leader)  # it has only drifted, as its depth was poor
        return parts

    def _is_as_far(self, structure: Structure, leader: int) -> bool:
        """What is seen through a lattice is no further hazard, so it may pass for a part."""
        inverse, sigma = structure.depth.tolist()
        is_through = self.depths[leader, 0] < inverse or self.key_of(leader) in structure.members
        if structure.evidence or (structure.outline.is_lattice and is_through):
            return True
        return not are_apart(np.array([inverse, sigma + _LOOSE_DEPTH * abs(inverse)]), self.depths[leader])

    def list_as_one(self, structure: Structure) -> bool:
        """Make one group of its free parts. False if it is only a part of a structure that is listed already."""
        parts, outline, host = self.parts_of(structure), structure.outline, None
        for leader, other in self.wholes.items():
            if other.outline.holds(outline) and not are_apart(structure.depth, other.depth):
                host = leader
        if not parts:
            return host is None
        if host is not None:
            self._join(host, parts, structure)
        elif (mate := self._mate_of(structure)) is not None:
            self._list_with(mate, parts, structure)
        else:
            self._list_alone(parts, structure)
        return host is None

    def _list_alone(self, parts: list[int], structure: Structure) -> None:
        self._join(leader := parts[0], parts, structure)
        self.wholes[leader] = structure
        best = min(parts, key=lambda one: (are_apart(structure.depth, self.depths[one]), self.depths[one, 1]))
        structure.depth = self.depths[leader] = self.depths[best].copy()
        _take_outline(self.lines[leader], structure.outline.whole, structure.outline.is_lattice)

    def _list_with(self, mate: int, parts: list[int], structure: Structure) -> None:
        """If their depths are at odds, the nearer is the safer."""
        self._join(mate, parts, structure)
        structure.depth = self.depths[parts[0]].copy()
        if are_apart(structure.depth, self.depths[mate]):
            self.depths[mate] = max(structure.depth, self.depths[mate], key=lambda depth: depth[0])
        span_both(self.lines[mate], structure.outline.whole, structure.outline.summit_px)

    def _mate_of(self, structure: Structure) -> int | None:
        """The leader of a listed structure that is the other leg of the same portal."""
        for leader, other in self.wholes.items():
            if other.outline.is_stayed_to(structure.outline) or structure.outline.is_stayed_to(other.outline):
                return leader
        return None

    def _join(self, leader: int, parts: list[int], structure: Structure) -> None:
        self.free = [one for one in self.free if one not in parts]
        structure.members = {self._keys[row] for part in parts for row in self._groups[part]}
        for part in parts:
            if part != leader:
                self._groups[leader] += self._groups.pop(part)


@inner_kernel
def _take_outline(line: np.ndarray, whole: np.ndarray, is_lattice: bool) -> None:
    """In place. The outline of only a piece of the line is drawn out along its own axis, to the line's ends."""
    top, first, last = complex(whole[TOP_X], whole[TOP_Y]), 0.0, 1.0
    down = complex(whole[BASE_X], whole[BASE_Y]) - top
    if not is_lattice and abs(down) < _LEAST_LENGTH * _length_px(line):
        first = min(((complex(line[TOP_X], line[TOP_Y]) - top) / down).real, first)
        last = max(((complex(line[BASE_X], line[BASE_Y]) - top) / down).real, last)
    top, base = top + first * down, top + last * down
    line[TOP_X], line[TOP_Y], line[BASE_X], line[BASE_Y] = top.real, top.imag, base.real, base.imag
    line[WIDTH] = whole[WIDTH]


@inner_kernel
def _length_px(line: np.ndarray) -> float:
    return norm(line[TOP_X] - line[BASE_X], line[TOP_Y] - line[BASE_Y])


@kernel
def _sizes(lines: np.ndarray) -> np.ndarray:
    return np.array([(_length_px(line) + 1) * np.sqrt(line[WIDTH] + 1) for line in lines])
