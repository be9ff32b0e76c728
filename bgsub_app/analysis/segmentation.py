"""A frame's regions, together with the pixels that make up each."""

from collections.abc import Iterable, Mapping
from itertools import compress
from typing import Self

import numpy as np

from bgsub_app.analysis.regions import MAX_REGIONS, Region
from bgsub_app.images import Array
from bgsub_kernels.tracking import runs as kernels

_NO_LABELS, _NO_RUNS = np.zeros((1, 1), np.int16), np.zeros((0, 4), np.int32)


class Segmentation(list[Region]):
    """Regions, largest first.

    Attributes:
        labels: Int16, the size of the mask: one more than a pixel's region's index, or 0.
        zones: Boolean maps of the same size, by name.
    """

    def __init__(
        self,
        regions: Iterable[Region] = (),
        labels: Array = _NO_LABELS,
        zones: Mapping[str, Array] | None = None,
    ) -> None:
        super().__init__(regions)
        self.labels, self.zones, self._runs = labels, zones or {}, _NO_RUNS

    @classmethod
    def of(
        cls,
        mask: Array,
        posterior: Array,
        size: tuple[int, int] | None = None,
        min_area: float = 0.0,
        zones: Mapping[str, Array] | None = None,
    ) -> Self:
        """See `find_regions`."""
        height, width = mask.shape
        runs = np.empty((height * (width + 1) // 2, 4), np.int32)
        count, components = kernels.find(np.ascontiguousarray(mask, np.uint8), runs)
        if not count:
            return cls()
        runs, measures = runs[:count], np.zeros((components, kernels.MEASURES))
        kernels.measure(runs, np.ascontiguousarray(posterior, np.float32), measures)
        areas = measures[:, kernels.AREA]
        order = (-areas).argsort(kind="stable")[
            : min(np.count_nonzero(areas >= min_area * mask.size), MAX_REGIONS)
        ]
        numbers, labels = np.zeros(components, np.int16), np.zeros(mask.shape, np.int16)
        numbers[order] = np.arange(1, len(order) + 1)
        kernels.paint(runs, numbers, labels)

        found = cls((), labels, zones)
        found._runs = runs

        names: list[tuple[str, ...]] = [()] * len(order)
        if zones:
            touched = [
                _tally(runs, zone.astype(bool, copy=False).view(np.uint8), 1, len(order), 2)[:, 1].tolist()
                for zone in zones.values()
            ]
            names = [tuple(compress(zones, row)) for row in zip(*touched, strict=True)]

        across, down = (size[0] / width, size[1] / height) if size else (1.0, 1.0)
        measures = measures[order]
        corners = (measures[:, : kernels.AREA] * (across, down, across, down)).round().astype(int).tolist()
        found.extend(
            Region(
                (left, top, right - left, bottom - top),
                ((x / area + 0.5) * across - 0.5, (y / area + 0.5) * down - 0.5),
                area * across * down,
                total / area,
                touches,
            )
            for (left, top, right, bottom), (area, x, y, total), touches in zip(
                corners, measures[:, kernels.AREA :].tolist(), names, strict=True
            )
        )
        return found

    def tally(self, levels: Array, cell: int, count: int) -> Array:
        """Regions x `count`: how many pixels each has at each level of a uint8 map of square cells."""
        return _tally(self._runs, levels, cell, len(self), count)


def _tally(runs: Array, levels: Array, cell: int, regions: int, count: int) -> Array:
    counts = np.zeros((regions + 1, count), np.int32)
    kernels.tally(runs, np.ascontiguousarray(levels), cell, counts)
    return counts[1:]
