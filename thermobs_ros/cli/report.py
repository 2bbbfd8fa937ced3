"""`thermobs report`."""

from argparse import Namespace

from thermobs_ros.io.atomic import refuse_overwriting, replacing
from thermobs_ros.report.page import page_of
from thermobs_ros.report.summary import summarise
from thermobs_ros.report.table import write_csv


def main(options: Namespace) -> None:
    out = options.out or options.run.with_suffix(".html")
    refuse_overwriting([options.run], [out, options.csv])
    summary = summarise(options.run)
    with replacing(out) as scratch:
        scratch.write_text(page_of(summary, options.run.name), encoding="utf-8", errors="replace")
        if options.csv:
            with replacing(options.csv) as table:
                write_csv(table, summary.encounters.values())
    print(f"{len(summary.encounters)} obstacles in {out}")
