"""Where things moved and which way they went, gathered into two pictures of fixed size."""

import cv2
import numpy as np

from bgsub_app.analysis.regions import enclosing
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.images import Array
from bgsub_app.outputs import drawing
from bgsub_app.settings import Zone

SIDE = 960


class Overview:
    def __init__(self, size: tuple[int, int]) -> None:
        self._width = size[0]
        self._scale = SIDE / max(size)
        self._size = max(round(size[0] * self._scale), 1), max(round(size[1] * self._scale), 1)
        self._paths = np.zeros((*self._size[::-1], 4), np.uint8)
        self._visits: Array | None = None

    def add(self, mask: Array, sightings: list[TrackedObject]) -> None:
        """Take a frame's mask, at any one size, and the tracker's sightings."""
        if not sightings:
            return
        if self._visits is None:
            self._visits = np.zeros(mask.shape)
        shrink = mask.shape[1] / self._width
        x, y, width, height = (round(value * shrink) for value in enclosing([seen.box for seen in sightings]))
        window = np.s_[y : y + height + 1, x : x + width + 1]
        cv2.accumulate(mask[window], self._visits[window])
        for seen in sightings:
            ends = [(round(x * self._scale), round(y * self._scale)) for x, y in seen.trail[-2:]]
            color = (*drawing.track_color(seen.track), 255)
            cv2.line(self._paths, ends[0], ends[-1], color, 2, cv2.LINE_AA)
            if len(ends) == 1:
                cv2.circle(self._paths, ends[0], 5, color, cv2.FILLED, cv2.LINE_AA)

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
