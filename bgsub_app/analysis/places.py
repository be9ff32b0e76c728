"""Places where things keep being set aside though nothing comes or goes: clocks, screens, lamps and webs."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from bgsub_app.analysis.regions import find_regions
from bgsub_app.geometry import Box, Point

CELLS = 64  # across and down the frame
LEAST_COUNT = 3  # times that something was set aside there


class Spot(NamedTuple):
    x: float
    y: float
    area: float

    def repeats(self, earlier: Iterable["Spot"]) -> bool:
        """Whether more than one of these was in its place, and about as large or larger."""
        near = (each for each in earlier if math.dist(each[:2], self[:2]) ** 2 < each.area)
        return sum(self.area < 2 * each.area for each in near) > 1


class Places:
    """For frames of `size`. All is in the input's pixels."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._size, self._counts = size, np.zeros((CELLS, CELLS), int)

    def add(self, box: Box) -> None:
        (left, top), (right, bottom) = self._cell(box[:2]), self._cell((box[0] + box[2], box[1] + box[3]))
        self._counts[max(top - 1, 0) : bottom + 2, max(left - 1, 0) : right + 2] += 1

    def __contains__(self, point: Point) -> bool:
        return bool(self._counts[self._cell(point)[::-1]] >= LEAST_COUNT)

    def boxes(self) -> tuple[Box, ...]:
        known = (self._counts >= LEAST_COUNT) * np.uint8(255)
        return tuple(region.box for region in find_regions(known, known, self._size))

    def _cell(self, point: Point) -> tuple[int, int]:
        x, y = (min(int(CELLS * at / side), CELLS - 1) for at, side in zip(point, self._size, strict=True))
        return x, y
