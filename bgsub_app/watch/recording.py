"""The sink that stores a camera's day. While the disk fails, results wait in memory, and the day goes on."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bgsub_app.analysis.analyser import Records
from bgsub_app.errors import BgsubError, OutputError
from bgsub_app.job import Job
from bgsub_app.job.live_clips import ClipSpace, LiveClips
from bgsub_app.job.preroll import HeldFrames, HeldPackets
from bgsub_app.job.recorder import Recorder
from bgsub_app.outputs.text import date_and_time
from bgsub_app.pipeline import Step
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.protection import locked
from bgsub_app.results.report import Report
from bgsub_app.watch.day import Day
from bgsub_app.watch.folders import opened_manifest

CHECKPOINT_SECONDS = 30.0  # between saves of report.json: the store has the events, and disks wear
LOCK_SECONDS = 10.0  # for which a review or `bgsub report` may hold the folder
MOST_WAITING_BYTES = 50_000_000  # of memory for each camera: about a thousand brief events


class DayRecorder(Recorder):
    """Writes to `folder`, after the `earlier` results there. `space` is told of every failure.

    It leaves the page, which takes seconds, to be made on another thread.
    """

    _checkpoint_seconds = CHECKPOINT_SECONDS

    def __init__(self, job: Job, day: Day, folder: Path, earlier: Report | None, space: ClipSpace) -> None:
        super().__init__(job, folder, self._locked_manifest, stores_ongoing=True, earlier=earlier)
        self._day, self._space = day, space
        self._lock, self._patience = ExitStack(), LOCK_SECONDS
        self._is_losing = False

    def open(self, first: Step) -> None:
        with self._telling_failure():
            super().open(first)

    def write(self, step: Step) -> None:
        self._day.note(step)
        with self._telling_failure():
            if self._can_hold_more(step):
                super().write(step)
            else:
                self._publish([])
        for buffer in self._day.buffers if self._is_losing or not self._manifest else ():
            buffer.forget(step.settled - step.settings.lead_in - self._day.offset)

    def end(self, records: Records) -> None:
        with self._telling_failure():
            super().end(records)

    def close(self, error: BaseException | None) -> None:
        with self._telling_failure(), self._lock:
            super().close(error)
        if self._writer.waiting_bytes:
            self._space.failed(OutputError(f"results that waited for the disk are lost from {self._out}"))

    def _can_hold_more(self, step: Step) -> bool:
        was_losing, self._is_losing = self._is_losing, self._writer.waiting_bytes > MOST_WAITING_BYTES
        if self._is_losing and not was_losing and (when := self._day.when(step.frame.time)):
            loss = f"results were lost from {date_and_time(when)} until the disk could be written again"
            self._day.add_problems([loss])
            self._space.failed(
                OutputError(f"no more results can wait for the disk, so {self._out} lacks new events")
            )
        return not self._is_losing

    def _locked_manifest(self) -> Manifest:
        patience, self._patience = self._patience, 0.0
        self._lock.close()
        self._lock.enter_context(locked(self._out, patience))
        return opened_manifest(self._out)

    def _live_clips(self, manifest: Manifest) -> LiveClips:
        day = self._day
        footage = HeldPackets(day.buffers, lambda: day.offset, HeldFrames(day.fps))
        return LiveClips(manifest, footage, self.report.settings, self._space)

    def _export(self, manifest: Manifest, has_failed: bool) -> None:
        pass

    @contextmanager
    def _telling_failure(self) -> Iterator[None]:
        try:
            yield
        except BgsubError as error:
            self._space.failed(OutputError(str(error)))
