"""Movements from one line or zone to another, such as the turns at a junction."""

from collections import defaultdict
from itertools import pairwise
from typing import NamedTuple

from bgsub_app.measures.records import Measures
from bgsub_app.settings import Settings


class Movement(NamedTuple):
    """A track reached `destination` at `time`, coming from `origin`."""

    time: float
    origin: str
    destination: str
    track: int


def movements(measures: Measures, settings: Settings) -> list[Movement]:
    """In order of time: from each line or `measure` zone that a track passed to the next.

    A zone between two lines does not hide the movement from line to line, nor does a line between two zones.
    """
    zones = {zone.name for zone in settings.zones if zone.kind == "measure"}
    if len(zones) + len(settings.lines) < 2:
        return []
    crossed, found = defaultdict(list), list[Movement]()
    for crossing in measures.crossings:
        crossed[crossing.track].append((crossing.time, crossing.line))
    for each in measures.objects:
        lines, entered = crossed[each.track], [(v.start, v.zone) for v in each.visits if v.zone in zones]
        pairs = {pair for passed in (lines, entered, sorted(lines + entered)) for pair in pairwise(passed)}
        found += (Movement(to[0], since[1], to[1], each.track) for since, to in pairs if since[0] < to[0])
    return sorted(found)
