"""The sink that turns steps into a results folder. However the job ends, the store says how far it got."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile

from bgsub_app.analysis.analyser import Records
from bgsub_app.analysis.events import Event
from bgsub_app.errors import BgsubError, OutputError
from bgsub_app.images import Array, to_bgr8
from bgsub_app.job.clips import RecordedClips
from bgsub_app.job.live_clips import ClipSpace, LiveClips
from bgsub_app.job.loop import Job, Sink
from bgsub_app.job.preroll import HeldFrames
from bgsub_app.job.videos import Encoder, Threaded, Video, number_overlay
from bgsub_app.job.writer import ResultsWriter
from bgsub_app.outputs.pictures import jpeg
from bgsub_app.outputs.text import clock
from bgsub_app.pipeline import Step
from bgsub_app.results import folder
from bgsub_app.results.exports.files import write_exports
from bgsub_app.results.exports.overview import Overview
from bgsub_app.results.exports.pictures import Pictures
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.origin import Origin, identity
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.results.summary import Summary
from bgsub_app.results.view import View

FLUSH_SECONDS = 1.0  # of the wall clock, for which rows wait to be stored, and which a kill may lose
CHECKPOINT_SECONDS = 5.0  # between saves of report.json
ONGOING_SECONDS = 10.0  # between records of an event that is going on, which is what a kill takes of it
LONGEST_PICTURE_AGE = 600.0  # seconds; the stored background is renewed each time the run's age doubles
RESERVE_BYTES = 1 << 20  # room for the last records, the report and a short page


class Recorder(Sink):
    """Writes what the job's options ask for to the folder `out`.

    Parameters
    ----------
    prepare
        Makes the folder ready, and gives its manifest. If that fails, it is tried again at the next write.
    stores_ongoing
        Whether an event is stored from its start, with a thumbnail for alerts to name.
    earlier
        The facts and the events of the results to go on from.

    Attributes
    ----------
    report
        The facts so far; and once the run has been concluded, all of it.
    """

    _checkpoint_seconds = CHECKPOINT_SECONDS

    def __init__(
        self,
        job: Job,
        out: Path,
        prepare: Callable[[], Manifest],
        on_event: Callable[[EventRecord], object] = lambda _: None,
        stores_ongoing: bool = False,
        earlier: Report | None = None,
    ) -> None:
        self._job, self._out, self._prepare, self._on_event = job, out, prepare, on_event
        self._stores_ongoing, self._is_continued = stores_ongoing, bool(earlier)
        source = job.source
        origin = Origin.of(source, job.options.fps)
        self._saved = set(job.options.save)
        if "digest" in self._saved and not origin:
            self._saved.add("clips")  # nothing else remains to make it from
        self.needs_every_frame = source.live or bool(self._saved & folder.VIDEOS.keys())
        if earlier:
            saved = tuple(sorted({*earlier.saved, *self._saved}))
            self.report = earlier.model_copy(update={"saved": saved, "finished": False, "complete": False})
        else:
            self.report = Report(
                source=source.name,
                origin=origin,
                recording=identity(source),
                files=len(source.files),
                size=source.size,
                fps=source.fps,
                began=source.when(0.0),
                when_note=source.when_note,
                saved=tuple(sorted(self._saved)),
                settings=job.pipeline.settings,
            )
        self._writer = ResultsWriter(out, self.report, source, earlier)
        self._overview = Overview(source.size)
        self._manifest: Manifest | None = None
        self._outputs = ExitStack()
        self._encoders: list[Threaded] = []
        self._overlay: Video | None = None  # if it waits for its numbers
        self._without_row: deque[EventRecord] = deque()
        self._cutter: RecordedClips | None = None
        self._clips: LiveClips | None = None
        self._ongoing = 0, 0.0  # the last event that was stored before its end, and when that is due again

    def open(self, first: Step) -> None:
        self._first_image = first.frame.image
        if not self._is_continued:
            self.report.start = self.report.end = first.frame.time
        self._opened_at = self._flush_due = self._checkpoint_due = self._pictures_due = time.monotonic()
        self._opened()

    def write(self, step: Step) -> None:
        report = self.report
        report.frames, report.end = report.frames + 1 + step.passed, step.frame.time
        report.tracks = max([report.tracks, *(seen.track for seen in step.sightings)])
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
        with closing(self._writer):
            manifest = self._opened()
            try:
                self._outputs.close()
                if error is None and "model" in self._saved:
                    self._job.pipeline.subtractor.save(manifest.claim(folder.MODEL))
            except BaseException as failure:
                self._conclude_after(manifest, error or failure)
                raise
            if error:
                self._conclude_after(manifest, error)
            else:
                job = self._job
                # Being stopped is the only way in which an unbounded live run can end.
                is_cut_short = job.cancel.is_set() and not (job.source.live and job.options.end is None)
                self._conclude(manifest, f"stopped on request at {clock(self.report.end)}" * is_cut_short)

    def _opened(self) -> Manifest:
        if not self._manifest:
            manifest = self._prepare()
            with ExitStack() as outputs:
                outputs.enter_context(_reserve(self._out))
                encoders = [
                    outputs.enter_context(closing(Threaded(e))) for e in self._open_encoders(manifest)
                ]
                if "clips" in self._saved and not self._job.source.live:
                    cutter = RecordedClips(
                        manifest, self._job.reopen(), self.report.settings, self._job.cancel
                    )
                    self._cutter = outputs.enter_context(closing(cutter))
                self._manifest, self._encoders, self._outputs = manifest, encoders, outputs.pop_all()
        return self._manifest

    def _open_encoders(self, manifest: Manifest) -> Iterator[Encoder]:
        source, style = self._job.source, self._job.options.style
        for kind in sorted(self._saved & folder.VIDEOS.keys()):
            video = Video(manifest.claim(folder.VIDEOS[kind]), kind, source, self.report.settings, style)
            self._overlay = video if video.lacks_numbers else self._overlay
            yield video
        if "clips" in self._saved and source.live:
            self._clips = self._live_clips(manifest)
            yield self._clips

    def _live_clips(self, manifest: Manifest) -> LiveClips:
        return LiveClips(manifest, HeldFrames(self._job.source.fps), self.report.settings, ClipSpace())

    def _record(self, event: Event) -> EventRecord:
        record = EventRecord.of(event, self._writer.clock, "clips" in self._saved)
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
            self._writer.add_event(self._record(event), event, has_ended=False)
            self._ongoing = event.number, now + ONGOING_SECONDS
        return has_begun

    def _add(self, records: Records) -> list[EventRecord]:
        """In memory, before anything that can fail, so that no failure loses an event."""
        self._writer.add_tracks(records)
        added = []
        for event in records.events:
            added.append(self._record(event))
            self._writer.add_event(added[-1], event)
            if self._cutter:
                self._cutter.cut(event)
        self._without_row += added
        return added

    def _publish(self, events: list[EventRecord], has_begun: bool = False) -> None:
        now, is_news = time.monotonic(), bool(events) or has_begun
        is_urgent = is_news and self._job.source.live
        is_checkpoint = is_urgent or now >= self._checkpoint_due
        if not (is_news or is_checkpoint or (now >= self._flush_due and self._writer.waiting_bytes)):
            return
        self._flush_due = now + FLUSH_SECONDS
        self._checkpoint_due = now + self._checkpoint_seconds if is_checkpoint else self._checkpoint_due
        manifest = self._opened()
        for encoder in self._encoders if is_urgent else ():
            encoder.catch_up()  # so that the clip has been begun
        if is_checkpoint and now >= self._pictures_due:
            self._add_pictures()
            self._pictures_due = now + min(now - self._opened_at, LONGEST_PICTURE_AGE)
        self.report.dropped = self._job.source.dropped
        self.report.note_unfinished(self._job.source.problems)
        self._add_rows()
        self._writer.flush(manifest)
        if is_checkpoint:
            self._writer.checkpoint(manifest)
        for event in events:
            self._on_event(event)

    def _add_rows(self) -> None:
        waiting = self._without_row
        while waiting and not (self._cutter and self._cutter.is_pending(waiting[0].number)):
            self._writer.add_row(waiting.popleft())

    def _add_pictures(self) -> Array:
        """Store the background, which is returned, and what has been set aside."""
        pipeline = self._job.pipeline
        has_learned = pipeline.settings.model != "none"
        background = to_bgr8(pipeline.subtractor.background() if has_learned else self._first_image)
        self._writer.add_picture(folder.BACKGROUND, jpeg(background))
        self._writer.add_dismissed(pipeline.dismissed())
        return background

    def _conclude_after(self, manifest: Manifest, error: BaseException) -> None:
        cause = str(error) if isinstance(error, BgsubError) else type(error).__name__
        with suppress(OutputError):
            self._conclude(manifest, f"failed at {clock(self.report.end)}: {cause}", has_failed=True)

    def _conclude(self, manifest: Manifest, interruption: str, has_failed: bool = False) -> None:
        report, source = self.report, self._job.source
        report.problems = [*source.problems, *filter(None, [interruption])]
        report.complete, report.finished = not report.problems, not interruption
        report.dropped = source.dropped
        self._add_rows()
        background = self._add_pictures()
        if not self._is_continued:  # else the page draws the whole day's from the rows
            self._writer.add_picture(folder.HEAT_MAP, jpeg(self._overview.heat_map(background)))
        with ExitStack() as last_first:
            last_first.callback(manifest.seal)
            last_first.callback(self._export, manifest, has_failed)
            last_first.callback(self._writer.close)
            self._writer.finish(manifest)
            if not (source.live or has_failed):
                self._writer.add_hindsight()

    def _export(self, manifest: Manifest, has_failed: bool) -> None:
        if not self._writer.is_stored:
            return  # the checkpoint says why, and the store does not
        summary = Summary(View(self._out))
        self.report = summary.report
        write_exports(manifest, summary, Pictures(summary))
        if self._overlay and not has_failed:
            number_overlay(self._overlay, summary.view, self._job.options.style, self._job.cancel)


@contextmanager
def _reserve(out: Path) -> Iterator[None]:
    """Hold some of the disk, so that there is room for the report afterwards even if it has filled."""
    with ExitStack() as stack:
        with folder.writing(out):
            file = stack.enter_context(TemporaryFile(dir=out, buffering=0))
            file.write(os.urandom(RESERVE_BYTES))
        yield
