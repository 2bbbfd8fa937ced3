"""`thermobs train`, when it starts from a finished model."""

import json
import tempfile
from argparse import Namespace
from pathlib import Path
from typing import Any

from thermobs_ros.core.params import Config
from thermobs_ros.evaluate.labelled import evaluate_labelled
from thermobs_ros.inference.models import SHIPPED_DIR, load_networks
from thermobs_ros.io.labels import Record
from thermobs_ros.learn.split import checked_records, split


def fine_tune_masts(options: Namespace) -> dict[str, Any]:
    start_dir = options.start or SHIPPED_DIR
    kept, held = split(checked_records(options.labels, options.hold_out), options.hold_out)
    before = _figures(held, start_dir)
    from thermobs_ros.learn.fine_tune import fine_tune

    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.out, prefix=".partial") as scratch:
        report = {
            "learnt from": {"pictures": len(kept), **fine_tune(kept, start_dir, Path(scratch), options.seed)},
            "held out": {"pictures": len(held), "scenes": ", ".join(sorted({record.scene for record in held}))},
            "before": before,
            "after": _figures(held, Path(scratch)),
        }
        Path(scratch, "training.json").write_text(json.dumps(report, indent=1) + "\n")
        for path in Path(scratch).iterdir():
            path.replace(options.out / path.name)
    return report


def _figures(records: list[Record], model_dir: Path) -> dict[str, str]:
    config = Config()
    config.classifier.model_dir, config.wires.enabled = str(model_dir), False
    figures = evaluate_labelled(records, config, load_networks(config))
    rates = {name: f"{value}" for name, value in figures.items() if name.startswith("tracks in")}
    return {"recall": f"{figures['recall']['all']}", "precision": f"{figures['precision']}", **rates}
