"""One HTML page that needs no other file and runs no script."""

from collections import defaultdict
from html import escape

from thermobs_ros.report.charts import azimuth_chart, plan_chart, status_chart
from thermobs_ros.report.summary import THREATS, Encounter, Summary
from thermobs_ros.report.table import COLUMNS, row_of

_STYLE = """
body { font: 15px/1.4 system-ui, sans-serif; color: #1c2126; background: #fff;
  max-width: 1100px; margin: 2em auto; padding: 0 1em }
svg { width: 100%; color: #1c2126 } svg text { font-size: 12px; text-anchor: middle; fill: #555 }
svg .left { text-anchor: end }
.grid { stroke: #e3e6e9 } .track { fill: none; stroke: currentColor; stroke-width: 2.5; stroke-linecap: round }
rect, circle { fill: currentColor }
.ok { color: #2c8a4b } .initialising, .none { color: #2f74b5 }
.degraded, .caution { color: #c27c00 } .blind, .warning { color: #cf2222 }
.key { margin-right: 1.2em } .key::before { content: "■ " }
.scroll { overflow-x: auto } table { border-collapse: collapse; width: 100% }
th, td { padding: 4px 8px; border-bottom: 1px solid #e3e6e9; text-align: right } tr:target { background: #fff3c4 }
img { display: block; image-rendering: pixelated }
"""


def page_of(summary: Summary, name: str) -> str:
    seconds: dict[str, float] = defaultdict(float)
    for spell in summary.spells:
        seconds[spell.status] += spell.end_s - spell.start_s
    warnings = sum(one.threat == "warning" for one in summary.encounters.values())
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>thermobs: {escape(name)}</title><style>{_STYLE}</style>
<h1>{escape(name)}</h1>
<p>{summary.frames} frames over {summary.duration_s:.1f} s.
{len(summary.encounters)} obstacles, of which {warnings} raised a warning.</p>
<h2>Status</h2>
<p>{"".join(_key(status, f"{status} {total_s:.1f} s") for status, total_s in seconds.items())}</p>
{status_chart(summary)}
<h2>Azimuth</h2>
<p>Highest threat: {"".join(_key(threat, threat) for threat in THREATS)}</p>
{azimuth_chart(summary)}
<h2>Plan view</h2>
{plan_chart(summary)}
<h2>Obstacles</h2>
<p>Warning time is the time to contact when the warning was raised.
Closest approach is horizontal, and covers only the recorded path.</p>
<div class="scroll"><table>
<thead><tr><th>Picture</th>{"".join(f"<th>{title}</th>" for title in COLUMNS.values())}</tr></thead>
<tbody>{"".join(map(_row, summary.encounters.values()))}</tbody></table></div>
</html>
"""


def _key(style: str, text: str) -> str:
    return f'<span class="key {escape(style)}">{escape(text)}</span>'


def _row(encounter: Encounter) -> str:
    source = f"data:image/jpeg;base64,{escape(encounter.thumbnail)}"
    picture = f'<img alt="obstacle {encounter.id}" loading="lazy" width="64" height="64" src="{source}">'
    cells = []
    for name, value in zip(COLUMNS, row_of(encounter), strict=True):
        text = "unknown" * (name == "first_range_m") if value is None else escape(str(value))
        cells.append(f'<td class="{encounter.threat * (name == "threat")}">{text}</td>')
    return f'<tr id="o{encounter.id}"><td>{picture * bool(encounter.thumbnail)}</td>{"".join(cells)}</tr>\n'
