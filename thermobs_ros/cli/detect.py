"""`thermobs detect`."""

from argparse import Namespace
from pathlib import Path

from tqdm import tqdm

from thermobs_ros.cli.options import camera_from, config_from
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.stills import detect_still
from thermobs_ros.inference.models import load_networks
from thermobs_ros.io.atomic import refuse_overwriting, replacing
from thermobs_ros.io.images import read_image
from thermobs_ros.io.jsonl import json_line


def main(options: Namespace) -> None:
    config, camera = config_from(options), camera_from(options)
    if options.min_score is not None:
        config.update(dict.fromkeys(("classifier.min_score", "landing_zone.min_score"), options.min_score))
    refuse_overwriting(
        [*map(Path, options.images), options.calibration, options.config and Path(options.config)], [options.out]
    )
    networks, obstacles = load_networks(config), 0
    with replacing(options.out) as scratch, scratch.open("w", encoding="utf-8") as out:
        for index, name in enumerate(tqdm(options.images, unit="image", disable=None, leave=False)):
            pixels = read_image(Path(name))
            try:
                frame, report = detect_still(pixels, config, networks, camera)
            except InputError as error:
                raise InputError(f"{name}: {error}") from error
            out.write(json_line(frame.info, report, frame=index, stamp=None, file=name))
            obstacles += len(report.obstacles)
    if options.out != Path("/dev/stdout"):
        print(f"{obstacles} obstacles in {len(options.images)} images")
