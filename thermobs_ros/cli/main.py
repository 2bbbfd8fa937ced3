"""The `thermobs` command. Only the chosen command's module is imported, so that --help is instant."""

import argparse
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from thermobs_ros.core.errors import BAD_INPUT_EXIT_CODE, InputError

_INTERRUPTED = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_INPUT_EXIT_CODE, f"{self.prog}: {message} (see --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(argv)
    if options.command != "train":
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the matrices are tiny, and idle BLAS threads spin
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are removed
    try:
        return importlib.import_module(f"thermobs_ros.cli.{options.command}").main(options) or 0
    except InputError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except KeyboardInterrupt:
        print("thermobs: interrupted", file=sys.stderr)
        return _INTERRUPTED
    print(f"thermobs: {problem}", file=sys.stderr)
    return BAD_INPUT_EXIT_CODE


def _path(text: str) -> Path:
    return Path(text).expanduser()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="thermobs", description="Finds masts, poles and towers in thermal video.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, text, declare in (
        ("run", "find obstacles in a bag, a video, a folder of images or a .npy stack", _run),
        ("detect", "find obstacles in single stills, with no temporal filter", _detect),
        ("simulate", "make a flight with exact ground truth", _simulate),
        ("train", "train ResNet50 and its gate, or the landing-zone networks", _train),
        ("evaluate", "measure recall and false tracks, on labelled or simulated data", _evaluate),
        ("report", "make one HTML page, and a CSV file, from the output of run", _report),
        ("doctor", "check camera, transport, calibration, back end and speed", _doctor),
        ("engine", "build the TensorRT engine ahead of the first flight", _engine),
        ("bench", "time the default pipeline beside the paper's", _bench),
    ):
        declare(commands.add_parser(name, help=text, description=text))
    return parser


def _pipeline_options(parser: argparse.ArgumentParser, landing_zone: str = "look for people and vehicles too") -> None:
    parser.add_argument("--config", metavar="F", help="YAML settings, or 'paper' for the paper's recipe")
    parser.add_argument("--threads", type=int, metavar="N", help="CPU threads (default 1)")
    _landing_zone_option(parser, landing_zone)


def _landing_zone_option(parser: argparse.ArgumentParser, text: str) -> None:
    parser.add_argument("--landing-zone", action="store_true", help=text)


def _lens_options(parser: argparse.ArgumentParser) -> argparse._MutuallyExclusiveGroup:
    lens = parser.add_mutually_exclusive_group()
    lens.add_argument("--hfov", type=float, metavar="DEG", help="horizontal field of view of an ideal lens")
    lens.add_argument("--calibration", type=_path, metavar="F", help="ROS, Kalibr or polynomial YAML")
    return lens


def _run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=_path, nargs="?", metavar="INPUT", help="may be left out if the rig names sources"
    )
    parser.add_argument("--out", type=_path, required=True, metavar="F.jsonl", help="one line for each frame")
    parser.add_argument("--video", type=_path, metavar="F.mp4", help="write an annotated video too")
    _lens_options(parser).add_argument("--rig", type=_path, metavar="F", help="several cameras and their mounts")
    parser.add_argument("--topic", help="the image topic, in a bag that has several")
    parser.add_argument("--odometry-topic", metavar="TOPIC", help="the odometry, in a bag that has several; or 'none'")
    parser.add_argument(
        "--fps", type=float, metavar="N", help="frame rate of images and stacks (default 30) or of a video"
    )
    _pipeline_options(parser)


def _detect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", metavar="IMAGE")
    parser.add_argument("--out", type=_path, required=True, metavar="F.jsonl", help="one line for each image")
    parser.add_argument("--min-score", type=float, metavar="S", help="least score reported, from 0 to 1")
    _lens_options(parser)
    _pipeline_options(parser)


def _simulate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        type=_path,
        required=True,
        metavar="F",
        help="F.npy, or a new folder F for a ROS 2 bag with odometry; the truth goes to F.truth.jsonl",
    )
    masts = parser.add_mutually_exclusive_group()
    masts.add_argument(
        "--mast",
        action="append",
        metavar="AZ,RANGE[,HEIGHT,WIDTH,KELVIN,KIND]",
        help="degrees and metres; repeat it, as in --mast=-5,900",
    )
    masts.add_argument("--clear", action="store_true", help="no masts")
    parser.add_argument("--size", metavar="COLUMNSxROWS", help="default 1024x768")
    parser.add_argument("--frames", type=int, metavar="N", help="default 180")
    parser.add_argument("--fps", type=float, metavar="N", help="default 30")
    parser.add_argument("--hfov", dest="hfov_deg", type=float, metavar="DEG", help="default 40")
    parser.add_argument("--speed", dest="speed_m_s", type=float, metavar="M/S", help="default 60")
    parser.add_argument("--altitude", dest="altitude_m", type=float, metavar="M", help="default 25")
    parser.add_argument("--bank", dest="bank_deg", type=float, metavar="DEG", help="default 0")
    parser.add_argument("--turn", dest="turn_deg_s", type=float, metavar="DEG/S", help="positive right; default 0")
    parser.add_argument("--ground", type=_path, metavar="IMAGE", help="a real picture from above, as the terrain")
    parser.add_argument("--freeze-every", dest="freeze_every_s", type=float, metavar="S", help="a shutter of 0.5 s")
    parser.add_argument("--eight-bit", action="store_true", help="add gain control, sharpening and compression")
    parser.add_argument("--seed", type=int, metavar="N")


def _train(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=_path, required=True, metavar="DIR", help="for the models; an interrupted run resumes"
    )
    parser.add_argument("--labels", type=_path, nargs="+", default=[], metavar="F", help="line labels or COCO")
    parser.add_argument(
        "--clutter", type=_path, nargs="+", default=[], metavar="DIR", help="folders of unlabelled images"
    )
    parser.add_argument("--marks", type=_path, metavar="F.csv", help="single labelled lines in the --clutter images")
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="SCENE", help="scenes to leave out")
    parser.add_argument("--patches", type=int, default=700_000, metavar="N", help="default %(default)s")
    parser.add_argument("--epochs", type=float, default=1.0, metavar="N", help="default %(default)s")
    parser.add_argument("--weights", type=_path, metavar="F.safetensors", help="start here, in place of a download")
    parser.add_argument("--seed", type=int, default=0, metavar="N")
    _landing_zone_option(parser, "train the detector of people and vehicles, on the COCO files in --labels")
    parser.add_argument(
        "--views",
        type=int,
        default=1_500_000,
        metavar="N",
        help="with --landing-zone: crops shown (default %(default)s)",
    )
    parser.add_argument("--teacher", action="store_true", help="with --landing-zone: learn from ResNet18; for a GPU")
    parser.add_argument(
        "--without",
        nargs="+",
        default=[],
        choices=("attention", "fine-head", "self-distillation"),
        help="with --landing-zone: leave parts out, to measure what they earn",
    )


def _evaluate(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group()
    data.add_argument("--labels", type=_path, metavar="F", help="line labels or COCO; without it, simulated flights")
    data.add_argument("--ground", type=_path, metavar="DIR", help="real pictures from above, as the simulated terrain")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--range", action="store_true", help="range, time to contact and threat, simulated")
    mode.add_argument("--sensitivity", action="store_true", help="recall by width, contrast and background, simulated")
    mode.add_argument("--robustness", action="store_true", help="the labelled frames in bad weather and bad video")
    parser.add_argument(
        "--ablation",
        action="store_true",
        help="again, with each stage set as in paper.yaml, or without the motion branch",
    )
    parser.add_argument("--scenes", nargs="+", default=[], metavar="SCENE", help="only these scenes of the labels")
    parser.add_argument(
        "--flights", type=int, default=4, metavar="N", help="simulated flights of each kind (default 4)"
    )
    parser.add_argument("--out", type=_path, metavar="F", help="F.json with each error, or F.html with bar charts")
    _pipeline_options(parser, "score people and vehicles, on the COCO file in --labels")


def _bench(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=_path, nargs="?", metavar="INPUT", help="frames to time on (default: a simulated flight)"
    )
    parser.add_argument(
        "--size", default="1024x768", metavar="COLUMNSxROWS", help="frames are scaled to this (default %(default)s)"
    )
    parser.add_argument("--frames", type=int, default=90, metavar="N", help="default %(default)s")
    parser.add_argument("--peer", type=_path, metavar="F.onnx", help="an image network to time too, such as YOLO11n")
    parser.add_argument("--ground", type=_path, metavar="IMAGE", help="a real picture from above, as the terrain")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--cases", action="store_true", help="several sizes and scenes, one row for each")
    mode.add_argument("--commands", action="store_true", help="whole commands, on short and long input")
    mode.add_argument("--graph", action="store_true", help="the launched graph: drops, delay, memory and start-up")
    parser.add_argument("--cameras", type=int, default=1, metavar="N", help="with --graph (default 1)")
    parser.add_argument("--fps", type=float, default=30, metavar="N", help="with --graph (default 30)")
    parser.add_argument("--seconds", type=float, default=30, metavar="S", help="with --graph (default 30)")
    parser.add_argument("--config", metavar="F", help="time these settings in place of the defaults")
    _landing_zone_option(parser, "time it with the landing-zone branch on")


def _report(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=_path, metavar="RUN.jsonl", help="written by thermobs run")
    parser.add_argument("--out", type=_path, metavar="F.html", help="default: RUN.html")
    parser.add_argument("--csv", type=_path, metavar="F.csv", help="write one row for each obstacle too")


def _doctor(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--topic", help="the camera's image topic (default: the only one that there is)")
    parser.add_argument("--seconds", type=float, default=3.0, metavar="S", help="how long to listen (default 3)")
    _lens_options(parser)
    _pipeline_options(parser)


def _engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="F", help="YAML settings that name another model_dir")
    _landing_zone_option(parser, "build the landing-zone detector's engine too")
