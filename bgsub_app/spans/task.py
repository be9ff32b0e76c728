"""One span, as a worker runs it."""

import time
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import cv2

from bgsub_app.batch.scratch import PERMIT, share_file
from bgsub_app.errors import BgsubError, OutputError, SourceError
from bgsub_app.job import Job, Options
from bgsub_app.settings import Settings
from bgsub_app.spans.chunks import Chunk, chunk_file
from bgsub_app.spans.cutting import Cutter
from bgsub_app.spans.planning import Span

CHUNK_STEPS = 250  # a second or two of work. Being a count, it gives a task that runs twice the same chunks
CHECK_SECONDS = 0.5  # of the wall clock, between reports of progress


@dataclass(frozen=True)
class SpanTask:
    """Paths are absolute, for use on any machine."""

    number: int
    span: Span
    source: Path
    scratch: Path
    settings: Settings
    options: Options

    def run(self) -> BgsubError | None:
        """Leave the span's chunks in the scratch folder. Returns what went wrong, if anything."""
        try:
            self._analyse()
        except BgsubError as error:
            return error
        except Exception as error:
            return self.failed(f"{type(error).__name__}: {error}")
        return None

    def failed(self, cause: str) -> BgsubError:
        return SourceError(f"{self.source}: {cause}")

    def _analyse(self) -> None:
        self._tell(0)
        cv2.setNumThreads(self.settings.threads or 1)
        with Job(self.source, self.settings, self.options) as job, closing(self._chunks(job)) as chunks:
            for number, chunk in enumerate(chunks):
                if chunk.steps and (number == 0 or chunk.is_last):
                    chunk.background = job.pipeline.subtractor.background()
                chunk.problems = job.source.problems
                chunk.save(chunk_file(self.scratch, self.number, number))
        self._tell(1)

    def _chunks(self, job: Job) -> Generator[Chunk, None, None]:
        if self.span.lead_in is not None:
            job.source.seek(self.span.lead_in)
            first = next(job.source, None)
            if not first:  # the recording's length was only an estimate
                yield Chunk(is_last=True)
                return
            job.options = replace(self.options, start=first.time)
        cutter, done, due = Cutter(self.span, job.pipeline, job.source), 0, 0.0
        with closing(job.steps(every_frame=False)) as steps:
            for count, step in enumerate(steps, 1):
                cutter.add(step)
                if cutter.is_done:
                    break
                # The span's last step waits for what is confirmed after it.
                if count % CHUNK_STEPS == 0 and cutter.chunk.steps and self.span.owns(step.frame.index + 1):
                    yield cutter.take()
                done += 1 + step.passed
                if time.monotonic() >= due:
                    self._tell(min(done / self.span.frames, 1))
                    due = time.monotonic() + CHECK_SECONDS
        yield cutter.finish()

    def _tell(self, share: float) -> None:
        if not (self.scratch / PERMIT).exists():
            raise OutputError("the worker does not see the output folder; a cluster needs shared storage")
        with suppress(OSError):
            share_file(self.scratch, self.number).write_text(f"{share}")
