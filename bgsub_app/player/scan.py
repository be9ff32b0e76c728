"""Looking through a whole recording for activity and events, on a reader of its own."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event as Flag
from typing import TYPE_CHECKING

from bgsub_app.analysis.timeline import Timeline
from bgsub_app.player.feed import Request
from bgsub_app.settings import Settings
from bgsub_app.sources import read_ahead

if TYPE_CHECKING:
    from bgsub_app.analysis.events import Event

_REPORT_SECONDS = 0.25


@dataclass(frozen=True)
class Findings:
    """`activity` has equal steps over the first `reached` seconds."""

    activity: tuple[float, ...] = ()
    reached: float = 0.0
    events: "tuple[Event, ...]" = ()


def scan(request: Request, settings: Settings, cancel: Flag, report: Callable[[Findings], object]) -> None:
    """Report the findings so far a few times a second, and once more at the end, cancelled or not."""
    from bgsub_app.pipeline import Pipeline, warm_start

    with request.open(cancel.is_set) as source, Pipeline(settings) as pipeline:
        if settings.warm_start:
            warm_start(pipeline.subtractor, source)
        timeline, reported_at = Timeline(0, 1 / source.fps), 0.0
        events: list[Event] = []

        def tell(*last: "Event | None") -> None:
            reached = len(timeline.peaks) * timeline.step
            report(Findings(tuple(timeline.peaks), reached, (*events, *filter(None, last))))

        with read_ahead(source) as frames:
            for step in map(pipeline.process, frames):
                timeline.add(step.frame.time, step.activity)
                events += step.events
                if cancel.is_set():
                    break
                if time.monotonic() - reported_at > _REPORT_SECONDS:
                    reported_at = time.monotonic()
                    tell(step.ongoing)
        tell(*pipeline.finish())
