"""Connected regions of a mask, measured in the pixels of the input."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from bgsub_app.geometry import Box, Point
from bgsub_app.images import Array


@dataclass(slots=True, unsafe_hash=True)  # never changed, but a frozen one is several times slower to make
class Region:
    """A patch of foreground, in the input's pixels.

    Attributes:
        box: Left, top, width and height.
        centroid: Its x and y. Pixel centres are whole numbers.
        area: How many pixels it has.
        probability: Their mean probability of being foreground.
        zones: The names of the zones that it touches.
    """

    box: Box
    centroid: Point
    area: float
    probability: float
    zones: tuple[str, ...]

    @property
    def length(self) -> float:
        """The diagonal of its box."""
        return math.hypot(self.box[2], self.box[3])

    def touches_edge(self, size: tuple[int, int]) -> bool:
        """Whether the edge of a frame of this width and height may cut it off."""
        left, top, width, height = self.box
        return left <= 0 or top <= 0 or left + width >= size[0] or top + height >= size[1]


def find_regions(
    mask: Array,
    posterior: Array,
    size: tuple[int, int] | None = None,
    min_area: float = 0.0,
    zones: Mapping[str, Array] | None = None,
) -> list[Region]:
    """The 8-connected regions of a 0/255 mask that cover at least the share `min_area`, largest first.

    `size` is the input's (width, height), if the mask is smaller. `zones` are boolean maps like the mask.
    """
    if not mask.any():  # as in most frames
        return []
    count, labels, stats, centres = cv2.connectedComponentsWithStats(mask)
    across, down = (size[0] / mask.shape[1], size[1] / mask.shape[0]) if size else (1.0, 1.0)
    inside = mask > 0
    totals = np.bincount(labels[inside], posterior[inside], count).tolist()
    touched = {name: set(labels[inside & (zone > 0)].tolist()) for name, zone in (zones or {}).items()}
    regions = []
    for label in 1 + (-stats[1:, 4]).argsort(kind="stable"):
        (x, y, width, height, area), centre = stats[label].tolist(), centres[label].tolist()
        if area < min_area * mask.size:
            break
        left, top = round(x * across), round(y * down)
        box = left, top, round((x + width) * across) - left, round((y + height) * down) - top
        centroid = (centre[0] + 0.5) * across - 0.5, (centre[1] + 0.5) * down - 0.5
        names = tuple(name for name, own in touched.items() if label in own)
        regions.append(Region(box, centroid, area * across * down, totals[label] / area, names))
    return regions
