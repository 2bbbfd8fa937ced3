"""The scene in a camera's pixels, and whether it is new and usable."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from thermobs_ros.core.arrays import plain
from thermobs_ros.core.errors import InputError
from thermobs_ros.core.geometry.calibration import Calibration
from thermobs_ros.core.geometry.camera import Camera
from thermobs_ros.core.ingest import symbols
from thermobs_ros.core.ingest.colour import ColourReader
from thermobs_ros.core.ingest.decode import check_image, counts_of, grey_of, quantum_of
from thermobs_ros.core.ingest.faults import FaultFinder
from thermobs_ros.core.ingest.framing import Framer, calibration_of, fitted
from thermobs_ros.core.ingest.layouts import unwrapped
from thermobs_ros.core.ingest.painting import Painter
from thermobs_ros.core.ingest.params import IngestParams
from thermobs_ros.core.ingest.region import Region, whole
from thermobs_ros.core.ingest.repeats import RepeatFinder
from thermobs_ros.core.ingest.smears import SmearFinder
from thermobs_ros.core.status import Reason

NO_PIXELS = np.empty((0, 0), np.uint16)
_NOWHERE = Region(0, 0, 0, 0)


@dataclass(frozen=True)
class Picture:
    counts: np.ndarray
    frame: Region  # the input image
    live: Region  # what the lens sees of it
    kept: Region  # what the crop leaves of that, and `counts` holds
    quantum_counts: float
    is_fresh: bool
    reasons: frozenset[Reason]
    notes: tuple[str, ...] = ()  # what was seen of the frame's form, and which setting decides it

    @property
    def size_px(self) -> tuple[int, int]:
        return self.kept.size_px

    @property
    def origin_px(self) -> tuple[int, int]:
        return self.kept.left, self.kept.top

    def calibration_of(self, camera: Camera) -> Calibration | None:
        return calibration_of(camera, self.frame, self.live, self.kept)


NO_PICTURE = Picture(NO_PIXELS, _NOWHERE, _NOWHERE, _NOWHERE, 1.0, False, frozenset())


class PictureReader:
    """`crop` is the part of the input image to keep, and `mask` is true where that image shows no scene."""

    def __init__(self, params: IngestParams, crop: Region | None = None, mask: np.ndarray | None = None) -> None:
        self._params, self._crop, self._mask = params, crop, mask
        self._framer, self._colours, self._faults = Framer(params), ColourReader(), FaultFinder()
        self._repeats, self._symbols, self._smears = RepeatFinder(), symbols.SymbolRemover(), SmearFinder()
        self.reset()

    def reset(self) -> None:
        self._previous, self._fresh_time_s = NO_PICTURE, 0.0
        self._frame, self._kept = _NOWHERE, _NOWHERE
        self._mask_painter: Painter | None = None
        self._colours.reset()

    def step(self, pixels: np.ndarray, time_s: float) -> Picture:
        """`pixels` are kept, so they must not change afterwards. Raises InputError if they cannot be decoded."""
        check_image(pixels)
        pixels, layout_note = unwrapped(pixels, self._params.layout)
        live = self._find_picture(pixels)
        image = grey_of(self._kept.of(pixels), self._colours if self._params.colour == "auto" else None)
        is_eight_bit = image.dtype == np.uint8
        image = plain(image) if is_eight_bit else counts_of(image)
        if self._mask_painter:
            image = image.copy()
            self._mask_painter.paint(image)
        if self._repeats.step(image):
            # A 9 Hz camera repeats each picture a few times, and that is no fault.
            frozen = {Reason.FROZEN} if time_s - self._fresh_time_s > self._params.frozen_after_s else set()
            return replace(self._previous, is_fresh=False, reasons=self._previous.reasons | frozen)
        counts, symbols_note = self._without_symbols(image, time_s) if is_eight_bit else (image, "")
        reasons = self._faults.step(counts, is_eight_bit, self._params.saturated_fraction, time_s)
        quantum_counts = quantum_of(counts)
        if not reasons and self._smears.step(counts, quantum_counts, time_s):
            reasons = frozenset({Reason.VIEW_OBSCURED})
        notes = tuple(filter(None, (layout_note, self._framer.note, self._colours.note, symbols_note)))
        is_fresh = Reason.SATURATED not in reasons
        self._previous = Picture(counts, self._frame, live, self._kept, quantum_counts, is_fresh, reasons, notes)
        self._fresh_time_s = time_s
        return self._previous

    def _find_picture(self, pixels: np.ndarray) -> Region:
        """The live picture. What was learnt of other pixels than those now kept is forgotten."""
        if whole(pixels) != self._frame:
            self._frame, self._kept = whole(pixels), _NOWHERE
            self._framer.reset()
        live = self._framer.step(pixels)
        kept = fitted("the crop", self._crop, self._frame, live) if self._crop else live
        if kept != self._kept:
            self._mask_painter = None if self._mask is None else Painter(kept.of(self._fitted_mask(self._mask)))
            self._kept = kept
            self._repeats.reset()
            self._symbols.reset()
            self._smears.reset()
            self._faults.reset()
        return live

    def _fitted_mask(self, mask: np.ndarray) -> np.ndarray:
        columns, rows = self._frame.size_px
        if abs(len(mask) * columns / mask.shape[1] - rows) > 0.02 * rows:
            raise InputError(f"the mask is {mask.shape[1]}x{len(mask)} but frames are {columns}x{rows}")
        return cv2.resize(mask.astype(np.uint8), (columns, rows), interpolation=cv2.INTER_NEAREST) > 0

    def _without_symbols(self, levels: np.ndarray, time_s: float) -> tuple[np.ndarray, str]:
        if self._params.remove_symbols:
            self._symbols.step(levels, time_s)
            if self._symbols.painter:
                levels = levels.copy()
                self._symbols.painter.paint(levels)
                return counts_of(levels), symbols.NOTE
        return counts_of(levels), ""
