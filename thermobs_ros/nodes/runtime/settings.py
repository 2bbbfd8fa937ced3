"""How a graph is set up. Each name is both a launch argument and a parameter of every node."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.camera import DEFAULT_CAMERA
from thermobs_ros.core.params import Config, misspellings
from thermobs_ros.core.pipeline import PATCHES, STAGES, VERDICTS, Link, Stage, in_use
from thermobs_ros.io.config import CONFIG_DIR, read_config
from thermobs_ros.io.devices import check_device, is_device
from thermobs_ros.io.mounts import BODY_FRAME
from thermobs_ros.io.rig import Feed, feed_from, load_rig

CAMERA_STAGES = tuple(name for name, stage in STAGES.items() if not stage.is_shared)
SOCKET_LIMIT_FILE = Path("/proc/sys/net/core/rmem_max")
_UDP_BUFFER_BYTES = 4 << 20  # as in fastdds_udp.xml
DEFAULT_IMAGE_TOPIC = "image_raw"

ARGUMENTS = {
    "image_topic": f"Image or CompressedImage (default {DEFAULT_IMAGE_TOPIC}). camera_info is found beside it.",
    "source": "In place of a driver: a bag, video, folder, .npy stack, /dev/videoN or GStreamer pipeline.",
    "hfov": "Horizontal field of view in degrees, for a camera with no calibration.",
    "calibration": "A ROS, Kalibr or polynomial YAML file. It wins over camera_info.",
    "crop": "left,top,right,bottom in pixels: the part of the frame that shows the scene.",
    "mask": "A picture that is black where the aircraft, or a caption, hides the scene.",
    "camera": f"The camera's name in topics (default {DEFAULT_CAMERA}).",
    "rig": "A rig file, in place of the seven above.",
    "odometry_topic": "nav_msgs/Odometry or px4_msgs/VehicleOdometry, for range. In a source bag it is found by type.",
    "fix_topic": "sensor_msgs/NavSatFix, for latitude and longitude. In a source bag it is found by type.",
    "landing_zone": "true looks for people and vehicles too.",
    "own_classifier": "true leaves our classifier out, for a node of your own on the stages' topics.",
    "config": "A YAML file of settings, plain or with `ros__parameters`, or 'paper'.",
    "frame": f"The aircraft's frame in TF (default {BODY_FRAME}).",
    "fps": "Frame rate of a source that has no times of its own (default 30).",
    "loop": "true plays a recorded source again and again.",
}
_CAMERA_ARGUMENTS = ("image_topic", "source", "hfov", "calibration", "crop", "mask")
_PATH_ARGUMENTS = {"source", "calibration", "mask", "rig"}


@dataclass(frozen=True)
class Settings:
    feeds: list[Feed]
    config: Config
    odometry_topic: str | None
    body_frame: str
    fps: float | None
    is_looping: bool
    fix_topic: str | None
    has_own_classifier: bool
    remarks: list[str]  # on names in the config file that look misspelt

    def links_in_use(self, links: Sequence[Link]) -> list[Link]:
        """A user's classifier talks on the typed topics, in place of these two links."""
        unused = (PATCHES, VERDICTS) if self.has_own_classifier else ()
        return [link for link in in_use(links, self.config) if link not in unused]

    def runs(self, stage: Stage) -> bool:
        return not stage.inputs or bool(self.links_in_use(stage.inputs))


def settings_from(values: Mapping[str, object]) -> Settings:
    """From launch arguments or parameters. Those with a dot, such as `classifier.min_score`, win over `config`."""
    config, from_file = read_config(str(values.get("config") or ""))
    given = _arguments_in(from_file, Path(str(values.get("config"))).expanduser().parent) | _arguments_in(
        values, Path()
    )
    config.update({name: value for name, value in values.items() if name.rpartition(".")[0] in vars(config)})
    if "landing_zone" in given:
        config.landing_zone.enabled = is_true("landing_zone", given["landing_zone"])
    if "rig" in given:
        for name in given.keys() & {*_CAMERA_ARGUMENTS, "camera"}:
            raise InputError(f"with a rig, {name} belongs in the rig file")
        feeds = load_rig(Path(given["rig"]).expanduser())
    else:
        feeds = [feed_from(given.get("camera", DEFAULT_CAMERA), {name: given.get(name) for name in _CAMERA_ARGUMENTS})]
    for source in filter(None, (feed.source for feed in feeds)):
        if is_device(source):
            check_device(source)
        elif not Path(source).exists():
            raise InputError(f"{source} does not exist")
    try:
        fps = float(given["fps"]) if "fps" in given else None
    except ValueError:
        raise InputError(f"fps must be a number, not '{given['fps']}'") from None
    return Settings(
        feeds,
        config,
        given.get("odometry_topic"),
        given.get("frame", BODY_FRAME),
        fps,
        is_true("loop", given.get("loop", "false")),
        given.get("fix_topic"),
        is_true("own_classifier", given.get("own_classifier", "false")),
        misspellings(from_file, [*ARGUMENTS, *config.declarations()]),
    )


def _arguments_in(values: Mapping[str, object], folder: Path) -> dict[str, str]:
    """Relative paths start at `folder`."""
    given = {name: str(values[name]) for name in ARGUMENTS if values.get(name) not in (None, "")}
    for name in given.keys() & _PATH_ARGUMENTS:
        if not is_device(given[name]):
            given[name] = str(folder / Path(given[name]).expanduser())
    return given


def large_frame_environment(hears_a_driver: bool = False) -> dict[str, str]:
    """Transport and memory for large frames, unless the user has chosen their own."""
    wanted = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}
    if not (os.environ.get("FASTDDS_DEFAULT_PROFILES_FILE") or Path("DEFAULT_FASTRTPS_PROFILES.xml").exists()):
        profile = "fastdds_udp.xml" if hears_a_driver and _udp_will_do() else "fastdds.xml"
        wanted["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(CONFIG_DIR / profile)
    return {name: value for name, value in wanted.items() if not os.environ.get(name)}


def _udp_will_do() -> bool:
    if os.environ.get("ROS_LOCALHOST_ONLY") == "1":  # the profile's own transport would not be kept to it
        return False
    try:
        return int(SOCKET_LIMIT_FILE.read_text()) >= _UDP_BUFFER_BYTES
    except (OSError, ValueError):
        return False


def is_true(name: str, text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0"):
        raise InputError(f"{name} must be true or false, not '{text}'")
    return text.lower() in ("true", "1")
