"""How pictures of one size and kind become planes at the working size, and back."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import cv2
import numpy as np

from bgsub_app.errors import ImageError
from bgsub_app.images import Array, Picture, Planar, Window, planes_to_bgr
from bgsub_app.model.bands import Bands
from bgsub_kernels import planes as kernels

# The automatic scale shrinks a frame by a whole factor, to no more than this area.
WORKING_AREA = 640 * 360
# Input pixels to a working pixel, each way. Below this factor, boxes of whole pixels would be too uneven.
_LEAST_RATIO = 1.9


def working_size(size: tuple[int, int], scale: float | None) -> tuple[int, int]:
    width, height = size
    factor = 1 / scale if scale else math.ceil(math.sqrt(width * height / WORKING_AREA))
    return max(round(width / factor), 1), max(round(height / factor), 1)


def to_planes(image: Picture, size: tuple[int, int], bands: Bands) -> Array:
    """A uint8 picture as planes `[y, channel, x]` of the given width and height."""
    width, height = size
    if isinstance(image, Planar) and (reduced := reduce(image, size, bands)) is not None:
        return reduced
    planes, ratio = np.empty((height, 3, width), np.uint8), image.shape[1] / width
    image, factor = np.asarray(image), int(ratio)
    if 1 < factor <= kernels.LARGEST_FACTOR and image.shape == (height * factor, width * factor, 3):
        bands.run(kernels.from_larger_bgr, height, _rows(image), factor, planes)
        return planes
    if image.shape[:2] != (height, width):
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    if image.ndim == 3:
        bands.run(kernels.from_bgr, height, _rows(image), planes)
    else:
        planes[:, 0], planes[:, 1:] = image, kernels.NEUTRAL
    return planes


def reduce(image: Planar, size: tuple[int, int], bands: Bands) -> Array | None:
    """`to_planes` without BGR, where the size allows. The image keeps the planes for later calls."""
    (width, height), ratio = size, image.shape[1] / size[0]
    if not (ratio == 1 or _LEAST_RATIO <= ratio <= kernels.LARGEST_FACTOR):
        return None
    if image.reduced is None or image.reduced.shape != (height, 3, width):
        planes, boxes = np.empty((height, 3, width), np.uint8), _boxes(image.shape, image.subsampling, size)
        matrix = image.matrix / np.append(boxes[:, 0] * boxes[:, 1], 1).astype(np.float32)
        bands.run(kernels.from_decoded, height, planes, image.planes, boxes, matrix)
        image.reduced = planes
    return image.reduced


@lru_cache(maxsize=8)
def _boxes(shape: tuple[int, ...], subsampling: tuple[int, int], size: tuple[int, int]) -> Array:
    """For `from_decoded`: in each plane, the box of whole values that best covers each working pixel."""
    table = []
    for shared in (1, 1), subsampling[::-1], subsampling[::-1]:
        sides, firsts = [], []
        for length, step, count in zip(shape[:2], shared, size[::-1], strict=True):
            pitch = length / step / count
            sides.append(side := min(max(int(pitch + 0.5), 1), kernels.LARGEST_FACTOR))
            first = np.floor((np.arange(count) + 0.5) * pitch - side / 2 + 0.5)
            firsts.append(first.clip(0, math.ceil(length / step) - side))
        table.append(np.concatenate([sides, *firsts]))
    return np.array(table, np.uint32)


def _rows(image: Array) -> Array:
    """Always read-only, or Numba would compile once for each kind."""
    rows = image.reshape(len(image), -1)
    rows.flags.writeable = False
    return rows


@dataclass(frozen=True)
class FrameFormat:
    """What all frames of one video have in common."""

    size: tuple[int, int]
    color: bool
    window: Window | None
    """None for 8-bit video."""

    @classmethod
    def of(cls, image: Picture) -> Self:
        window = Window.around(np.asarray(image)) if image.dtype == np.uint16 else None
        return cls((image.shape[1], image.shape[0]), image.ndim == 3, window)

    def fits(self, image: Picture) -> bool:
        return _traits(image) == (self.size, self.color, self.window is not None)

    def check(self, image: Picture) -> None:
        if not self.fits(image):
            mine, given = (
                _describe(self.size, self.color, self.window is not None),
                _describe(*_traits(image)),
            )
            raise ImageError(f"the model was learned on {mine} frames, and this one is {given}")

    def planes(self, image: Picture, scale: float | None, bands: Bands) -> Array:
        narrow = self.window.narrow(np.asarray(image)) if self.window else image
        return to_planes(narrow, working_size(self.size, scale), bands)

    def picture(self, planes: Array) -> Array:
        """The inverse of `planes`, as far as it can be inverted."""
        picture = cv2.resize(planes_to_bgr(planes) if self.color else planes[:, 0], self.size)
        return self.window.widen(picture) if self.window else picture


def _traits(image: Picture) -> tuple[tuple[int, ...], bool, bool]:
    return image.shape[1::-1], image.ndim == 3, image.dtype == np.uint16


def _describe(size: tuple[int, ...], color: bool, deep: bool) -> str:
    return f"{size[0]}x{size[1]} {'16-bit ' if deep else ''}{'colour' if color else 'grey'}"
