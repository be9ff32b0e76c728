"""Where things moved and which way they went, gathered into two pictures of fixed size."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Self

import cv2
import numpy as np

from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.geometry import Box, Point, enclosing
from bgsub_app.images import Array
from bgsub_app.outputs import drawing
from bgsub_app.outputs.pictures import jpeg
from bgsub_app.settings import Settings
from bgsub_app.tracking.records import Observation

WAITING_POINTS = 50_000  # of paths, before they are drawn
SIDE = 960  # pixels: half the page's width on a dense screen
_BOX_MARGIN = 3  # pixels of a thumbnail, so that a box does not hide a small object
_LEAST_BOX = 24  # pixels of a thumbnail, so that the box around a speck can be found


def page_size(size: tuple[int, int]) -> tuple[int, int]:
    """The (width, height) at which a page shows frames of this size."""
    scale = SIDE / max(size)
    return max(round(size[0] * scale), 1), max(round(size[1] * scale), 1)


def boxed(thumbnail: Array, box: Box, size: tuple[int, int]) -> bytes:
    """The JPEG of a small copy of a frame of this `size`, with a box around what was found."""
    picture, scale = thumbnail.copy(), thumbnail.shape[1] / size[0]
    margin = max(_BOX_MARGIN, round((_LEAST_BOX - scale * max(box[2:])) / 2))
    drawing.draw_box(picture, box, scale=scale, margin=margin)
    return jpeg(picture)


class Overview:
    """The heat map, for frames of `size`, which is (width, height)."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._width = size[0]
        self._scale = SIDE / max(size)
        self._size = page_size(size)
        self._visits: Array | None = None

    @classmethod
    def from_rows(cls, size: tuple[int, int], observations: Iterable[Observation]) -> Self:
        """For a run that stored no overview. Boxes stand in for the masks."""
        overview = cls(size)
        visits = overview._visits = np.zeros(overview._size[::-1])
        for seen in observations:
            x, y, width, height = (round(value * overview._scale) for value in seen.box)
            visits[y : y + height + 1, x : x + width + 1] += 1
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

    def heat_map(self, background: Array) -> Array:
        """The square root keeps a path that was crossed once visible beside a place where things rest."""
        visits = np.zeros((1, 1)) if self._visits is None else self._visits
        return drawing.heat_map(
            np.sqrt(visits / max(visits.max(), 1)), drawing.canvas(background, self._size)
        )


class PathMap:
    """The tracks' paths, for frames of `size`."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._scale, self._size = SIDE / max(size), page_size(size)
        self._paths = np.zeros((*self._size[::-1], 4), np.uint8)
        self._latest: dict[int, Point] = {}

    def add(self, observations: Iterable[Observation]) -> None:
        waiting = defaultdict(list)
        for count, seen in enumerate(observations, 1):
            waiting[seen.track].append(seen.centroid)
            if count % WAITING_POINTS == 0:
                self._draw(waiting)
                waiting.clear()
        self._draw(waiting)

    def on(self, background: Array, settings: Settings) -> Array:
        """With the zones and the lines."""
        dimmed = drawing.canvas(background, self._size) * 0.7
        picture: Array = cv2.convertScaleAbs(dimmed * (1 - self._paths[..., 3:] / 255) + self._paths[..., :3])
        drawing.draw_zones(picture, settings.zones)
        drawing.draw_lines(picture, settings.lines)
        return picture

    def _draw(self, pieces: dict[int, list[Point]]) -> None:
        for track, piece in pieces.items():
            color = (*drawing.track_color(track), 255)
            points = np.round(np.multiply([self._latest.get(track, piece[0]), *piece], self._scale))
            line = cv2.approxPolyDP(points.astype(np.int32), 1, False)
            cv2.polylines(self._paths, [line], False, color, 2, cv2.LINE_AA)
            if track not in self._latest:
                cv2.circle(self._paths, points[0].astype(int).tolist(), 5, color, cv2.FILLED, cv2.LINE_AA)
            self._latest[track] = piece[-1]
