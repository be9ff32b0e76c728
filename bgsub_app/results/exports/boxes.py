"""A view's objects in any frame, with their trails, ready to draw."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from operator import attrgetter

from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.patches.classifier import UNKNOWN
from bgsub_app.results.view import View
from bgsub_app.tracking.records import Observation

TRAIL_SECONDS = 3.0
CHUNK_SECONDS = 20.0  # of rows that are read at once, as an event may last for hours

_time = attrgetter("time")


class Boxes:
    """For times that mostly follow each other. `reach` is how many seconds away the nearest frame may be."""

    def __init__(self, view: View, reach: float) -> None:
        self._view, self._reach, self._span = view, reach, (math.inf, -math.inf)
        self._rows: list[Observation] = []
        self._paths: dict[int, list[Observation]] = {}

    def at(self, time: float) -> list[TrackedObject]:
        """The objects in the analysed frame nearest to a time, with their corrected numbers."""
        if not self._span[0] <= time <= self._span[1]:
            self._read(time)
        place = bisect_left(self._rows, time, key=_time)
        around = map(_time, self._rows[max(place - 1, 0) : place + 1])
        now = min(around, key=lambda each: abs(each - time), default=math.inf)
        return (
            list(map(self._object, _between(self._rows, now, now))) if abs(now - time) <= self._reach else []
        )

    def _read(self, time: float) -> None:
        self._span, self._paths = (time, time + CHUNK_SECONDS), defaultdict(list)
        self._rows = list(self._view.rows(time - TRAIL_SECONDS - self._reach, self._span[1] + self._reach))
        for seen in self._rows:
            self._paths[seen.track].append(seen)

    def _object(self, seen: Observation) -> TrackedObject:
        recent = _between(self._paths[seen.track], seen.time - TRAIL_SECONDS, seen.time)
        label = track.label[0] if (track := self._view.tracks.get(seen.track)) else None
        return TrackedObject(
            *(seen.box, seen.centroid, seen.area, seen.probability, seen.zones),
            *(seen.track, seen.frame, seen.time, seen.time, tuple(each.centroid for each in recent)),
            label=None if label == UNKNOWN else label,
            kept=not track or not track.is_set_aside or track.counts,
        )


def _between(rows: list[Observation], start: float, end: float) -> list[Observation]:
    return rows[bisect_left(rows, start, key=_time) : bisect_right(rows, end, key=_time)]
