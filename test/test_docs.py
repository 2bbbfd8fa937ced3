import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from thermobs_ros.cli.main import build_parser
from thermobs_ros.core.status import Reason

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_parameter_page_is_current():
    made = subprocess.run([sys.executable, ROOT / "tools/parameter_page.py"], capture_output=True, text=True)
    assert made.stdout == (ROOT / "docs/parameters.md").read_text()


def test_every_reason_is_explained():
    page = (ROOT / "docs/troubleshooting.md").read_text()
    assert [reason.label for reason in Reason if f"| `{reason.label}` | {reason.status.label} |" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_commands_parse(page):
    text = page.read_text().replace("\\\n", "")
    assert [link for link in re.findall(r"\]\(([\w./-]+)(?:#.*?)?\)", text) if not (page.parent / link).exists()] == []
    for command in re.findall(r"^thermobs ((?:run|detect|simulate|train|evaluate|report|bench|doctor).*)", text, re.M):
        assert build_parser().parse_args(shlex.split(command, comments=True)).command
