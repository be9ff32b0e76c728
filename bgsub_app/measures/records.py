"""The measures, as plain values. Times are seconds, and places are pixels of the input."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.geometry import Box, Point
from bgsub_app.measures.flaws import Flaws
from bgsub_app.settings import Line
from bgsub_app.tracking.records import Observation

Seen = Observation | TrackedObject

_ADDITIVE = (
    *("seconds", "distance", "shift"),
    *("still_seconds", "freezing_seconds", "freezing_bouts", "guessed_seconds"),
)


class ZoneTime(NamedTuple):
    """`first_entry` is a time, or None if there was none. Being there from the start is an entry."""

    seconds: float = 0.0
    entries: int = 0
    first_entry: float | None = None

    def plus(self, other: "ZoneTime") -> "ZoneTime":
        firsts = (time for time in (self.first_entry, other.first_entry) if time is not None)
        return ZoneTime(self.seconds + other.seconds, self.entries + other.entries, min(firsts, default=None))


class ZoneTimes(dict[str, ZoneTime]):
    """By name. An animal has spent no time in the zones of other arenas, which are not listed."""

    def __missing__(self, name: str) -> ZoneTime:
        return ZoneTime()


class Visit(NamedTuple):
    """From an entry into a zone to the last exit before the next entry, with the `seconds` spent inside."""

    start: float
    end: float
    zone: str
    seconds: float


@dataclass(frozen=True)
class TrackMeasures:
    """One track from `start` to `end`: all of it, or its part in one time bin.

    Attributes:
        seconds: The time that was measured, which leaves out gaps in the recording.
        distance: In the calibration's unit, or else in pixels.
        guessed_seconds: The part of `seconds` for which the object was not seen.
        zones: By name, for each measured zone; in an arena, for those that it can reach.
        bins: Its parts by the number of their time bin, if these were asked for.
        arena: The name of the arena that holds most of its centroids; else empty.
        shift: From where it began to where it ended, as x + yj pixels.
        visits: In order of time. Only a whole track that has `bins` lists them.
        flaws: Of a whole track: what the warnings are made from.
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
    arena: str = ""
    shift: complex = 0j
    visits: tuple[Visit, ...] = field(default=(), repr=False)
    flaws: Flaws = field(default=Flaws(), repr=False)

    @property
    def heading(self) -> float | None:
        """That of `shift`, in degrees clockwise from the top of the picture; None if it never moved."""
        return heading_of(self.shift)

    @property
    def mean_speed(self) -> float:
        """Distance a second, with the time spent still included."""
        return self.distance / self.seconds if self.seconds else 0.0

    def plus(self, later: "TrackMeasures") -> "TrackMeasures":
        """This part of a track and the next, as one."""
        sums = {key: getattr(self, key) + getattr(later, key) for key in _ADDITIVE}
        zones = ZoneTimes({name: zone.plus(later.zones[name]) for name, zone in self.zones.items()})
        return replace(self, end=later.end, zones=zones, **sums)


class Crossing(NamedTuple):
    """A track's passage over a line, at `point`. `box` is the object's in the first frame after it.

    `speed` is in `speed_unit`: km/h or mph on a road, and else the calibration's unit a second. `heading` is
    in degrees clockwise from the top of the picture. Either is None where it is not known.
    """

    time: float
    line: str
    direction: str
    track: int
    point: Point
    box: Box
    speed: float | None = None
    speed_unit: str = ""
    heading: float | None = None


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


def heading_of(shift: complex) -> float | None:
    """Degrees clockwise from the top of the picture; None for no movement."""
    return math.degrees(math.atan2(shift.real, -shift.imag)) % 360 if shift else None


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
        added |= {name: added[name].plus(own) for name, own in each.zones.items()}
    return added
