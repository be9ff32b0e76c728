"""Tracks mended with hindsight, once a recording has been analysed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from bgsub_app.analysis.identity import Doubt, Observation, Tracklet
from bgsub_app.settings import Settings


class Repair:
    """Decides which tracklets are one object.

    Attributes:
        count: How many tracks there are afterwards, numbered from 1 in order of appearance.
        doubts: Those that remain, in order of time and with the new numbers.
    """

    def __init__(
        self,
        tracklets: Iterable[Tracklet],
        settings: Settings,
        size: tuple[int, int],
        span: tuple[tuple[int, float], tuple[int, float]],
    ) -> None:
        self._tracklets = defaultdict(list)
        for each in tracklets:
            self._tracklets[each.first.track].append(each)
        self._numbers = {track: number for number, track in enumerate(sorted(self._tracklets), 1)}
        self.count = len(self._numbers)
        self.doubts: list[Doubt] = []

    def number(self, track: int, time: float) -> int:
        """The new number of what `track` followed at `time`, or 0 if that is left out."""
        return self._numbers.get(track, 0)

    def numbers(self, tracks: Iterable[int], start: float, end: float) -> tuple[int, ...]:
        """The new numbers of all that these tracks followed between two times, as for an event."""
        return tuple(sorted({self.number(track, start) for track in tracks} - {0}))

    def apply(self, observations: Iterable[Observation]) -> Iterator[Observation]:
        """The mended observations, from all of the run's. Both are in order of frame."""
        for seen in observations:
            if number := self.number(seen.track, seen.time):
                yield seen._replace(track=number)
