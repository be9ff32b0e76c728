"""Events: the stretches of time in which objects move."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bgsub_app.analysis.analyser import Analyser, Records, Step
from bgsub_app.analysis.dismissals import DismissalLog, Glimpse, Reason
from bgsub_app.analysis.label_filter import LabelFilter
from bgsub_app.analysis.pictures import thumbnail
from bgsub_app.analysis.tracks import SETTLING, Track, TrackedObject
from bgsub_app.geometry import Box, enclosing
from bgsub_app.images import Array

LONGEST_WAIT = 15.0  # seconds: if nothing travels, an event waits in case it is a screen

_NO_PICTURE = np.zeros((1, 1, 3), np.uint8)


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
        labels: The different labels of those tracks, if they have any, the most certain first.
        label_probabilities: For each of them, the highest probability that a track has of it.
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
    labels: tuple[str, ...] = ()
    label_probabilities: tuple[float, ...] = ()

    def lasting(self, start: float, end: float) -> "Event":
        """With other ends. An end goes back only over frames at rest, so the peak's picture still holds."""
        return replace(self, start=start, end=end, peak=min(max(self.peak, start), end))


class EventFinder(Analyser):
    """Joins the stretches in which kept tracks move. An event needs one that alone was seen long enough.

    An event that has been `ongoing` always ends among the `events`, with the same number.
    """

    def __init__(self, log: DismissalLog) -> None:
        self.count = 0
        self._log = log
        self._event: Event | None = None
        self._is_kept = False
        self._backers: set[int] = set()  # tracks that were seen long enough, and did not prove to be in place
        self._objection: Reason = "too_brief"
        self._ended = -math.inf  # the end of the last event
        self._seconds: dict[int, float] = {}  # for which each of the event's tracks has been moving
        self._until: dict[int, float] = {}  # when each track that has not ended was last active
        self._floor = -math.inf  # the same, for all that have ended
        self._present: list[int] = []  # the tracks that were moving in the frame before
        self._labels: dict[int, tuple[float, str]] = {}  # the probability and label of the event's tracks
        self._filter = LabelFilter(log)
        self._last: Step | None = None  # the latest step, while the filter holds anything
        self._width = 1  # of the input

    def update(self, step: Step) -> None:
        now, settings = step.frame.time, step.settings
        self._until |= dict.fromkeys(self._present, now)  # a frame lasts until the next
        for seen in step.objects:
            if self._event and not seen.moving and seen.moved is not None and seen.track in self._until:
                stopped = max(seen.moved, self._event.start)  # it may have been recognised only at rest
                self._until[seen.track] = min(self._until[seen.track], stopped + SETTLING)
        self._forget(step.tracks)
        self._update_end()

        moving, glimpses = self._filter.admit(step, self._ended)
        undecided = min(
            (self._onset(seen, settings.still_seconds) for seen in self._filter.oldest), default=now
        )
        step.settled = min(step.settled, undecided)
        # An object that may never be kept must not join two events, so it counts only if nothing else moves.
        onset = min((self._onset(seen, settings.still_seconds) for seen in moving), default=step.settled)
        is_quiet = self._event and onset - self._event.end > settings.event_gap
        if is_quiet and not any(seen.track in self._until for seen in moving):
            self._close(step)
        if moving:
            self._extend(moving, glimpses, step)
        self._present = [seen.track for seen in moving if seen.time == now]
        self._forget(step.tracks)  # again, for one that was confirmed only as it ended
        self._label(moving, step.tracks)

        self._last = step if self._filter.is_holding else None
        if self._is_kept:
            step.ongoing = self._event
        elif self._event:
            step.settled = min(step.settled, self._event.start)

    def finish(self, records: Records) -> None:
        if self._last:
            moving, glimpses = self._filter.admit(
                replace(self._last, sightings=[], tracks=records.tracks), self._ended
            )
            if moving:
                self._extend(moving, glimpses, self._last)
        self._forget(records.tracks)
        self._label([], records.tracks)
        self._close(records)
        self._ended, self._filter, self._last = -math.inf, LabelFilter(self._log), None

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
        if event := self._event:
            end = max([self._floor, *self._until.values()])
            if end != event.end or not event.start <= event.peak <= end:
                self._event = event.lasting(event.start, end)

    def _extend(self, moving: Sequence[TrackedObject], glimpses: list[Glimpse], step: Step) -> None:
        now, onset = step.frame.time, min(self._onset(seen, step.settings.still_seconds) for seen in moving)
        event = self._event or Event(self.count + 1, onset, now, now, 0.0, (0, 0, 0, 0), 0, (), _NO_PICTURE)
        self._width = step.result.size[0]
        for seen in moving:
            before = self._seconds.get(seen.track, seen.time - self._onset(seen, step.settings.still_seconds))
            self._seconds[seen.track] = before + step.interval
            self._until[seen.track] = seen.time
            if self._seconds[seen.track] >= step.settings.min_event - 1e-6:
                self._backers.add(seen.track)
                self._is_kept |= seen.travelled or seen.time - seen.since >= LONGEST_WAIT
        if len(self._seconds) > event.tracks:
            event = replace(event, tracks=len(self._seconds), track_numbers=tuple(sorted(self._seconds)))
        latest = max(seen.time for seen in moving)
        if latest == now or not glimpses:
            present = [seen for seen in moving if seen.time == latest]
            share = sum(seen.area for seen in present) / math.prod(step.result.size)
            glimpses.append(
                Glimpse(latest, enclosing([seen.box for seen in present]), share, step.frame.picture)
            )
        peak = max(glimpses, key=lambda glimpse: glimpse.share)
        if peak.share > event.activity and peak.image is not None:
            event = replace(
                event, peak=peak.time, activity=peak.share, box=peak.box, thumbnail=thumbnail(peak.image)
            )
        zones = tuple(sorted({*event.zones, *(name for seen in moving for name in seen.zones)}))
        self._event = replace(event, start=min(event.start, onset), zones=zones)
        self._update_end()

    def _label(self, moving: Sequence[TrackedObject], ended: Sequence[Track]) -> None:
        labelled = [(seen.track, seen.label, seen.label_probability) for seen in moving if seen.label]
        labelled += [
            (each.number, each.label, each.label_probability) for each in ended if each.label and each.kept
        ]
        latest = {number: (sure or 0, label) for number, label, sure in labelled if number in self._seconds}
        if self._event and not latest.items() <= self._labels.items():
            self._labels |= latest
            best = {label: sure for sure, label in sorted(self._labels.values())}
            labels = tuple(sorted(best, key=lambda label: -best[label]))
            self._event = replace(
                self._event, labels=labels, label_probabilities=tuple(map(best.__getitem__, labels))
            )

    def _close(self, records: Records) -> None:
        if event := self._event:
            self._ended = event.end
            if self._is_kept or self._backers:
                self.count += 1
                records.events.append(event)
            else:
                glimpse = Glimpse(
                    event.peak,
                    event.box,
                    event.activity,
                    event.thumbnail,
                    event.thumbnail.shape[1] / self._width,
                )
                self._log.add(self._objection, event.start, event.end, glimpse)
        self._event, self._is_kept, self._floor = None, False, -math.inf
        self._seconds, self._until, self._labels, self._present = {}, {}, {}, []
        self._backers, self._objection = set(), "too_brief"
