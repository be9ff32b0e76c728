"""Which arena holds each track, and which zones concern it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from bgsub_app.images import Array
from bgsub_app.measures.geometry import in_pixels, measured_zones
from bgsub_app.measures.records import Seen
from bgsub_app.settings import Settings, Zone
from bgsub_app.zones import arena_map


class Layout:
    """The arenas and the measured zones, in frames of `size`. No track is tested against all of them."""

    def __init__(self, settings: Settings, size: tuple[int, int]) -> None:
        self._zones, self._arenas, self._size = measured_zones(settings), settings.arenas, size
        self._bounds = np.reshape([self._bounds_of(zone) for zone in self._zones], (-1, 2, 2))
        self._map = arena_map(settings, size[::-1] if self._arenas else (1, 1))
        self._centroids = defaultdict[int, Counter[int]](Counter)  # by track, and then by arena

    def add(self, observations: Iterable[Seen]) -> None:
        for seen in observations if self._arenas else ():
            if number := self._number_at(*seen.centroid):
                self._centroids[seen.track][number] += 1

    def forget(self, track: int) -> None:
        self._centroids.pop(track, None)

    def arena_of(self, track: int) -> Zone | None:
        """The arena that holds most of the track's centroids, if any holds one."""
        counts = self._centroids.get(track)
        return self._arenas[counts.most_common(1)[0][0] - 1] if counts else None

    def arena_at(self, x: float, y: float) -> Zone | None:
        return self._arenas[number - 1] if (number := self._number_at(x, y)) else None

    def zones_of(self, arena: Zone | None) -> Sequence[Zone]:
        """The zones that an arena's animals can reach; without an arena, all zones."""
        return self._zones_within(self._bounds_of(arena)) if arena else self._zones

    def zones_near(self, points: Array, reach: float) -> Sequence[Zone]:
        """The zones that may come within `reach` pixels of a path."""
        return self._zones_within(_bounds(points) + np.array([[-reach], [reach]]))

    def _zones_within(self, bounds: Array) -> list[Zone]:
        meets = (self._bounds[:, 0] < bounds[1]) & (bounds[0] < self._bounds[:, 1])
        return [self._zones[index] for index in np.flatnonzero(meets.all(axis=1))]

    def _bounds_of(self, zone: Zone) -> Array:
        return _bounds(in_pixels(zone.outline(self._size), self._size))

    def _number_at(self, x: float, y: float) -> int:
        (height, width), column, row = self._map.shape, round(x), round(y)
        return int(self._map.item(row, column)) if 0 <= column < width and 0 <= row < height else 0


def _bounds(points: Array) -> Array:
    """The least x and y, and the greatest."""
    return np.array([[points.real.min(), points.imag.min()], [points.real.max(), points.imag.max()]])
