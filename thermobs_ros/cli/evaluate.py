"""`thermobs evaluate`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from thermobs_ros.cli.options import check_range, config_from
from thermobs_ros.core.decode import to_counts
from thermobs_ros.core.errors import InputError
from thermobs_ros.evaluate.approaches import evaluate_approaches
from thermobs_ros.evaluate.labelled import evaluate_labelled
from thermobs_ros.evaluate.simulated import evaluate_simulated
from thermobs_ros.inference.models import load_networks
from thermobs_ros.io.atomic import refuse_overwriting, replacing
from thermobs_ros.io.images import list_images, read_image
from thermobs_ros.io.labels import check_scenes, read_labels
from thermobs_ros.sim.textures import ground_from


def main(options: Namespace) -> None:
    config = config_from(options)
    check_range("flights", options.flights, 1, 1000)
    refuse_overwriting([options.labels, options.ground, options.config and Path(options.config)], [options.out])
    networks = load_networks(config.classifier)
    if options.labels and options.range:
        raise InputError("labels hold no ranges; leave out --labels or --range")
    if options.labels:
        records = read_labels(options.labels)
        check_scenes(options.scenes, records)
        chosen = [record for record in records if record.scene in options.scenes or not options.scenes]
        figures = {"real": evaluate_labelled(chosen, config, networks)}
    else:
        paths = list_images(options.ground) if options.ground else []
        grounds = [ground_from(to_counts(read_image(path))) for path in paths[:: max(len(paths) // options.flights, 1)]]
        evaluate = evaluate_approaches if options.range else evaluate_simulated
        figures = {"simulated": evaluate(options.flights, grounds, config, networks)}
    _print(figures)
    if options.out:
        with replacing(options.out) as scratch:
            scratch.write_text(json.dumps(figures, indent=1) + "\n")


def _print(figures: dict[str, Any], indent: str = "") -> None:
    for name, value in figures.items():
        if isinstance(value, dict):
            print(f"{indent}{name}")
            _print(value, indent + "  ")
        elif isinstance(value, str):
            print(f"{indent + name:34}{value}")
