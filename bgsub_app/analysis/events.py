"""Events: the stretches of time in which objects move."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bgsub_app.analysis.analyser import Analyser, Records, Step
from bgsub_app.analysis.dismissals import DismissalLog, Glimpse, Reason
from bgsub_app.analysis.pictures import thumbnail
from bgsub_app.analysis.regions import Box, enclosing
from bgsub_app.analysis.tracks import Track, TrackedObject
from bgsub_app.images import Array

PROBATION = (
    15.0  # seconds: if nothing travels, an event is announced only once a screen would have been learned
)
SETTLING = 0.5  # seconds after its last seen motion at which an object that stays is taken to have stopped


@dataclass(frozen=True)
class Event:
    """From the first frame with a moving object until the last has gone or stopped. Times are in seconds.

    Attributes:
        number: From 1.
        peak: The time at which its objects cover most of the frame.
        activity: The share that they cover then.
        box: Where they are then, in the input's pixels.
        tracks: How many tracks took part.
        zones: The zones that they touched.
        thumbnail: The frame at the peak: BGR uint8, at most 400 pixels a side.
        track_numbers: Those tracks. One that rests and moves again is in several events.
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


class EventFinder(Analyser):
    """Joins the stretches in which tracks move. An event is kept if one track alone was seen long enough."""

    def __init__(self, log: DismissalLog) -> None:
        self.count = 0
        self._log = log
        self._event: Event | None = None
        self._is_kept = False
        self._backers: set[int] = (
            set()
        )  # tracks that were seen long enough, unless they proved to be in place
        self._objection: Reason = "too_brief"
        self._ended = -math.inf  # the end of the last event
        self._seconds: dict[int, float] = {}  # for which each of the event's tracks has been moving
        self._until: dict[int, float] = {}  # when each track that has not ended was last active
        self._floor = -math.inf  # the same, for all that have ended
        self._present: list[int] = []  # the tracks that were moving in the frame before

    def update(self, step: Step) -> None:
        now, settings = step.frame.time, step.settings
        self._until |= dict.fromkeys(self._present, now)  # a frame lasts until the next
        for seen in step.objects:
            if not seen.moving and seen.moved is not None and seen.track in self._until:
                self._until[seen.track] = min(self._until[seen.track], seen.moved + SETTLING)
        self._forget(step.tracks)
        self._update_end()

        moving = [seen for seen in step.sightings if seen.moving]
        onset = min((self._onset(seen, settings.still_seconds) for seen in moving), default=now)
        is_quiet = self._event and min(onset, step.settled) - self._event.end > settings.event_gap
        if is_quiet and not any(seen.track in self._until for seen in moving):
            self._close(step)
        if moving:
            self._extend(moving, onset, step)
        self._present = [seen.track for seen in moving if seen.time == now]
        self._forget(step.tracks)  # again, for one that was confirmed only as it ended

        if self._is_kept:
            step.ongoing = self._event
        elif self._event:
            step.settled = min(step.settled, self._event.start)

    def finish(self, records: Records) -> None:
        self._forget(records.tracks)
        self._close(records)
        self._ended = -math.inf

    def _onset(self, seen: TrackedObject, still_seconds: float) -> float:
        """An object that moves soon after it has appeared counts from when it appeared."""
        is_new = seen.track not in self._seconds and seen.time - seen.since <= still_seconds
        return seen.since if is_new and seen.since >= self._ended else seen.time

    def _forget(self, ended: Sequence[Track]) -> None:
        for track in ended:
            self._floor = max(self._floor, self._until.pop(track.number, -math.inf))
            if track.in_place and track.number in self._seconds:
                self._backers.discard(track.number)
                self._objection = "in_place"

    def _update_end(self) -> None:
        if self._event and (end := max([self._floor, *self._until.values()])) != self._event.end:
            self._event = replace(self._event, end=end)

    def _extend(self, moving: Sequence[TrackedObject], onset: float, step: Step) -> None:
        now, image = step.frame.time, step.frame.image
        event = self._event or Event(self.count + 1, onset, now, now, 0.0, (0, 0, 0, 0), 0, (), image)
        for seen in moving:
            before = self._seconds.get(seen.track, seen.time - self._onset(seen, step.settings.still_seconds))
            self._seconds[seen.track] = before + step.interval
            self._until[seen.track] = seen.time
            if self._seconds[seen.track] >= step.settings.min_event - 1e-6:
                self._backers.add(seen.track)
                self._is_kept |= seen.travelled or seen.time - seen.since >= PROBATION
        if len(self._seconds) > event.tracks:
            event = replace(event, tracks=len(self._seconds), track_numbers=tuple(sorted(self._seconds)))
        latest = max(seen.time for seen in moving)
        present = [seen for seen in moving if seen.time == latest]
        activity = sum(seen.area for seen in present) / math.prod(step.result.size)
        if activity > event.activity:
            box = enclosing([seen.box for seen in present])
            event = replace(event, peak=latest, activity=activity, box=box, thumbnail=thumbnail(image))
        zones = tuple(sorted({*event.zones, *(name for seen in moving for name in seen.zones)}))
        self._event = replace(event, start=min(event.start, onset), zones=zones)
        self._update_end()

    def _close(self, records: Records) -> None:
        if event := self._event:
            self._ended = event.end
            if self._is_kept or self._backers:
                self.count += 1
                records.events.append(event)
            else:
                glimpse = Glimpse(event.peak, event.box, event.activity, event.thumbnail)
                self._log.add(self._objection, event.start, event.end, glimpse)
        self._event, self._is_kept, self._floor = None, False, -math.inf
        self._seconds, self._until, self._present = {}, {}, []
        self._backers, self._objection = set(), "too_brief"
