"""The course of a run. However it ends, report.json says how far it got."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain, dropwhile, takewhile
from pathlib import Path
from threading import Event as Flag

from bgsub_app.analysis.events import Event
from bgsub_app.errors import BgsubError, ImageError, OutputError, SettingsError, SourceError
from bgsub_app.job.options import Options
from bgsub_app.job.recorder import Recorder
from bgsub_app.job.watch import watching
from bgsub_app.model.jit_warmup import compile_all
from bgsub_app.model.subtractor import Subtractor, check_evidence
from bgsub_app.outputs.text import clock
from bgsub_app.pipeline import Pipeline, Step, warm_start
from bgsub_app.results import folder
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.settings import Settings
from bgsub_app.sources import Frame, Source, open_source, read_ahead
from bgsub_app.sources.base import TIME_TOLERANCE
from bgsub_app.storage import AnyPath

CHECKPOINT_SECONDS = 5.0


@dataclass(frozen=True)
class Progress:
    """`share` is None where the length is unknown. `status` says what is wrong with a live source."""

    frames: int
    share: float | None
    events: int
    status: str


def run(
    source: AnyPath | int,
    out: AnyPath,
    settings: Settings | None = None,
    options: Options | None = None,
    *,
    progress: Callable[[Progress], object] = lambda _: None,
    on_event: Callable[[EventRecord], object] = lambda _: None,
    cancel: Flag | None = None,
) -> Report:
    """Analyse a source into the folder `out`, and return the report that is saved there.

    Without `settings`, a loaded model keeps its own. `progress` is called from another thread.
    Setting `cancel` ends the run early, with all files in order.
    """
    out, options, cancel = Path(out), options or Options(), cancel or Flag()
    threads = settings.threads if settings else None
    reopen = partial(open_source, source, fps=options.fps, resolution=options.resolution, threads=threads)
    with subtractor_for(settings, options) as subtractor, reopen(cancelled=cancel.is_set) as opened:
        folder.check_free(out, Path(opened.name), options.overwrite)
        if opened.live:
            compile_all(subtractor.settings)
        job = _Job(opened, out, Pipeline(subtractor=subtractor), options, on_event, cancel)
        with watching(opened, cancel, options.end, lambda: progress(job.progress())):
            job.run(None if opened.live else reopen)
    return job.report


def subtractor_for(settings: Settings | None, options: Options) -> Subtractor:
    subtractor = Subtractor.load(options.load_model, settings) if options.load_model else Subtractor(settings)
    check_evidence(subtractor)
    if subtractor.settings.model == "none" and "model" in options.save:
        raise SettingsError("model 'none' learns nothing, so there is no model to save")
    return subtractor


class _Job:
    def __init__(
        self,
        source: Source,
        out: Path,
        pipeline: Pipeline,
        options: Options,
        on_event: Callable[[EventRecord], object],
        cancel: Flag,
    ) -> None:
        self._source, self._out, self._pipeline, self._options = source, out, pipeline, options
        self._on_event, self._cancel = on_event, cancel
        self._end = options.end or math.inf
        self._saved_at = -math.inf
        self.report = Report(
            source=source.name,
            size=source.size,
            fps=source.fps,
            began=datetime.now().astimezone() if source.live else None,
            saved=tuple(sorted(set(options.save))),
            settings=pipeline.settings,
        )

    def progress(self) -> Progress:
        report, start = self.report, self._options.start
        span = min(self._end, self._source.duration or math.inf) - start
        share = min(max((report.end + 1 / report.fps - start) / span, 0), 1) if 0 < span < math.inf else None
        return Progress(report.frames, share, len(report.events), self._source.status)

    def run(self, reopen: Callable[[], Source] | None) -> None:
        with self._frames() as frames:
            steps = map(self._pipeline.process, takewhile(lambda _: not self._cancel.is_set(), frames))
            # Earlier results are kept until the source and the model are known to work together.
            first = self._first(steps)
            self.report.start = self.report.end = first.frame.time
            # Again, for another run may have taken the folder while the kernels were compiling.
            folder.check_free(self._out, Path(self._source.name), self._options.overwrite)
            folder.prepare(self._out, keep=self._options.load_model)
            self._checkpoint()
            recorder = Recorder(self._out, self.report, reopen, self._cancel)
            try:
                with folder.reserve(self._out), closing(recorder):
                    self._record(chain([first], steps), recorder)
                if "model" in self.report.saved:
                    self._pipeline.subtractor.save(self._out / folder.MODEL)
            except BaseException as error:
                cause = str(error) if isinstance(error, BgsubError) else type(error).__name__
                with suppress(OutputError):
                    self._conclude(recorder, first, f"failed at {clock(self.report.end)}: {cause}")
                raise
        # Being stopped is the only way in which an unbounded live run can end.
        is_cut_short = self._cancel.is_set() and not (self._source.live and self._options.end is None)
        self._conclude(
            recorder, first, f"stopped on request at {clock(self.report.end)}" if is_cut_short else None
        )

    def _frames(self) -> AbstractContextManager[Iterator[Frame]]:
        source, start = self._source, self._options.start
        if self._pipeline.settings.warm_start and not self._options.load_model:
            warm_start(self._pipeline.subtractor, source, start, self._options.end)
        elif start and not source.live:
            source.seek_time(start)
        begun = dropwhile(lambda frame: frame.time < start - TIME_TOLERANCE, source)
        frames = takewhile(lambda frame: frame.time < self._end - TIME_TOLERANCE, begun)
        return nullcontext(frames) if source.live else read_ahead(frames)

    def _first(self, steps: Iterator[Step]) -> Step:
        source = self._source
        try:
            return next(steps)
        except ImageError as error:
            raise ImageError(f"{self._options.load_model or source.name}: {error}") from None
        except StopIteration:
            length = f"; it ends at {source.duration:g} s" if source.duration else ""
            empty = f"has no frames in the span from {self._options.start:g} s{length}"
            cause = "stopped before the first frame" if self._cancel.is_set() else empty
            raise SourceError(f"{source.name}: {cause}") from None

    def _record(self, steps: Iterator[Step], recorder: Recorder) -> None:
        try:
            for step in steps:
                recorder.write(step)
                self._announce(step.events, recorder)
                if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
                    self._checkpoint()
        finally:
            self._announce(self._pipeline.finish(), recorder)

    def _announce(self, events: list[Event], recorder: Recorder) -> None:
        for event in events:
            record = recorder.add_event(event)
            if self._source.live:
                self._checkpoint()
            self._on_event(record)

    def _checkpoint(self) -> None:
        """What a reader finds if the process is killed."""
        self._save(f"the run has not finished; it had reached {clock(self.report.end)}")

    def _conclude(self, recorder: Recorder, first: Step, interruption: str | None) -> None:
        self._save(interruption)
        has_learned = self._pipeline.settings.model != "none"
        recorder.write_page(self._pipeline.subtractor.background() if has_learned else first.frame.image)

    def _save(self, interruption: str | None) -> None:
        report = self.report
        report.problems = [*self._source.problems, *([interruption] if interruption else [])]
        report.complete, report.finished = not report.problems, not interruption
        report.dropped = self._source.dropped
        report.save(self._out / folder.REPORT)
        self._saved_at = time.monotonic()
