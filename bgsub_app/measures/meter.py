"""The measures of many tracks: as they come, or all at once."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby, islice

from bgsub_app.measures.bins import Bins
from bgsub_app.measures.counting import LineCounter
from bgsub_app.measures.geometry import Ground, measured_zones
from bgsub_app.measures.layout import Layout
from bgsub_app.measures.records import (
    Crossing,
    Measures,
    Seen,
    TrackMeasures,
    ZoneTime,
    counts_of,
    zone_totals,
)
from bgsub_app.measures.track import TrackMeter
from bgsub_app.settings import Settings

BATCH = 20_000  # observations that are in memory at once
_EVERY_TRACK = -1


class Meter:
    """Measures tracks while they go on, in a fixed amount of memory for each.

    Parameters
    ----------
    settings
        The zones, the lines, the calibration and the group Measures are used.
    size
        The frame's (width, height).
    origin
        The time at which the first time bin begins. Without it there are no bins.
    """

    def __init__(self, settings: Settings, size: tuple[int, int], origin: float | None = None) -> None:
        self._settings, self._size = settings, size
        self._ground, self._layout = Ground(settings.calibration, size), Layout(settings, size)
        self._bins = None if origin is None else Bins(origin, settings.bin_seconds)
        self._counter = LineCounter(settings, size)
        self.unit = self._ground.unit
        self.tracks: dict[int, TrackMeter] = {}

    def add(self, observations: Sequence[Seen]) -> list[Crossing]:
        """Take observations, each track's in order of time. Returns the crossings that they make sure."""
        self._layout.add(observations)
        for seen in observations:
            if seen.track not in self.tracks:
                shared = self._settings, self._size, self._ground, self._layout, self._bins
                self.tracks[seen.track] = TrackMeter(*shared)
            self.tracks[seen.track].add(seen)
        return self._counter.add(observations)

    def interrupt(self, tracks: Collection[int]) -> list[Crossing]:
        """Measure nothing until these `tracks` are seen again. Returns their last crossings."""
        for number in tracks:
            self.tracks[number].interrupt()
        return [crossing for number in tracks for crossing in self._counter.end(number)]

    def end(self, track: int) -> tuple[TrackMeasures, list[Crossing]]:
        """Forget one of `tracks`. Returns its measures, and its last crossings."""
        measures = self.tracks.pop(track).finish()
        self._layout.forget(track)
        return measures, self._counter.end(track)


def measure(
    observations: Iterable[Seen],
    settings: Settings,
    size: tuple[int, int],
    origin: float = 0.0,
    gaps: Iterable[tuple[float, float]] = (),
    breaks: Iterable[tuple[float, int]] = (),
    added: Iterable[Crossing] = (),
) -> Measures:
    """All the measures of a recording.

    Parameters
    ----------
    observations
        In order of time: the rows of `Results.observations`, or the `sightings` of a pipeline's steps.
    settings, size, origin
        As for `Meter`.
    gaps
        The (start, end) times of what is missing from the recording, in order.
    breaks
        Likewise for single tracks: each a time within what is missing, and the track's number.
    added
        Crossings that the paths do not show. Each counts if its track is among the observations.
    """
    meter, crossings, going = Meter(settings, size, origin), [], set[int]()
    stops = sorted([*breaks, *(((start + end) / 2, _EVERY_TRACK) for start, end in gaps)])
    times, passed = [time for time, _ in stops], 0
    for reached, unbroken in groupby(observations, lambda seen: bisect_right(times, seen.time)):
        stopped = {track for _, track in stops[passed:reached]}
        stopped = going if _EVERY_TRACK in stopped else going & stopped
        crossings += meter.interrupt(stopped)
        going, passed, before = going - stopped, reached, set[int]()
        while batch := list(islice(unbroken, BATCH)):
            crossings += meter.add(batch)
            present = {seen.track for seen in batch}
            for track in before - present:  # it has probably ended, and need not hold its path
                meter.tracks[track].catch_up()
            before = present
            going |= present
    crossings += meter.interrupt(going) + [each for each in added if each.track in meter.tracks]
    objects = tuple(meter.end(track)[0] for track in sorted(meter.tracks))
    zones = zone_totals({zone.name: ZoneTime() for zone in measured_zones(settings)}, objects)
    crossings.sort(key=lambda each: each[:4])
    return Measures(meter.unit, counts_of(crossings, settings.lines), zones, objects, tuple(crossings))
