"""`thermobs train`."""

import json
from argparse import Namespace
from pathlib import Path

from thermobs_ros.cli.options import check_range
from thermobs_ros.core.errors import InputError


def main(options: Namespace) -> None:
    check_range("seed", options.seed, 0, 2**32)
    try:
        report = _train_landing_zone(options) if options.landing_zone else _train_masts(options)
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; run pip install 'thermobs_ros[train]'") from error
    print(json.dumps(report, indent=1))
    print(f"To fly it, set {'landing_zone' if options.landing_zone else 'classifier'}.model_dir to {options.out}")


def _train_masts(options: Namespace) -> dict[str, float]:
    check_range("patches", options.patches, 128, 5_000_000)
    check_range("epochs", options.epochs, 0.001, 1000)
    if options.teacher or options.without:
        raise InputError("--teacher and --without need --landing-zone")
    from thermobs_ros.learn.train import Recipe, train

    labels, clutter = ([str(path.resolve()) for path in paths] for paths in (options.labels, options.clutter))
    weights, marks = _existing(options.weights), _existing(options.marks)
    recipe = Recipe(labels, clutter, options.hold_out, options.patches, options.epochs, options.seed, weights, marks)
    return train(recipe, options.out)


def _train_landing_zone(options: Namespace) -> dict[str, float]:
    check_range("views", options.views, 64, 1_000_000_000)
    if not options.labels or options.clutter or options.marks or options.hold_out:
        raise InputError("--landing-zone trains on --labels alone; to leave images out, give a COCO file without them")
    if options.weights and not options.teacher:
        raise InputError("with --landing-zone, --weights are the teacher's; add --teacher")
    from thermobs_ros.learn.landing.train import Recipe, train

    labels = [str(path.resolve()) for path in options.labels]
    recipe = Recipe(
        labels, options.views, options.seed, options.teacher, _existing(options.weights), sorted(options.without)
    )
    return train(recipe, options.out)


def _existing(path: Path | None) -> str | None:
    return str(path.resolve(strict=True)) if path else None
