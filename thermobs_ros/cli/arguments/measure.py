"""The arguments of `evaluate` and `bench`."""

import argparse

from thermobs_ros.cli.arguments.shared import landing_zone_option, pipeline_options, user_path


def evaluate(parser: argparse.ArgumentParser) -> None:
    data = parser.add_mutually_exclusive_group()
    data.add_argument(
        "--labels", type=user_path, metavar="F", help="line labels, moving clips or COCO; without it, simulated flights"
    )
    data.add_argument(
        "--ground", type=user_path, metavar="DIR", help="real pictures from above, as the simulated terrain"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--range", action="store_true", help="range, time to contact and threat, simulated")
    mode.add_argument("--sensitivity", action="store_true", help="recall by width, contrast and background, simulated")
    mode.add_argument("--robustness", action="store_true", help="the labelled frames in bad weather and bad video")
    mode.add_argument("--wires", action="store_true", help="wires: simulated, or in the stills or clips of --labels")
    parser.add_argument(
        "--ablation",
        action="store_true",
        help="again, with each stage set as in paper.yaml, or without the motion branch",
    )
    parser.add_argument("--scenes", nargs="+", default=[], metavar="SCENE", help="only these scenes of the labels")
    parser.add_argument(
        "--flights", type=int, default=4, metavar="N", help="simulated flights of each kind (default 4)"
    )
    parser.add_argument("--out", type=user_path, metavar="F", help="F.json with each error, or F.html with bar charts")
    pipeline_options(parser, "score people and vehicles, on the COCO file in --labels")


def bench(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "input", type=user_path, nargs="?", metavar="INPUT", help="frames to time on (default: a simulated flight)"
    )
    parser.add_argument(
        "--size",
        default="1024x768",
        metavar="COLUMNSxROWS",
        help="frames are scaled to this, or 'native' (default %(default)s)",
    )
    parser.add_argument("--frames", type=int, default=90, metavar="N", help="default %(default)s")
    parser.add_argument("--fps", type=float, metavar="N", help="frame rate (default: the input's own, or 30)")
    parser.add_argument("--hfov", type=float, metavar="DEG", help="field of view (default: the input's own, or 40)")
    parser.add_argument(
        "--peer", type=user_path, metavar="F.onnx", help="an image network to time too, such as YOLO11n"
    )
    parser.add_argument("--ground", type=user_path, metavar="IMAGE", help="a real picture from above, as the terrain")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--cases", action="store_true", help="several sizes and scenes, one row for each")
    mode.add_argument("--commands", action="store_true", help="whole commands, on short and long input")
    mode.add_argument("--graph", action="store_true", help="the launched graph: drops, delay, memory and start-up")
    parser.add_argument("--cameras", type=int, default=1, metavar="N", help="with --graph (default 1)")
    parser.add_argument("--seconds", type=float, default=30, metavar="S", help="with --graph (default 30)")
    parser.add_argument(
        "--default-transport", action="store_true", help="with --graph: the driver has no Fast DDS profile"
    )
    parser.add_argument("--config", metavar="F", help="time these settings in place of the defaults")
    landing_zone_option(parser, "time it with the landing-zone branch on")
