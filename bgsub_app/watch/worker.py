"""One camera on a thread of its own: day after day, and again after any failure."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import closing, suppress
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from threading import Event as Flag

from bgsub_app.alerts import Alert
from bgsub_app.analysis.analyser import Analyser
from bgsub_app.analysis.tracker import Tracker
from bgsub_app.errors import BgsubError, ImageError
from bgsub_app.job import Job, Options
from bgsub_app.job.alerter import Alerter
from bgsub_app.job.writer import CHECKPOINT_EVENTS
from bgsub_app.results.report import Report
from bgsub_app.results.summary import Summary
from bgsub_app.results.view import View
from bgsub_app.urls import redact
from bgsub_app.watch.background import SavedBackground
from bgsub_app.watch.config import Camera
from bgsub_app.watch.day import Counts, Day
from bgsub_app.watch.disk import Disk
from bgsub_app.watch.feed import Feed
from bgsub_app.watch.folders import choose_folder, make_page, mend, without_page
from bgsub_app.watch.recording import DayRecorder
from bgsub_app.watch.turns import Turns

FIRST_RETRY_SECONDS = 0.5
LONGEST_RETRY_SECONDS = 5.0  # the wait doubles up to this for a camera that cannot be opened
LONGEST_RESTART_SECONDS = 60.0  # and up to this for a camera whose analysis keeps failing

Opener = Callable[[Camera, Callable[[], bool], Callable[[str], object]], Feed]


@dataclass(frozen=True)
class Shared:
    """What the cameras of a watch have in common. `chores` does slow writing on a thread of its own."""

    out: Path
    open_feed: Opener
    send: Callable[[Alert], object]
    say: Callable[[str], object]
    stop: Flag
    turns: Turns
    disk: Disk
    chores: Executor
    tracker: Tracker | None
    analysers: Mapping[str, list[Analyser]]  # by camera


class Worker:
    """Watches one camera. `run` needs its own thread. Any thread may read `counts` and `last_alerts`."""

    def __init__(self, camera: Camera, shared: Shared) -> None:
        self.camera, self._shared = camera, shared
        self._folder = shared.out / camera.name
        self._alerter = Alerter(camera.name, shared.send, camera.alerts)
        self._in_use: Path | None = None  # the day's folder
        self.counts = Counts()

    @property
    def last_alerts(self) -> dict[str, Alert]:
        return self._alerter.last_alerts

    def run(self) -> None:
        """Watch until told to stop. It raises nothing."""
        shared, wait, needs_mending = self._shared, FIRST_RETRY_SECONDS, True
        while not shared.stop.is_set():
            began, longest = time.monotonic(), LONGEST_RETRY_SECONDS
            try:
                if needs_mending:
                    needs_mending = False
                    self._mend()
                with closing(shared.open_feed(self.camera, shared.stop.is_set, self._say)) as feed:
                    needs_mending, longest = True, LONGEST_RESTART_SECONDS
                    self._watch(feed)
            except Exception as error:
                cause = str(error) if isinstance(error, BgsubError) else f"{type(error).__name__}: {error}"
                if not shared.stop.is_set():
                    self._alerter.outage(redact(cause))
            wait = FIRST_RETRY_SECONDS if time.monotonic() - began > LONGEST_RESTART_SECONDS else wait
            shared.stop.wait(min(wait, longest))
            wait = min(2 * wait, longest)
        self._in_use = None
        with suppress(RuntimeError):  # the watch has ended without waiting for this camera
            shared.chores.submit(self._make_pages)

    def _watch(self, feed: Feed) -> None:
        shared = self._shared
        background = SavedBackground(self._folder, self.camera.settings, shared.chores, shared.disk.failed)
        while not shared.stop.is_set():
            if feed.frames.wait():
                self._watch_day(Day(self.camera.name, feed, shared.turns, self.counts), background)
            elif cause := feed.frames.outage:
                self._alerter.outage(cause)
        background.save()

    def _watch_day(self, day: Day, background: SavedBackground) -> None:
        camera, shared = self.camera, self._shared
        folder, view = choose_folder(self._folder, day.date, day, camera.settings)
        self._in_use = folder
        shared.chores.submit(self._make_pages)
        options = Options(save=("clips",) if camera.clips else ())
        tracker, analysers = deepcopy(shared.tracker), shared.analysers[camera.name]
        with Job(
            day,
            camera.settings,
            options,
            shared.stop,
            background.subtractor,
            tracker=tracker,
            analysers=analysers,
        ) as job:
            earlier = _go_on(view, day, job) if view else None
            del view  # it has an item for each event and track so far
            recorder = DayRecorder(job, day, folder, earlier, shared.disk)
            try:
                job.run(recorder, self._alerter.follow(day, folder), background)
            except ImageError:
                if job.frames:
                    raise
                self._say("its picture has changed in size or kind, so the background is learned anew")
                background.subtractor.reset()
        if job.frames:
            self._in_use = None
            shared.chores.submit(self._make_pages)

    def _mend(self) -> None:
        for folder in without_page(self._folder):
            try:
                if event := mend(folder):
                    self._alerter.end_interrupted(event, folder)
            except BgsubError as error:
                self._shared.disk.failed(error)

    def _make_pages(self) -> None:
        for folder in without_page(self._folder):
            try:
                if folder != self._in_use:
                    make_page(folder)
            except BgsubError as error:
                self._shared.disk.failed(error)

    def _say(self, text: str) -> None:
        self._shared.say(f"{self.camera.name}: {text}")


def _go_on(view: View, day: Day, job: Job) -> Report:
    """Time and number what comes after the day's earlier results. Returns their facts and latest events."""
    day.go_on_from(view.facts)
    last_event = max((event.event for event in view.events), default=0)
    job.pipeline.number_after(last_event, max(view.identities.in_use(), default=0))
    return view.facts.model_copy(update={"events": Summary(view).events[-CHECKPOINT_EVENTS:]})
