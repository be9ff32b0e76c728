"""One video of a batch.

A task works in a scratch folder and renames it when it has finished. So a folder of results is always
whole, whatever is killed, and a task that a cluster runs twice does no harm.
"""

import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from threading import Event as Flag
from uuid import uuid4

import cv2

from bgsub_app import job
from bgsub_app.batch.summary import Row
from bgsub_app.errors import BgsubError
from bgsub_app.results.folder import REPORT, writing
from bgsub_app.settings import Settings

STAMP = "task.json"
PERMIT = "running"
"""A file in the scratch folder. Tasks on any machine stop when it goes."""


@dataclass(frozen=True)
class Task:
    """`name` is the video's path within the archive. The others are absolute, for use on any machine.

    Results that this task replaces move to `earlier`.
    """

    number: int
    name: Path
    video: Path
    results: Path
    earlier: Path
    scratch: Path
    settings: Settings
    options: job.Options

    @cached_property
    def bytes(self) -> int:
        """A guess at the work; never 0."""
        try:
            return 1 + self.video.stat().st_size
        except OSError:
            return 1

    def run(self) -> Row:
        try:
            return Row.of(self.name, self._analyse())
        except BgsubError as error:
            return self.failed(str(error).removeprefix(f"{self.video}: "))
        except Exception as error:
            return self.failed(f"{type(error).__name__}: {error}")

    def failed(self, cause: str) -> Row:
        return Row(self.name.as_posix(), "failed", cause)

    def finished(self) -> Row | None:
        """The row of results that are from this very video, analysed in this very way."""
        with suppress(OSError, ValueError):
            if (self.results / STAMP).read_text() == self._stamp():
                return Row.of(self.name, job.Report.load(self.results / REPORT))
        return None

    def _analyse(self) -> job.Report:
        if not (self.scratch / PERMIT).exists():
            raise BgsubError("the worker does not see the output folder; a cluster needs shared storage")
        cv2.setNumThreads(self.settings.threads or 1)
        draft, stamp, cancel = self.scratch / uuid4().hex, self._stamp(), Flag()
        note = self.scratch / f"{self.number}.share"

        def tell(progress: job.Progress) -> None:
            if not (self.scratch / PERMIT).exists():
                cancel.set()
            with suppress(OSError):
                note.write_text(f"{progress.share or 0}")

        try:
            report = job.run(self.video, draft, self.settings, self.options, progress=tell, cancel=cancel)
            if not report.finished:
                raise BgsubError("was stopped")
            self._publish(draft, stamp)
        finally:
            note.unlink(missing_ok=True)
            shutil.rmtree(draft, ignore_errors=True)
        return report

    def _publish(self, draft: Path, stamp: str) -> None:
        if self.finished():
            return
        with writing(self.results):
            (draft / STAMP).write_text(stamp)
            for old, new in ((self.results, self.earlier), (draft, self.results)):
                if old.exists():
                    new.parent.mkdir(parents=True, exist_ok=True)
                    old.rename(new)

    def _stamp(self) -> str:
        settings, options = self.settings, self.options
        inputs = self.video, options.load_model, settings.weights, settings.color_model
        return json.dumps(
            {
                "version": version("bgsub-app"),
                "files": [_identity(path) for path in inputs if path],
                "settings": settings.model_dump(exclude={"threads", "weights", "color_model"}),
                "options": asdict(options)
                | {"save": sorted(set(options.save)), "load_model": 0, "overwrite": 0},
            }
        )


def shares(scratch: Path) -> dict[int, float]:
    """How far each task that has begun has got, by its number."""
    found = {}
    for path in scratch.glob("*.share"):
        with suppress(OSError, ValueError):  # it may be half written
            found[int(path.stem)] = float(path.read_text())
    return found


def _identity(path: Path | str) -> object:
    """Size and time of change, which survive moving an archive."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return str(path)
    return status.st_size, int(status.st_mtime)
