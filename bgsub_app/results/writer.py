"""The records and pictures of a run, written so that they can be read back however it ends."""

from collections.abc import Iterable
from contextlib import ExitStack, suppress

from bgsub_app.analysis.dismissals import Dismissed
from bgsub_app.analysis.regions import Box
from bgsub_app.analysis.timeline import Timeline
from bgsub_app.analysis.tracks import Track, TrackedObject
from bgsub_app.errors import OutputError
from bgsub_app.images import Array
from bgsub_app.outputs import drawing
from bgsub_app.results import folder
from bgsub_app.results.appending import GrowingFile, json_line
from bgsub_app.results.journal import Ending, JournalEntry, TrackRecord
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.pages import jpeg
from bgsub_app.results.report import DismissedRecord, EventRecord, Report
from bgsub_app.results.tables import TracksTable, event_row, events_header
from bgsub_app.storage import atomic_write

CHECKPOINT_EVENTS = (
    20  # the latest, for programs that poll report.json; all would make each checkpoint slower
)
_BOX_MARGIN = 3  # pixels of a thumbnail, so that a box does not hide a small object
_LEAST_BOX = 24  # pixels of a thumbnail, so that the box around a speck can be found


class ResultsWriter:
    """The `add_` methods work in memory and cannot fail; `flush` writes, and may be tried again.

    `files` are the names of the source's videos.
    """

    def __init__(self, manifest: Manifest, report: Report, files: Iterable[str]) -> None:
        self._manifest, self._report = manifest, report
        self._pictures: dict[str, bytes] = {}
        report.save(manifest.claim(folder.REPORT))
        with ExitStack() as opened:
            self._journal = GrowingFile(manifest.claim(folder.JOURNAL))
            opened.callback(self._journal.close)
            self._events = GrowingFile(manifest.claim(folder.EVENTS), events_header(report, files))
            opened.callback(self._events.close)
            self._observations = TracksTable(
                manifest.claim(folder.TRACKS), (zone.name for zone in report.settings.zones)
            )
            opened.callback(self._observations.close)
            self._tracks = GrowingFile(manifest.claim(folder.TRACK_RECORDS))
            opened.callback(self._tracks.close)
            self._files = opened.pop_all()

    def add_observations(self, observations: list[TrackedObject], settled: float) -> None:
        self._observations.add(observations, settled)

    def add_track(self, track: Track) -> None:
        self._tracks.append(json_line(TrackRecord.of(track)))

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
        self._events.append(event_row(event))

    def add_dismissed(self, dismissed: Dismissed) -> None:
        record = self._report.dismissed = DismissedRecord.of(dismissed)
        for stored, example in zip(record.examples, dismissed.examples, strict=True):
            self.add_picture(stored.thumbnail, self._boxed(example.thumbnail, example.box))

    def add_picture(self, name: str, picture: Array) -> None:
        self._pictures[name] = jpeg(picture)

    def flush(self) -> None:
        """Write the records, each event after its thumbnail."""
        self._write_pictures([name for name in self._pictures if folder.is_thumbnail(name)])
        for file in (self._journal, self._events, self._observations, self._tracks):
            file.flush()

    def checkpoint(self) -> None:
        """Save what a reader finds if the process is killed. A failure never ends the run.

        On Windows it fails whenever a program has one of these files open.
        """
        report, out = self._report, self._manifest.folder
        latest = [event.as_found_in(out) for event in report.events[-CHECKPOINT_EVENTS:]]
        with suppress(OutputError):
            self._write_pictures(list(self._pictures))
        with suppress(OutputError):
            self._manifest.touch()
            report.model_copy(update={"events": latest}).save(out / folder.REPORT)

    def close(self, timeline: Timeline) -> None:
        """Write all that can be written, the most needed first, and only then raise any error."""
        report = self._report
        without_events = report.model_copy(update={"events": []})
        self._add_entry(ending=Ending(report=without_events, step=timeline.step, activity=timeline.peaks))
        with ExitStack() as last_first:
            last_first.callback(self._write_pictures, list(self._pictures))
            last_first.callback(self._files.close)
            last_first.callback(report.save, self._manifest.folder / folder.REPORT)

    def _add_entry(self, event: EventRecord | None = None, ending: Ending | None = None) -> None:
        entry = JournalEntry(frames=self._report.frames, time=self._report.end, event=event, ending=ending)
        self._journal.append(json_line(entry))

    def _boxed(self, thumbnail: Array, box: Box) -> Array:
        picture, scale = thumbnail.copy(), thumbnail.shape[1] / self._report.size[0]
        margin = max(_BOX_MARGIN, round((_LEAST_BOX - scale * max(box[2:])) / 2))
        drawing.draw_box(picture, box, scale=scale, margin=margin)
        return picture

    def _write_pictures(self, names: list[str]) -> None:
        for name in names:
            with self._manifest.writing(name) as path, atomic_write(path) as file:
                file.write(self._pictures[name])
            del self._pictures[name]
