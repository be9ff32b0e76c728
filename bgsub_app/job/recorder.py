"""Steps in, the files of a run out."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event as Flag

from bgsub_app.analysis.events import Event
from bgsub_app.analysis.timeline import Timeline
from bgsub_app.images import Array
from bgsub_app.job.clips import LiveClips, RecordedClips
from bgsub_app.job.sinks import Sink, Threaded, Video
from bgsub_app.outputs import drawing
from bgsub_app.pipeline import Step
from bgsub_app.results import folder
from bgsub_app.results.overview import Overview
from bgsub_app.results.pages import jpeg, write_page
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.tables import EventsTable, TracksTable
from bgsub_app.sources import Source


class Recorder:
    """Writes what `report.saved` asks for, and counts frames, tracks and events in the report.

    `reopen` gives a second reader of a recording, to cut clips from; it is None for a live source.
    """

    def __init__(
        self,
        out: Path,
        report: Report,
        reopen: Callable[[], Source] | None,
        cancel: Flag,
        style: drawing.OverlayStyle,
    ) -> None:
        self._out, self._report = out, report
        self._timeline = Timeline(report.start, 1 / report.fps)
        self._overview = Overview(report.size)
        self._clips: RecordedClips | None = None
        settings = report.settings
        names = [zone.name for zone in settings.zones]
        with ExitStack() as files:
            self._events = files.enter_context(closing(EventsTable(out / folder.EVENTS, names)))
            self._tracks = files.enter_context(closing(TracksTable(out / folder.TRACKS, names)))
            videos = (kind for kind in report.saved if kind in folder.VIDEOS)
            sinks: list[Sink] = [Video(out, kind, report.fps, settings.zones, style) for kind in videos]
            if "clips" in report.saved and reopen:
                self._clips = files.enter_context(closing(RecordedClips(out, reopen(), settings, cancel)))
            elif "clips" in report.saved:
                sinks.append(LiveClips(out, report.fps, settings))
            self._sinks = [files.enter_context(closing(Threaded(sink))) for sink in sinks]
            self._files = files.pop_all()

    def write(self, step: Step) -> None:
        for sink in self._sinks:
            sink.write(step)
        report = self._report
        report.frames, report.end = report.frames + 1, step.frame.time
        report.tracks = max([report.tracks, *(seen.track for seen in step.objects)])
        self._timeline.add(step.frame.time, step.activity)
        self._overview.add(step.result.working_mask, step.sightings)
        self._tracks.add(step.sightings, step.settled)

    def add_event(self, event: Event) -> EventRecord:
        record = EventRecord.of(event, self._report)
        self._report.events.append(record)
        self._events.add(record)
        picture = event.thumbnail.copy()
        drawing.draw_box(picture, event.box, scale=picture.shape[1] / self._report.size[0], margin=3)
        with folder.writing(self._out / record.thumbnail):
            folder.placed(self._out, record.thumbnail).write_bytes(jpeg(picture))
        if self._clips:
            self._clips.cut(event)
        return record

    def close(self) -> None:
        """Wait for the writers, and close their files."""
        try:
            self._files.close()
        finally:
            for event in self._report.events:
                if event.clip and not (self._out / event.clip).exists():
                    event.clip = None

    def write_page(self, background: Array) -> None:
        out, report = self._out, self._report
        files = (folder.REPORT, folder.EVENTS, folder.TRACKS, *folder.VIDEOS.values())
        write_page(
            out / folder.PAGE,
            "report.html",
            title=report.source,
            report=report,
            folder=out,
            files=[name for name in files if (out / name).exists()],
            timeline=self._timeline,
            heat=self._overview.heat_map(background),
            tracks=self._overview.tracks(background, report.settings.zones),
        )
