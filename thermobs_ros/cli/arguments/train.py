"""The arguments of `train` and `label`."""

import argparse

from thermobs_ros.cli.arguments.shared import landing_zone_option, lens_options, user_path


def label(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", type=user_path, metavar="INPUT", help="a bag, a video, a folder of images or a stack")
    parser.add_argument("--out", type=user_path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--frames", type=int, default=100, metavar="N", help="at most (default %(default)s)")
    lens_options(parser)
    parser.add_argument("--topic", help="the image topic, in a bag that has several")
    parser.add_argument("--fps", type=float, metavar="N", help="frame rate of images and stacks (default 30)")
    parser.add_argument("--config", metavar="F", help="YAML settings")
    parser.set_defaults(threads=None, landing_zone=False)


def train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=user_path, required=True, metavar="DIR", help="for the models; an interrupted run resumes"
    )
    parser.add_argument("--labels", type=user_path, nargs="+", default=[], metavar="F", help="line labels or COCO")
    parser.add_argument(
        "--clutter", type=user_path, nargs="+", default=[], metavar="DIR", help="folders of unlabelled images"
    )
    parser.add_argument(
        "--marks", type=user_path, metavar="F.csv", help="single labelled lines in the --clutter images"
    )
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="SCENE", help="scenes to leave out")
    parser.add_argument("--start", type=user_path, metavar="DIR", help="the model to go on from (default: shipped)")
    parser.add_argument("--from-scratch", action="store_true", help="train every layer, from ImageNet; takes hours")
    parser.add_argument("--patches", type=int, metavar="N", help="train every layer, on N (default 700000)")
    parser.add_argument("--epochs", type=float, metavar="N", help="train every layer, N times over (default 1)")
    parser.add_argument("--weights", type=user_path, metavar="F.safetensors", help="start here, in place of a download")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    landing_zone_option(parser, "train the detector of people and vehicles, on the COCO files in --labels")
    parser.add_argument(
        "--views",
        type=int,
        default=1_500_000,
        metavar="N",
        help="with --landing-zone: crops shown (default %(default)s); 0 keeps the detector of --start",
    )
    parser.add_argument(
        "--teacher", action="store_true", help="learn from DINOv2 too, or with --landing-zone from ResNet18"
    )
    parser.add_argument(
        "--skylines", type=user_path, metavar="F.csv", help="with --landing-zone: where the sky ends in --clutter clips"
    )
    parser.add_argument(
        "--backdrops", type=int, default=7000, metavar="N", help="with --skylines: pictures made (default %(default)s)"
    )
    parser.add_argument(
        "--with",
        dest="extras",
        nargs="+",
        default=[],
        choices=("attention", "self-distillation"),
        help="with --landing-zone: add parts of the paper that the default leaves out",
    )
    parser.add_argument(
        "--without",
        nargs="+",
        default=[],
        choices=("attention", "fine-head", "self-distillation"),
        help="with --landing-zone: leave parts out, to measure what they earn",
    )
    parser.add_argument("--wires", action="store_true", help="train the network that tells wires from other lines")
    parser.add_argument(
        "--stills",
        type=user_path,
        nargs="+",
        default=[],
        metavar="DIR",
        help="with --wires: folders that hold pictures in wire/ and none/",
    )
    parser.add_argument(
        "--windows", type=int, default=800_000, metavar="N", help="with --wires: pieces of line (default %(default)s)"
    )
    parser.add_argument(
        "--passes", type=float, default=7.0, metavar="N", help="with --wires: passes over them (default %(default)s)"
    )
