"""The landing-zone node. One serves all cameras, and always takes each one's newest look."""

from thermobs_ros.core.data import Frame
from thermobs_ros.core.landing.stage import LandingZone
from thermobs_ros.inference.models import load_landing_networks
from thermobs_ros.nodes.base import Process
from thermobs_ros.nodes.worker import WorkerNode

_OWN_PARAMETERS = [
    f"landing_zone.{name}" for name in ("enabled", "model_dir", "motion", "min_score", "hits", "most_objects")
]


class LandingZoneNode(WorkerNode):
    def __init__(self, process: Process) -> None:
        config = process.settings.config
        detector, verifier = load_landing_networks(config)
        super().__init__("landing_zone", process, _OWN_PARAMETERS, detector, "The landing-zone detector")
        for feed in process.settings.feeds:
            zone = LandingZone(config.landing_zone, detector, verifier, process.first_id)
            self.serve(feed.camera.name, ("looks", "zone_objects"), Frame, zone.step, waiting=1)
