"""Running all the cameras of a file."""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from threading import Event as Flag
from threading import Thread

import cv2

from bgsub_app.alerts import Alert
from bgsub_app.alerts.delivery import Dispatcher
from bgsub_app.analysis.analyser import Analyser
from bgsub_app.analysis.classification import classifier_for
from bgsub_app.analysis.tracker import Tracker
from bgsub_app.errors import SettingsError, within
from bgsub_app.job import Options
from bgsub_app.job.loop import subtractor_for
from bgsub_app.model.jit_warmup import compile_all
from bgsub_app.results.protection import check_folders, locked
from bgsub_app.storage import AnyPath
from bgsub_app.watch.config import Camera, CamerasFile
from bgsub_app.watch.disk import Disk
from bgsub_app.watch.feed import open_feed
from bgsub_app.watch.memory import return_large_blocks
from bgsub_app.watch.status import CameraStatus, Monitor
from bgsub_app.watch.turns import Turns
from bgsub_app.watch.worker import Opener, Shared, Worker

POLL_SECONDS = 0.25  # between updates of the status
STOP_SECONDS = 30.0  # that the cameras get to finish their files; one that hangs is left behind


def watch(
    file: CamerasFile,
    out: AnyPath,
    *,
    tracker: Tracker | None = None,
    analysers: Iterable[Analyser] | Mapping[str, Iterable[Analyser]] = (),
    duration: float | None = None,
    cancel: Flag | None = None,
    on_alert: Callable[[Alert], object] = lambda _: None,
    on_status: Callable[[list[CameraStatus]], object] = lambda _: None,
    say: Callable[[str], object] = lambda _: None,
    opener: Opener = open_feed,
    clock: Callable[[], datetime] = datetime.now,
) -> list[CameraStatus]:
    """Watch the cameras, store their days under `out`, and send alerts. Returns each camera's last status.

    Parameters
    ----------
    tracker
        As for `Pipeline`. Each camera gets a copy.
    analysers
        As for `Pipeline`, and called on their camera's thread. With several cameras, map each name to a list.
    duration, cancel
        The watch ends after `duration` seconds, or once `cancel` is set, with all files in order.
    on_alert
        Called with each alert, on its camera's thread, beside the file's receivers.
    on_status
        Called several times a second.
    say
        Takes a line for the user, from any thread.
    opener, clock
        Stand-ins for real cameras and the calendar, as in a simulation.

    Raises
    ------
    SettingsError, OutputError
        Before any camera is opened, and never after.
    """
    folder, cancel = Path(out).absolute(), cancel or Flag()
    check_folders(folder / camera.name for camera in file.cameras)
    names = [camera.name for camera in file.cameras]
    own = _by_camera(analysers, names)
    with locked(folder), Dispatcher(file.receivers, names, say) as dispatcher:
        cameras, disk = _prepared(file), Disk(folder, file.keep_days, file.keep_gigabytes, say)
        disk.check(clock())
        return_large_blocks()

        def send(alert: Alert) -> None:
            dispatcher.send(alert)
            on_alert(alert)

        with ThreadPoolExecutor(1, "bgsub-chores") as chores:
            turns = Turns(cv2.getNumberOfCPUs())
            shared = Shared(folder, opener, send, say, Flag(), turns, disk, chores, tracker, own)
            workers = [Worker(camera, shared) for camera in cameras]
            monitor = Monitor(workers, say)
            end = time.monotonic() + (math.inf if duration is None else duration)
            with _running(workers, shared):
                while not cancel.is_set() and (left := end - time.monotonic()) > 0:
                    on_status(monitor.update())
                    disk.check(clock())
                    # `cancel.wait` would hold a lock that a signal's handler needs to set the flag.
                    time.sleep(min(POLL_SECONDS, left))
        disk.check(clock(), at_once=True)
    return monitor.update()


def _by_camera(
    analysers: Iterable[Analyser] | Mapping[str, Iterable[Analyser]], names: list[str]
) -> dict[str, list[Analyser]]:
    """The analysers by camera. No two cameras share an analyser, which could not tell their steps apart."""
    if not isinstance(analysers, Mapping):
        if (listed := list(analysers)) and len(names) > 1:
            raise SettingsError(
                "analysers: with several cameras, give a mapping from a camera's name to its own"
            )
        return dict.fromkeys(names, listed)
    if unknown := analysers.keys() - names:
        raise SettingsError(f"analysers: there is no camera {min(unknown)!r}")
    return {name: list(analysers.get(name, ())) for name in names}


def _prepared(file: CamerasFile) -> list[Camera]:
    """The cameras, each with its share of the threads, its files checked, and its kernels compiled."""
    cameras, compiled = [], set()
    for camera in file.cameras:
        settings = camera.settings
        if len(file.cameras) > 1 and not settings.threads:
            settings = settings.replace(threads=min(max(cv2.getNumberOfCPUs() // len(file.cameras), 1), 8))
        with within(f"{file.path}: camera {camera.name!r}"):
            subtractor_for(settings, Options()).close()
            classifier_for(settings)
        cameras.append(replace(camera, settings=settings))
    for settings in (camera.settings for camera in cameras):
        kernels = settings.model, settings.components, settings.refine, bool(settings.color_model)
        if kernels not in compiled:
            compiled.add(kernels)
            compile_all(settings)
    return cameras


@contextmanager
def _running(workers: Sequence[Worker], shared: Shared) -> Iterator[None]:
    threads = {
        each.camera.name: Thread(target=each.run, name="bgsub-camera", daemon=True) for each in workers
    }
    usual = cv2.getNumThreads()
    cv2.setNumThreads(1)  # its idle threads spin, on cores that the cameras need
    for thread in threads.values():
        thread.start()
    try:
        yield
    finally:
        shared.stop.set()
        deadline = time.monotonic() + STOP_SECONDS
        for name, thread in threads.items():
            thread.join(max(deadline - time.monotonic(), 0))
            if thread.is_alive():
                shared.say(f"{name}: did not stop; its results are put in order at the next start")
        cv2.setNumThreads(usual)
