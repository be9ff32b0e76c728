"""Where things moved and which way they went, gathered into two pictures of fixed size."""

from collections.abc import Iterable
from typing import Self

import cv2
import numpy as np

from bgsub_app.analysis.regions import Point, enclosing
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.images import Array
from bgsub_app.outputs import drawing
from bgsub_app.results.tables import Observation
from bgsub_app.settings import Zone

SIDE = 960  # pixels: half the page's width on a dense screen


def page_size(size: tuple[int, int]) -> tuple[int, int]:
    """The (width, height) at which a page shows frames of this size."""
    scale = SIDE / max(size)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


class Overview:
    """For frames of `size`, which is (width, height)."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._width = size[0]
        self._scale = SIDE / max(size)
        self._size = page_size(size)
        self._paths = np.zeros((*self._size[::-1], 4), np.uint8)
        self._visits: Array | None = None

    @classmethod
    def from_table(cls, size: tuple[int, int], observations: Iterable[Observation]) -> Self:
        """For a run that stored no overview. Boxes stand in for the masks."""
        overview = cls(size)
        visits = overview._visits = np.zeros(overview._size[::-1])
        latest: dict[int, Point] = {}
        for seen in observations:
            x, y, width, height = (round(value * overview._scale) for value in seen.box)
            visits[y : y + height + 1, x : x + width + 1] += 1
            overview._draw_step(seen.track, (*filter(None, [latest.get(seen.track)]), seen.centroid))
            latest[seen.track] = seen.centroid
        return overview

    def add(self, mask: Array, observations: list[TrackedObject]) -> None:
        """Take a frame's mask, at any one size, and its step's `sightings`."""
        if not observations:
            return
        if self._visits is None:
            self._visits = np.zeros(mask.shape)
        shrink = mask.shape[1] / self._width
        x, y, width, height = (
            round(value * shrink) for value in enclosing([seen.box for seen in observations])
        )
        window = np.s_[y : y + height + 1, x : x + width + 1]
        cv2.accumulate(mask[window], self._visits[window])
        for seen in observations:
            self._draw_step(seen.track, seen.trail[-2:])

    def heat_map(self, background: Array) -> Array:
        """The square root keeps a path that was crossed once visible beside a place where things rest."""
        visits = np.zeros((1, 1)) if self._visits is None else self._visits
        return drawing.heat_map(
            np.sqrt(visits / max(visits.max(), 1)), drawing.canvas(background, self._size)
        )

    def tracks(self, background: Array, zones: tuple[Zone, ...]) -> Array:
        dimmed = drawing.canvas(background, self._size) * 0.7
        picture: Array = cv2.convertScaleAbs(dimmed * (1 - self._paths[..., 3:] / 255) + self._paths[..., :3])
        drawing.draw_zones(picture, zones)
        return picture

    def _draw_step(self, track: int, points: tuple[Point, ...]) -> None:
        """From one centroid to the next; one alone is the track's beginning."""
        ends = [(round(x * self._scale), round(y * self._scale)) for x, y in points]
        color = (*drawing.track_color(track), 255)
        cv2.line(self._paths, ends[0], ends[-1], color, 2, cv2.LINE_AA)
        if len(ends) == 1:
            cv2.circle(self._paths, ends[0], 5, color, cv2.FILLED, cv2.LINE_AA)
