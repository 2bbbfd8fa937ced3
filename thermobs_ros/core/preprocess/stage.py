"""The preprocessing stage. A fast camera's frames are mostly not searched, so each is cleaned when first read."""

from thermobs_ros.core.frame import Frame
from thermobs_ros.core.preprocess.params import PreprocessParams


def preprocess(frame: Frame, params: PreprocessParams) -> Frame:
    return Frame(frame.info, frame.counts, params) if frame.info.is_fresh else frame
