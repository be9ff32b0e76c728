"""Running totals, for a display."""

import math
from collections import deque
from collections.abc import Iterable

from bgsub_app.analysis.analyser import Analyser, Records, Step
from bgsub_app.analysis.tracks import Track
from bgsub_app.measures.geometry import measured_zones
from bgsub_app.measures.meter import Meter
from bgsub_app.measures.records import Crossing, Summary, TrackMeasures, ZoneTime, counts_of, zone_totals
from bgsub_app.settings import MEASURING, Settings

LATEST_OBJECTS = 20  # that have ended and are still listed


class LiveMeasures(Analyser):
    """An analyser that keeps running totals of the measures, in memory that does not grow with time.

    It starts again when a setting that it follows changes, and when time runs backwards. A track that its
    label filters out is listed nowhere. Every method belongs to the pipeline's thread.

    Attributes:
        since: The time of the first frame that the totals hold; None before there is one.
    """

    def __init__(self) -> None:
        self._settings, self._size = Settings(), (1, 1)
        self.reset()

    def reset(self) -> None:
        """Start the totals again."""
        settings = self._settings
        self._meter, self._time = Meter(settings, self._size), -math.inf
        self.since: float | None = None
        self._counts = counts_of((), settings.lines)
        self._zones = {zone.name: ZoneTime() for zone in measured_zones(settings)}
        self._ended: deque[TrackMeasures] = deque(maxlen=LATEST_OBJECTS)
        self._open_counts: dict[int, dict[tuple[str, str], int]] = {}  # a track's label may yet change
        self._is_kept: dict[int, bool] = {}

    def update(self, step: Step) -> None:
        before, self._settings = self._settings, step.settings
        has_changed = before is not step.settings and any(
            getattr(before, key) != getattr(step.settings, key) for key in MEASURING
        )
        if has_changed or step.result.size != self._size or step.frame.time < self._time:
            self._size = step.result.size
            self.reset()
        self._time = step.frame.time
        self.since = self._time if self.since is None else self.since
        self._is_kept.update((seen.track, seen.kept) for seen in step.sightings)
        self._count(self._meter.add(step.sightings))
        self._end(step.tracks)

    def finish(self, records: Records) -> None:
        self._end(records.tracks)

    @property
    def counts(self) -> dict[tuple[str, str], int]:
        """By line and direction. Cheap enough for every frame."""
        return self._counts_with(
            counts for track, counts in self._open_counts.items() if self._is_kept[track]
        )

    def summary(self) -> Summary:
        """The totals so far, with the objects in view and the latest that have gone. About 1 ms an object."""
        kept = [number for number in self._meter.tracks if self._is_kept[number]]
        present = [self._meter.tracks[number].so_far() for number in kept]
        objects = sorted([*self._ended, *present], key=lambda each: each.track)
        return Summary(self._meter.unit, self.counts, zone_totals(self._zones, present), tuple(objects))

    def _count(self, crossings: Iterable[Crossing]) -> None:
        for crossing in crossings:
            counts = self._open_counts.setdefault(crossing.track, dict.fromkeys(self._counts, 0))
            counts[crossing.line, crossing.direction] += 1

    def _counts_with(self, others: Iterable[dict[tuple[str, str], int]]) -> dict[tuple[str, str], int]:
        parts = [self._counts, *others]
        return {key: sum(part.get(key, 0) for part in parts) for key in self._counts}

    def _end(self, tracks: Iterable[Track]) -> None:
        for track in tracks:
            if track.number in self._meter.tracks:
                measures, crossings = self._meter.end(track.number)
                self._count(crossings)
                counts = self._open_counts.pop(track.number, {})
                del self._is_kept[track.number]
                if track.kept:
                    self._counts, self._zones = (
                        self._counts_with([counts]),
                        zone_totals(self._zones, [measures]),
                    )
                    self._ended.append(measures)
