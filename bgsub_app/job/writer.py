"""What a run stores as it goes, and the tables that other programs may follow meanwhile."""

import heapq
import math
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from bgsub_app.analysis.analyser import Records, Step
from bgsub_app.analysis.dismissals import Dismissal, Dismissed
from bgsub_app.analysis.events import Event
from bgsub_app.analysis.gaps import GAP_INTERVALS, LEAST_GAP
from bgsub_app.errors import OutputError
from bgsub_app.job.hindsight import TRACKLETS, add_hindsight
from bgsub_app.outputs.pictures import jpeg
from bgsub_app.outputs.text import printable
from bgsub_app.results import folder, records
from bgsub_app.results.appending import GrowingFile
from bgsub_app.results.clock import Clock
from bgsub_app.results.exports import tables
from bgsub_app.results.exports.overview import boxed
from bgsub_app.results.exports.snapshots import Snapshot, SnapshotTaker
from bgsub_app.results.exports.spreadsheet import csv_header, csv_rows
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.records import CropRecord, Episode, TrackRecord
from bgsub_app.results.report import DismissedRecord, EventRecord, Report
from bgsub_app.results.store import PATIENCE
from bgsub_app.results.store_writer import StoreWriter
from bgsub_app.sources import Source
from bgsub_app.storage import remove
from bgsub_app.tracking.filling import Moment
from bgsub_app.tracking.records import Doubt

CHECKPOINT_EVENTS = 20  # the latest, for programs that poll report.json; all would slow each checkpoint
REMEMBERED_DOUBTS = 1000  # each track of a meeting lists it, and it is written once
SHORT_WAIT = 0.25  # seconds for which a reader of the store may hold up the analysis


class ResultsWriter:
    """The `add_` methods work in memory and cannot fail; `flush` writes, and may be tried again.

    The caller keeps the `facts` up to date. To go on in a folder, they are a copy of those `earlier` there.
    """

    def __init__(self, out: Path, facts: Report, source: Source, earlier: Report | None) -> None:
        self._out, self._facts, self._source, self._earlier = out, facts, source, earlier
        self._store = StoreWriter(out, earlier)
        self.clock = Clock(earlier.clock.anchors if earlier else ())
        self._taker = SnapshotTaker(facts.measuring, facts.size)
        self._spans: list[tuple[Moment, Moment]] = []  # the first and the last frame between cuts
        self._pictures: dict[str, bytes] = {}  # files that wait to be written
        self._unsettled: list[
            tuple[int, int, float, bytes]
        ] = []  # lines of tracks.csv, which come out of order
        self._events = deque(earlier.events if earlier else (), CHECKPOINT_EVENTS)
        self._doubts: deque[Doubt] = deque(maxlen=REMEMBERED_DOUBTS)
        self.is_stored = False  # whether the latest commit succeeded
        self._episodes: set[Dismissal] = set()
        settings = facts.measuring
        words = [
            *settings.keep,
            *(name for line in settings.lines for name in (line.name, *line.direction_names)),
        ]
        words += [
            *(printable(file.name) for file in source.files),
            *(zone.name for zone in facts.settings.zones),
        ]
        headers = {
            folder.EVENTS: csv_header(tables.EVENT_COLUMNS, words),
            folder.TRACKS: tables.tracks_header(facts),
            folder.DOUBTS: csv_rows([tables.DOUBT_COLUMNS]),
            folder.CROSSINGS: csv_header(tables.CROSSING_COLUMNS, words),
        }
        self._tables = {name: GrowingFile(out / name, header) for name, header in headers.items()}

    @property
    def waiting_bytes(self) -> int:
        """About how much memory is taken by all that has not been written."""
        return self._store.waiting_bytes + sum(map(len, self._pictures.values()))

    def add_step(self, step: Step) -> None:
        """Its time and its observations. What it ends goes to `add_tracks` and `add_event`."""
        now = step.frame.index, step.frame.time
        first, (_, before) = (
            self._spans[-1] if self._spans else (now, (0, self._earlier.end if self._earlier else now[1]))
        )
        longest = max(GAP_INTERVALS * step.interval, LEAST_GAP, step.settings.event_gap)
        if now[1] - before > longest or (self._earlier and not self._spans):
            self._facts.gaps.append((round(before, 6), round(now[1], 6)))
            self._store.add(records.GAP, self._facts.gaps[-1])
        if not self.clock.anchors:
            self._store.add(records.ANCHOR, *self.clock.follow(self._source, 0.0, 0.0))
            before = 0.0 if self._source.live else before  # a watch's bins begin at midnight
        self._store.add(records.ANCHOR, *self.clock.follow(self._source, before, now[1]))
        if step.frame.is_cut or not self._spans:
            self._spans.append((now, now))
        else:
            self._spans[-1] = first, now
        self._store.add_rows(step.sightings)
        for seen in step.sightings:
            heapq.heappush(self._unsettled, (seen.frame, seen.track, seen.time, tables.track_line(seen)))
        self._settle(step.settled)
        self._add_snapshots(self._taker.update(step))

    def add_tracks(self, ended: Records) -> None:
        self._add_snapshots(self._taker.end(ended))
        store = self._store
        for track in ended.tracks:
            crops = tuple(
                CropRecord(round(c.time, 6), c.box, store.add_picture(jpeg(c.image))) for c in track.crops
            )
            store.add(
                records.TRACK,
                TrackRecord(track.number, track.label, track.label_probability, track.kept, crops),
            )
            if not self._source.live:
                store.add(TRACKLETS, track.tracklets)
            new = [doubt for doubt in track.doubts if doubt not in self._doubts]
            store.add(records.DOUBT, *new)
            self._tables[folder.DOUBTS].append(csv_rows(map(tables.doubt_row, new)))
            self._doubts += new

    def add_event(self, record: EventRecord, event: Event, has_ended: bool = True) -> None:
        """Its row of the table waits for `add_row`."""
        self._store.add(records.EVENT if has_ended else records.ONGOING, record)
        self._pictures[record.thumbnail] = boxed(event.thumbnail, event.box, self._facts.size)
        self._events += [record] if has_ended else []

    def add_row(self, event: EventRecord) -> None:
        """Once its clip has been cut, or never will be: the table names only a clip that is there."""
        self._tables[folder.EVENTS].append(csv_rows([tables.event_row(event.as_found_in(self._out))]))

    def add_dismissed(self, dismissed: Dismissed) -> None:
        """All that the job has set aside so far. What is new of it is stored."""
        before = self._earlier and self._earlier.dismissed
        counts = {
            why: n + (before.counts.get(why, 0) if before else 0) for why, n in dismissed.counts.items()
        }
        self._facts.dismissed = DismissedRecord(**vars(dismissed) | {"counts": counts, "examples": ()})
        close_ups = {each: each.thumbnail for each in dismissed.episodes}
        frames = {each: each.thumbnail for each in dismissed.examples}
        for each in (each for each in close_ups | frames if each not in self._episodes):
            picture = self._store.add_picture(jpeg(close_ups[each])) if each in close_ups else ""
            frame = (
                self._store.add_picture(boxed(frames[each], each.box, self._facts.size))
                if each in frames
                else ""
            )
            self._store.add(records.EPISODE, Episode(**vars(each), picture=picture, frame=frame))
        self._episodes = {*close_ups, *frames}

    def add_picture(self, name: str, picture: bytes) -> None:
        self._pictures[name] = picture

    def flush(self, manifest: Manifest) -> None:
        """Write each record after the picture that it names, and each row after its record."""
        self._write_pictures(manifest, [name for name in self._pictures if name != folder.BACKGROUND])
        if self._commit(manifest, SHORT_WAIT):
            self._write_rows(manifest)

    def checkpoint(self, manifest: Manifest) -> None:
        """Save what a program that polls the folder finds. A failure never ends the run.

        On Windows it fails whenever a program has one of these files open.
        """
        latest = [event.as_found_in(self._out) for event in self._events]
        with suppress(OutputError):
            self._write_pictures(manifest, list(self._pictures))
        with suppress(OutputError):
            manifest.touch()
            self._facts.model_copy(update={"events": latest}).save(manifest.claim(folder.REPORT))

    def finish(self, manifest: Manifest) -> None:
        """Write all that can be written, the most needed first, and only then raise any error."""
        self._settle(math.inf)
        with ExitStack() as last_first:
            last_first.callback(self._write_rows, manifest)
            last_first.callback(self.checkpoint, manifest)
            last_first.callback(self._write_pictures, manifest, list(self._pictures))
            last_first.callback(self._commit, manifest, PATIENCE)

    def add_hindsight(self) -> None:
        """After `finish`. The table that has grown goes first, so that it cannot outlast its numbers."""
        self._tables[folder.TRACKS].close()
        remove(self._out / folder.TRACKS)
        add_hindsight(self._store, self._facts, self._spans)

    def close(self) -> None:
        self._store.close()
        for table in self._tables.values():
            table.close()

    def _settle(self, settled: float) -> None:
        while self._unsettled and self._unsettled[0][2] < settled:
            self._tables[folder.TRACKS].append(heapq.heappop(self._unsettled)[3])

    def _add_snapshots(self, snapshots: Iterable[Snapshot]) -> None:
        for crossing, record, picture, label, is_kept in snapshots:
            self._pictures[record.picture] = picture
            self._store.add(records.SNAPSHOT, record)
            if is_kept:
                row = tables.crossing_row(crossing, self.clock, label, record.picture)
                self._tables[folder.CROSSINGS].append(csv_rows([row]))

    def _commit(self, manifest: Manifest, patience: float) -> bool:
        self.is_stored = False
        manifest.claim(folder.STORE)
        self._store.add_facts(self._facts)
        self.is_stored = self._store.commit(patience)
        return self.is_stored

    def _write_rows(self, manifest: Manifest) -> None:
        for name, table in self._tables.items():
            manifest.claim(name)
            table.flush()

    def _write_pictures(self, manifest: Manifest, names: list[str]) -> None:
        for name in names:
            manifest.write(name, [self._pictures[name]])
            del self._pictures[name]
