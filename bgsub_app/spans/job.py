"""A job whose steps may come from workers."""

import sys
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from bgsub_app.batch.cluster import run_on_cluster
from bgsub_app.batch.local import run_locally
from bgsub_app.batch.scratch import scratch_folder, shares
from bgsub_app.job import Job
from bgsub_app.pipeline import Step
from bgsub_app.spans.joining import JoinedPipeline
from bgsub_app.spans.planning import Span
from bgsub_app.spans.task import SpanTask
from bgsub_app.spans.workers import Workers


@dataclass(frozen=True)
class Pool:
    """So many `jobs` on this machine, or else a Dask cluster. `say` gets its remarks."""

    jobs: int
    scheduler: str | None
    say: Callable[[str], object]


class SpanJob(Job):
    """Works as any job, unless it is `spread` before it is run."""

    _spread: tuple[list[Span], Pool, Path] | None = None
    _scratch: Path | None = None
    _furthest = 0.0  # share of the work: a report of progress may be unreadable for a moment

    def spread(self, spans: list[Span], pool: Pool, out: Path) -> None:
        """Have a pool analyse these spans, with a scratch folder in `out`."""
        self._spread = spans, pool, out.absolute()
        self.pipeline = self._joined = JoinedPipeline(self.pipeline.settings)

    def steps(self, every_frame: bool) -> Generator[Step, None, None]:
        if not self._spread:
            yield from super().steps(every_frame)
            return
        spans, pool, out = self._spread
        with scratch_folder(out) as self._scratch:
            tasks = self._tasks(spans, self._scratch)
            outcomes = (
                run_on_cluster(tasks, pool.scheduler, pool.say, advice="")
                if pool.scheduler
                else run_locally(tasks, pool.jobs)
            )
            with closing(Workers(outcomes, self.cancel)) as workers:
                if (
                    len(self.source.files) > 1
                ):  # to locate an event, the files before it must have been measured
                    self.source.seek(sys.maxsize)
                    next(self.source, None)
                for chunk in (chunk for task in tasks for chunk in workers.chunks(task)):
                    self.source.add_problems(chunk.problems)
                    yield from self._joined.steps(chunk)

    def _tasks(self, spans: list[Span], scratch: Path) -> list[SpanTask]:
        from bgsub_app.batch.runner import for_workers  # its imports would delay every short run

        settings, options = for_workers(self.pipeline.settings, self.options)
        source, settings = Path(self.source.name).absolute(), settings.replace(threads=settings.threads or 1)
        return [
            SpanTask(number, span, source, scratch, settings, options) for number, span in enumerate(spans)
        ]

    def _share(self) -> float | None:
        if not (self._spread and self._scratch):
            return super()._share()
        self._furthest = max(self._furthest, sum(shares(self._scratch).values()) / len(self._spread[0]))
        return max(self._furthest, super()._share() or 0)
