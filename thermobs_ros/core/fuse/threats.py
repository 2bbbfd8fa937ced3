"""Gives each fused obstacle its time to contact and threat level, measured from the direction of travel."""

import math
from dataclasses import dataclass, field

from thermobs_ros.core.fuse.corridor import could_be_inside, threat_at
from thermobs_ros.core.fuse.obstacle import WIDEST_RANGE_DOUBT, Obstacle, Threat
from thermobs_ros.core.fuse.params import ThreatParams
from thermobs_ros.core.fuse.path import FlightPath

_FORGET_S = 5.0
_TIMED_DOUBT = 0.22
_USABLE_DOUBT = 0.4  # a range too vague to publish can still raise a warning


class ThreatHold:
    """A level stays for a while after it was last due."""

    def __init__(self) -> None:
        self._until_s: dict[Threat, float] = {}

    def step(self, threat: Threat, now_s: float, hold_s: float) -> Threat:
        self._until_s[threat] = now_s + hold_s
        for level, until_s in self._until_s.items():
            if level > threat and until_s >= now_s:
                threat = level
        return threat


@dataclass
class _State:
    seen_s: float
    hold: ThreatHold = field(default_factory=ThreatHold)
    passed_s: float = -math.inf  # when the last warning expected the obstacle to be passed


class ThreatAssessor:
    def __init__(self, params: ThreatParams) -> None:
        self._params = params
        self.reset()

    def reset(self) -> None:
        self._states: dict[int, _State] = {}

    def step(self, obstacles: list[Obstacle]) -> list[Obstacle]:
        assessed = []
        for obstacle in obstacles:
            now_s, path = obstacle.view.stamp_s, obstacle.view.path
            if path is None or (obstacle.may_move and math.isnan(obstacle.range_m)):  # it stays a caution
                assessed.append(obstacle)
                continue
            state = self._states.get(obstacle.id)
            if state is None or abs(now_s - state.seen_s) > _FORGET_S:
                state = self._states[obstacle.id] = _State(now_s)
            time_s, threat = self._judged(obstacle, path, state)
            state.seen_s, held = now_s, state.hold.step(threat, now_s, self._params.hold_s)
            assessed.append(obstacle._replace(time_to_contact_s=time_s, threat=held))
        if obstacles:
            self._states = {key: state for key, state in self._states.items() if abs(now_s - state.seen_s) <= _FORGET_S}
        return assessed

    def _judged(self, obstacle: Obstacle, path: FlightPath, state: _State) -> tuple[float, Threat]:
        view, params = obstacle.view, self._params
        doubt = view.inverse_sigma / view.inverse_range if view.inverse_range > 0 else math.inf
        if math.isnan(obstacle.azimuth_rad):
            is_timed = doubt < _TIMED_DOUBT and path.speed > 0
            return 1 / (view.inverse_range * path.speed) if is_timed else math.nan, Threat.CAUTION
        direction = path.axes.dot(view.ends[0]).tolist()
        time_s, threat = math.nan, Threat.NONE
        if doubt < _USABLE_DOUBT:
            motion, metres = path.in_metres(params)
            range_m = metres / view.inverse_range
            time_s, threat = threat_at(
                [range_m * part for part in direction], doubt * range_m, motion, view.is_top_cut, params
            )
        if threat == Threat.WARNING:
            state.passed_s = view.stamp_s + time_s
        elif could_be_inside(
            direction, max(view.inverse_range, 0) + 2 * view.inverse_sigma, path, view.is_top_cut, params
        ):
            # Only a measure that clears it ends a warning. The loss of its range does not.
            is_pending = doubt >= WIDEST_RANGE_DOUBT and view.stamp_s < state.passed_s
            threat = Threat.WARNING if is_pending else Threat.CAUTION
        return time_s if doubt < (WIDEST_RANGE_DOUBT if path.is_metric else _TIMED_DOUBT) else math.nan, threat
