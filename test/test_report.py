import csv
import json
import math
import os
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from flights import SHORT, refusal, run, thermobs

from thermobs_ros.cli.simulate import write_flight
from thermobs_ros.sim.flight import Mast

HOSTILE = '=1+1<script>alert("x")</script>'
# The page allows no script, so a second page holds it in a frame and measures it from outside.
PROBE = """<body><iframe src="out.html" width="1200" height="3000" onload="
const page = this.contentDocument, all = query => [...page.querySelectorAll(query)];
document.title = JSON.stringify({
  rows: all('tbody tr').length, scripts: all('script').length,
  first_picture: all('img').slice(0, 1).map(one => one.naturalWidth),
  drawn: all('svg').filter(one => one.getBBox().width > 500).map(one => one.id),
  blind_px: all('rect.blind').map(one => one.getBoundingClientRect().width > 1),
  broken_links: all('svg a').filter(one => !page.querySelector(one.getAttribute('href'))).length,
  overflows: page.documentElement.scrollWidth > 1200, cameras: all('tbody td')[4].textContent})"></iframe>"""


def in_browser(folder):
    browser = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not browser:
        (pytest.fail if os.environ.get("THERMOBS_REQUIRE_BROWSER") else pytest.skip)("Chromium is not installed")
    (folder / "probe.html").write_text(PROBE)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync allow-file-access-from-files dump-dom virtual-time-budget=5000"
    flags += " no-sandbox" * (os.getuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder / 'profile'}"]
    dom = subprocess.run([*command, (folder / "probe.html").as_uri()], capture_output=True, text=True, timeout=120)
    return json.loads(re.search("<title>(.*)</title>", dom.stdout)[1].replace("&lt;", "<").replace("&gt;", ">"))


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flight")
    flight = replace(SHORT, masts=(Mast(0, 330, 45, 0.8, 4), Mast(-12, 400, 50, 1, 4)), speed_m_s=30, frames=150)
    write_flight(flight, folder / "bag", folder / "truth.jsonl")
    return run(folder / "bag", folder)


def report(records, folder):
    with (folder / "out.jsonl").open("w") as lines:
        lines.writelines(json.dumps(one) + "\n" for one in records)
    assert thermobs("report", folder / "out.jsonl", "--csv", folder / "out.csv") == 0
    with (folder / "out.csv").open() as table:
        return sorted(csv.DictReader(table), key=lambda row: float(row["first_azimuth_deg"]))


def test_table_gives_first_sighting_warning_time_and_closest_approach(records, tmp_path):
    aside, ahead = report(records, tmp_path)
    assert (aside["warned_s"], ahead["threat"]) == ("", "warning")
    assert float(ahead["first_s"]) < 1
    assert float(ahead["warning_time_s"]) + float(ahead["warned_s"]) == pytest.approx(11, rel=0.25)
    assert float(ahead["closest_m"]) == pytest.approx(180, rel=0.1)


def test_page_draws_in_a_browser_and_text_stays_text(records, tmp_path):
    rows = report([one | {"camera": HOSTILE, "reasons": [HOSTILE]} for one in records], tmp_path)
    assert rows[0]["cameras"] == f"'{HOSTILE}"
    assert in_browser(tmp_path) == {
        "rows": 2,
        "scripts": 0,
        "first_picture": [64],
        "drawn": ["status", "azimuth", "plan"],
        "blind_px": [],
        "broken_links": 0,
        "overflows": False,
        "cameras": HOSTILE,
    }


def an_hour_of(records):
    for index in range(108_000):
        lap, record = index // len(records), records[index % len(records)]
        place = [4000 * math.sin(index / 9000), 2500 * math.cos(index / 7000), 25]
        yield record | {
            "frame": index,
            "stamp": index / 30,
            "status": "blind" if index == 50_000 else "ok",
            "own_position_m": place,
            "obstacles": [one | {"id": one["id"] + 10 * lap, "position_m": place} for one in record["obstacles"]],
            "thumbnails": {int(key) + 10 * lap: value for key, value in record.get("thumbnails", {}).items()},
        }


def test_hour_long_run_draws_in_a_browser_and_one_blind_frame_shows(records, tmp_path):
    assert len(report(an_hour_of(records), tmp_path)) == 1440
    assert (tmp_path / "out.html").stat().st_size < 8e6
    page = in_browser(tmp_path)
    assert (page["rows"], page["blind_px"], page["broken_links"], len(page["drawn"])) == (1440, [True], 0, 3)


@pytest.mark.parametrize(("text", "cause"), [("", "is empty"), ('{"stamp": 1}\n', "line 1"), ("\n{", "line 2")])
def test_other_files_are_refused(text, cause, tmp_path, capsys):
    (tmp_path / "a.jsonl").write_text(text)
    assert cause in refusal(capsys, "report", tmp_path / "a.jsonl")
    assert not (tmp_path / "a.html").exists()
