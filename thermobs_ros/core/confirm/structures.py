"""Makes one obstacle of a lattice tower, a crane or a turbine, with its true top and width.

An outline costs a sixth of a frame, so few are drawn, and own motion carries them in between.
"""

import math

import numpy as np

from thermobs_ros.core.confirm.carrying import carry
from thermobs_ros.core.confirm.gathering import Gathering
from thermobs_ros.core.confirm.mesh import meshes_in
from thermobs_ros.core.confirm.naming import Name
from thermobs_ros.core.confirm.outline import Outline, outlines_of_mesh
from thermobs_ros.core.confirm.structure import Structure
from thermobs_ros.core.data import Tracks
from thermobs_ros.core.ego.state import Ego, lens_of
from thermobs_ros.core.ego.upright import lean_rad_of
from thermobs_ros.core.geometry.lines import CONTRAST, STRENGTH, clip_to_frame

_TRIALS_IN_A_STILL = 40
_TRIAL_EVERY_S, _PLAIN_FOR_S = 0.5, 2.0  # a line that had no outline is left alone for the second
_SURVEY_EVERY_S = 1.5
_SURVEY_COLUMNS, _STILL_COLUMNS = 400, 1400  # of the finest picture that is searched for meshes
_PROVING_EVIDENCE, _EVEN_EVIDENCE = 9.0, 2.0  # of a mesh: that which needs no verdict, and that which scores 0.5
_VOUCHED_LINES = 3


class Structures:
    """For each frame, call `follow` and then `join`."""

    def __init__(self, is_still: bool) -> None:
        self._trials, self._columns = (_TRIALS_IN_A_STILL, _STILL_COLUMNS) if is_still else (1, _SURVEY_COLUMNS)
        self._trial_s = self._survey_s = -math.inf  # when the next trial is due, and when the last survey was
        self._structures: list[Structure] = []
        self._tried_s: dict[int, float] = {}  # by track
        self._ego: Ego | None = None

    def follow(self, tracks: Tracks) -> dict[int, float]:
        """Gives, with a score, the tracks that need no verdict, as they lie in a plain lattice."""
        before, ego, now_s = self._ego, tracks.ego, tracks.info.time_s
        self._ego = ego
        if before and ego and self._structures:
            carry(self._structures, before, ego, lens_of(tracks.info))
            self._structures = [one for one in self._structures if one.is_alive(now_s)]
        if not (ego and tracks.counts.size):
            return {}
        is_late = any(one.evidence and one.lateness(now_s) >= 1 for one in self._structures)
        if is_late or now_s - self._survey_s >= _SURVEY_EVERY_S:
            self._survey(tracks, lean_rad_of(ego.up))
        scores = {}
        for structure in self._structures:
            if structure.evidence >= _PROVING_EVIDENCE:
                rows = np.flatnonzero(structure.outline.covers(tracks.lines) & ~tracks.is_coasting & tracks.is_standing)
                for key in tracks.ids[rows[np.argsort(-tracks.lines[rows, STRENGTH])[:_VOUCHED_LINES]]].tolist():
                    scores[key] = structure.evidence / (structure.evidence + _EVEN_EVIDENCE)
        return scores

    def _survey(self, tracks: Tracks, lean_rad: float) -> None:
        """Search the whole frame for meshes."""
        now_s = self._survey_s = tracks.info.time_s
        for mesh in meshes_in(tracks.counts, tracks.info.quantum_counts, self._columns):
            for new in outlines_of_mesh(tracks.counts, mesh, tracks.lines[~tracks.is_coasting], lean_rad):
                old = next((one for one in self._structures if one.outline.holds(new) or new.holds(one.outline)), None)
                if old is None:
                    self._structures.append(Structure(new, now_s, mesh.evidence))
                elif old.drawn_s < now_s:
                    old.redraw(new, now_s, mesh.evidence)
        for one in self._structures:
            one.evidence *= one.drawn_s == now_s

    def join(
        self, tracks: Tracks, groups: dict[int, list[int]], lines: np.ndarray, depths: np.ndarray
    ) -> dict[int, Name]:
        """Joins the groups that are one structure, and grows their lines, as in `Gathering`. Gives their names."""
        now_s = tracks.info.time_s
        # A new line may be a leg, and must not get an id of its own first. So it may take the next trial early.
        has_new = any(int(tracks.ids[rows[0]]) not in self._tried_s for rows in groups.values())
        is_trial_due = bool(tracks.counts.size) and now_s >= self._trial_s - has_new * _TRIAL_EVERY_S
        if not (groups and tracks.ego and (self._structures or is_trial_due)):
            return {}
        gathering, lean_rad = Gathering(tracks, groups, lines, depths), lean_rad_of(tracks.ego.up)
        if tracks.counts.size:
            self._renew(gathering, now_s, lean_rad)
        if is_trial_due:
            self._try_new(gathering, now_s, lean_rad)
        self._structures.sort(key=lambda one: (not one.outline.is_lattice, -one.outline.size_px))
        self._structures = [structure for structure in self._structures if gathering.list_as_one(structure)]
        if gathering.wholes:
            clip_to_frame(lines, *tracks.info.size_px)
        return {leader: structure.name for leader, structure in gathering.wholes.items()}

    def _renew(self, gathering: Gathering, now_s: float, lean_rad: float) -> None:
        """Draw again the outline that is most overdue."""
        due = [one for one in self._structures if now_s >= one.retry_s and one.lateness(now_s) >= 1]
        for structure in sorted(due, key=lambda one: -one.lateness(now_s)):
            if parts := gathering.parts_of(structure):
                sign = structure.outline.whole[CONTRAST]  # the gap between two legs is a part too
                seed = min(parts, key=lambda one: gathering.lines[one, CONTRAST] * sign < 0)
                if outline := gathering.outline_round(seed, lean_rad):
                    structure.redraw(outline, now_s)
                else:
                    structure.retry_s = now_s + _TRIAL_EVERY_S
                return

    def _try_new(self, gathering: Gathering, now_s: float, lean_rad: float) -> None:
        """Of the lines in no outline, try the largest that has never been, or else the one that has waited longest."""
        self._trial_s = max(self._trial_s, now_s) + _TRIAL_EVERY_S
        keys = {leader: gathering.key_of(leader) for leader in gathering.free}
        self._tried_s = {key: self._tried_s.get(key, -math.inf) for key in keys.values()}
        untaken, budget = gathering.seen.difference(*map(gathering.parts_of, self._structures)), self._trials
        for leader in sorted(keys, key=lambda one: self._tried_s[keys[one]]):
            if budget and leader in untaken and now_s - self._tried_s[keys[leader]] >= _PLAIN_FOR_S:
                budget, self._tried_s[keys[leader]] = budget - 1, now_s
                if outline := gathering.outline_round(leader, lean_rad):
                    structure = self._structure_for(outline, now_s, gathering.depths[leader])
                    structure.members.add(keys[leader])
                    untaken.difference_update(gathering.parts_of(structure))

    def _structure_for(self, outline: Outline, now_s: float, depth: np.ndarray) -> Structure:
        """A brace slides along the legs, so its depth may be wrong. If it leads to a known outline, it is a part."""
        for one in self._structures:
            if one.outline.is_lattice and one.outline.holds(outline) and outline.holds(one.outline):
                one.redraw(outline, now_s)
                return one
        self._structures.append(Structure(outline, now_s, depth=depth.copy()))
        return self._structures[-1]
