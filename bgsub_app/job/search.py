"""Finding a recording's events without writing anything."""

import time
from collections.abc import Callable
from threading import Event as Flag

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
        collector = _Collector(Timeline(job.options.start, 1 / job.source.fps), on_findings)
        job.run(collector)
    return collector.publish()


class _Collector(Sink):
    def __init__(self, timeline: Timeline, on_findings: Callable[[Findings], object]) -> None:
        self._timeline, self._on_findings = timeline, on_findings
        self._events: list[Event] = []
        self._published_at = 0.0

    def write(self, step: Step) -> None:
        self._timeline.add(step.frame.time, step.activity)
        self._events += step.events
        if time.monotonic() - self._published_at > UPDATE_SECONDS:
            self.publish(step.ongoing)

    def end(self, events: list[Event]) -> None:
        self._events += events

    def publish(self, ongoing: Event | None = None) -> Findings:
        timeline = self._timeline
        reached = timeline.start + len(timeline.peaks) * timeline.step
        findings = Findings(tuple(timeline.peaks), reached, (*self._events, *filter(None, [ongoing])))
        self._published_at = time.monotonic()
        self._on_findings(findings)
        return findings
