"""Finding what an analysis saw at a time and a place."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np

from bgsub_app.images import Array
from bgsub_app.results.decisions import Spot
from bgsub_app.results.folder import TRACKS
from bgsub_app.results.lookup import boxes, rows_between
from bgsub_app.results.report import Report

LEAST_IOU = 0.3  # of two analyses' boxes around one object; other settings move its outline
LEAST_COVER = 0.5  # of the smaller box, for an event, whose box may hold more or fewer objects than before
NEAR_FRAMES = 3  # how far from a spot's time to look, as an object may be unseen in that very frame
_REMEMBERED_MOMENTS = 10_000  # a few megabytes


class Locator:
    """Looks spots up in a run's tracks.csv. `tracks` remembers the answers, and may be filled beforehand."""

    def __init__(self, folder: Path, report: Report) -> None:
        self.tracks: dict[Spot, int] = {}
        self._size, self._reach = report.size, NEAR_FRAMES / report.fps
        reach = self._reach
        self._rows_near = lru_cache(_REMEMBERED_MOMENTS)(
            lambda time: rows_between(folder / TRACKS, time - reach, time + reach)
        )

    def track_at(self, spot: Spot) -> int:
        """The stored track whose box fits best in the nearest frame; 0 if none fits."""
        if spot not in self.tracks:
            rows = self._rows_near(spot.time)
            shared, areas, own = _overlaps(self._shares(rows), spot)
            iou = shared / (areas + own - shared)
            rows, iou = rows[iou >= LEAST_IOU], iou[iou >= LEAST_IOU]
            ranked = np.lexsort((-iou, np.abs(rows["time"] - spot.time)))
            self.tracks[spot] = int(rows["track"][ranked[0]]) if len(rows) else 0
        return self.tracks[spot]

    def is_occupied(self, spot: Spot, peak: Spot) -> bool:
        """Whether something was there: a track, or the box at a `peak` of that moment."""
        seen = self._shares(self._rows_near(spot.time))
        if abs(spot.time - peak.time) <= self._reach:
            seen = np.vstack([seen, peak[1:]])
        shared, areas, own = _overlaps(seen, spot)
        return bool((shared >= LEAST_COVER * np.minimum(areas, own)).any())

    def _shares(self, rows: Array) -> Array:
        return np.asarray(boxes(rows) / np.tile(self._size, 2))


def _overlaps(others: Array, spot: Spot) -> tuple[Array, Array, float]:
    """For N boxes: the area that each shares with the spot's, the area of each, and that of the spot's."""
    corner, size = np.array(spot[1:3]), np.array(spot[3:])
    sides = np.minimum(others[:, :2] + others[:, 2:], corner + size) - np.maximum(others[:, :2], corner)
    return sides.clip(0).prod(axis=1), others[:, 2:].prod(axis=1), max(size.prod(), math.ulp(1))
