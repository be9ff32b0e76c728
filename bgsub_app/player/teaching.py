"""From brush strokes to a colour model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from bgsub_app.images import Array, to_bgr8
from bgsub_app.player.feed import Request
from bgsub_app.sources import Frame

if TYPE_CHECKING:
    from bgsub_app.model.color import ColorKind

_MOST_PIXELS = 2000  # of one stroke, so that a long sweep neither slows the fit nor drowns a dab


@dataclass
class Stroke:
    """Points are shares of the frame's width and height, and `width` is a share of its width."""

    is_target: bool
    width: float
    points: list[tuple[float, float]] = field(default_factory=list)
    colors: Array = field(default_factory=lambda: np.empty((0, 3), np.uint8))
    painted_on: tuple[Request | None, int] | None = None

    def soak(self, request: Request | None, frame: Frame) -> None:
        """Take up the colours that lie under the stroke."""
        self.painted_on, image = (request, frame.index), frame.image
        height, width = image.shape[:2]
        line = (np.array([self.points[0], *self.points]) * (width, height)).clip(0, (width - 1, height - 1))
        covered = np.zeros((height, width), np.uint8)
        cv2.polylines(covered, [line.astype(np.int32)], False, (1,), max(round(self.width * width), 1))
        colors = to_bgr8(image)[covered > 0]
        self.colors = colors[:: len(colors) // _MOST_PIXELS + 1].copy()


def fit(strokes: list[Stroke], kind: "ColorKind", path: Path) -> None:
    from bgsub_app.model.color import ColorModel

    colors = np.concatenate([stroke.colors for stroke in strokes])
    is_target = np.concatenate([np.full(len(stroke.colors), stroke.is_target) for stroke in strokes])
    ColorModel.fit(colors, is_target, kind=kind).save(path)


def prepare() -> None:
    """Import and compile all that a fit and its use need, so that the first strokes show at once."""
    from bgsub_app.model.color import KINDS, ColorModel

    colors = np.random.default_rng(0).integers(0, 256, (200, 3), np.uint8)
    for kind in KINDS:
        ColorModel.fit(colors, colors[:, 0] > 127, kind=kind).log_ratio(colors[None])
