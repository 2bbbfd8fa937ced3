"""One row for each obstacle, for the page and for CSV."""

import csv
from collections.abc import Iterable
from pathlib import Path

from thermobs_ros.report.summary import Encounter

COLUMNS = {
    "id": "Id",
    "kind": "Kind",
    "threat": "Highest threat",
    "cameras": "Cameras",
    "first_frame": "First frame",
    "first_s": "First seen (s)",
    "last_s": "Last seen (s)",
    "first_azimuth_deg": "First azimuth (°)",
    "first_range_m": "First range (m)",
    "warned_s": "Warned at (s)",
    "warning_time_s": "Warning time (s)",
    "closest_m": "Closest approach (m)",
}


def row_of(encounter: Encounter) -> list[str | float | None]:
    values = (getattr(encounter, name) for name in COLUMNS)
    return [
        " ".join(sorted(value)) if isinstance(value, set) else round(value, 2) if isinstance(value, float) else value
        for value in values
    ]


def write_csv(path: Path, encounters: Iterable[Encounter]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        table.writerows(map(_inert, row_of(encounter)) for encounter in encounters)


def _inert(value: str | float | None) -> str | float | None:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")) else value
