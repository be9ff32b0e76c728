"""One run's items, and the user's decisions about them."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from bgsub_app.images import Array
from bgsub_app.results.corrections import SLACK, Corrections
from bgsub_app.results.decisions import (
    DECISIONS,
    Decision,
    Kind,
    Recording,
    Spot,
    Undo,
    read_decisions,
    record,
)
from bgsub_app.results.folder import DISMISSED, DOUBTS, JOURNAL, STAMP, TRACK_RECORDS, TRACKS
from bgsub_app.results.identities import Identities
from bgsub_app.results.locator import Locator
from bgsub_app.results.lookup import rows_between
from bgsub_app.results.reader import Results
from bgsub_app.review import stored
from bgsub_app.review.discovery import Found
from bgsub_app.review.items import UNDECIDED, Item

_KINDS: dict[str, Kind] = {"event": "event", "track": "track", "dismissal": "dismissal"}
_GROWING = JOURNAL, TRACK_RECORDS, STAMP, DISMISSED, DOUBTS

Stamp = tuple[tuple[int, int], ...]


def stamp_of(folder: Path, names: Iterable[str] = _GROWING) -> Stamp:
    """Changes whenever one of these files does; by default, whenever the run has anything new to show."""
    stamps = []
    for name in names:
        with suppress(OSError):
            status = (folder / name).stat()
            stamps.append((status.st_size, status.st_mtime_ns))
    return tuple(stamps)


class Run:
    """A folder of results as it was when it was read. Raises SourceError if it cannot be.

    Attributes
    ----------
    items
        Its events, tracks, dismissals and doubts, and the verdicts that match none of them.
    tracks
        By their corrected numbers.
    decisions
        All that are in force, as stored.
    dormant
        How many of those are about another recording, or are edits that found no tracks.
    """

    def __init__(self, found: Found) -> None:
        self.folder, self.stamp = found.folder, stamp_of(found.folder)
        self.report = report = Results(self.folder).report
        self.recording = Recording.of(report)
        self.name, self.camera = found.name or self.recording.name, found.camera or self.recording.name
        self._starts = [event.start for event in report.events]
        self.events = [
            Item(
                *(self, "event", event.start, event.end, (Spot.of(event.peak, event.box, report.size),)),
                *(event.number, event.zones),
                thumbnail=event.thumbnail,
            )
            for event in report.events
        ]
        self._stored_tracks = stored.read_tracks(self)
        self.stored_labels = {name for track in self._stored_tracks.values() for name in track.posterior}
        self._dismissals, self._doubts = stored.read_dismissals(self), stored.read_doubts(self)
        self._date([*self.events, *self._stored_tracks.values(), *self._dismissals, *self._doubts])
        report.tracks = max([report.tracks, *self._stored_tracks])  # a run that goes on counts them late
        self._locator = Locator(self.folder, report)
        self._locator.tracks = {spot: n for n, track in self._stored_tracks.items() for spot in track.spots}
        self._use(Identities(0))
        self._unmatched: dict[object, Item] = {}
        self._decisions_stamp: Stamp | None = None
        self.reread()

    def rows(self, start: float, end: float) -> Array:
        """Those of tracks.csv, with their stored numbers."""
        return rows_between(self.folder / TRACKS, start, end)

    def corrected_rows(self, start: float, end: float) -> Array:
        rows = self.rows(start, end)
        rows["track"] = self._identities.numbers(rows["track"], rows["time"])
        return rows

    def when(self, time: float) -> datetime | None:
        """The clock time. It counts from the latest event, which knows of daylight saving time."""
        place = bisect_right(self._starts, time + SLACK) - 1
        if place >= 0 and (event := self.report.events[place]).when:
            return event.when + timedelta(seconds=time - event.start)
        return self.report.began and self.report.began + timedelta(seconds=time)

    def events_during(self, start: float, end: float) -> range:
        """The indices of the events that overlap a span."""
        first = max(bisect_right(self._starts, start) - 1, 0)
        if first < len(self.events) and self.events[first].end < start:
            first += 1
        return range(first, bisect_right(self._starts, end))

    def reread(self) -> bool:
        """Take up the folder's decisions if they have changed, as in another window. Says if they had."""
        stamp = stamp_of(self.folder, [DECISIONS])
        if stamp == self._decisions_stamp:
            return False
        self.decisions, self._decisions_stamp = read_decisions(self.folder), stamp
        self._apply()
        return True

    def record(self, entries: Sequence[Decision | Undo]) -> None:
        """Save, and only then apply. Raises OutputError."""
        self.reread()
        record(self.folder, entries)
        self._decisions_stamp = stamp_of(self.folder, [DECISIONS])
        undone = {entry.undo for entry in entries if isinstance(entry, Undo)}
        added = (entry for entry in entries if isinstance(entry, Decision))
        self.decisions = [each for each in (*self.decisions, *added) if each.id not in undone]
        self._apply()

    def _apply(self) -> None:
        corrections = Corrections(self.folder, self.report, self.decisions, self._locator)
        if corrections.identities.pieces != self._identities.pieces:
            self._use(corrections.identities)
        doubts = list(self._doubts)
        groups: dict[Kind, list[Item]] = {
            "event": self.events,
            "dismissal": self._dismissals,
            "doubt": doubts,
        }
        for kind, items in groups.items():
            verdicts = corrections.stretches(kind, items)
            for index, item in enumerate(items):
                item.verdict = verdicts.get(index, UNDECIDED)
        rejected = [event for event in self.events if event.verdict.status == "rejected"]
        verdicts = corrections.tracks(self.tracks, rejected)
        for number, track in self.tracks.items():
            track.verdict = verdicts.get(number, UNDECIDED)

        latest = {(each.start, each.end, each.spots): each for each in corrections.decisions}
        left = {key: each for key, each in latest.items() if each.id not in corrections.matched}
        earlier, self._unmatched = self._unmatched, {}
        for key, each in left.items():
            if each.kind in _KINDS and each.status and each.spots:
                new = Item(self, _KINDS[each.kind], each.start, each.end, each.spots)
                item = self._unmatched[key] = earlier.get(key, new)
                item.verdict, item.is_unmatched, item.note = each.verdict, True, "Not in this analysis"
        self._date(self._unmatched.values())
        edits = sum(each.is_edit for each in left.values())
        self.dormant = len(self.decisions) - len(corrections.decisions) + edits
        self.items = [
            *self.events,
            *self.tracks.values(),
            *self._dismissals,
            *doubts,
            *self._unmatched.values(),
        ]

    def _use(self, identities: Identities) -> None:
        """Make the tracks that edits have touched anew, and tell events and doubts of their tracks."""
        self._identities = identities
        touched = {n: track for n, track in self._stored_tracks.items() if n in identities.pieces}
        self.tracks = {n: track for n, track in self._stored_tracks.items() if n not in touched}
        if touched:
            parts = [(rows := self.rows(t.start, t.end))[rows["track"] == n] for n, t in touched.items()]
            rows = np.sort(np.concatenate(parts), order="time", kind="stable")
            edited = stored.tracks_in(self, rows, identities.numbers(rows["track"], rows["time"]))
            for old in touched.values():
                self._inherit(old, edited)
            self._date(edited.values())
            self.tracks |= edited
        by_start = sorted(self._stored_tracks, key=lambda number: self._stored_tracks[number].start)
        starts = [self._stored_tracks[number].start for number in by_start]
        for item, event in zip(self.events, self.report.events, strict=True):
            # 0.1.0 did not say which tracks an event has.
            named = (
                event.track_numbers
                or by_start[bisect_left(starts, item.start) : bisect_left(starts, item.end)]
            )
            item.tracks = self._corrected(named, item)
        for item, numbers in self._doubts.items():
            item.tracks = self._corrected(numbers, item)
        for item in (*self.tracks.values(), *self.events, *self._doubts):
            item.measure()

    def _inherit(self, old: Item, edited: dict[int, Item]) -> None:
        """Give the tracks that a stored one has become its zones, its label and their crops."""
        for new in filter(None, (edited.get(number) for _, number in self._identities.pieces[old.number])):
            own = (c for c in old.crops if self._identities.number(old.number, c.spot.time) == new.number)
            new.crops = tuple(dict.fromkeys((*new.crops, *own)))
            new.spots = tuple(dict.fromkeys((*(crop.spot for crop in new.crops), *new.spots)))
            new.zones = tuple(sorted({*new.zones, *old.zones}))
            if not new.posterior:
                new.posterior, new.stored_posterior = old.posterior, old.stored_posterior
                new.is_set_aside, new.note = old.is_set_aside, old.note

    def _corrected(self, numbers: Iterable[int], item: Item) -> tuple[Item, ...]:
        corrected = (self._identities.number(n, time) for n in numbers for time in (item.start, item.end))
        return tuple(self.tracks[number] for number in dict.fromkeys(corrected) if number in self.tracks)

    def _date(self, items: Iterable[Item]) -> None:
        for item in items:
            item.date(self.when(item.start))
