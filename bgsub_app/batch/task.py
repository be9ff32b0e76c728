"""One video of a batch.

A task works in a scratch folder, and moves its files to their place when it has finished, its stamp last.
So stamped results are always whole, whatever is killed, and a task that a cluster runs twice does no harm.
"""

import json
import os
import shutil
from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from threading import Event as Flag
from typing import Any
from uuid import uuid4

import cv2

from bgsub_app import job
from bgsub_app.analysis.analyser import Analyser
from bgsub_app.analysis.tracker import Tracker
from bgsub_app.batch.scratch import PERMIT, share_file
from bgsub_app.batch.summary import Entry, Row, measuring, still_asked
from bgsub_app.cards.listing import Card
from bgsub_app.errors import BgsubError
from bgsub_app.job.runner import record_card
from bgsub_app.results.decisions import DECISIONS, are_newer_than_page
from bgsub_app.results.exports.files import remake_report
from bgsub_app.results.folder import OF_A_CARD, STAMP, writing
from bgsub_app.results.manifest import Manifest
from bgsub_app.results.opening import read_facts
from bgsub_app.results.protection import FileId, check_files, check_folders, check_run, locked
from bgsub_app.settings import FILES, Settings
from bgsub_app.storage import remove, stamp_of

PUBLISH_WAIT = 60.0  # seconds for which a task that runs twice waits for its twin to finish moving files


@dataclass(frozen=True)
class Task:
    """`name` is the video's path within the archive. The others are absolute, for use on any machine.

    Results that this task replaces move to `earlier`, or are removed if that is None. A `card` takes the
    video's place. `changes` are what
    `bgsub report` has changed in the whole batch's measures.
    """

    number: int
    name: Path
    video: Path
    results: Path
    earlier: Path | None
    scratch: Path
    settings: Settings
    options: job.Options
    card: Card | None
    changes: Mapping[str, Any]
    tracker: Tracker | None
    analysers: tuple[Analyser, ...]

    @cached_property
    def bytes(self) -> int:
        """A guess at the work; never 0."""
        return 1 + sum(stamp_of(*self._footage)[::2])

    @property
    def _footage(self) -> list[Path]:
        return [file.path for file in self.card.files] if self.card else [self.video]

    def run(self) -> Entry:
        tracker, analysers = deepcopy((self.tracker, self.analysers))
        try:
            self._analyse(tracker, analysers)
            entry = Entry.of(self.name.as_posix(), self.results)
            return replace(entry, row=replace(entry.row, analysers=analysers))
        except BgsubError as error:
            return self.failed(str(error).removeprefix(f"{self.video}: "))
        except Exception as error:
            return self.failed(f"{type(error).__name__}: {error}")

    def failed(self, cause: str) -> Entry:
        return Entry(Row(self.name.as_posix(), "failed", cause))

    def finished(self, known: Entry | None = None) -> Entry | None:
        """The entry of whole results that are from this very video, analysed in this very way."""
        with suppress(OSError, ValueError):
            if has_stamp(self.results, self._stamp()):
                with suppress(BgsubError):  # the batch's own tables follow the decisions anyway
                    if are_newer_than_page(self.results):
                        remake_report(self.results)
                return (
                    entry if (entry := Entry.of(self.name.as_posix(), self.results, known)).tables else None
                )
        return None

    def check(self, inputs: Set[FileId] = frozenset()) -> list[str]:
        """Raise OutputError if anything is in the way of the results. Returns those that they replace."""
        manifest = Manifest(self.results)
        check_files(manifest, [STAMP, *(OF_A_CARD if self.card else ())])
        stale = check_run(manifest, self.options.save, inputs)
        if stale and self.earlier:
            check_folders([self.earlier])
        return stale

    def _analyse(self, tracker: Tracker | None, analysers: tuple[Analyser, ...]) -> None:
        if not (self.scratch / PERMIT).exists():
            raise BgsubError("the worker does not see the output folder; a cluster needs shared storage")
        cv2.setNumThreads(self.settings.threads or 1)
        draft, stamp, cancel = self.scratch / uuid4().hex, self._stamp(), Flag()
        note = share_file(self.scratch, self.number)

        def tell(progress: job.Progress) -> None:
            if not (self.scratch / PERMIT).exists():
                cancel.set()
            with suppress(OSError):
                note.write_text(f"{progress.share or 0}")

        try:
            if (self.results / DECISIONS).exists():  # the new measures follow them; the copy is not published
                with writing(draft):
                    draft.mkdir()
                    shutil.copyfile(self.results / DECISIONS, draft / DECISIONS)
            if self.card:
                report = record_card(self.card, draft, self.settings, self.options, tell, cancel=cancel)
            else:
                report = job.run(
                    self.video,
                    draft,
                    self.settings,
                    self.options,
                    tracker=tracker,
                    analysers=analysers,
                    progress=tell,
                    cancel=cancel,
                )
            if not report.finished:
                raise BgsubError("was stopped")
            if changes := {**self.changes, **self._own_changes()}:
                remake_report(draft, changes)
            self._publish(draft, stamp)
        finally:
            with suppress(OSError):  # Windows, while the batch reads it
                note.unlink()
            shutil.rmtree(draft, ignore_errors=True)

    def _own_changes(self) -> dict[str, Any]:
        """What `bgsub report` has changed in the measures of the results that are being replaced."""
        with suppress(BgsubError):
            facts = read_facts(self.results)
            return still_asked(measuring(facts.measuring), measuring(facts.settings), self.settings)
        return {}

    def _publish(self, draft: Path, stamp: str) -> None:
        new = Manifest(draft)
        with new.writing(STAMP) as path, writing(path):
            path.write_text(stamp)
        with locked(self.results, PUBLISH_WAIT):
            if not self.finished():
                stale, manifest = self.check(), Manifest(self.results)
                manifest.begin()
                self._retire(sorted(stale, key=lambda name: name != STAMP), manifest)
                new.move(sorted(new.owned(), key=lambda name: name == STAMP), manifest)

    def _retire(self, names: list[str], manifest: Manifest) -> None:
        if self.earlier is None:
            for name in names:
                remove(self.results / name)
        elif names:
            with locked(self.earlier):
                kept = Manifest(self.earlier)
                kept.begin()
                manifest.move(names, kept)

    def _stamp(self) -> str:
        own = [type(each).__qualname__ for each in (self.tracker, *self.analysers) if each]
        own += [self.tracker.networks.digest()] if self.tracker else []
        return stamp_for(self._footage, self.settings, self.options, own)


def stamp_for(
    footage: Iterable[Path], settings: Settings, options: job.Options, own: Sequence[str] = ()
) -> str:
    """All that results are made from. `own` describes any tracker and analysers of the caller's."""
    inputs = *footage, options.load_model, *(getattr(settings, key) for key in FILES)
    return json.dumps(
        {
            "version": version("bgsub-app"),
            "files": [_identity(path) for path in inputs if path],
            "settings": settings.model_dump(exclude={"threads", *FILES}),
            "options": asdict(options)
            | {"save": sorted(set(options.save)), "load_model": 0, "overwrite": 0, "neighbours": 0},
        }
        | ({"analysis": own} if own else {}),
        default=str,
    )


def has_stamp(results: Path, stamp: str) -> bool:
    """Settings are compared by value, so a stamp that is older than a setting has that setting's default."""
    with suppress(OSError, ValueError, LookupError, TypeError, BgsubError):
        return _parsed((results / STAMP).read_text()) == _parsed(stamp)
    return False


def _parsed(stamp: str) -> object:
    values = json.loads(stamp)
    return values | {"settings": Settings(**values["settings"]).model_dump()}


def _identity(path: Path | str) -> object:
    """Size and time of change, which survive moving an archive."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return str(path)
    return status.st_size, int(status.st_mtime)
