"""The course of a run. However it ends, report.json says how far it got."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from pathlib import Path
from threading import Event as Flag

from bgsub_app.analysis.events import Event
from bgsub_app.errors import BgsubError, OutputError, SourceError
from bgsub_app.job.loop import Job, Progress, Sink
from bgsub_app.job.options import Options
from bgsub_app.job.recorder import Recorder
from bgsub_app.outputs.text import clock
from bgsub_app.pipeline import Step
from bgsub_app.results import folder
from bgsub_app.results.report import EventRecord, Report
from bgsub_app.settings import Settings
from bgsub_app.storage import AnyPath

CHECKPOINT_SECONDS = 5.0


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
    with Job(source, settings, options, cancel) as job:
        folder.check_free(Path(out), Path(job.source.name), job.options.overwrite)
        results = _Results(job, Path(out), on_event)
        job.run(results, progress=progress)
        if not job.frames:
            raise SourceError(f"{job.source.name}: stopped before the first frame")
    return results.report


class _Results(Sink):
    def __init__(self, job: Job, out: Path, on_event: Callable[[EventRecord], object]) -> None:
        self._job, self._out, self._on_event = job, out, on_event
        self._saved_at = -math.inf
        self.report = Report(
            source=job.source.name,
            size=job.source.size,
            fps=job.source.fps,
            began=datetime.now().astimezone() if job.source.live else None,
            saved=tuple(sorted(set(job.options.save))),
            settings=job.pipeline.settings,
        )

    def open(self, first: Step) -> None:
        job, self._first = self._job, first
        self.report.start = self.report.end = first.frame.time
        folder.check_free(self._out, Path(job.source.name), job.options.overwrite)
        folder.prepare(self._out, keep=job.options.load_model)
        self._checkpoint()
        reopen = None if job.source.live else job.reopen
        self._recorder = Recorder(self._out, self.report, reopen, job.cancel, job.options.style)
        self._files = ExitStack()
        self._files.enter_context(folder.reserve(self._out))
        self._files.enter_context(closing(self._recorder))

    def write(self, step: Step) -> None:
        self._recorder.write(step)
        self.end(step.events)
        if time.monotonic() - self._saved_at > CHECKPOINT_SECONDS:
            self._checkpoint()

    def end(self, events: list[Event]) -> None:
        for event in events:
            record = self._recorder.add_event(event)
            if self._job.source.live:
                self._checkpoint()
            self._on_event(record)

    def close(self, error: BaseException | None) -> None:
        job = self._job
        try:
            self._files.close()
            if error is None and "model" in self.report.saved:
                job.pipeline.subtractor.save(self._out / folder.MODEL)
        except BaseException as own:
            error = own
            raise
        finally:
            if error:
                cause = str(error) if isinstance(error, BgsubError) else type(error).__name__
                with suppress(OutputError):
                    self._conclude(f"failed at {clock(self.report.end)}: {cause}")
        if error is None:
            # Being stopped is the only way in which an unbounded live run can end.
            is_cut_short = job.cancel.is_set() and not (job.source.live and job.options.end is None)
            self._conclude(f"stopped on request at {clock(self.report.end)}" if is_cut_short else None)

    def _checkpoint(self) -> None:
        """What a reader finds if the process is killed."""
        self._save(f"the run has not finished; it had reached {clock(self.report.end)}")

    def _conclude(self, interruption: str | None) -> None:
        self._save(interruption)
        pipeline = self._job.pipeline
        has_learned = pipeline.settings.model != "none"
        self._recorder.write_page(
            pipeline.subtractor.background() if has_learned else self._first.frame.image
        )

    def _save(self, interruption: str | None) -> None:
        report, source = self.report, self._job.source
        report.problems = [*source.problems, *([interruption] if interruption else [])]
        report.complete, report.finished = not report.problems, not interruption
        report.dropped = source.dropped
        report.save(self._out / folder.REPORT)
        self._saved_at = time.monotonic()
