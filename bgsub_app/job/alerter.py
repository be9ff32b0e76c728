"""The sink that turns a live source's steps and outages into alerts."""

import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from bgsub_app.alerts import Alert
from bgsub_app.analysis.analyser import Records
from bgsub_app.analysis.events import Event
from bgsub_app.job.loop import Sink
from bgsub_app.pipeline import Step
from bgsub_app.results.report import EventRecord
from bgsub_app.sources import Source


class Alerter(Sink):
    """Each event gets one `start` and one `end`, and each outage one `offline` and one `online`.

    It goes after the recorder, whose files its alerts name. It may serve one job after another.

    Parameters
    ----------
    camera
        The name in its alerts.
    send
        Takes each alert, and must not wait.
    """

    _source: Source
    _folder: Path

    def __init__(self, camera: str, send: Callable[[Alert], object]) -> None:
        self._camera, self._send = camera, send
        self._started: Event | None = None
        self._last_frame: datetime | None = None
        self.is_offline = False

    def follow(self, source: Source, folder: Path) -> "Alerter":
        """Before each job, name its source and its results folder."""
        self._source, self._folder = source, folder
        return self

    def write(self, step: Step) -> None:
        self._last_frame = self._when(step.frame.time)
        if self.is_offline:
            self.is_offline = False
            self._send(Alert(camera=self._camera, type="online", time=self._last_frame))
        self.end(step)
        if step.ongoing:
            self._start(step.ongoing)

    def end(self, records: Records) -> None:
        for event in records.events:
            self._start(event)  # a brief one is known only once it is over
            self._end(event)

    def outage(self, cause: str) -> None:
        if not self.is_offline:
            self.is_offline = True
            time = self._last_frame or datetime.now().astimezone()
            self._send(Alert(camera=self._camera, type="offline", time=time, cause=cause))

    def close(self, error: BaseException | None) -> None:
        if self._started:  # the job failed before it could end the event
            self._end(self._started)

    def _start(self, event: Event) -> None:
        if not self._started:
            self._send(event_alert(self._camera, self._record(event), self._folder, has_ended=False))
        self._started = event

    def _end(self, event: Event) -> None:
        self._started = None
        self._send(event_alert(self._camera, self._record(event), self._folder, has_ended=True))

    def _record(self, event: Event) -> EventRecord:
        return EventRecord.of(event, self._source, has_clip=True)

    def _when(self, time: float) -> datetime:
        when = self._source.when(time)
        assert when
        return when


def event_alert(camera: str, event: EventRecord, folder: Path, has_ended: bool) -> Alert:
    """The alert for the start or the end of a live source's event, whose results are in `folder`."""
    folder, duration = folder.absolute(), event.end - event.start
    event = event.as_found_in(folder) if has_ended else event
    assert event.when
    end = datetime.fromtimestamp(event.when.timestamp() + duration).astimezone()
    picture, clip = (
        str(folder / name) if name and os.path.isfile(folder / name) else None  # noqa: PTH113 (never raises)
        for name in (event.thumbnail, event.clip)
    )
    return Alert(
        camera=camera,
        type="end" if has_ended else "start",
        time=end if has_ended else event.when,
        event=event.number,
        duration=round(duration, 3),
        zones=event.zones,
        labels=event.labels,
        folder=str(folder),
        picture=picture,
        clip=clip,
    )
