"""A frame and its mask, as the tracker sees them."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from bgsub_app.analysis.pictures import window
from bgsub_app.analysis.regions import Box, Point
from bgsub_app.images import Array, Picture, Planar, Window, planes_to_bgr, shrink, to_bgr8


@dataclass(frozen=True, eq=False)
class WorkingFrame:
    """`image` is the input, and `mask` is 0 or 255 at the working size. `interval` is the frame's seconds.

    `levels` is the range of a 16-bit image that holds its content.
    """

    index: int
    time: float
    interval: float
    image: Picture
    mask: Array
    levels: Window | None = None

    @cached_property
    def size(self) -> tuple[int, int]:
        return self.image.shape[1], self.image.shape[0]

    @cached_property
    def area(self) -> int:
        return math.prod(self.size)

    @cached_property
    def diagonal(self) -> float:
        return math.hypot(*self.size)

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The input's pixels for each working pixel, across and down."""
        return self.size[0] / self.mask.shape[1], self.size[1] / self.mask.shape[0]

    def to_input(self, point: Point) -> Point:
        return (point[0] + 0.5) * self.scale[0] - 0.5, (point[1] + 0.5) * self.scale[1] - 0.5

    def to_working(self, point: Point) -> Point:
        return (point[0] + 0.5) / self.scale[0] - 0.5, (point[1] + 0.5) / self.scale[1] - 0.5

    def colors(self, points: Array) -> Array:
        """BGR uint8, N x 3, at N x 2 working pixels."""
        image, (x, y) = self.image, ((points.T + 0.5) * np.array(self.scale)[:, None]).astype(np.intp)
        if isinstance(image, Planar):
            luma, (across, down) = image.planes[0], image.subsampling
            shared = y // down * image.planes[1].shape[1] + x // across
            planes = [luma.take(y * luma.shape[1] + x), *(plane.take(shared) for plane in image.planes[1:])]
            return cv2.transform(np.dstack(planes), image.matrix).reshape(-1, 3)
        found = image.reshape(1, self.area, *image.shape[2:]).take(y * self.size[0] + x, axis=1)
        return to_bgr8(self.levels.narrow(found) if self.levels else found).reshape(-1, 3)

    def picture(self, box: Box | None = None, margin: int = 0) -> Array:
        """The `window` of a box, or the whole frame: uint8 at the working size, smoothed against noise."""
        rows, columns = self.window(box or (0, 0, *self.size), margin)
        (across, down), part = self.scale, self.image
        reduced = part.reduced if isinstance(part, Planar) else None
        if reduced is not None and reduced.shape[::2] == self.mask.shape:
            return cv2.GaussianBlur(planes_to_bgr(reduced[rows, :, columns]), (3, 3), 0)
        if box:
            part = part[
                int(rows.start * down) : math.ceil(rows.stop * down),
                int(columns.start * across) : math.ceil(columns.stop * across),
            ]
        height, width = self.mask[rows, columns].shape
        small = shrink(part, (width, height))
        return cv2.GaussianBlur(self.levels.narrow(small) if self.levels else small, (3, 3), 0)

    def window(self, box: Box, margin: int = 0) -> tuple[slice, slice]:
        """The working rows and columns of a box in the input, and of a margin in working pixels."""
        across, down = self.mask.shape[1] / self.size[0], self.mask.shape[0] / self.size[1]
        width, height = max(round(box[2] * across), 1), max(round(box[3] * down), 1)
        return window((int(box[0] * across), int(box[1] * down), width, height), margin)
