"""Gives each group of pieces the id of its obstacle."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from thermobs_ros.core.geometry.lines import BASE_X, BASE_Y, TOP_X, TOP_Y, WIDTH

_PARTING_S = 0.6  # pieces of a tower come apart for a moment; two obstacles stay apart
_BESIDE_PX, _BESIDE_PER_LENGTH = 4.0, 0.08


@dataclass
class Name:
    """What one track has been listed as."""

    obstacle_id: int = 0
    own_id: int = 0  # the first that it had to itself, which it gets back after passing in front of another
    listed_s: float = -math.inf


class Naming:
    def __init__(self, first_id: int) -> None:
        self._next_id = first_id
        self._tenures: dict[int, int] = {}  # frames for which each id has been listed
        self._listed: dict[int, Sequence[float]] = {}

    def start_frame(self, names: Sequence[Name]) -> None:
        self._tenures = {name.obstacle_id: self._tenures.get(name.obstacle_id, 0) for name in names}
        self._listed = {}

    def id_for(
        self,
        pieces: Sequence[Name],
        line: Sequence[float],
        is_coasting: bool,
        lost: Sequence[tuple[Name, Sequence[float]]],
        now_s: float,
    ) -> int:
        """Call for the best-founded groups first. 0 is for pieces that have only just left an obstacle which is listed.

        `lost` are confirmed tracks that are not listed now. What appears in the place of one is that obstacle again.
        """
        free = [one for one in pieces if one.obstacle_id and one.obstacle_id not in self._listed]
        if len(free) == 1:
            number = free[0].obstacle_id
        elif free:
            number = max(free, key=lambda one: (one.listed_s, self._tenures.get(one.obstacle_id, 0))).obstacle_id
        elif any(
            one.obstacle_id
            and (is_coasting or now_s - one.listed_s < _PARTING_S)
            and _is_beside(line, self._listed[one.obstacle_id])
            for one in pieces
        ):
            return 0
        else:
            known = [one.own_id for one in pieces] + [
                name.obstacle_id for name, place in lost if _is_beside(line, place)
            ]
            number = next((one for one in known if one and one not in self._listed), 0) or self._new_id(pieces)
        for piece in pieces:
            piece.obstacle_id, piece.listed_s = number, now_s
        self._listed[number], self._tenures[number] = line, self._tenures.get(number, 0) + 1
        return number

    def _new_id(self, pieces: Sequence[Name]) -> int:
        for piece in pieces:
            piece.own_id = self._next_id
        self._next_id += 1
        return self._next_id - 1


def _is_beside(a: Sequence[float], b: Sequence[float]) -> bool:
    run_x, run_y = b[BASE_X] - b[TOP_X], b[BASE_Y] - b[TOP_Y]
    off_x, off_y = (a[TOP_X] + a[BASE_X]) / 2 - b[TOP_X], (a[TOP_Y] + a[BASE_Y]) / 2 - b[TOP_Y]
    length_px = math.hypot(run_x, run_y) + 1
    reach_px = _BESIDE_PX + max(a[WIDTH], b[WIDTH]) + _BESIDE_PER_LENGTH * length_px
    is_level = -1 < (off_x * run_x + off_y * run_y) / length_px**2 < 2
    return is_level and abs(off_x * run_y - off_y * run_x) / length_px < reach_px
