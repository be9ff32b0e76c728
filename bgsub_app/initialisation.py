"""How a model starts on a recording, or at a place in it that it has not played up to."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np

from bgsub_app.images import Array, to_bgr8
from bgsub_app.sources import Frame, Source

if TYPE_CHECKING:  # Numba would delay the window's first picture
    from bgsub_app.model.subtractor import Subtractor

SAMPLES = 25

_REACH = 20.0  # seconds either way: enough to see past most things that stand a while
_ENOUGH = 7
_STRIDE = 4
_MOST_BYTES = 250_000_000
_DIFFERENT = 25  # grey levels
_MOST_CHANGED = 0.3
_MOST_GAIN = 2.0


def initialise(
    subtractor: "Subtractor",
    source: Source,
    start: float = 0.0,
    end: float | None = None,
    neighbours: Sequence[Path] = (),
) -> None:
    """Prepare a new model for a span of a source as its settings say, and wind a recording to `start`."""
    if source.live:
        return
    if subtractor.settings.warm_start:
        subtractor.warm_start(source.sample(SAMPLES, start, end))
    if start or subtractor.settings.warm_start:
        source.seek_time(start)


def bootstrap_frames(source: Source, frame: Frame) -> Iterator[Array]:
    """Frames from around this one that show the same scene. The source's place is lost."""
    count, found = max(min(SAMPLES, _MOST_BYTES // frame.image.nbytes), 3), 0
    for image in source.sample(count, max(frame.time - _REACH, 0), frame.time + _REACH):
        if same_scene(image, frame.image):
            found += 1
            yield image
    if (missing := min(_ENOUGH, count) - found) > 0:  # key frames are few, or the light has changed
        source.seek(frame.index)
        for later in islice(source, _STRIDE, _STRIDE * missing + 1, _STRIDE):
            if same_scene(later.image, frame.image):
                yield later.image


def same_scene(one: Array, other: Array) -> bool:
    """False across a cut, a turn of the camera, or day and night; true across a change of exposure."""
    first, second = _outline(one), _outline(other)
    gain = np.median(second / first, axis=(0, 1)).clip(1 / _MOST_GAIN, _MOST_GAIN)
    return bool((np.abs(first * gain - second).max(axis=2) > _DIFFERENT).mean() < _MOST_CHANGED)


def _outline(image: Array) -> Array:
    """So coarse that ripples and leaves average out."""
    return to_bgr8(
        cv2.resize(cv2.resize(image, (256, 192)), (32, 24), interpolation=cv2.INTER_AREA)
    ) + np.float32(1)
