"""The sink that turns steps into a results folder. However the job ends, report.json says how far it got."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from bgsub_app.analysis.analyser import Records
from bgsub_app.analysis.dismissals import Dismissed
from bgsub_app.analysis.events import Event
from bgsub_app.analysis.timeline import Timeline
from bgsub_app.errors import BgsubError, OutputError
from bgsub_app.images import Array, to_bgr8
from bgsub_app.job.clips import RecordedClips
from bgsub_app.job.footage import HeldFrames
from bgsub_app.job.live_clips import ClipSpace, LiveClips
from bgsub_app.job.loop import Job, Sink
from bgsub_app.job.videos import Encoder, Threaded, Video
from bgsub_app.outputs.text import clock, printable
from bgsub_app.pipeline import Step
from bgsub_app.results import folder
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.origin import Origin
from bgsub_app.results.overview import Overview
from bgsub_app.results.reader import Results
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.report_page import write_report_page
from bgsub_app.results.writer import ResultsWriter

CHECKPOINT_SECONDS = 5.0  # of the wall clock, between saves of report.json
ONGOING_SECONDS = 10.0  # between records of an event that is going on, which is what a kill takes of it
LONGEST_PICTURE_AGE = 600.0  # seconds; the stored background is renewed each time the run's age doubles
RESERVE_BYTES = 1 << 20  # room for the report and a short page


class Recorder(Sink):
    """Writes what the job's options ask for. `prepare` gives the manifest of a folder cleared for it.

    With `stores_ongoing`, an event is in the journal from its start, with a thumbnail for alerts to name.
    """

    _checkpoint_seconds = CHECKPOINT_SECONDS

    def __init__(
        self,
        job: Job,
        prepare: Callable[[], Manifest],
        on_event: Callable[[EventRecord], object],
        stores_ongoing: bool = False,
    ) -> None:
        self._job, self._prepare, self._on_event = job, prepare, on_event
        self._stores_ongoing = stores_ongoing
        source, saved = job.source, set(job.options.save)
        origin = Origin.of(source, job.options.fps)
        if "digest" in saved and not origin:
            saved.add("clips")  # nothing else remains to make it from
        self.needs_every_frame = source.live or bool(saved & folder.VIDEOS.keys())
        self.report = Report(
            source=source.name,
            origin=origin,
            files=len(source.files),
            size=source.size,
            fps=source.fps,
            began=source.when(0.0),
            when_note=source.when_note,
            saved=tuple(sorted(saved)),
            settings=job.pipeline.settings,
        )
        self._overview = Overview(source.size)
        self._without_row: deque[EventRecord] = deque()
        self._cutter: RecordedClips | None = None
        self._clips: LiveClips | None = None
        self._ongoing = 0, 0.0  # the last event that was stored before its end, and when that is due again

    def open(self, first: Step) -> None:
        report, source = self.report, self._job.source
        self._timeline = self._begin(first.frame.time)
        report.note_unfinished(source.problems)
        self._first_image = first.frame.image
        self._manifest = self._prepare()
        with ExitStack() as outputs:
            outputs.enter_context(_reserve(self._manifest.folder))
            self._encoders = [
                outputs.enter_context(closing(Threaded(each))) for each in self._open_encoders()
            ]
            if "clips" in report.saved and not source.live:
                cutter = RecordedClips(self._manifest, self._job.reopen(), report.settings, self._job.cancel)
                self._cutter = outputs.enter_context(closing(cutter))
            files = (printable(file.name) for file in source.files)
            self._writer = ResultsWriter(self._manifest, report, files, repairs=not source.live)
            self._outputs = outputs.pop_all()
        self._opened_at = self._checkpoint_due = self._pictures_due = time.monotonic()

    def write(self, step: Step) -> None:
        report = self.report
        report.frames, report.end = report.frames + 1 + step.passed, step.frame.time
        report.tracks = max([report.tracks, *(seen.track for seen in step.sightings)])
        self._timeline.update(step)
        self._overview.add(step.result.working_mask, step.sightings)
        self._writer.add_step(step)
        events = self._add(step)
        has_begun = self._add_ongoing(step)
        for encoder in self._encoders:
            encoder.write(step)
        self._publish(events, has_begun)

    def end(self, records: Records) -> None:
        events = self._add(records)
        for encoder in self._encoders:
            encoder.end(records)
        self._publish(events)

    def close(self, error: BaseException | None) -> None:
        try:
            self._outputs.close()
            if error is None:
                self._writer.flush()
                if "model" in self.report.saved:
                    self._job.pipeline.subtractor.save(self._manifest.claim(folder.MODEL))
        except BaseException as failure:
            self._conclude_after(error or failure)
            raise
        if error:
            self._conclude_after(error)
        else:
            job = self._job
            # Being stopped is the only way in which an unbounded live run can end.
            is_cut_short = job.cancel.is_set() and not (job.source.live and job.options.end is None)
            self._conclude(f"stopped on request at {clock(self.report.end)}" if is_cut_short else None)

    def _begin(self, start: float) -> Timeline:
        self.report.start = self.report.end = start
        return Timeline(start, 1 / self.report.fps)

    def _open_encoders(self) -> Iterator[Encoder]:
        report, style = self.report, self._job.options.style
        for kind in report.saved:
            if name := folder.VIDEOS.get(kind):
                yield Video(self._manifest.claim(name), kind, report.fps, report.settings, style)
        if "clips" in report.saved and self._job.source.live:
            self._clips = self._live_clips()
            yield self._clips

    def _live_clips(self) -> LiveClips:
        return LiveClips(self._manifest, HeldFrames(self.report.fps), self.report.settings, ClipSpace())

    def _record(self, event: Event) -> EventRecord:
        record = EventRecord.of(event, self._job.source, "clips" in self.report.saved)
        if self._clips and (start := self._clips.first_time(event)) is not None:
            record.clip_start = round(start, 6)
        return record

    def _add_ongoing(self, step: Step) -> bool:
        """Whether an event has just begun."""
        event, now = step.ongoing, step.frame.time
        if not (self._stores_ongoing and event):
            return False
        has_begun = event.number != self._ongoing[0]
        if has_begun or now >= self._ongoing[1]:
            self._writer.add_ongoing(self._record(event), event.thumbnail)
            self._ongoing = event.number, now + ONGOING_SECONDS
        return has_begun

    def _add(self, records: Records) -> list[EventRecord]:
        """In memory, before anything that can fail, so that no failure loses an event."""
        self._writer.add_tracks(records)
        added = []
        for event in records.events:
            added.append(self._record(event))
            self._writer.add_event(added[-1], event.thumbnail)
            if self._cutter:
                self._cutter.cut(event)
        self._without_row += added
        return added

    def _publish(self, events: list[EventRecord], has_begun: bool = False) -> None:
        is_urgent = (bool(events) or has_begun) and self._job.source.live
        if is_urgent:
            for encoder in self._encoders:
                encoder.catch_up()  # so that the clip has been begun
        self._add_rows()
        self._writer.flush()
        if is_urgent or time.monotonic() >= self._checkpoint_due:
            self._checkpoint()
        for event in events:
            self._on_event(event)

    def _add_rows(self) -> None:
        waiting = self._without_row
        while waiting and not (self._cutter and self._cutter.is_pending(waiting[0].number)):
            self._writer.add_row(waiting.popleft())

    def _checkpoint(self) -> None:
        now, source = time.monotonic(), self._job.source
        if now >= self._pictures_due:
            self._add_pictures()
            self._pictures_due = now + min(now - self._opened_at, LONGEST_PICTURE_AGE)
        self.report.dropped = source.dropped
        self.report.note_unfinished(source.problems)
        self._writer.checkpoint()
        self._checkpoint_due = time.monotonic() + self._checkpoint_seconds

    def _add_pictures(self) -> Array:
        """Store the background, which is returned, and what has been set aside."""
        pipeline = self._job.pipeline
        has_learned = pipeline.settings.model != "none"
        background = to_bgr8(pipeline.subtractor.background() if has_learned else self._first_image)
        self._writer.add_picture(folder.BACKGROUND, background)
        self._writer.add_dismissed(self._dismissed())
        return background

    def _dismissed(self) -> Dismissed:
        return self._job.pipeline.dismissed()

    def _add_maps(self, background: Array) -> None:
        self._writer.add_picture(folder.HEAT_MAP, self._overview.heat_map(background))

    def _conclude_after(self, error: BaseException) -> None:
        cause = str(error) if isinstance(error, BgsubError) else type(error).__name__
        with suppress(OutputError):
            self._conclude(f"failed at {clock(self.report.end)}: {cause}", has_failed=True)

    def _conclude(self, interruption: str | None, has_failed: bool = False) -> None:
        report, source = self.report, self._job.source
        report.problems = [*source.problems, *filter(None, [interruption])]
        report.complete, report.finished = not report.problems, not interruption
        report.dropped = source.dropped
        self._add_rows()
        self._add_maps(self._add_pictures())
        with ExitStack() as last_first:
            last_first.callback(self._manifest.seal)
            last_first.callback(self._write_page)
            self._writer.close(self._timeline, has_failed)

    def _write_page(self) -> None:
        write_report_page(Results(self._manifest.folder), self._manifest)


@contextmanager
def _reserve(out: Path) -> Iterator[None]:
    """Hold some of the disk, so that there is room for the report afterwards even if it has filled."""
    with ExitStack() as stack:
        with folder.writing(out):
            file = stack.enter_context(TemporaryFile(dir=out, buffering=0))
            file.write(os.urandom(RESERVE_BYTES))
        yield
