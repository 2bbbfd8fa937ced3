"""A node's own account of how it is doing, for /diagnostics."""

import math
import time
from collections.abc import Collection

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from thermobs_ros.core.status import Reason, Status, labels_of, status_of

_LEVELS = {
    Status.OK: DiagnosticStatus.OK,
    Status.INITIALISING: DiagnosticStatus.WARN,
    Status.DEGRADED: DiagnosticStatus.WARN,
    Status.BLIND: DiagnosticStatus.ERROR,
}
_RESTART_SHOWN_S = 3.0
_LONGEST_DISCOVERY_S = 15.0  # of those who listened before a restart
_BEHIND_SHOWN_S = 1.5
_BEHIND_DROPS = 3  # in a second
_SILENT_S = 2.5


def explained(reasons: Collection[Reason]) -> str:
    return "; ".join(f"{label}: {Reason[label.upper()].advice}" for label in labels_of(reasons))


class Health:
    def __init__(self, is_restarted: bool) -> None:
        self.dropped, self.errors = 0, 0
        self._reasons: frozenset[Reason] = frozenset()
        self._status = Status.BLIND
        self._steps, self._busy_s, self._dropped_before = 0, 0.0, 0
        self._since_s, self._stepped_s = time.monotonic(), -math.inf
        self._restart_until_s = math.inf if is_restarted else 0.0
        self._behind_until_s = 0.0
        self._listeners, self._news_until_s = 0, self._since_s + _LONGEST_DISCOVERY_S if is_restarted else 0.0

    def count_step(self, busy_s: float) -> None:
        self._steps, self._busy_s = self._steps + 1, self._busy_s + busy_s

    def set_outcome(self, reasons: frozenset[Reason], status: Status | None = None) -> None:
        self._reasons, self._status, self._stepped_s = (
            reasons,
            status_of(reasons) if status is None else status,
            time.monotonic(),
        )

    def fall_behind(self) -> None:
        self._behind_until_s = time.monotonic() + _BEHIND_SHOWN_S

    def count_listeners(self, listeners: int) -> None:
        """Each is told of a restart, though it may take seconds to find the new process."""
        if listeners > self._listeners and time.monotonic() < self._news_until_s:
            self._restart_until_s = math.inf
        self._listeners = listeners

    def own_reasons(self) -> list[Reason]:
        """What this node must add to its output."""
        now_s = time.monotonic()
        self._restart_until_s = min(self._restart_until_s, now_s + _RESTART_SHOWN_S)  # from its first output
        return [
            reason
            for reason, until_s in (
                (Reason.RESTARTED, self._restart_until_s),
                (Reason.FALLING_BEHIND, self._behind_until_s),
            )
            if now_s < until_s
        ]

    def take_status(self, name: str, hardware_id: str, problem: str, values: dict[str, object]) -> DiagnosticStatus:
        """Covers the time since the last call."""
        now_s = time.monotonic()
        if now_s - self._stepped_s > _SILENT_S:
            self._reasons, self._status = frozenset({Reason.NO_FRAMES}), Status.BLIND
        if self.dropped - self._dropped_before >= _BEHIND_DROPS:
            self.fall_behind()
        figures = {
            "status": self._status.label,
            "rate_hz": f"{self._steps / (now_s - self._since_s):.1f}",
            "latency_ms": f"{1e3 * self._busy_s / self._steps:.2f}" if self._steps else "nan",
            "dropped": self.dropped,
            "errors": self.errors,
        }
        self._steps, self._busy_s, self._since_s, self._dropped_before = 0, 0.0, now_s, self.dropped
        return DiagnosticStatus(
            level=_LEVELS[self._status],
            name=name,
            message="; ".join(filter(None, (problem, explained(self._reasons)))) or "ok",
            hardware_id=hardware_id,
            values=[KeyValue(key=key, value=str(value)) for key, value in (figures | values).items()],
        )
