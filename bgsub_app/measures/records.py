"""The measures, as plain values. Times are seconds, and places are pixels of the input."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bgsub_app.analysis.identity import Observation
from bgsub_app.analysis.regions import Box, Point
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.settings import Line

Seen = Observation | TrackedObject

_ADDITIVE = "seconds", "distance", "still_seconds", "freezing_seconds", "freezing_bouts", "guessed_seconds"


class ZoneTime(NamedTuple):
    """`first_entry` is a time, or None if there was none. Being there from the start is an entry."""

    seconds: float = 0.0
    entries: int = 0
    first_entry: float | None = None

    def plus(self, other: "ZoneTime") -> "ZoneTime":
        firsts = (time for time in (self.first_entry, other.first_entry) if time is not None)
        return ZoneTime(self.seconds + other.seconds, self.entries + other.entries, min(firsts, default=None))


@dataclass(frozen=True)
class TrackMeasures:
    """One track from `start` to `end`: all of it, or its part in one time bin.

    Attributes:
        seconds: The time that was measured, which leaves out gaps in the recording.
        distance: In the calibration's unit, or else in pixels.
        guessed_seconds: The part of `seconds` for which the object was not seen.
        zones: By name, for each zone that is not ignored.
        bins: Its parts by the number of their time bin, if these were asked for.
    """

    track: int
    start: float
    end: float
    seconds: float
    distance: float
    still_seconds: float
    freezing_seconds: float
    freezing_bouts: int
    guessed_seconds: float
    zones: Mapping[str, ZoneTime]
    bins: "Mapping[int, TrackMeasures]" = field(default_factory=dict, repr=False)

    @property
    def mean_speed(self) -> float:
        """Distance a second, with the time spent still included."""
        return self.distance / self.seconds if self.seconds else 0.0

    def plus(self, later: "TrackMeasures") -> "TrackMeasures":
        """This part of a track and the next, as one."""
        sums = {key: getattr(self, key) + getattr(later, key) for key in _ADDITIVE}
        zones = {name: zone.plus(later.zones[name]) for name, zone in self.zones.items()}
        return replace(self, end=later.end, zones=zones, **sums)


class Crossing(NamedTuple):
    """A track's passage over a line, at `point`. `box` is the object's in the first frame after it."""

    time: float
    line: str
    direction: str
    track: int
    point: Point
    box: Box


@dataclass(frozen=True)
class Summary:
    """Totals over all objects: `counts` by (line, direction), and `zones` by name."""

    unit: str
    counts: Mapping[tuple[str, str], int]
    zones: Mapping[str, ZoneTime]
    objects: tuple[TrackMeasures, ...]


@dataclass(frozen=True)
class Measures(Summary):
    """All of a recording: `objects` in order of number, and `crossings` in order of time."""

    crossings: tuple[Crossing, ...]


def rebinned(track: TrackMeasures, factor: int) -> TrackMeasures:
    """With bins that are `factor` times as long."""
    bins: dict[int, TrackMeasures] = {}
    for number, part in track.bins.items():
        earlier = bins.get(number // factor)
        bins[number // factor] = earlier.plus(part) if earlier else part
    return replace(track, bins=bins)


def counts_of(crossings: Iterable[Crossing], lines: Iterable[Line]) -> dict[tuple[str, str], int]:
    """For each line and direction, also those that nothing took."""
    counts = Counter((crossing.line, crossing.direction) for crossing in crossings)
    return {(line.name, way): counts[line.name, way] for line in lines for way in line.direction_names}


def zone_totals(totals: Mapping[str, ZoneTime], objects: Iterable[TrackMeasures]) -> dict[str, ZoneTime]:
    """`totals`, with the objects' time and entries added."""
    added = dict(totals)
    for each in objects:
        added = {name: total.plus(each.zones[name]) for name, total in added.items()}
    return added
