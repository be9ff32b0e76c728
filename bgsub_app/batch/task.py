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
from bgsub_app.errors import BgsubError
from bgsub_app.outputs.folder import REPORT, writing
from bgsub_app.settings import Settings

STAMP = "task.json"
PERMIT = "running"
"""A file in the scratch folder. Tasks on any machine stop when it goes."""


@dataclass(frozen=True)
class Task:
    """Paths are absolute, for another machine may run the task; `name` is the video's within the archive."""

    number: int
    name: Path
    video: Path
    results: Path
    scratch: Path
    settings: Settings
    options: job.Options

    @cached_property
    def bytes(self) -> int:
        """A guess at the work; never 0."""
        return 1 + (self.video.stat().st_size if self.video.is_file() else 0)

    def run(self) -> str | None:
        """Returns what went wrong, if there are no results."""
        try:
            self._analyse()
        except BgsubError as error:
            return str(error).removeprefix(f"{self.video}: ")
        except Exception as error:
            return f"{type(error).__name__}: {error}"
        return None

    def is_done(self) -> bool:
        """Whether the results are from this very video, analysed in this very way."""
        try:
            return (self.results / STAMP).read_text() == self._stamp() and (self.results / REPORT).exists()
        except OSError:
            return False

    def _analyse(self) -> None:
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
            with writing(self.results):
                (draft / STAMP).write_text(stamp)
                self.results.parent.mkdir(parents=True, exist_ok=True)
                if not self.is_done():
                    draft.rename(self.results)
        finally:
            note.unlink(missing_ok=True)
            shutil.rmtree(draft, ignore_errors=True)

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
