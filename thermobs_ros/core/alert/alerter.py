"""Chooses the one most urgent hazard, seen or remembered, and keeps to it."""

import math
from collections.abc import Callable, Sequence

from thermobs_ros.core.alert.alert import Alert
from thermobs_ros.core.alert.notices import Notices
from thermobs_ros.core.alert.params import AlertParams
from thermobs_ros.core.alert.words import Words
from thermobs_ros.core.fuse.obstacle import Obstacle, Threat
from thermobs_ros.core.fuse.params import ThreatParams
from thermobs_ros.core.fuse.report import Report
from thermobs_ros.core.map.landmark import Landmark, Remembered

Hazard = Obstacle | Remembered

_CAUTION_AFTER_S = 0.5  # a warning never waits
_WORDS_EVERY_S = 1.0
_ANNOUNCE_AGAIN_S = 5.0  # a hazard that comes back sooner is not news
_NEWS_EVERY_S = 3.0  # about as long as the words take to say
_DWELL_S = 2.0  # that a hazard stays, unless a higher level comes
_SOONER_SHARE = 0.85  # another hazard of the same level takes over once it is this much sooner, or nearer
_SAME_PLACE_M = 50.0  # as the conductors of one span are
_SAME_BEARING_RAD = math.radians(15)


class Alerter:
    def __init__(self, params: AlertParams, threat: ThreatParams, landmark: Callable[[int], Landmark | None]) -> None:
        self._params, self._threat_params, self._landmark = params, threat, landmark
        self._notices, self._serial = Notices(params), 0
        self._hazard: Hazard | None = None
        self._announced: dict[int, tuple[Threat, float]] = {}
        self._level, self._words = Threat.NONE, Words()
        self._held_until_s = self._worded_s = self._quiet_s = self._chosen_s = self._news_s = -math.inf

    def step(self, report: Report, now_s: float) -> Alert:
        listed: list[Hazard] = [*report.obstacles, *report.remembered]
        hazards = [one for one in listed if one.threat or (self._hazard and one.id == self._hazard.id)]
        self._choose(hazards, now_s)
        if self._hazard and now_s - self._worded_s >= _WORDS_EVERY_S:
            one, self._worded_s = self._hazard, now_s
            climb_m = self._climb_m(one, hazards, report) if self._level == Threat.WARNING else math.nan
            self._words = self._words.updated(one.kind, one.azimuth_rad, _range_soon_m(one), climb_m)
        notice = self._notices.step(report.status, report.reasons, now_s)
        if self._hazard:
            return Alert(self._level, self._hazard.id, str(self._words), notice, self._serial)
        return Alert(Threat.CAUTION if notice else Threat.NONE, None, "", notice, self._serial)

    def _choose(self, hazards: Sequence[Hazard], now_s: float) -> None:
        level = max([one.threat for one in hazards], default=Threat.NONE)
        best = min([one for one in hazards if one.threat == level], key=_urgency) if level else None
        current = self._hazard and next((one for one in hazards if one.id == self._hazard.id), None)
        self._hazard = current or self._hazard
        if best is None:
            self._quiet_s = now_s
        if best and current and current.threat == best.threat:
            best = best if now_s - self._chosen_s >= _DWELL_S and _is_far_sooner(best, current) else current
        is_passed = current and abs(current.azimuth_rad) > math.pi / 2
        if level < self._level and now_s < self._held_until_s and not is_passed:
            return
        if level == Threat.CAUTION and not self._level and now_s - self._quiet_s < _CAUTION_AFTER_S:
            return
        is_another = best is not None and not (self._hazard and _is_same_hazard(best, self._hazard))
        if is_another:
            self._words, self._chosen_s = Words(), now_s
        if is_another or level != self._level:
            self._worded_s = -math.inf
        if best:
            self._announced = {key: one for key, one in self._announced.items() if now_s - one[1] < _ANNOUNCE_AGAIN_S}
            told_level = self._announced.get(best.id, (Threat.NONE,))[0]
            is_news = level > self._level or (is_another and now_s - self._news_s >= _NEWS_EVERY_S)
            if is_news and level > told_level:
                self._serial, self._news_s = self._serial + 1, now_s
            self._announced[best.id] = level, now_s
        self._hazard, self._level, self._held_until_s = best, level, now_s + self._params.hold_s

    def _climb_m(self, hazard: Hazard, hazards: Sequence[Hazard], report: Report) -> float:
        """To pass over it and all that stands with it. NaN unless each top has been seen."""
        if report.own_motion is None:
            return math.nan
        tops_m = []
        for one in hazards:
            if one is hazard or (one.threat == Threat.WARNING and abs(one.range_m - hazard.range_m) < _SAME_PLACE_M):
                landmark = self._landmark(one.id)
                if landmark is None or landmark.is_top_cut:
                    return math.nan
                above_m = landmark.top_m[2] - report.own_motion.position_m[2]
                tops_m.append(above_m + 2 * abs(above_m) * one.range_sigma_m / max(one.range_m, 1))
        return max(tops_m, default=math.nan) + self._threat_params.clearance_m


def _urgency(hazard: Hazard) -> tuple[float, ...]:
    """The least is the most urgent."""
    time_s, range_m, aside_rad = hazard.time_to_contact_s, hazard.range_m, abs(hazard.azimuth_rad)
    time_s /= max(math.cos(aside_rad), 1e-3) ** 2  # range over closing speed: what is sliding past abeam can wait
    # `min` keeps its first argument against NaN.
    return -hazard.threat, min(math.inf, time_s), min(math.inf, range_m), min(math.inf, aside_rad), hazard.id


def _range_soon_m(hazard: Hazard) -> float:
    """When the words are next chosen, so that while they stand they do not put it further off than it is."""
    time_s = _urgency(hazard)[1]
    return hazard.range_m * (1 - _WORDS_EVERY_S / max(time_s, 2 * _WORDS_EVERY_S))


def _is_far_sooner(other: Hazard, current: Hazard) -> bool:
    for theirs, own in zip(_urgency(other)[1:3], _urgency(current)[1:3], strict=True):
        if min(theirs, own) < math.inf:
            return theirs < _SOONER_SHARE * own
    return False


def _is_same_hazard(one: Hazard, other: Hazard) -> bool:
    """Whether the same words would do for both."""
    if one.id == other.id or one.kind != other.kind:
        return one.id == other.id
    return not (
        abs(one.range_m - other.range_m) > _SAME_PLACE_M or abs(one.azimuth_rad - other.azimuth_rad) > _SAME_BEARING_RAD
    )
