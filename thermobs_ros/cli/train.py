"""`thermobs train`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from thermobs_ros.cli.options import check_range
from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.errors import InputError
from thermobs_ros.inference.models import SHIPPED_DIR, load_mast_networks
from thermobs_ros.io.coco import read_boxes
from thermobs_ros.io.images import list_images
from thermobs_ros.io.labels import read_marks
from thermobs_ros.learn.split import checked_records

_PATCHES, _EPOCHS = 700_000, 1.0


def main(options: Namespace) -> None:
    check_range("seed", options.seed, 0, 2**32)
    if options.wires and options.landing_zone:
        raise InputError("--wires and --landing-zone train different networks; give one of them")
    if options.stills and not options.wires:
        raise InputError("--stills needs --wires")
    section = "wires" if options.wires else "landing_zone" if options.landing_zone else "classifier"
    if options.start and (section != "classifier" or options.weights or options.from_scratch):
        raise InputError("--start does not go with --weights, --from-scratch, --wires or --landing-zone")
    _refuse_overwriting_inputs(options)
    for path in filter(None, [*options.labels, *options.clutter, *options.stills, options.weights, options.marks]):
        path.stat()  # a mistyped name is reported before anyone installs torch for it
    try:
        report = {"wires": _train_wires, "landing_zone": _train_landing_zone, "classifier": _train_masts}[section](
            options
        )
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; run pip install 'thermobs_ros[train]'") from error
    print(json.dumps(report, indent=1))
    print(f"To fly it, set {section}.model_dir to {options.out}")


def _is_fine_tuning(options: Namespace) -> bool:
    """An option that only the whole recipe has asks for the whole recipe."""
    others = options.from_scratch, options.clutter, options.marks, options.weights, options.wires, options.landing_zone
    return bool(options.labels) and not any(others) and options.patches is None and options.epochs is None


def _train_masts(options: Namespace) -> dict[str, Any]:
    if options.teacher or options.without:
        raise InputError("--teacher and --without need --landing-zone")
    if _is_fine_tuning(options):
        from thermobs_ros.cli.fine_tune import fine_tune_masts

        return fine_tune_masts(options)
    patches = _PATCHES if options.patches is None else options.patches
    epochs = _EPOCHS if options.epochs is None else options.epochs
    check_range("patches", patches, 128, 5_000_000)
    check_range("epochs", epochs, 0.001, 1000)
    checked_records(options.labels, options.hold_out)
    for folder in options.clutter:
        list_images(folder)
    if options.marks:
        read_marks(options.marks)
    if options.start:
        load_mast_networks(ClassifierParams(model_dir=str(options.start), backend="cpu"))
    from thermobs_ros.learn.train import Recipe, train

    labels, clutter = ([str(path.resolve()) for path in paths] for paths in (options.labels, options.clutter))
    weights, start, marks = map(_existing, (options.weights, options.start, options.marks))
    recipe = Recipe(labels, clutter, options.hold_out, patches, epochs, options.seed, weights, start, marks)
    return train(recipe, options.out)


def _train_landing_zone(options: Namespace) -> dict[str, float]:
    check_range("views", options.views, 64, 1_000_000_000)
    if not options.labels or options.clutter or options.marks or options.hold_out:
        raise InputError("--landing-zone trains on --labels alone; to leave images out, give a COCO file without them")
    if options.weights and not options.teacher:
        raise InputError("with --landing-zone, --weights are the teacher's; add --teacher")
    for image, _ in (picture for path in options.labels for picture in read_boxes(path)):
        image.stat()
    from thermobs_ros.learn.landing.train import Recipe, train

    labels = [str(path.resolve()) for path in options.labels]
    recipe = Recipe(
        labels, options.views, options.seed, options.teacher, _existing(options.weights), sorted(options.without)
    )
    return train(recipe, options.out)


def _train_wires(options: Namespace) -> dict[str, float]:
    check_range("windows", options.windows, 128, 5_000_000)
    check_range("passes", options.passes, 0.001, 1000)
    if options.marks or options.weights or options.teacher or options.without:
        raise InputError("--wires takes none of --marks, --weights, --teacher and --without")
    from thermobs_ros.learn.wires.train import Recipe, train

    folders = ([str(path.resolve()) for path in paths] for paths in (options.labels, options.clutter, options.stills))
    labels, clutter, stills = folders
    recipe = Recipe(labels, clutter, stills, options.hold_out, options.windows, options.passes, options.seed)
    return train(recipe, options.out)


def _refuse_overwriting_inputs(options: Namespace) -> None:
    """A run owns its work folder, and the models and reports beside it."""
    out = options.out.resolve()
    if out in (SHIPPED_DIR.resolve(), options.start and options.start.resolve()):
        raise InputError(f"this run would write over the model in {options.out}; choose another --out")
    for path in map(Path.resolve, filter(None, [options.weights, options.marks, *options.labels])):
        is_written = path.parent == out and (path.suffix == ".onnx" or path.name.endswith("training.json"))
        if is_written or path.is_relative_to(out / "work"):
            raise InputError(f"this run would write over {path}, which it reads; choose another --out")


def _existing(path: Path | None) -> str | None:
    return str(path.resolve(strict=True)) if path else None
