"""The classifier node. One serves all cameras."""

from thermobs_ros.core.classifier import Classifier
from thermobs_ros.core.data import TrackPatches
from thermobs_ros.inference.models import load_mast_networks
from thermobs_ros.nodes.base import Process
from thermobs_ros.nodes.worker import WorkerNode


class ClassifierNode(WorkerNode):
    def __init__(self, process: Process) -> None:
        config = process.settings.config
        resnet, gate = load_mast_networks(config.classifier)
        super().__init__("classifier", process, ["classifier", "temporal_filter.hits"], resnet, "ResNet50")
        for feed in process.settings.feeds:
            classifier = Classifier(config.classifier, config.temporal_filter, resnet, gate)
            self.serve(feed.camera.name, ("patches", "verdicts"), TrackPatches, classifier.step, waiting=2)
