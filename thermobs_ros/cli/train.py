"""`thermobs train`."""

import json
from argparse import Namespace

from thermobs_ros.cli.options import check_range
from thermobs_ros.core.errors import InputError


def main(options: Namespace) -> None:
    check_range("patches", options.patches, 128, 5_000_000)
    check_range("epochs", options.epochs, 0.001, 1000)
    check_range("seed", options.seed, 0, 2**32)
    try:
        from thermobs_ros.learn.train import Recipe, train
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; run pip install 'thermobs_ros[train]'") from error
    labels, clutter = ([str(path.resolve()) for path in paths] for paths in (options.labels, options.clutter))
    weights, marks = (path and str(path.resolve(strict=True)) for path in (options.weights, options.marks))
    recipe = Recipe(labels, clutter, options.hold_out, options.patches, options.epochs, options.seed, weights, marks)
    print(json.dumps(train(recipe, options.out), indent=1))
    print(f"To fly it, set classifier.model_dir to {options.out}")
