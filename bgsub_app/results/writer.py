"""The records and pictures of a run, written so that they can be read back however it ends."""

from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, closing, suppress

from bgsub_app.analysis.analyser import Records, Step
from bgsub_app.analysis.dismissals import Dismissed
from bgsub_app.analysis.gaps import GAP_INTERVALS, LEAST_GAP
from bgsub_app.analysis.identity import Doubt, Tracklet
from bgsub_app.analysis.regions import Box
from bgsub_app.analysis.timeline import Timeline
from bgsub_app.errors import OutputError
from bgsub_app.images import Array
from bgsub_app.outputs import drawing
from bgsub_app.results import doubts, folder, tables
from bgsub_app.results.appending import GrowingFile, json_line, read_json_lines
from bgsub_app.results.journal import Ending, EpisodeRecord, JournalEntry, TrackRecord
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.pages import jpeg
from bgsub_app.results.repairing import repair_results
from bgsub_app.results.report import DismissedRecord, EventRecord, Report
from bgsub_app.results.snapshots import Snapshot, SnapshotTaker
from bgsub_app.storage import atomic_write

CHECKPOINT_EVENTS = 20  # the latest, for programs that poll report.json; all would slow each checkpoint
REMEMBERED_DOUBTS = 1000  # each track of a meeting lists it, and it is written once
_BOX_MARGIN = 3  # pixels of a thumbnail, so that a box does not hide a small object
_LEAST_BOX = 24  # pixels of a thumbnail, so that the box around a speck can be found


class ResultsWriter:
    """The `add_` methods work in memory and cannot fail; `flush` writes, and may be tried again.

    `files` are the names of the source's videos. If it `repairs`, as for a recording, the tracks are mended
    with hindsight at the end.
    """

    def __init__(
        self, manifest: Manifest, report: Report, files: Iterable[str], repairs: bool = False
    ) -> None:
        self._manifest, self._report, settings = manifest, report, report.settings
        self._whole: dict[str, bytes] = {}  # files that wait to be written
        self._tracklets: list[Tracklet] | None = [] if repairs else None
        self._span: tuple[tuple[int, float], tuple[int, float]] | None = None
        self._taker = SnapshotTaker(settings, report.size)
        self._latest_doubts: deque[Doubt] = deque(maxlen=REMEMBERED_DOUBTS)
        self._earlier_episodes = list(read_json_lines(manifest.folder / folder.DISMISSED, EpisodeRecord))
        report.save(manifest.claim(folder.REPORT))
        with ExitStack() as opened:

            def growing(name: str, header: bytes = b"") -> GrowingFile:
                return opened.enter_context(closing(GrowingFile(manifest.claim(name), header)))

            self._journal = growing(folder.JOURNAL)
            self._events = growing(folder.EVENTS, tables.events_header(report, [*files, *settings.keep]))
            table = tables.TracksTable(manifest.claim(folder.TRACKS), settings)
            self._observations = opened.enter_context(closing(table))
            self._tracks = growing(folder.TRACK_RECORDS)
            self._doubts = growing(folder.DOUBTS, doubts.HEADER)
            header = tables.csv_header(tables.CROSSING_COLUMNS, tables.users_words(settings))
            self._crossings, self._snapshots = growing(folder.CROSSINGS, header), growing(folder.SNAPSHOTS)
            self._files = opened.pop_all()

    def add_step(self, step: Step) -> None:
        """Its observations. What it ends goes to `add_tracks` and `add_event`."""
        now = step.frame.index, step.frame.time
        first, (_, before) = self._span or (now, now)
        if step.frame.time - before > max(GAP_INTERVALS * step.interval, LEAST_GAP, step.settings.event_gap):
            self._report.gaps.append((round(before, 6), round(step.frame.time, 6)))
        self._span = first, now
        self._observations.add(step.sightings, step.settled)
        self.add_snapshots(self._taker.update(step))

    def add_tracks(self, records: Records) -> None:
        self.add_snapshots(self._taker.end(records))
        for track in records.tracks:
            self._tracks.append(json_line(TrackRecord.of(track)))
            new = [doubt for doubt in track.doubts if doubt not in self._latest_doubts]
            self._doubts.append(doubts.doubt_rows(new))
            self._latest_doubts += new
            if self._tracklets is not None:
                self._tracklets += track.tracklets

    def add_snapshots(self, snapshots: Iterable[Snapshot]) -> None:
        """Their rows serve while the run goes on; the table is made again from the tracks at the end."""
        for crossing, record, picture, label, is_kept in snapshots:
            self._whole[record.picture] = picture
            self._snapshots.append(json_line(record))
            if is_kept:
                row = tables.crossing_row(crossing, self._report, label, record.picture)
                self._crossings.append(tables.csv_rows([row]))

    def add_event(self, event: EventRecord, thumbnail: Array) -> None:
        """To the report and the journal. Its row of the table waits for `add_row`."""
        self._report.events.append(event)
        self.add_ongoing(event, thumbnail)

    def add_ongoing(self, event: EventRecord, thumbnail: Array) -> None:
        """To the journal alone, where a later entry with its number replaces it."""
        self._add_entry(event=event)
        self.add_picture(event.thumbnail, self._boxed(thumbnail, event.box))

    def add_row(self, event: EventRecord) -> None:
        """Once its clip has been cut, or never will be: the table names only a clip that is there."""
        event.clip = event.as_found_in(self._manifest.folder).clip
        self._events.append(tables.event_row(event))

    def add_dismissed(self, dismissed: Dismissed) -> None:
        record = self._report.dismissed = DismissedRecord.of(dismissed)
        for stored, example in zip(record.examples, dismissed.examples, strict=True):
            self.add_picture(stored.thumbnail, self._boxed(example.thumbnail, example.box))
        episodes = [EpisodeRecord(**vars(each), jpeg=jpeg(each.thumbnail)) for each in dismissed.episodes]
        self._whole[folder.DISMISSED] = b"".join(map(json_line, self._earlier_episodes + episodes))

    def add_picture(self, name: str, picture: Array) -> None:
        self._whole[name] = jpeg(picture)

    def flush(self) -> None:
        """Write the records, each after the picture that it names."""
        self._write_whole([name for name in self._whole if folder.is_of_a_record(name)])
        records = self._journal, self._events, self._observations, self._tracks
        for file in (*records, self._doubts, self._snapshots, self._crossings):
            file.flush()

    def checkpoint(self) -> None:
        """Save what a reader finds if the process is killed. A failure never ends the run.

        On Windows it fails whenever a program has one of these files open.
        """
        report, out = self._report, self._manifest.folder
        latest = [event.as_found_in(out) for event in report.events[-CHECKPOINT_EVENTS:]]
        with suppress(OutputError):
            self._write_whole(list(self._whole))
        with suppress(OutputError):
            self._manifest.touch()
            report.model_copy(update={"events": latest}).save(out / folder.REPORT)

    def close(self, timeline: Timeline, has_failed: bool = False) -> None:
        """Write all that can be written, the most needed first, and only then raise any error."""
        report = self._report
        without_events = report.model_copy(update={"events": []})
        self._add_entry(ending=Ending(report=without_events, step=timeline.step, activity=timeline.peaks))
        with ExitStack() as last_first:
            last_first.callback(self._write_whole, list(self._whole))
            last_first.callback(self._files.close)
            last_first.callback(report.save, self._manifest.folder / folder.REPORT)
        if self._tracklets and self._span and not has_failed:
            repair_results(self._manifest, report, self._tracklets, self._span)

    def _add_entry(self, event: EventRecord | None = None, ending: Ending | None = None) -> None:
        entry = JournalEntry(frames=self._report.frames, time=self._report.end, event=event, ending=ending)
        self._journal.append(json_line(entry))

    def _boxed(self, thumbnail: Array, box: Box) -> Array:
        picture, scale = thumbnail.copy(), thumbnail.shape[1] / self._report.size[0]
        margin = max(_BOX_MARGIN, round((_LEAST_BOX - scale * max(box[2:])) / 2))
        drawing.draw_box(picture, box, scale=scale, margin=margin)
        return picture

    def _write_whole(self, names: list[str]) -> None:
        for name in names:
            with self._manifest.writing(name) as path, atomic_write(path) as file:
                file.write(self._whole[name])
            del self._whole[name]
