"""`thermobs train`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from thermobs_ros.cli.options import check_range
from thermobs_ros.core.classify.params import ClassifierParams
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.params import Config
from thermobs_ros.inference.models import SHIPPED_DIR, load_landing_networks, load_mast_networks
from thermobs_ros.io.coco import read_boxes
from thermobs_ros.io.images import list_images
from thermobs_ros.io.labels import read_marks
from thermobs_ros.io.skylines import read_skylines
from thermobs_ros.learn.split import checked_records

_PATCHES, _EPOCHS = 700_000, 1.0


def main(options: Namespace) -> None:
    check_range("seed", options.seed, 0, 2**32)
    if options.wires and options.landing_zone:
        raise InputError("--wires and --landing-zone train different networks; give one of them")
    if options.stills and not options.wires:
        raise InputError("--stills needs --wires")
    if (options.skylines or options.extras) and not options.landing_zone:
        raise InputError("--skylines and --with need --landing-zone")
    section = "wires" if options.wires else "landing_zone" if options.landing_zone else "classifier"
    if options.start and (options.wires or options.weights or options.from_scratch):
        raise InputError("--start does not go with --weights, --from-scratch or --wires")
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
    return (
        bool(options.labels)
        and not any((*others, options.teacher))
        and options.patches is None
        and options.epochs is None
    )


def _train_masts(options: Namespace) -> dict[str, Any]:
    if options.without:
        raise InputError("--without needs --landing-zone")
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
    recipe = Recipe(
        labels, clutter, options.hold_out, patches, epochs, options.seed, weights, start, marks, options.teacher
    )
    return train(recipe, options.out)


def _train_landing_zone(options: Namespace) -> dict[str, float]:
    if options.views or not options.start:
        check_range("views", options.views, 64, 1_000_000_000)
    check_range("backdrops", options.backdrops, 8, 100_000)
    if not options.labels or options.marks:
        raise InputError("--landing-zone needs COCO files as --labels, and takes no --marks")
    if (options.clutter or options.hold_out) and not options.skylines:
        raise InputError("with --landing-zone, --clutter and --hold-out need --skylines; labelled images are all used")
    if options.weights and not options.teacher:
        raise InputError("with --landing-zone, --weights are the teacher's; add --teacher")
    if both := sorted({*options.extras} & {*options.without}):
        raise InputError(f"--with and --without both name {' and '.join(both)}")
    for image, _ in (picture for path in options.labels for picture in read_boxes(path)):
        image.stat()
    if options.skylines:
        read_skylines(options.skylines, options.clutter, options.hold_out)
    if options.start:
        config = Config()
        config.update({"landing_zone.model_dir": str(options.start), "classifier.backend": "cpu"})
        load_landing_networks(config)
    from thermobs_ros.learn.landing.train import Recipe, train

    labels, clutter = ([str(path.resolve()) for path in paths] for paths in (options.labels, options.clutter))
    start, weights, skylines = map(_existing, (options.start, options.weights, options.skylines))
    recipe = Recipe(
        labels=labels,
        views=options.views,
        seed=options.seed,
        start=start,
        has_teacher=options.teacher,
        weights=weights,
        added=sorted(options.extras),
        left_out=sorted(options.without),
        backdrops=options.backdrops,
        skylines=skylines,
        clutter=clutter,
        held_out=sorted(options.hold_out),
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
