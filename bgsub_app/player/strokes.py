"""From brush strokes to a colour model."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from bgsub_app.images import to_bgr8
from bgsub_app.sources import Frame

if TYPE_CHECKING:
    from bgsub_app.model.color import ColorKind

_MOST_PIXELS = 2000  # of one stroke, so that a long sweep neither slows the fit nor drowns a dab


@dataclass(frozen=True)
class Stroke:
    """Points are shares of the frame's width and height, and `width` is a share of its width.

    Once it is finished, `frame` is the index of the frame under it, and `colors` its pixels as BGR bytes.
    """

    is_target: bool
    width: float
    points: tuple[tuple[float, float], ...] = ()
    frame: int | None = None
    colors: bytes = b""

    def finished_on(self, frame: Frame) -> Self:
        height, width = frame.image.shape[:2]
        line = (np.array([self.points[0], *self.points]) * (width, height)).clip(0, (width - 1, height - 1))
        covered = np.zeros((height, width), np.uint8)
        cv2.polylines(covered, [line.astype(np.int32)], False, (1,), max(round(self.width * width), 1))
        colors = to_bgr8(frame.image)[covered > 0]
        return replace(self, frame=frame.index, colors=colors[:: len(colors) // _MOST_PIXELS + 1].tobytes())


def fit_color(strokes: tuple[Stroke, ...], kind: "ColorKind", path: Path) -> None:
    """Fit a colour model to finished strokes of both classes, and write it to `path`."""
    from bgsub_app.model.color import ColorModel

    colors = [np.frombuffer(stroke.colors, np.uint8).reshape(-1, 3) for stroke in strokes]
    is_target = np.repeat([stroke.is_target for stroke in strokes], [len(each) for each in colors])
    ColorModel.fit(np.concatenate(colors), is_target, kind=kind).save(path)


def warm_up() -> None:
    """Import and compile all that a fit and its use need, so that the first strokes show at once."""
    from bgsub_app.model.color import KINDS, ColorModel

    colors = np.random.default_rng(0).integers(0, 256, (200, 3), np.uint8)
    for kind in KINDS:
        ColorModel.fit(colors, colors[:, 0] > 127, kind=kind).log_ratio(colors[None])
