"""Events: the stretches of time in which there are objects."""

import math
from dataclasses import dataclass, field, replace

from bgsub_app.analysis.pictures import thumbnail
from bgsub_app.analysis.regions import Box, enclosing
from bgsub_app.analysis.tracks import TrackedObject
from bgsub_app.images import Array
from bgsub_app.settings import Settings


@dataclass(frozen=True)
class Event:
    """From the first frame with an object to the first frame without one, in seconds.

    At `peak` the objects cover most of the frame: the share `activity`, within `box`.
    `thumbnail` is that frame, small, in BGR.
    """

    number: int
    start: float
    end: float
    peak: float
    activity: float
    box: Box
    tracks: int
    zones: tuple[str, ...]
    thumbnail: Array = field(repr=False, compare=False)
    track_numbers: tuple[int, ...] = ()


class EventFinder:
    """Joins neighbouring bursts of activity and drops those that are too short."""

    def __init__(self) -> None:
        self._event: Event | None = None
        self.count = 0
        self._tracks: set[int] = set()
        self._busy = False
        self._idle = 0.0  # seconds within the event without objects
        self._long_enough = False

    @property
    def ongoing(self) -> Event | None:
        """The event so far, once it is sure to be kept."""
        return self._event if self._long_enough else None

    @property
    def undecided_since(self) -> float:
        """The start of a burst that may yet become an event."""
        return self._event.start if self._event and not self._long_enough else math.inf

    def update(
        self, sightings: list[TrackedObject], image: Array, time: float, undecided: float, settings: Settings
    ) -> Event | None:
        """Take the tracker's sightings and its `undecided_since`. Returns the event that ended, if any."""
        sightings = [seen for seen in sightings if seen.moving]
        if self._event and self._busy:
            self._event = replace(self._event, end=time)
        if self._event and self._event.end - self._event.start - self._idle >= settings.min_event - 1e-6:
            self._long_enough = True
        onset = min((seen.time for seen in sightings), default=time)
        ended = None
        if self._event and min(onset, undecided) - self._event.end > settings.event_gap:
            ended = self.finish()
        self._busy = bool(sightings)
        if sightings:
            self._extend(sightings, image, time, onset)
        return ended

    def finish(self) -> Event | None:
        """End the present event, if there is one."""
        ended = self.ongoing
        self.count += ended is not None
        self._event, self._busy, self._idle, self._long_enough = None, False, 0.0, False
        self._tracks.clear()
        return ended

    def _extend(self, sightings: list[TrackedObject], image: Array, time: float, onset: float) -> None:
        present = [seen for seen in sightings if seen.time == time]
        activity = sum(seen.area for seen in present) / math.prod(image.shape[:2])
        event = self._event or Event(self.count + 1, onset, onset, time, 0.0, (0, 0, 0, 0), 0, (), image)
        if activity > event.activity:
            box = enclosing([seen.box for seen in present])
            event = replace(event, peak=time, activity=activity, box=box, thumbnail=thumbnail(image))
        self._tracks.update(seen.track for seen in sightings)
        self._idle += max(onset - event.end, 0)
        self._event = replace(
            event,
            start=min(event.start, onset),
            end=time,
            tracks=len(self._tracks),
            track_numbers=tuple(sorted(self._tracks)),
            zones=tuple(sorted({*event.zones, *(name for seen in sightings for name in seen.zones)})),
        )
