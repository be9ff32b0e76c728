"""Connected regions of a mask, measured in the pixels of the input."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bgsub_app.images import Array

MAX_REGIONS = 1000  # a frame: the largest are kept, which bounds the cost of a blizzard

Point = tuple[float, float]
Box = tuple[int, int, int, int]


@dataclass(frozen=True)
class Region:
    """A patch of foreground. `box` is (left, top, width, height); pixel centres are whole numbers."""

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
        return min(left, top, size[0] - left - width, size[1] - top - height) <= 0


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
    height, width = mask.shape
    across, down = (size[0] / width, size[1] / height) if size else (1.0, 1.0)
    least = min_area * mask.size
    regions = []
    for (x, y, w, h), seed in _outer_borders(mask, least):
        window = np.s_[y : y + h, x : x + w]
        pixels = _component(mask[window], (seed[0] - x, seed[1] - y))
        moments = cv2.moments(pixels, binaryImage=True)
        count = moments["m00"]
        if count < least:
            continue
        left, top = round(x * across), round(y * down)
        regions.append(
            Region(
                box=(left, top, round((x + w) * across) - left, round((y + h) * down) - top),
                centroid=(
                    (x + moments["m10"] / count + 0.5) * across - 0.5,
                    (y + moments["m01"] / count + 0.5) * down - 0.5,
                ),
                area=count * across * down,
                probability=cv2.mean(posterior[window], pixels)[0],
                zones=tuple(name for name, zone in (zones or {}).items() if (zone[window] & pixels).any()),
            )
        )
    return sorted(regions, key=lambda region: -region.area)


def union(parts: Sequence[Region]) -> Region:
    """Several regions measured as one."""
    if len(parts) == 1:
        return parts[0]
    areas = [part.area for part in parts]
    x, y = np.average([part.centroid for part in parts], axis=0, weights=areas).tolist()
    return Region(
        box=enclosing([part.box for part in parts]),
        centroid=(x, y),
        area=sum(areas),
        probability=float(np.average([part.probability for part in parts], weights=areas)),
        zones=tuple(dict.fromkeys(name for part in parts for name in part.zones)),
    )


def enclosing(boxes: Sequence[Box]) -> Box:
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    right, bottom = max(x + w for x, _, w, _ in boxes), max(y + h for _, y, _, h in boxes)
    return left, top, right - left, bottom - top


def overlap(one: Box, other: Box) -> bool:
    """Whether two boxes overlap or touch."""
    return all(-other[axis + 2] <= other[axis] - one[axis] <= one[axis + 2] for axis in (0, 1))


def _outer_borders(mask: Array, least: float) -> list[tuple[Sequence[int], list[int]]]:
    """The box and one pixel of each region that may be large enough.

    Tracing borders skips empty stretches, so on a quiet frame it is far cheaper than labelling all pixels.
    """
    borders, family = cv2.findContours(mask, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not borders:
        return []
    outer = (borders[index] for index in np.flatnonzero(family[0, :, 3] < 0).tolist())
    boxed = ((cv2.boundingRect(border), border) for border in outer)
    found = [(box, border[0, 0].tolist()) for box, border in boxed if box[2] * box[3] >= least]
    return sorted(found, key=lambda each: -each[0][2] * each[0][3])[:MAX_REGIONS]


def _component(mask: Array, seed: tuple[int, int]) -> Array:
    """1 on the pixels connected to the seed: a neighbour may reach into a region's box."""
    filled = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), np.uint8)
    cv2.floodFill(mask.copy(), filled, seed, (0,), flags=8 | cv2.FLOODFILL_MASK_ONLY)
    return filled[1:-1, 1:-1]
