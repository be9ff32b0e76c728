"""Finding a recording's events without writing anything."""

import time
from collections.abc import Callable
from threading import Event as Flag

from bgsub_app.analysis.analyser import Records
from bgsub_app.analysis.events import Event
from bgsub_app.analysis.timeline import Timeline
from bgsub_app.job.loop import Job, Sink
from bgsub_app.job.options import Options
from bgsub_app.pipeline import Step
from bgsub_app.results.findings import Findings
from bgsub_app.settings import Settings
from bgsub_app.storage import AnyPath

UPDATE_SECONDS = 0.25  # as often as a window's list is worth drawing again


def find_events(
    source: AnyPath | int,
    settings: Settings | None = None,
    options: Options | None = None,
    *,
    on_findings: Callable[[Findings], object] = lambda _: None,
    cancel: Flag | None = None,
) -> Findings:
    """The events that `run` would save for the same arguments.

    `on_findings` gets the findings so far a few times a second, and once more at the end, cancelled or not.
    """
    with Job(source, settings, options, cancel) as job:
        collector = _Collector(job, on_findings)
        job.run(collector)
    return collector.publish()


class _Collector(Sink):
    needs_every_frame = False

    def __init__(self, job: Job, on_findings: Callable[[Findings], object]) -> None:
        self._pipeline, self._on_findings = job.pipeline, on_findings
        self._timeline = Timeline(job.options.start, 1 / job.source.fps)
        self._events: list[Event] = []
        self._published_at = 0.0

    def write(self, step: Step) -> None:
        self._timeline.update(step)
        self._events += step.events
        if time.monotonic() - self._published_at > UPDATE_SECONDS:
            self.publish(step.ongoing)

    def end(self, records: Records) -> None:
        self._events += records.events

    def publish(self, ongoing: Event | None = None) -> Findings:
        timeline = self._timeline
        reached = timeline.start + len(timeline.peaks) * timeline.step
        events = *self._events, *filter(None, [ongoing])
        findings = Findings(tuple(timeline.peaks), reached, events, self._pipeline.dismissed())
        self._published_at = time.monotonic()
        self._on_findings(findings)
        return findings
