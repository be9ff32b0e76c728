"""Connected regions of a mask, measured in the pixels of the input."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from bgsub_app.images import Array

MAX_REGIONS = 1000  # a frame: the largest are kept, which bounds the cost of a blizzard

Point = tuple[float, float]
Box = tuple[int, int, int, int]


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

    def depth(self, size: tuple[int, int]) -> float:
        """How far its centroid is from the edge of such a frame if it touches that, and else infinite."""
        x, y = self.centroid
        return min(x, y, size[0] - x, size[1] - y) if self.touches_edge(size) else math.inf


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
    from bgsub_app.analysis.segmentation import Segmentation  # Numba takes long to import

    return list(Segmentation.of(mask, posterior, size, min_area, zones))


def union(parts: Sequence[Region]) -> Region:
    """Several regions measured as one."""
    if len(parts) == 1:
        return parts[0]
    area = sum(part.area for part in parts)
    x, y = (sum(part.centroid[axis] * part.area for part in parts) / area for axis in (0, 1))
    return Region(
        box=enclosing([part.box for part in parts]),
        centroid=(x, y),
        area=area,
        probability=sum(part.probability * part.area for part in parts) / area,
        zones=tuple(dict.fromkeys(name for part in parts for name in part.zones)),
    )


def enclosing(boxes: Sequence[Box]) -> Box:
    left, top = min(box[0] for box in boxes), min(box[1] for box in boxes)
    right, bottom = max(x + w for x, _, w, _ in boxes), max(y + h for _, y, _, h in boxes)
    return left, top, right - left, bottom - top


def overlap(one: Box, other: Box) -> bool:
    """Whether two boxes overlap or touch."""
    return -other[2] <= other[0] - one[0] <= one[2] and -other[3] <= other[1] - one[1] <= one[3]
