"""The one corrected view of a run: its store, with hindsight, the user's decisions and the latest zones."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from bgsub_app.errors import SourceError
from bgsub_app.measures import Measures, measure
from bgsub_app.results import records
from bgsub_app.results.additions import Additions
from bgsub_app.results.assembly import Tracks, dismissal_items, doubt_items, event_items
from bgsub_app.results.decisions import DECISIONS, Decision, Recording, Undo, read_decisions, record
from bgsub_app.results.folder import REPORT, STORE, is_of_a_run
from bgsub_app.results.identities import Identities
from bgsub_app.results.items import UNDECIDED, Item
from bgsub_app.results.matching import Matcher
from bgsub_app.results.opening import open_store
from bgsub_app.results.records import PictureRecord
from bgsub_app.results.report import EventRecord
from bgsub_app.results.verdicts import follow_rejected_events, with_those_brought_back
from bgsub_app.storage import stamp_of
from bgsub_app.tracking.records import Observation

_ALWAYS = -math.inf, math.inf


class View:
    """A run's folder as it was when it was read. Raises SourceError if it cannot be.

    Parameters
    ----------
    name, camera
        What to call the run among others; by default its recording's name.

    Attributes
    ----------
    facts
        The report without events and totals. Its `when` is the clock.
    found, dismissals, doubts
        The items of the events that the run found, of what it set aside, and of the moments in doubt, each
        with its record, in order of start.
    events
        The items that are events, in order of start: those that were found, and those that were brought back.
    tracks
        By their corrected numbers.
    pictures, unreadable
        Those of a card, in order of time; and its files that could not be read.
    items
        All of these, and the verdicts that match none of them.
    analysed, identities
        The numbers of stored tracks after hindsight, and after the user's edits too.
    decisions, applied
        All that are in force, as stored; and those about this recording, in its times, but for any that a
        later one replaces.
    additions
        What the user pointed at, which is in `tracks` and in all rows but the store's.
    dormant
        The decisions about another recording, edits that found no tracks, and additions that are not needed.
    """

    def __init__(self, folder: Path, name: str = "", camera: str = "") -> None:
        self.folder, self._stamp = folder, _stamp(folder)
        self.store = store = open_store(folder)
        with store.connected():
            self.facts = facts = store.facts()
            self._revision, self.when = store.revision(), facts.clock.when
            self._recording = own = Recording.of(facts)
            self.name, self.camera = name or own.name, camera or own.name
            self._names = self._recording_names()
            hindsight = next(iter(store.read(records.HINDSIGHT)), None)
            doubts = hindsight.doubts if hindsight else store.read(records.DOUBT)
            pictures = store.read(records.PICTURE)
            self.pictures = [each for each in pictures if not each.failure]
            self.unreadable = [each for each in pictures if each.failure]
            self.found = event_items(self)
            self.dismissals = dismissal_items(self)
            self.doubts = doubt_items(self, doubts)
            self._found, self._tracks = list(self.found), Tracks(self)
            stored = {*self._tracks.stored, *(track for doubt in doubts for track in doubt.tracks)}
            pieces = {track: [(0.0, abs(track))] for track in stored if track < 0 or not hindsight}
            self.analysed = Identities(pieces | (hindsight.tracklets if hindsight else {}))
            self._matcher, self.additions = Matcher(store, facts, self._tracks), Additions(self, self._tracks)
            self.stored_labels = {each.label for each in self._tracks.records.values() if each.label}
            self._date([*self.found, *self.dismissals, *self.doubts])
            self._use(self.analysed, {})
            self._unmatched: dict[object, Item] = {}
            self._decisions_stamp: object = None
            self.reread()

    @property
    def state(self) -> object:
        """The same for all views of a run that has ended, if they have the same rows and measures."""
        return self.folder.absolute(), *self._stamp, self.facts.measuring, *self.applied

    def measure_with(self, changes: Mapping[str, Any]) -> None:
        """Take those of these settings that can be applied to stored tracks."""
        before = self.facts.measuring
        self.facts.measure_with(changes)
        if self.facts.measuring != before:  # what was added depends on the lines and the arenas
            self.additions = Additions(self, self._tracks)
            self._use(self.analysed, {})
            self._apply()

    def is_stale(self) -> bool:
        """Whether the run has anything new to show, or has been made again. Raises SourceError."""
        stamp = _stamp(self.folder)
        if stamp != self._stamp:
            store = open_store(self.folder)
            if self.facts.has_ended or store.revision() != self._revision:
                return True
            self._stamp = stamp
        return False

    def reread(self) -> bool:
        """Take up the folder's decisions if they have changed, as in another window. Says if they had."""
        stamp = stamp_of(self.folder / DECISIONS)
        if stamp == self._decisions_stamp:
            return False
        self.decisions, self._decisions_stamp = read_decisions(self.folder), stamp
        self._apply()
        return True

    def record(self, entries: Sequence[Decision | Undo]) -> None:
        """Save, and only then apply. Raises OutputError."""
        record(self.folder, entries)
        self.reread()

    def recording_at(self, time: float) -> Recording:
        """How a decision names the footage. In a folder it is one video, as a recorder deletes its oldest."""
        anchor = self.facts.clock.anchor(time)
        own = {"name": anchor.file, "fingerprint": anchor.fingerprint, "offset": anchor.file_start}
        return self._recording.model_copy(update=own) if anchor.fingerprint else self._recording

    def in_own_times(self, decision: Decision) -> Decision | None:
        """None if the decision is about another recording."""
        theirs = decision.recording
        same = self._names.get(theirs.key, ())  # several, if a folder holds copies of a video
        own = min(
            same, key=lambda one: (one.name != theirs.name, abs(one.offset - theirs.offset)), default=None
        )
        return decision.moved_to(own) if own else None

    def events_during(self, start: float, end: float) -> list[EventRecord]:
        """The records of the found events that overlap a span."""
        first = bisect_left(self._found, start, key=attrgetter("end"))
        stop = bisect_right(self._found, end, key=attrgetter("start"))
        return [self.found[item] for item in self._found[first:stop]]

    def pictures_during(self, start: float, end: float) -> list[PictureRecord]:
        time = attrgetter("time")
        return self.pictures[
            bisect_left(self.pictures, start, key=time) : bisect_right(self.pictures, end, key=time)
        ]

    def rows(self, start: float = -math.inf, end: float = math.inf) -> Iterator[Observation]:
        """The rows of all tracks from `start` to `end` seconds, with their corrected numbers."""
        return self.additions.merged(self._rows(self.identities, start, end), (start, end), bool)

    def rows_of(self, track: Item, *, counted: bool = False) -> list[Observation]:
        """All of a track's rows, or only those that count."""
        rows, wanted = self.stored_rows_of(track, counted=counted), self._counts if counted else bool
        return list(self.additions.merged(rows, _ALWAYS, wanted, track.number))

    def stored_rows_of(self, track: Item, *, counted: bool = False) -> list[Observation]:
        """The same without what was added, for a decision names a track by a row of the analysis."""
        identities = self._counting() if counted else self.identities
        return self._tracks.rows(track.number, identities.stretches(track.number))

    def counted(self) -> Iterator[Observation]:
        """The rows that every measure is made of: none of what was rejected, or filtered out by its label."""
        return self.additions.merged(self._rows(self._counting(), *_ALWAYS), _ALWAYS, self._counts)

    def counted_tracks(self) -> list[Item]:
        """The tracks that have any row that counts."""
        counting, extent = self._counting(), self._tracks.extent
        with self.store.connected():
            return [
                track
                for number, track in self.tracks.items()
                if any(map(extent, counting.stretches(number)))
                or any(self.additions.merged((), _ALWAYS, self._counts, number))
            ]

    def measure(self, rows: Iterable[Observation], bin_seconds: float | None = None) -> Measures:
        """With the latest zones and lines. No path runs across a gap, or across a rejected event."""
        facts = self.facts
        settings = facts.measuring.replace(bin_seconds=bin_seconds) if bin_seconds else facts.measuring
        breaks = [(event.start, track.number) for track, events in self._left_out.items() for event in events]
        rows = () if facts.bursts else rows  # a card's boxes make no path
        return measure(
            rows, settings, facts.size, facts.bin_origin, facts.gaps, breaks, self.additions.crossings
        )

    def jpeg(self, name: str) -> bytes:
        """A picture in the folder or in the store; empty if it is missing."""
        with suppress(OSError):
            if is_of_a_run(name):  # a store may come from anyone
                return (self.folder / name).read_bytes()
        with suppress(SourceError):  # a new analysis may have removed it
            return self.store.picture(name)
        return b""

    def _recording_names(self) -> dict[object, list[Recording]]:
        own, names = self._recording, defaultdict(list)
        files = (self.recording_at(anchor.time) for anchor in self.facts.clock.anchors if anchor.fingerprint)
        # A decision on the first release's results has no fingerprint.
        by_name = [own.model_copy(update={"fingerprint": ""})] if self.facts.origin else []
        for each in (own, *files, *by_name, *self.store.read(records.ALIAS)):
            names[each.key].append(each)
        return dict(names)

    def _use(self, identities: Identities, added: dict[int, tuple[Decision, ...]]) -> None:
        """Put the tracks together, and tell the events and the doubts of theirs."""
        self.identities, self._added, extended = identities, added, self.additions.use(added, identities)
        tracks = (extended.get(n) or self._tracks.item(identities, n) for n in identities.in_use())
        self.tracks = {track.number: track for track in tracks if track}
        self._date(self.tracks.values())
        named = {item: each.track_numbers for item, each in self.found.items()}
        for item, stored in (named | {item: each.tracks for item, each in self.doubts.items()}).items():
            numbers = identities.numbers(stored, item.start, item.end)
            item.tracks = tuple(self.tracks[number] for number in numbers if number in self.tracks)
            item.measure()

    def _apply(self) -> None:
        moved = {each.id: self.in_own_times(each) for each in self.decisions}
        self.applied = applied = _latest(filter(None, moved.values()))
        matcher, identities = self._matcher, self.analysed.copy()
        matcher.matched.clear()
        # What a label filtered out is brought back as a track.
        dismissals = [item for item, each in self.dismissals.items() if each.reason != "filtered"]
        with self.store.connected():
            on_tracks, added = matcher.on_tracks(list(filter(self.additions.is_needed, applied)), identities)
            if (identities.pieces, added) != (self.identities.pieces, self._added):
                self._use(identities, added)
            verdicts = {self.tracks[n]: each for n, each in on_tracks.items() if n in self.tracks}
            for items in (self._found, dismissals, list(self.doubts)):
                verdicts |= matcher.on_stretches(applied, items)
        self.items = [*self.found, *self.tracks.values(), *dismissals, *self.doubts]
        for item in self.items:
            item.verdict = verdicts[item].verdict if item in verdicts else UNDECIDED
        undecided = [track for n, track in self.tracks.items() if not (n in on_tracks or track.is_added)]
        self._left_out = follow_rejected_events(self._found, undecided)
        lost = [each for each in applied if each.id not in matcher.matched]
        verdicts |= self._list_unmatched(lost)
        self.events = with_those_brought_back(self._found, self.items, verdicts)
        elsewhere = _latest(each for each in self.decisions if not moved[each.id])
        self.dormant = [*elsewhere, *(each for each in lost if each.is_edit)]
        self._counted: Identities | None = None

    def _list_unmatched(self, lost: list[Decision]) -> dict[Item, Decision]:
        earlier, self._unmatched, verdicts = self._unmatched, {}, {}
        for each in lost:
            if each.status and each.spots and each.kind in ("event", "track", "dismissal"):
                new = Item(self, each.kind, each.start, each.end, each.spots, note="Not in this analysis")
                item = self._unmatched[each.place] = earlier.get(each.place, new)
                item.verdict, item.is_unmatched, verdicts[item] = each.verdict, True, each
        self._date(verdicts)
        self.items += verdicts
        return verdicts

    def _counting(self) -> Identities:
        if not self._counted:
            counting = self.identities.copy()
            for number, track in self.tracks.items():
                if not track.counts:
                    counting.leave_out(number)
                for event in self._left_out.get(track, ()):
                    counting.leave_out(number, event.start, event.end)
            self._counted = counting
        return self._counted

    def _counts(self, seen: Observation) -> bool:
        """For an added row, what `_counting` does for the stored ones."""
        track = self.tracks[seen.track]
        return track.counts and not any(e.start <= seen.time <= e.end for e in self._left_out.get(track, ()))

    def _rows(self, identities: Identities, start: float, end: float) -> Iterator[Observation]:
        rows = self.store.rows(identities.number, start, end)
        if not any(each.kind == "join" for each in self.applied):
            return rows
        # Joined tracks may share a frame.
        shared = groupby(rows, attrgetter("frame", "track"))
        return (max(own, key=lambda seen: (not seen.guessed, seen)) for _, own in shared)

    def _date(self, items: Iterable[Item]) -> None:
        for item in items:
            item.date(self.when(item.start))
            if self.pictures:
                item.chance = max(
                    (each.probability for each in self.pictures_during(item.start, item.end)), default=None
                )


def _stamp(folder: Path) -> list[int]:
    return stamp_of(folder / STORE) or stamp_of(folder / REPORT)


def _latest(decisions: Iterable[Decision]) -> list[Decision]:
    """Without the verdicts that a later one on the same thing replaces."""
    latest: dict[object, Decision] = {}
    for each in decisions:
        key = each.id if each.is_edit else each.place
        latest.pop(key, None)
        latest[key] = each
    return list(latest.values())
