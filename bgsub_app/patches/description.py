"""A track, or a single picture, as one vector: what it looks like, and its size, shape and speed.

Saved classifiers depend on the vector's meaning, so a change to that meaning needs a new `stored.FORMAT`.
"""

import math
from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np

from bgsub_app.images import Array
from bgsub_app.patches.features import SIDES, Extractor, checked_pictures

PICTURE_SIDE = 16  # pixels
SPEED_INTERVAL = 0.5  # seconds over which a step is measured, so that a mask's jitter does not pass for speed
SPEED_PERCENTILE = 75  # of those steps: how fast it goes when it goes, whatever its rests
SLOWEST = 0.1  # of its size a second; anything slower is as good as still
COURSE_INTERVAL = 3.0  # seconds in which leaves and ropes come back, while a visitor goes on
STEPS = 64  # measured along a path

_GRADIENTS = Extractor("gradients", SIDES["gradients"], SIDES["gradients"], color=True)
_PIXELS = Extractor("pixels", PICTURE_SIDE, PICTURE_SIDE, color=False)
_CELLS = math.prod(_GRADIENTS.grid)

# The parts of a description.
GRADIENTS = slice(0, _CELLS)
COLOR = slice(_CELLS, _GRADIENTS.length)
PIXELS = slice(COLOR.stop, COLOR.stop + PICTURE_SIDE**2)
SHAPE, SIZE, SPEED, STRAIGHTNESS = (slice(at, at + 1) for at in range(PIXELS.stop, PIXELS.stop + 4))
LENGTH = STRAIGHTNESS.stop
GRIDS = {"gradients": _GRADIENTS.grid, "pixels": _PIXELS.grid}  # the shapes of those two


class View(Protocol):
    """A picture of an object, and its box in the frame, such as a `Crop`."""

    @property
    def image(self) -> Array: ...

    @property
    def box(self) -> tuple[int, int, int, int]: ...


def describe(
    crops: Sequence[View], path: Array | None, size: tuple[int, int], features: Array | None = None
) -> Array:
    """A track's look, shape, size and speed as one vector, for a `TrackClassifier`.

    It has `LENGTH` float32 numbers. What cannot be known is NaN, and the classifier leaves that out.

    Args:
        crops: Pictures of the object.
        path: N x 3: the time, x and y of its centroid.
        size: The frame's width and height.
        features: A `Detector`'s features of its best crop, which follow those numbers.
    """
    description = np.full(LENGTH, np.nan, np.float32)
    if crops:
        boxes = np.maximum([crop.box[2:] for crop in crops], 1)
        weights = boxes.prod(1) / boxes.prod(1).sum()  # a larger view shows more
        description[: PIXELS.stop] = weights @ _appearance([crop.image for crop in crops])
        log_width, log_height = weights @ np.log(boxes)
        length = math.exp((log_width + log_height) / 2)
        description[SHAPE] = log_width - log_height
        description[SIZE] = math.log(length / math.hypot(*size))
        if path is not None and len(path) > 1 and path[-1, 0] > path[0, 0]:
            description[SPEED], description[STRAIGHTNESS] = np.log(_motion(path, length))
    return description if features is None else np.append(description, features)


def describe_picture(picture: Array, features: Array | None = None) -> Array:
    """`describe`, for one picture of an object with a little margin. Size and speed stay unknown."""
    description = np.full(LENGTH, np.nan, np.float32)
    description[: PIXELS.stop] = _appearance([picture])
    return description if features is None else np.append(description, features)


def _appearance(pictures: Sequence[Array]) -> Array:
    """Each picture's features, averaged with its mirror image's so that direction does not matter."""
    both = [_square(view) for picture in checked_pictures(pictures) for view in (picture, picture[:, ::-1])]
    vectors = np.hstack([_GRADIENTS.vectors(both), _PIXELS.vectors(both)[:, : PICTURE_SIDE**2]])
    return np.asarray((vectors[::2] + vectors[1::2]) / 2)


def _square(picture: Array) -> Array:
    """The picture, padded to a square. Stretching would give a person the outline of a car's front."""
    down, across = (max(picture.shape[:2]) - side for side in picture.shape[:2])
    borders = down // 2, down - down // 2, across // 2, across - across // 2
    return cv2.copyMakeBorder(picture, *borders, cv2.BORDER_REPLICATE)


def _motion(path: Array, length: float) -> tuple[float, float]:
    """Its speed in `length`s a second, and its straightness: 1 for a steady course, and less for swaying."""
    times, places = path[:, 0], (path[:, 1] + 1j * path[:, 2]) / length
    duration = times[-1] - times[0]

    def speeds(seconds: float) -> Array:
        interval = min(seconds, duration)
        starts = np.linspace(times[0], times[-1] - interval, STEPS)
        steps = np.interp(starts + interval, times, places) - np.interp(starts, times, places)
        return np.asarray(np.abs(steps) / interval + SLOWEST)

    short, long = speeds(SPEED_INTERVAL), speeds(COURSE_INTERVAL)
    return float(np.percentile(short, SPEED_PERCENTILE)), float(long.mean() / short.mean())
